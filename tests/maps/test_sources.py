import gzip
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely

from roadcast.base.errors import InputError
from roadcast.maps.buildings import read_buildings
from roadcast.maps.network import Network
from roadcast.maps.sources import DemandSettings, Grid, MapFile, Motorway, prepare_map, prepare_roads
from roadcast.maps.sumo_tools import run_tool
from tests.maps.extracts import BERLIN, write_osm


def vehicles_on_the_road(configuration, end_s, folder, period_s=10):
    log = folder / "summary.xml"
    options = [f"--end={end_s}", f"--summary-output={log}", f"--summary-output.period={period_s}"]
    run_tool("sumo", ["-c", configuration, "--step-length=0.2", *options])
    return np.array(re.findall(r'running="(\d+)"', log.read_text()), int)


def keeps_left(net_file):
    return 'lefthand="true"' in net_file.read_text()


@pytest.mark.parametrize("source", [Grid(size_m=400), Motorway(length_m=2000)])
def test_the_wanted_number_of_vehicles_is_there_from_the_start_and_stays(source, tmp_path):
    running = vehicles_on_the_road(prepare_map(source, DemandSettings(vehicles=40), 900, 1), 900, tmp_path)
    assert running[1] == pytest.approx(40, rel=0.15)
    assert [part.mean() for part in np.split(running, 3)] == pytest.approx([40] * 3, rel=0.15)


def test_traffic_depends_on_the_seed_but_not_on_the_cache(tmp_path, monkeypatch):
    def routes(seed):
        return (prepare_map(Grid(size_m=400), DemandSettings(), 30, seed).parent / "demand.rou.xml").read_text()

    first = routes(1)
    monkeypatch.setenv("ROADCAST_CACHE", str(tmp_path))
    assert routes(1) == first != routes(2)


def test_builders_that_race_all_get_the_one_whole_map(tmp_path, monkeypatch):
    monkeypatch.setenv("ROADCAST_CACHE", str(tmp_path))
    with ThreadPoolExecutor(3) as pool:
        (built,) = set(pool.map(lambda _: prepare_map(Grid(size_m=200), DemandSettings(), 20, 1), range(3)))
    assert vehicles_on_the_road(built, 20, built.parent)[-1] > 0
    assert len(list(tmp_path.iterdir())) == 2


def test_a_grid_has_its_buildings_clear_of_the_roads():
    net_file, additional = prepare_roads(Grid(size_m=600, buildings=True))
    network = Network(net_file)
    buildings = read_buildings(additional, network)
    assert len(buildings) == 36
    assert shapely.distance(shapely.union_all(network.shape), buildings.polygons).min() > network.width.max() / 2


def test_an_osm_extract_brings_its_buildings_and_is_not_written_beside(tmp_path):
    extract = write_osm(tmp_path / "my map, v2.osm")
    net_file, additional = prepare_roads(extract)
    network = Network(net_file)
    (building,) = read_buildings(additional, network).polygons
    assert building.contains(shapely.Point(network.from_lon_lat(BERLIN[0] + 0.001, BERLIN[1] + 0.001)))
    assert list(tmp_path.iterdir()) == [extract]


def test_an_import_is_cached_by_content(tmp_path):
    first = prepare_roads(write_osm(tmp_path / "a.osm"))
    assert prepare_roads(write_osm(tmp_path / "b.osm")) == first
    assert prepare_roads(write_osm(tmp_path / "a.osm", (2.35, 48.85))) != first


def test_a_gzipped_extract_is_imported(tmp_path):
    plain = write_osm(tmp_path / "a.osm")
    (tmp_path / "a.osm.gz").write_bytes(gzip.compress(plain.read_bytes()))
    assert Network(prepare_roads(tmp_path / "a.osm.gz")[0]).edge_ids == Network(prepare_roads(plain)[0]).edge_ids


@pytest.mark.parametrize(
    ("centre", "roundabout", "left"),
    [
        ((-0.12, 51.5), None, True),
        ((139.7, 35.7), None, True),
        ((100.5, 13.75), None, True),
        ((1.85, 50.95), None, False),
        ((129.05, 35.18), None, False),
        (BERLIN, "clockwise", True),
        ((-0.12, 51.5), "anticlockwise", False),
    ],
)
def test_the_driving_side_follows_the_roundabouts_or_else_the_country(tmp_path, centre, roundabout, left):
    assert keeps_left(prepare_roads(write_osm(tmp_path / "a.osm", centre, roundabout))[0]) == left


def test_the_driving_side_can_be_chosen(tmp_path):
    assert keeps_left(prepare_roads(MapFile(file=write_osm(tmp_path / "a.osm"), left_hand=True))[0])


@pytest.mark.parametrize("left", [False, True])
def test_an_opendrive_file_keeps_its_driving_side_and_coordinates(tmp_path, left):
    original, exported = prepare_roads(Motorway(length_m=500, lanes=1))[0], tmp_path / "road.xodr"
    run_tool("netconvert", ["-s", original, "--offset.x=1000", "--opendrive-output", exported])
    if left:
        exported.write_text(exported.read_text().replace("<road ", '<road rule="LHT" '))
    network = Network(prepare_roads(exported)[0])
    x, y, heading = network.pose([0, 1], [250, 250])
    assert x == pytest.approx([1250, 1250], abs=5)
    assert (y[np.cos(heading).argmax()] > y[np.cos(heading).argmin()]) == left


def test_a_configuration_with_traffic_is_used_as_it_is():
    own = prepare_map(Grid(size_m=200), DemandSettings(), 20, 1)
    assert prepare_map(own, DemandSettings(), 600, 2) == own
    with pytest.raises(InputError, match="has its own traffic"):
        prepare_map(own, DemandSettings(vehicles=5), 600, 2)


def test_a_configuration_without_traffic_gets_some_from_its_begin_time(tmp_path):
    shutil.copy(prepare_roads(Grid(size_m=400))[0], tmp_path / "a.net.xml")
    own = tmp_path / "a.sumocfg"
    own.write_text('<configuration><net-file value="a.net.xml"/><begin value="1:0:0"/></configuration>')
    assert vehicles_on_the_road(prepare_map(own, DemandSettings(vehicles=20), 30, 1), 3630, tmp_path)[-1] > 15


def test_a_network_runs_with_the_users_routes(tmp_path):
    routes = tmp_path / "a.rou.xml"
    routes.write_text('<routes><trip id="a" depart="0" from="eastbound" to="eastbound"/></routes>')
    configuration = prepare_map(prepare_roads(Motorway())[0], DemandSettings(routes=[routes]), 30, 1)
    assert vehicles_on_the_road(configuration, 30, tmp_path).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("a.rou.xml", "<routes/>", "holds <routes>"), ("a.osm", "", "not readable"), ("a.osm.pbf", "x", "osmium cat")],
)
def test_a_file_that_is_no_map_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        prepare_roads(tmp_path / name)


def test_more_vehicles_than_fit_are_refused():
    with pytest.raises(InputError, match="do not fit"):
        prepare_map(Grid(size_m=200), DemandSettings(vehicles=5000), 60, 1)

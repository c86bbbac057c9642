import re
import sys

import pytest

from roadcast import Scenario, run
from roadcast.base.errors import InputError
from roadcast.cli import main
from roadcast.cosim.carla.link import Link
from roadcast.cosim.carla.maps import align, refuse_misfit, signal_id, to_opendrive
from roadcast.cosim.carla.settings import CarlaSettings
from roadcast.maps.network import Network
from roadcast.maps.sources import Grid, Motorway, prepare_roads, sumo_tools_folder
from tests.cosim.carla.rig import with_carla
from tests.cosim.carla.standin import StandIn

pytestmark = pytest.mark.carla

SMALL_GRID = Grid(size_m=100, block_m=50, lanes=1)


@pytest.fixture(scope="module")
def fit():
    """Measures against the official client's own `carla.Map`, which needs no server."""
    with Link(CarlaSettings()) as link:

        def measure(network, opendrive):
            link.call("parse_map", opendrive)
            return align(link, network, opendrive)

        yield measure


def network_of(source):
    return Network(prepare_roads(source)[0])


def command(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["roadcast", *map(str, words)])
    with pytest.raises(SystemExit) as stop:
        main()
    return stop.value.code


@pytest.mark.parametrize("source", [Grid(size_m=400, left_hand=True), sumo_tools_folder() / "game/A10KW/osm.net.xml"])
def test_an_exported_network_has_its_lanes_where_carla_has_them(fit, source):
    network = network_of(source)
    alignment = fit(network, to_opendrive(network))
    print(alignment)
    assert alignment.distance_m < 0.5 and alignment.turn_deg < 2 and alignment.frame == (0, 0)


@pytest.mark.parametrize("town", ["carla-town01/Town01.xodr", "esmini-fabriksgatan/fabriksgatan.xodr"])
def test_an_imported_town_has_its_lanes_where_carla_has_them(fit, reference_data, town):
    file = reference_data / "opendrive" / town
    alignment = fit(network_of(file), file.read_text())
    print(alignment)
    assert alignment.distance_m < 0.5 and alignment.turn_deg < 2


def test_medians_and_shoulders_keep_imported_lanes_in_place_and_carry_no_cars(fit, tmp_path):
    def side(sign, kinds):
        lane = '<lane id="{}" type="{}" level="false"><link/><width sOffset="0" a="{}" b="0" c="0" d="0"/></lane>'
        return "".join(lane.format(sign * number, *kind) for number, kind in list(enumerate(kinds, 1))[::-sign])

    kinds = [("median", 2), ("shoulder", 1), ("driving", 3.5), ("driving", 3.5), ("parking", 2.5), ("sidewalk", 2)]
    (file := tmp_path / "avenue.xodr").write_text(
        '<OpenDRIVE><header revMajor="1" revMinor="4"><geoReference>+proj=utm +zone=33 +datum=WGS84</geoReference>'
        '<offset x="400000" y="5800000" z="0" hdg="0"/></header>'
        '<road length="100" id="1" junction="-1"><link/><planView>'
        '<geometry s="0" x="10" y="20" hdg="1" length="100"><arc curvature="0.02"/></geometry></planView>'
        f'<lanes><laneSection s="0"><left>{side(1, kinds)}</left><center><lane id="0" type="none"/></center>'
        f"<right>{side(-1, kinds)}</right></laneSection></lanes></road></OpenDRIVE>"
    )
    network = network_of(file)
    assert network.car_lanes.tolist() == [2, 2]
    assert fit(network, file.read_text()).distance_m < 0.5


def test_a_wrong_pair_is_refused(fit):
    right = to_opendrive(network_of(Motorway(length_m=200)))
    with pytest.raises(InputError, match="one keeps left"):
        refuse_misfit(fit(network_of(Motorway(length_m=200, left_hand=True)), right), 1.0, "Town")
    with pytest.raises(InputError, match="the map is not CARLA's world Town"):
        refuse_misfit(fit(network_of(Motorway(length_m=230)), right), 1.0, "Town")


def test_long_signal_ids_stay_apart_within_what_the_server_keeps(tmp_path):
    name = "cluster_1234567890_2345678901_3456789012"
    (net := tmp_path / "long.net.xml").write_text(
        re.sub(r'(tlLogic id|tl)="B1"', rf'\1="{name}"', network_of(SMALL_GRID).path.read_text())
    )
    ids = re.findall(r'<signal id="([^"]*)"', to_opendrive(Network(net)))
    assert len({id[:32] for id in ids}) == len(ids) and signal_id(f"{name}_11") in ids


def test_a_town_of_the_server_becomes_a_scenario_that_runs(tmp_path, monkeypatch):
    for town, source in (("Town01", Motorway(length_m=200)), ("Town02", SMALL_GRID)):
        (tmp_path / f"{town}.xodr").write_text(to_opendrive(network_of(source)))
    with StandIn(tmp_path / "Town01.xodr", tmp_path / "Town02.xodr") as server:
        with pytest.raises(InputError, match="the map is not CARLA's world Town01"):
            run(with_carla(server, network_of(SMALL_GRID).path, carla__world="current", demand__vehicles=0))
        words = ["--host", server.host, "--port", server.port, "--out", tmp_path / "pair", "--set", "duration=1"]
        assert command(monkeypatch, "carla-map", "Town09", *words) == 2
        assert command(monkeypatch, "carla-map", "town02", *words) == 0
        assert command(monkeypatch, "carla-map", "Town01", *words) == 2  # the folder is taken
        metrics = run(Scenario.load(tmp_path / "pair" / "scenario.yaml")).metrics
    assert metrics["carla_mirrored_peak"] >= 5 and metrics["carla_signals"] == 36


def test_a_network_becomes_a_world_without_a_server(tmp_path, monkeypatch, fit):
    network = network_of(SMALL_GRID)
    assert command(monkeypatch, "carla-map", network.path, "--out", tmp_path, "--set", "duration=1") == 0
    assert fit(network, (tmp_path / "map.xodr").read_text()).distance_m < 0.01


def test_the_check_says_what_works_and_leaves_the_server_alone(server, onlooker, monkeypatch, capsys):
    onlooker.generate(to_opendrive(network_of(Motorway(length_m=300))))
    before = onlooker.state()
    assert command(monkeypatch, "carla-check", server.host, "--port", server.port) == 0, capsys.readouterr().out
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 13 and all(line.startswith("ok") for line in lines) and onlooker.state() == before


def test_the_check_finds_a_turned_sky(standin, onlooker, monkeypatch, capsys):
    onlooker.generate(to_opendrive(network_of(Motorway(length_m=300))))
    standin.switch(sky_turned_deg=90)
    words = ["carla-check", standin.host, "--port", standin.port]
    assert command(monkeypatch, *words) == 1
    assert re.search(r"FAILED +glare .*carla\.sun_offset_deg to 270", capsys.readouterr().out)

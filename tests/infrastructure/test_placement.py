import json

import numpy as np
import pytest
import shapely

from roadcast.base.errors import InputError
from roadcast.infrastructure.placement import RoadsideSettings, place_units
from roadcast.maps.buildings import Buildings, read_buildings
from roadcast.maps.network import Network
from roadcast.maps.sources import Grid, Motorway, prepare_roads
from tests.maps.extracts import BERLIN, write_osm


def load(source):
    net_file, additional = prepare_roads(source)
    network = Network(net_file)
    return network, read_buildings(additional, network)


def place(world, **settings):
    return place_units(RoadsideSettings(**settings), *world)


@pytest.fixture(scope="module")
def town():
    return load(Grid(size_m=800, buildings=True))


@pytest.fixture(scope="module")
def berlin(tmp_path_factory):
    return load(write_osm(tmp_path_factory.mktemp("osm") / "a.osm"))


def test_by_default_nearly_all_road_is_in_sight_of_a_unit(town):
    network, buildings = town
    sites, walls = place(town), shapely.union_all(buildings.polygons)
    middles = shapely.get_coordinates(shapely.line_interpolate_point(network.shape, 0.4, normalized=True))
    rays = np.array([[shapely.LineString([site[1:], middle]) for site in sites] for middle in middles])
    assert ((shapely.length(rays) <= 300) & ~shapely.intersects(rays, walls)).any(axis=1).mean() > 0.9
    assert len(place((network, Buildings()))) < len(sites) < 20


def test_more_units_are_added_to_the_sites_of_fewer(town):
    many = place(town, count=30)
    assert len({site[1:] for site in many}) == 30
    assert place(town, count=3) == many[:3]


def test_units_stand_at_every_traffic_light(town):
    junctions = {(x, y) for x in range(0, 801, 200) for y in range(0, 801, 200) if x % 800 or y % 800}
    assert {site[1:] for site in place(town, placement="signals")} == junctions


def test_both_directions_share_units_at_a_spacing():
    sites = place(load(Motorway(length_m=5000)), spacing_m=500)
    assert np.diff(sorted(site.x for site in sites)) == pytest.approx([500] * 10, rel=0.2)


@pytest.mark.parametrize("settings", [{"placement": "none"}, {"count": 0}])
def test_there_can_be_no_units(town, settings):
    assert place(town, **settings) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "name,lon,lat\nmast,13.4,52.5\n"),
        ("a.txt", "Masts\n\nID;Latitude;Longitude\nmast;52,5;13,4\n"),
        (
            "a.GeoJSON",
            json.dumps({"type": "Feature", "id": "mast", "geometry": shapely.Point(BERLIN).__geo_interface__}),
        ),
    ],
)
def test_a_file_gives_the_same_unit_as_a_list(berlin, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert place(berlin, file=tmp_path / name) == place(berlin, units=[{"name": "mast", "lon": 13.4, "lat": 52.5}])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,1\n90000,1\n", "line 3: the unit is off the map"),
        ("name,x,y\na,1,1\na,2,2\n", "line 3.*already a unit named 'a'"),
        ("x,y\n13.4,52.5\n", "seem to be degrees"),
        ("x,y\n1,\n", "line 2.*missing"),
        ("name,x\na,1\n", "needs the columns"),
    ],
)
def test_a_bad_list_of_units_is_refused_with_its_line(berlin, tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        place(berlin, file=tmp_path / "a.csv")

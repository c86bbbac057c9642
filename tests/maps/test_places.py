import json

import numpy as np
import pyproj
import pytest
from pydantic import ValidationError

from roadcast.base.errors import InputError
from roadcast.maps.geojson import read_geojson
from roadcast.maps.network import Network
from roadcast.maps.places import Place
from roadcast.maps.sources import Grid, Motorway, prepare_roads
from tests.maps.extracts import BERLIN, write_osm

EAST, NORTH, WEST = 0.0, np.pi / 2, np.pi
POINT = {"type": "Point", "coordinates": [*BERLIN, 34.0]}


@pytest.fixture(scope="module")
def grid():
    return Network(prepare_roads(Grid(size_m=400))[0])


@pytest.fixture(scope="module")
def berlin(tmp_path_factory):
    return Network(prepare_roads(write_osm(tmp_path_factory.mktemp("osm") / "a.osm"))[0])


def roads_in(place, network):
    spans = network.spans(place.area(network))
    return {network.edge_ids[edge]: parts[0] for edge, parts in spans.items() if parts[0][1] - parts[0][0] > 0.1}


def test_a_place_by_edge_covers_that_stretch_in_that_direction_only(grid):
    assert roads_in(Place(edge="A1B1", from_m=20, to_m=120), grid) == {"A1B1": pytest.approx((20, 120))}


def test_a_place_over_several_edges_follows_the_turn_through_the_junction(grid):
    place = Place(edges=["A1B1", "B1B2"])
    assert set(roads_in(place, grid)) == {"A1B1", "B1B2"}
    inside = place.area(grid).contains([100, 198, 203, 100], [197, 203, 300, 203], [EAST, 0.8, NORTH, WEST])
    assert inside.tolist() == [True, True, True, False]


def test_a_place_can_keep_to_one_lane():
    network = Network(prepare_roads(Motorway())[0])
    area = Place(edge="eastbound", lane=0).area(network)
    assert area.contains([500] * 3, [-8.0, -4.8, -1.6]).tolist() == [True, False, False]


def test_a_heading_is_a_compass_bearing(grid):
    assert set(roads_in(Place(x=100, y=200, radius_m=30, heading=270), grid)) == {"B1A1"}
    spot = Place(x=100, y=197, heading=270).spot(grid)
    assert (grid.edge_ids[spot.edge], spot.along_m) == ("B1A1", pytest.approx(89.6, abs=1))


def test_degrees_metres_and_geojson_name_the_same_place(berlin, tmp_path):
    x, y = map(float, berlin.from_lon_lat(*BERLIN))
    (tmp_path / "a.geojson").write_text(json.dumps(POINT))
    areas = [Place(x=x, y=y), Place(lon=BERLIN[0], lat=BERLIN[1]), Place(geojson=tmp_path / "a.geojson")]
    for place in areas:
        assert place.area(berlin).shape.bounds == pytest.approx((x - 100, y - 100, x + 100, y + 100))
    corners = [(13.399, 52.499), (13.401, 52.499), (13.4, 52.501)]
    assert Place(polygon_lon_lat=corners).area(berlin).contains(x, y)


def test_a_geojson_file_from_a_gis_is_read_in_its_own_coordinate_system(berlin, tmp_path):
    east, north = pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform(*BERLIN)
    features = [
        {"type": "Feature", "properties": None, "geometry": None},
        {"type": "Feature", "properties": {"Name": 7}, "geometry": {"type": "Point", "coordinates": [east, north]}},
    ]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}
    (tmp_path / "a.json").write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    (feature,) = read_geojson(tmp_path / "a.json", berlin)
    assert feature.name == "7"
    assert (feature.shape.x, feature.shape.y) == pytest.approx(berlin.from_lon_lat(*BERLIN), abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"type": "Point",\n"coordinates": [1, 2],}', "line 2"),
        ("[1, 2]", "not a GeoJSON"),
        ("[" * 200_000, "nested too deeply"),
        ('{"type": "Polygon", "coordinates": [[[1, 2]]]}', "feature 1"),
        ('{"type": "FeatureCollection", "features": []}', "no geometry"),
        (json.dumps(POINT), "seems to be in degrees"),
    ],
    ids=range(6),
)
def test_a_geojson_file_that_cannot_be_used_is_refused_with_its_cause(grid, tmp_path, text, message):
    (tmp_path / "a.geojson").write_text(text)
    with pytest.raises(InputError, match=message):
        read_geojson(tmp_path / "a.geojson", grid)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"x": 5000, "y": 0}, "off the map's roads, which lie within x -3 to 403"),
        ({"edge": "A1B11"}, "no edge 'A1B11'.*'A1B1'"),
        ({"edge": "A1B1", "from_m": 500}, "off the end"),
        ({"edge": "A1B1", "from_m": 50, "to_m": 20}, "beyond from_m"),
        ({"edge": "A1B1", "lane": 2}, "lanes 0 to 1"),
        ({"lon": 13.4, "lat": 52.5}, "no geographic projection"),
    ],
)
@pytest.mark.parametrize("use", [Place.area, Place.spot])
def test_a_place_that_is_not_on_the_map_is_refused(grid, given, message, use):
    with pytest.raises(InputError, match=message):
        use(Place(**given), grid)


def test_swapped_degrees_are_refused_with_the_maps_extent(berlin):
    with pytest.raises(InputError, match=r"longitude 13\.39"):
        Place(lon=52.5, lat=13.4).area(berlin)


@pytest.mark.parametrize("given", [{}, {"x": 1}, {"x": 1, "y": 1, "edge": "a"}, {"x": 1, "y": 1, "from_m": 5}])
def test_a_place_is_given_in_exactly_one_way(given):
    with pytest.raises(ValidationError):
        Place(**given)

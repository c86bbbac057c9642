import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from roadcast.base.errors import InputError
from roadcast.maps.area import Area
from roadcast.maps.network import Network
from roadcast.maps.region_cutting import approaches, from_geojson, grid, stretches
from roadcast.maps.regions import Regions, read_regions
from roadcast.maps.sources import Grid, Motorway, prepare_roads, sumo_tools_folder


@pytest.fixture(scope="module")
def motorway():
    return Network(prepare_roads(Motorway(length_m=2000, both_directions=True))[0])


@pytest.fixture(scope="module")
def interchange():
    return Network(prepare_roads(sumo_tools_folder() / "game" / "A10KW.sumocfg")[0])


def region_at(regions, network, edge, along_m):
    (number,) = regions.locate(*network.pose([network.edge_number[edge]], [along_m]))
    return regions.names[number] if number >= 0 else None


def write_features(path, *features):
    listed = [{"type": "Feature", "geometry": shapely.geometry.mapping(s), "properties": p} for s, p in features]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    return path


def test_stretches_keep_the_two_directions_of_a_road_apart(motorway):
    regions = stretches(motorway, 400)
    assert region_at(regions, motorway, "eastbound", 100) == "eastbound@0"
    assert region_at(regions, motorway, "westbound", 1900) == "westbound@3"
    assert all(len(motorway.spans(area)) == 1 for area in regions.areas)


def test_short_edges_are_joined_straight_on_and_not_around_corners():
    town = Network(prepare_roads(Grid(size_m=400, block_m=100))[0])
    regions = stretches(town, 400)
    assert (
        region_at(regions, town, "A1B1", 40)
        == region_at(regions, town, "D1E1", 40)
        != region_at(regions, town, "B1B2", 40)
    )


def test_nearly_every_point_of_a_real_interchange_is_in_the_area_of_its_stretch(interchange):
    regions = stretches(interchange, 400)
    edges = np.repeat(np.flatnonzero(interchange.car_lanes > 0), 9)
    x, y, heading = interchange.pose(edges, np.resize(np.arange(1, 10) / 10, len(edges)) * interchange.length[edges])
    found = regions.locate(x, y, heading)
    assert (found >= 0).all()
    assert np.mean([regions.areas[r].contains(*pose) for r, *pose in zip(found, x, y, heading, strict=True)]) > 0.97


def test_a_grid_covers_the_roads_and_nothing_far_from_them(motorway):
    regions = grid(motorway, 500)
    assert region_at(regions, motorway, "eastbound", 1200) == region_at(regions, motorway, "westbound", 800) == "2,0"
    assert regions.locate([500, np.nan, 1e300], [3000, 0, 0], [0, 0, 0]).tolist() == [-1, -1, -1]


@given(st.integers(0, 10_000))
def test_locating_in_polygons_agrees_with_shapely(seed):
    rng = np.random.default_rng(seed)
    shapes = [
        shapely.MultiPoint(rng.uniform(0, 500, (3, 2))).buffer(70) - shapely.Point(250, 250).buffer(40)
        for _ in range(3)
    ]
    areas = [Area(shapes[0], heading=1.0), Area(shapes[1]), Area(shapes[2], heading=6.0, spread=0.7)]
    x, y, heading = rng.uniform(-100, 600, 300), rng.uniform(-100, 600, 300), rng.uniform(0, 6.28, 300)
    expected = np.select([area.contains(x, y, heading) for area in areas], [0, 1, 2], -1)
    assert (Regions("abc", areas).locate(x, y, heading) == expected).all()


def test_a_users_polygons_in_degrees_keep_their_names_and_direction(interchange, tmp_path):
    x, y, _ = interchange.pose([interchange.edge_number["264308376"]], [500])
    circle = shapely.Point(*np.ravel(interchange.to_lon_lat(x, y))).buffer(0.002)
    features = (circle, {"name": "west", "heading_deg": 280}), (circle, {"Name": "east", "Heading_Deg": "100"})
    regions = from_geojson(interchange, write_features(tmp_path / "regions.geojson", *features))
    assert region_at(regions, interchange, "264308376", 500) == "east"


@pytest.mark.parametrize(
    ("shape", "properties", "cause"),
    [
        (shapely.LineString([(0, 0), (900, 0)]), {}, "must be a polygon"),
        (shapely.box(0, 5000, 900, 6000), {}, "holds a road"),
        (shapely.box(0, -50, 900, 50), {"heading_deg": "east"}, "heading_deg must be a number"),
    ],
)
def test_unusable_regions_are_refused_with_the_cause(motorway, tmp_path, shape, properties, cause):
    with pytest.raises(InputError, match=cause):
        from_geojson(motorway, write_features(tmp_path / "regions.geojson", (shape, properties)))


@pytest.mark.parametrize("cut", [grid, stretches])
def test_stored_regions_read_back_the_same(interchange, tmp_path, cut):
    regions = cut(interchange, 400)
    regions.write(tmp_path / "regions.geojson")
    assert read_regions(tmp_path / "regions.geojson").digest == regions.digest


def test_the_approaches_reach_upstream_and_not_downstream(motorway):
    regions = stretches(motorway, 400)
    around = approaches(motorway, regions.areas[regions.names.index("eastbound@2")], 600)
    assert around.contains([200, 450, 1200, 1800], [0, 0, 0, 0]).tolist() == [False, True, True, False]

import gzip
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from roadcast.base.errors import InputError
from roadcast.maps.buildings import Buildings, blocked, crossing, read_buildings


def town(random):
    """Houses of any shape and winding that do not touch, some with a courtyard."""
    houses = []
    for x in range(0, 400, 50):
        for y in range(0, 400, 50):
            house = shapely.MultiPoint(random.uniform(3, 47, (7, 2)) + np.array([x, y])).convex_hull
            houses.append(house.difference(house.buffer(-6)) if random.random() < 0.3 else house)
    return houses


@given(st.integers(0, 10**6))
def test_walls_and_metres_indoors_equal_shapely(seed):
    random = np.random.default_rng(seed)
    houses = shapely.MultiPolygon(town(random))
    index = Buildings([houses]).index
    for ends in random.uniform(-100, 500, (20, 4)):
        line = shapely.LineString(ends.reshape(2, 2))
        walls, indoors = crossing(index, *ends, 1000)
        assert walls == shapely.get_num_coordinates(line.intersection(houses.boundary))
        assert indoors == pytest.approx(line.intersection(houses).length if walls else 0, abs=1e-6)
        assert blocked(index, *ends) == (walls > 0)


def test_lines_along_the_axes_are_counted_once():
    index = Buildings([shapely.box(x, 0, x + 19, 19) for x in range(0, 200, 20)]).index
    assert crossing(index, -5.0, 10.0, 205.0, 10.0, 99) == (20, pytest.approx(190))
    assert crossing(index, 10.0, 50.0, 10.0, -50.0, 99) == (2, pytest.approx(19))
    assert not blocked(index, 19.5, 50.0, 19.5, -50.0)


def test_nothing_blocks_a_map_without_buildings():
    assert not blocked(Buildings([]).index, 0.0, 0.0, 10.0, 10.0)


def test_only_buildings_are_read_from_a_gzipped_latin1_file(tmp_path):
    text = """<?xml version="1.0" encoding="ISO-8859-1"?><additional><vType id="car"/>
        <poly id="Bäckerei" type="building.yes" shape="0,0,3 10,0,3 10,10,3 0,10,3"/>
        <poly id="bow tie" type="Building" shape="20,0 30,10 30,0 20,10"/>
        <poly id="geo" type="building" geo="true" shape="1,1 2,1 2,2"/>
        <poly id="line" type="building" shape="0,0 1,1"/>
        <poly id="lake" type="natural.water" shape="0,0 99,0 99,99"/></additional>"""
    path = tmp_path / "town.add.xml.gz"
    path.write_bytes(gzip.compress(text.encode("latin-1")))
    network = SimpleNamespace(from_lon_lat=lambda lon, lat: (100 * lon, 100 * lat))
    assert sorted(shapely.area(read_buildings([path], network).polygons)) == [25, 25, 100, 5000]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<additional><poly", "not readable"), ('<a><poly id="7" type="building" shape="1;2"/></a>', "building '7'")],
)
def test_a_broken_file_is_named(tmp_path, text, cause):
    (tmp_path / "bad.xml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_buildings([tmp_path / "bad.xml"], None)

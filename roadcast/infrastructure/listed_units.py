"""Road-side units at places that the user gives: in the scenario, as GeoJSON points or in a CSV file."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import shapely

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.maps.geojson import read_geojson
from roadcast.maps.network import Network
from roadcast.maps.places import Place, off_the_map

MAX_UNITS = 5000
MAX_FROM_ROAD_M = 1000.0


class Site(NamedTuple):
    name: str
    x: float
    y: float


class ListedUnit(Place):
    """A road-side unit at a point, or on an edge."""

    name: str = ""
    """Its id in the results. By default `rsu0`, `rsu1` and so on."""


def listed_sites(units: Sequence[ListedUnit], file: Path | None, network: Network) -> list[Site]:
    typed = [(f"roadside.units.{n}", Site(unit.name, *unit.point(network))) for n, unit in enumerate(units)]
    sites: dict[str, Site] = {}
    for origin, site in chain(typed, _read_sites(file, network) if file else ()):
        point = shapely.Point(site.x, site.y)
        if not point.is_valid or not len(network.tree.query_nearest(point, MAX_FROM_ROAD_M)):
            raise off_the_map(f"{origin}: the unit", network)
        name = site.name or f"rsu{len(sites)}"
        if name in sites:
            raise InputError(f"{origin}: there is already a unit named {name!r}")
        sites[name] = site._replace(name=name)
        if len(sites) > MAX_UNITS:
            raise InputError(f"{origin}: more than the limit of {MAX_UNITS:,} units")
    return list(sites.values())


def _read_sites(path: Path, network: Network) -> list[tuple[str, Site]]:
    if path.suffix.lower() not in (".geojson", ".json"):
        return _read_table(path, network)
    sites = []
    for number, feature in enumerate(read_geojson(path, network), 1):
        if feature.shape.geom_type not in ("Point", "MultiPoint"):
            raise InputError(f"{path}, feature {number}: a unit must be a point, not a {feature.shape.geom_type}")
        points = shapely.get_coordinates(feature.shape).tolist()
        for part, (x, y) in enumerate(points):
            name = f"{feature.name}.{part}" if feature.name and len(points) > 1 else feature.name
            sites.append((f"{path}, feature {number}", Site(name, x, y)))
    return sites


def _read_table(path: Path, network: Network) -> list[tuple[str, Site]]:
    from roadcast.base.user_csv import CsvColumn, read_csv

    columns = {
        "x": CsvColumn(float, ("x_m",), required=False),
        "y": CsvColumn(float, ("y_m",), required=False),
        "lon": CsvColumn(float, ("longitude", "lng", "long", "lon_deg", "longitude_deg"), required=False),
        "lat": CsvColumn(float, ("latitude", "lat_deg", "latitude_deg"), required=False),
        "name": CsvColumn(str, ("id", "rsu", "rsu_id", "rsu_name", "unit", "site", "label"), required=False),
    }
    table = read_csv(path, columns, max_megabytes=10)
    # A table with both comes from a GIS, whose x and y are seldom this map's metres.
    in_degrees = {"lon", "lat"} <= set(table) and (network.is_geographic or not {"x", "y"} <= set(table))
    pair = ["lon", "lat"] if in_degrees else ["x", "y"]
    if not set(pair) <= set(table):
        raise InputError(f"{path} needs the columns x and y, or lon and lat")
    if table.empty:
        raise InputError(f"{path} lists no units")
    if len(gaps := table.index[table[pair].isna().any(axis=1)]):
        raise InputError(f"{path}, line {gaps[0]}: {' or '.join(pair)} is missing")
    x, y = table[pair].to_numpy().T
    if in_degrees:
        x, y = network.from_lon_lat(x, y)
    elif network.is_geographic and _near(network, *network.from_lon_lat(x, y)):
        raise InputError(f"{path}: x and y seem to be degrees. Head those columns lon and lat")
    names = table["name"].tolist() if "name" in table else [""] * len(table)
    sites = map(Site, names, x.tolist(), y.tolist())
    return [(f"{path}, line {line}", site) for line, site in zip(table.index, sites, strict=True)]


def _near(network: Network, x: Floats, y: Floats) -> bool:
    return bool(shapely.intersects_xy(shapely.box(*network.bounds).buffer(MAX_FROM_ROAD_M), x, y).all())

"""The one reader of GeoJSON files (RFC 7946, and the `crs` member that GIS programs still write)."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape
from shapely.geometry.base import BaseGeometry

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.files import read_text
from roadcast.maps.network import Network

MAX_MEGABYTES = 50


@dataclass(frozen=True)
class Feature:
    shape: BaseGeometry
    """Valid, flat and in map metres."""
    name: str
    """Its property `name` or `id`, or its own id; "" if it has none."""
    properties: dict[str, Any]
    """With the keys in lower case."""


def read_geojson(path: Path, network: Network) -> list[Feature]:
    """The features that have a geometry. On a map without a projection, coordinates are taken as its metres."""
    import pyproj

    try:
        document = json.loads(read_text(path, MAX_MEGABYTES))
        system = (document.get("crs") or {}).get("properties", {}).get("name")
        entries = list(_entries(document))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be GeoJSON") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} is not a GeoJSON geometry, Feature or FeatureCollection") from None
    try:
        to_degrees = pyproj.Transformer.from_crs(system, "OGC:CRS84", always_xy=True) if system else None
    except pyproj.exceptions.ProjError:
        raise InputError(f"{path}: the coordinate system {system!r} is unknown") from None

    def to_metres(points: Floats) -> Floats:
        if not network.is_geographic:
            return points
        lon, lat = to_degrees.transform(*points.T) if to_degrees else points.T
        if np.any(np.abs(lon) > 180) or np.any(np.abs(lat) > 90):
            raise ValueError("its coordinates are not longitude and latitude")
        return np.column_stack(network.from_lon_lat(lon, lat))

    features = []
    for number, entry in enumerate(entries, 1):
        if not entry.get("geometry"):
            continue
        try:
            geometry = shapely.transform(shape(entry["geometry"]), to_metres)
            if not np.isfinite(shapely.get_coordinates(geometry)).all():
                raise ValueError("its coordinates are not on this map's part of the world")
            properties = {key.strip().lower(): value for key, value in (entry.get("properties") or {}).items()}
        except (shapely.errors.ShapelyError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path}, feature {number} cannot be read: {error}") from None
        names = (properties.get("name"), properties.get("id"), entry.get("id"))
        name = next((str(name).strip() for name in names if name not in (None, "")), "")
        if not geometry.is_empty:
            features.append(Feature(shapely.make_valid(geometry, method="structure"), name, properties))
    if not features:
        raise InputError(f"{path} holds no geometry")
    everything = shapely.total_bounds([feature.shape for feature in features])
    if not network.is_geographic and np.abs(everything).max() <= 180 and np.ptp(everything.reshape(2, 2), 0).max() < 1:
        raise InputError(f"{path} seems to be in degrees, but the map has no projection, so it must be in map metres")
    return features


def _entries(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    match node["type"].lower():
        case "featurecollection":
            for feature in node["features"]:
                yield from _entries(feature)
        case "feature":
            yield node
        case _:
            yield {"geometry": node}

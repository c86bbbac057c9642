"""What stands still on the map, as lists of numbers for drawing."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from roadcast.maps.regions import Regions
from roadcast.viz.journal import Log

type Line = list[float]
"""x and y in turn, in map metres."""

_SMALLEST_VIEW_M = 300.0
_AROUND_EVENTS_M = 350.0


def lines_of(shapes: Any) -> list[Line]:
    points, owner = shapely.get_coordinates(shapes, return_index=True)
    flat, ends = points.round(1).ravel().tolist(), (2 * np.searchsorted(owner, np.arange(len(shapes) + 1))).tolist()
    return [flat[ends[number] : ends[number + 1]] for number in range(len(shapes))]


def rings_of(shape: BaseGeometry) -> list[Line]:
    return lines_of(shapely.get_rings(shapely.get_parts(shape)))


class Scene:
    def __init__(self, scenery: Log, regions: Regions | None) -> None:
        self._scenery = scenery
        self.regions = regions or Regions([], [])
        areas = [area.shape for area in self.regions.areas]
        self._region_shapes = np.array(self.regions.lines or areas, object)
        self.unit_names: list[str] = scenery.rows(layer="roadside_unit")["name"].tolist()
        self.units = shapely.get_coordinates(self.shapes("roadside_unit"))
        self._ways = {layer: self.shapes(layer) for layer in ("road", "path")}
        self.bounds = _padded(shapely.total_bounds(self._ways["road" if len(self._ways["road"]) else "path"]), 0.0)

    def shapes(self, layer: str) -> NDArray[Any]:
        return np.asarray(shapely.from_wkt(self._scenery.rows(layer=layer)["shape"].astype(object)))

    def focus(self) -> list[float]:
        """Where to look first: at the events that cover only a part of the map, or else at all of it."""
        whole = shapely.envelope(shapely.MultiPoint([self.bounds[:2], self.bounds[2:]]))
        local = [shape for shape in self.shapes("event") if not shape.intersection(whole).area > whole.area / 2]
        if not local:
            return self.bounds
        near = _padded(shapely.total_bounds(local), _AROUND_EVENTS_M)
        return [*np.maximum(near[:2], self.bounds[:2]).tolist(), *np.minimum(near[2:], self.bounds[2:]).tolist()]

    def drawing(self) -> dict[str, Any]:
        ways = {
            f"{layer}s": {"lines": lines_of(lines), "widths": self._scenery.rows(layer=layer)["width_m"].tolist()}
            for layer, lines in self._ways.items()
        }
        outlines = {
            f"{layer}s": lines_of(shapely.get_exterior_ring(shapely.get_parts(self.shapes(layer))))
            for layer in ("building", "junction")
        }
        stretches = bool(self.regions.lines)
        shapes = self._region_shapes
        return {
            **ways,
            **outlines,
            "bounds": self.bounds,
            "focus": self.focus(),
            "units": self.units.tolist(),
            "stretches": stretches,
            "regions": [[line] for line in lines_of(shapes)] if stretches else [rings_of(shape) for shape in shapes],
        }

    def unit_at(self, x: float, y: float, within_m: float) -> str | None:
        metres = np.hypot(*(self.units - (x, y)).T)
        return self.unit_names[metres.argmin()] if len(metres) and metres.min() <= within_m else None

    def region_at(self, x: float, y: float, within_m: float) -> str | None:
        metres = shapely.distance(self._region_shapes, shapely.Point(x, y))
        return self.regions.names[metres.argmin()] if len(metres) and metres.min() <= within_m else None


def _padded(bounds: NDArray[np.float64], margin_m: float) -> list[float]:
    grow = np.maximum((_SMALLEST_VIEW_M - (bounds[2:] - bounds[:2])) / 2, margin_m)
    return [*(bounds[:2] - grow).tolist(), *(bounds[2:] + grow).tolist()]

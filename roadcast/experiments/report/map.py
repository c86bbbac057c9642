"""The map of a run: roads, units, events, alerts, take-overs and collisions."""

from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from roadcast.experiments.report.page import PALETTE, new_figure
from roadcast.experiments.report.shapes import MOST_VECTOR_SHAPES, as_map, draw_areas, draw_lines
from roadcast.experiments.results import Result
from roadcast.maps.regions import read_regions

_BLUE, _ORANGE, _GREEN, _RED, _PINK = PALETTE[:5]
_CLOSE_UP_MARGIN_M = 250.0


def draw_map(result: Result) -> Figure:
    """The whole map, and below it a close-up of the events where they cover only a part of it."""
    scenery = result.table("scenery")
    layers = {name: shapely.from_wkt(rows["shape"].to_numpy(object)) for name, rows in scenery.groupby("layer")}
    whole = shapely.total_bounds(layers.get("road", layers.get("path")))
    views = [whole + np.array([-1, -1, 1, 1]) * 0.03 * np.ptp(whole.reshape(2, 2), axis=0).max()]
    if "event" in layers:
        near = shapely.total_bounds(layers["event"]) + np.array([-1, -1, 1, 1]) * _CLOSE_UP_MARGIN_M
        if shapely.box(*near).area < 0.3 * shapely.box(*views[0]).area:
            views.append(near)
    heights = [float(np.clip(7 * (top - bottom) / (right - left), 1.5, 5.5)) for left, bottom, right, top in views]
    figure = new_figure(rows=len(views), height=sum(heights) + 1)
    grid = figure.axes[0].get_gridspec()
    assert grid
    grid.set_height_ratios(heights)
    alerted = _alerted_regions(result)
    for axes, (left, bottom, right, top) in zip(figure.axes, views, strict=True):
        _draw(axes, result, layers, alerted)
        axes.update_datalim([(left, bottom), (right, top)])
        as_map(axes)
        axes.margins(0)
        axes.autoscale_view()
    figure.axes[-1].set_xlabel("metres")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def _alerted_regions(result: Result) -> dict[str, list[Any]]:
    """The shapes of the regions that were ever under alert, by cause."""
    if "alerts" not in result.tables or (alerts := result.table("alerts")).empty:
        return {}
    regions = read_regions(result.folder / "regions.geojson")
    shapes = {name: area.shape for name, area in zip(regions.names, regions.areas, strict=True)}
    return {str(cause): [shapes[name] for name in rows["region"].unique()] for cause, rows in alerts.groupby("cause")}


def _draw(axes: Axes, result: Result, layers: dict[Any, Any], alerted: dict[str, list[Any]]) -> None:
    def mark(x: Any, y: Any, **style: Any) -> None:
        if len(x):
            points = axes.scatter([], [], zorder=5, rasterized=len(x) > MOST_VECTOR_SHAPES, **style)
            points.set_offsets(np.column_stack([x, y]))  # this way they do not widen the view

    draw_areas(axes, layers.get("building", ()), facecolor="#e6e2da", edgecolor="none")
    draw_lines(axes, layers.get("path", ()), color="#dddddd", linewidth=0.4)
    draw_lines(axes, layers.get("road", ()), color="#8a939c", linewidth=0.7)
    for (cause, shapes), colour in zip(alerted.items(), (_RED, _PINK, _GREEN, _BLUE), strict=False):
        wide = shapely.buffer(shapes, 25, quad_segs=2)  # a road is too thin to show its colour
        draw_areas(axes, wide, facecolor=(colour, 0.35), edgecolor="none", label=f"alert: {cause.replace('_', ' ')}")
    events = layers.get("event", ())
    draw_areas(axes, events, facecolor=(_ORANGE, 0.3), edgecolor=_ORANGE, linewidth=1.5, label="event", zorder=3)
    units = shapely.get_coordinates(layers.get("roadside_unit", np.array([], object)))
    mark(*units.T, marker="^", s=22, color=_GREEN, linewidth=0, label="road-side unit")
    for table, label, style in (
        ("takeovers", "take-over request", {"marker": "o", "s": 8, "color": _BLUE, "linewidth": 0}),
        ("obstacles", "object on the road", {"marker": "s", "s": 30, "color": "black"}),
        ("collisions", "collision", {"marker": "X", "s": 70, "color": _RED, "edgecolor": "white"}),
    ):
        if table in result.tables:
            rows = result.table(table)
            mark(rows["x"], rows["y"], label=label, **style)

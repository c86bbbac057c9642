"""The coverage map: which road the road-side units can see, and what each further unit adds."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from roadcast.base.arrays import Bools, Floats
from roadcast.base.user_csv import write_csv
from roadcast.experiments.report.page import PALETTE, Section, as_svg, new_figure, write_page
from roadcast.experiments.report.shapes import MOST_VECTOR_SHAPES, as_map, draw_areas, draw_lines
from roadcast.experiments.resolve import Resolved, resolve
from roadcast.experiments.results import REPORT, claim_folder, write_summary
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.tables import FORMAT
from roadcast.infrastructure.coverage import sample_roads, sight
from roadcast.infrastructure.placement import place_units


def write_coverage(scenario: Scenario, folder: Path) -> dict[str, float]:
    """Write `units.csv`, which `roadside.file` reads, `coverage.svg`, the summary and the report."""
    began, resolved, range_m = time.perf_counter(), resolve(scenario), scenario.roadside.range_m
    network = resolved.network
    units = pd.DataFrame(place_units(scenario.roadside, network, resolved.buildings), columns=["name", "x", "y"])
    sites, roads = units[["x", "y"]].to_numpy(float), sample_roads(network, range_m)
    seen = sight(sites, roads.points, resolved.buildings, range_m).tocoo()
    first_seen_by = np.full(len(roads.points), len(units))
    np.minimum.at(first_seen_by, seen.col, seen.row)
    added = np.bincount(first_seen_by, roads.lane_m, len(units) + 1)[:-1] / roads.lane_m.sum()
    if network.is_geographic:
        units["lon"], units["lat"] = network.to_lon_lat(*sites.T)
    units["covered_so_far"] = added.cumsum()

    claim_folder(folder)
    write_csv(units.assign(format=FORMAT), folder / "units.csv")
    chart = _map(resolved, sites, roads.points, first_seen_by < len(units))
    (folder / "coverage.svg").write_bytes(as_svg(chart))
    curve = new_figure()
    curve.axes[0].plot([0, *added.cumsum()], marker=".")
    curve.axes[0].set(xlabel="units", ylabel="share of lane covered", ylim=(0, 1.02))
    curve.axes[0].xaxis.set_major_locator(MaxNLocator(integer=True))
    text = (
        f"{len(units)} units cover {added.sum():.0%} of the lanes for cars. A point counts as covered within "
        f"{range_m:g} m of a unit, with no building in between. In a run, the radio model decides what is heard."
    )
    sections = [Section("Map", text, chart), Section("What each unit adds", figure=curve, table=units)]
    write_page(folder / REPORT, scenario.name, sections, "Coverage of the road-side units")
    metrics = {"roadside_units": len(units), "lane_share_covered": float(added.sum())}
    write_summary(folder, metrics, {"run_s": time.perf_counter() - began}, name=scenario.name)
    return metrics


def _map(resolved: Resolved, sites: Floats, points: Floats, covered: Bools) -> Figure:
    left, bottom, right, top = resolved.network.bounds
    figure = new_figure(height=float(np.clip(8 * (top - bottom) / max(right - left, 1), 2.5, 8)))
    (axes,) = figure.axes
    draw_areas(axes, resolved.buildings.polygons, facecolor="0.88", edgecolor="none")
    draw_lines(axes, resolved.network.shape, color="0.7", linewidth=0.6)
    axes.update_datalim([(left, bottom), (right, top)])
    large = len(points) > MOST_VECTOR_SHAPES
    x, y = points.T
    for chosen, colour, label in ((covered, PALETTE[0], "covered"), (~covered, PALETTE[3], "not covered")):
        axes.scatter(x[chosen], y[chosen], s=3 if large else 12, c=colour, linewidths=0, label=label, rasterized=large)
    axes.scatter(
        sites[:, 0], sites[:, 1], s=60, marker="^", c=PALETTE[1], edgecolors="black", label="road-side unit", zorder=3
    )
    axes.set(xlabel="x (m)", ylabel="y (m)")
    as_map(axes)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure

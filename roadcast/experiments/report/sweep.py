"""A sweep's report, and its plots as SVG files."""

import re
import shutil
from itertools import islice, product

import pandas as pd
from matplotlib.figure import Figure

from roadcast.experiments.report.estimates import as_cells, draw_estimates, is_numeric, plain, where
from roadcast.experiments.report.page import Section, as_svg, new_figure, write_page
from roadcast.experiments.results import REPORT
from roadcast.experiments.settings_errors import nearest
from roadcast.experiments.sweep import PLOTS, SweepResult
from roadcast.experiments.sweep_settings import Sweep

MAIN_METRICS = {
    "impaired_automated_km": "Distance driven at level 3 or 4 with impaired sensors",
    "collisions": "Collisions",
    "ttc_conflicts": "Time-to-collision conflicts",
    "hard_brakings": "Hard braking",
    "mean_delay_s": "Delay for each trip, unfinished ones included",
    "throughput_per_h": "Throughput",
    "trips_unfinished": "Trips left unfinished",
    "co2_g_per_km": "Carbon dioxide",
}
_MOST_PANELS = 12
_MOST_ROWS = 2000


def _figure(result: SweepResult, metric: str) -> Figure:
    axes = result.axes
    x, *others = sorted(axes, key=lambda key: (not is_numeric(axes[key]), -len(axes[key])))
    by = others.pop() if others else None
    settings = list(islice(product(*(axes[key] for key in others)), _MOST_PANELS))
    figure = new_figure(len(settings), 2, height=0.5 + 2.6 * len(settings))
    for row, setting in enumerate(settings):
        labels = dict(zip(others, setting, strict=True))
        title = ", ".join(f"{plain(key)} = {plain(value)}" for key, value in labels.items())
        left, right = figure.axes[2 * row : 2 * row + 2]
        for panel, table, name in ((left, result.means, plain(metric)), (right, result.differences, "minus baseline")):
            draw_estimates(panel, where(table, labels | {"metric": metric}), axes, x, by)
            panel.set_ylabel(name)
            panel.set_title(title, fontsize="medium")
        right.axhline(0, color="0.4", linewidth=0.8)
    if by:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), title=plain(by), loc="outside right upper")
    return figure


def _table(result: SweepResult, metric: str) -> pd.DataFrame:
    keys = list(result.axes)
    own, paired = (where(table, {"metric": metric}) for table in (result.means, result.differences))
    table = own[keys].assign(runs=own["n"], mean=as_cells(own))
    if len(paired):
        table = table.merge(paired[keys].assign(**{"minus baseline": as_cells(paired)}), how="left", on=keys)
    return table.head(_MOST_ROWS)


def write_sweep_report(result: SweepResult, sweep: Sweep) -> None:
    known, runs = result.metric_names, result.runs
    baseline = ", ".join(f"{key} = {value}" for key, value in result.baseline.items())
    text = f"Each figure is a mean over {sweep.seeds} seeds, with its 95% confidence interval (Student's t)."
    if baseline:
        text += f" Differences are taken seed by seed, against the run with {baseline} and all else equal."
    for name in sweep.metrics:
        if name not in known:
            close = nearest(name, known)
            text += f"\n\nNo run has the metric {name!r}." + (f" Did you mean {close!r}?" if close else "")
    sections = [Section("How to read this", text)]
    if len(failed := runs[runs["status"] == "failed"]):
        note = "They are in no mean. If runs fail because of what happens in them, the means of the rest are biased."
        table = failed[[*result.axes, "seed", "error", "folder"]].head(_MOST_ROWS)
        sections.append(Section(f"{len(failed)} of {len(runs)} runs failed", note, table=table))

    shutil.rmtree(result.folder / PLOTS, ignore_errors=True)
    (result.folder / PLOTS).mkdir()
    varied = [name for name in MAIN_METRICS if name in known and (runs[name].any() or name == "collisions")]
    for metric in sweep.metrics or (*result.own_metric_names, *varied):
        if metric in known:
            figure = _figure(result, metric) if result.axes else None
            if figure:
                (result.folder / PLOTS / f"{re.sub(r'\W', '_', metric)}.svg").write_bytes(as_svg(figure))
                figure.set_layout_engine("none")  # The page draws it again, and the layout is most of the work.
            sections.append(Section(MAIN_METRICS.get(metric, metric), figure=figure, table=_table(result, metric)))
    everything = result.means.head(_MOST_ROWS)
    sections.append(Section("All metrics", "The whole table is means.csv.", table=everything, folded=True))
    write_page(result.folder / REPORT, sweep.name, sections, f"A sweep of {len(runs)} runs")

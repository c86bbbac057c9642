"""What warnings are worth in low sun: no radio, vehicles warning each other, and the monitor."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from roadcast.base.user_csv import write_csv
from roadcast.experiments.batch import run_many
from roadcast.experiments.report.estimates import as_cells, draw_estimates, where
from roadcast.experiments.report.page import Section, as_svg, new_figure
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.statistics import means, paired_differences
from roadcast.experiments.studies import Findings
from roadcast.experiments.tables import FORMAT

SCENARIO = Path(__file__).with_name("scenario.yaml")
NO_RADIO, VEHICLES_ONLY, MONITOR = "no radio", "vehicles only", "monitor"
ARMS: dict[str, dict[str, Any]] = {
    NO_RADIO: {"radio.enabled": False, "monitor.enabled": False, "roadside.count": 0, "fleet.connected": 1.0},
    VEHICLES_ONLY: {"monitor.enabled": False, "roadside.count": 0},
    MONITOR: {},
}
"""What an arm cannot depend on is pinned, so that it is run once for all values."""
METRICS = {"impaired_automated_km": "exposure (km)", "collisions": "collisions", "mean_delay_s": "delay (s a trip)"}
FACTORS: dict[str, tuple[str, list[float]]] = {
    "connected share": ("fleet.connected", [0.1, 0.25, 0.5, 1.0]),
    "road-side units": ("roadside.count", [0, 1, 2, 4]),
    "glare strength": ("events.0.strength", [0.6, 0.8, 0.9]),
    "median take-over time (s)": ("decisions.driver.response_median_s", [2.401, 5.0, 10.0]),
}
"""Each is varied alone. Its values include the scenario's own."""
QUICK: dict[str, list[float]] = dict(zip(FACTORS, ([0.25, 1.0], [4], [0.8], [2.401]), strict=True))
"""Only the connected share is varied."""
HEADLINE, ASSUMED = list(FACTORS)[:2], list(FACTORS)[2:]
SEEDS = 5


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    base = Scenario.load(SCENARIO)
    factors = {name: (key, QUICK[name] if quick else values) for name, (key, values) in FACTORS.items()}
    seeds = 2 if quick else SEEDS
    labels, scenarios = [], []
    for seed in range(1, seeds + 1):
        for factor, (key, values) in factors.items():
            for value in values:
                for arm, changes in ARMS.items():
                    labels.append({"factor": factor, "value": value, "arm": arm, "seed": seed})
                    scenarios.append(base.changed({key: value, "seed": seed} | changes))
    results = run_many(scenarios, out=out / "runs")
    runs = pd.DataFrame([label | result.metrics for label, result in zip(labels, results, strict=True)])
    keys, metrics = ["factor", "value", "arm"], [*METRICS, "hard_brakings", "ttc_conflicts", "trips_unfinished"]
    estimates, gains = means(runs, keys, metrics), paired_differences(runs, keys, metrics, {"arm": NO_RADIO})
    for name, table in (("runs", runs), ("means", estimates), ("differences", gains)):
        write_csv(table.assign(format=FORMAT), out / f"{name}.csv")
    figures = {"headline": _figure(estimates, HEADLINE), "assumptions": _figure(estimates, ASSUMED)}
    for name, figure in figures.items():
        (out / f"{name}.svg").write_bytes(as_svg(figure))

    text = (
        f"{base.description} Half the vehicles are automated, and they are the first to get a radio. A vehicle "
        "that is warned of a stopped or hard-braking one slows to 60 km/h. Exposure is the "
        f"distance driven at level 3 or 4 with impaired sensors. Points are means over {seeds} seeds with 95% "
        "intervals. Where they are not varied, all vehicles are connected and there are four road-side units."
    )
    caution = "Collisions follow from our assumed model of sensors in glare. They are no forecast for a real road."
    sections = [
        Section("Exposure, collisions and delay", text, figures["headline"]),
        Section("How the result moves with the assumptions", caution, figures["assumptions"]),
        Section("Means", table=_wide(estimates), folded=True),
        Section("Differences from no radio, seed by seed", table=_wide(gains), folded=True),
    ]
    everyone = where(estimates, {"factor": "connected share", "value": 1.0})
    summary: dict[str, Any] = {
        f"{metric}_{arm.replace(' ', '_')}": mean
        for metric, arm, mean in zip(everyone["metric"], everyone["arm"], everyone["mean"], strict=True)
        if metric in METRICS
    }
    return Findings(summary | {"seeds": seeds, "estimates": estimates.to_dict("records")}, sections)


def _figure(estimates: pd.DataFrame, factors: list[str]) -> Figure:
    figure = new_figure(len(factors), len(METRICS), height=2.8 * len(factors))
    panels = iter(figure.axes)
    for factor in factors:
        rows = where(estimates, {"factor": factor}).rename(columns={"value": factor})
        axes = {factor: rows[factor].unique().tolist(), "arm": list(ARMS)}
        for metric, title in METRICS.items():
            panel = next(panels)
            draw_estimates(panel, where(rows, {"metric": metric}), axes, factor, "arm")
            panel.set(ylabel=title, ylim=(0, None))
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def _wide(estimates: pd.DataFrame) -> pd.DataFrame:
    cells = estimates.assign(cell=as_cells(estimates))
    table = cells.pivot_table("cell", ["factor", "value", "arm"], "metric", aggfunc="first", sort=False)
    return table.reset_index()

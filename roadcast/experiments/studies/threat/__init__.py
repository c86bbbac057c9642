"""The influence diagram against the rule baseline, in a fleet with faults and noisy evidence."""

from collections.abc import Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from roadcast.agents.threat.settings import table_8_rules
from roadcast.base.errors import InputError
from roadcast.experiments.batch import run_many
from roadcast.experiments.report.page import Section, new_figure
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.statistics import means, paired_differences
from roadcast.experiments.studies import Findings
from roadcast.experiments.studies.threat.scoring import UTILITY, outcomes

FLEET = Path(__file__).with_name("fleet.yaml")
SEEDS = range(1, 13)
"""Thresholds and utilities were chosen on seeds from 1001 up."""
_METHODS: dict[str, dict[str, Any]] = {
    "diagram": {"decisions.threat.method": "diagram"},
    "rules": {"decisions.threat.method": "rules"},
    "table_8": {"decisions.threat": {"method": "rules", "rules": table_8_rules().model_dump(mode="json")}},
    "none": {"decisions.threat.method": "none"},
}
_COUNTS = ["finished", "stops", "needless_stops", "strandings", "collisions"]


def score(variants: Mapping[str, Mapping[str, Any]], seeds: Iterable[int], out: Path) -> pd.DataFrame:
    """A row for each seed and each named set of overrides: totals of what happened, and means per trip."""
    cases, rows = list(product(seeds, variants)), []
    results = run_many([Scenario.load(FLEET, {**variants[name], "seed": seed}) for seed, name in cases], out=out)
    for (seed, name), trips in zip(cases, map(outcomes, results), strict=True):
        figures = {**trips[_COUNTS].sum(), **trips[["delay_min", "utility"]].mean()}
        rows.append({"method": name, "seed": seed, "trips": len(trips), **figures})
    return pd.DataFrame(rows)


def run(out: Path, data: Path | None, quick: bool) -> Findings:
    if data:
        raise InputError("the study `threat` takes no data")
    runs = score(_METHODS, SEEDS[:3] if quick else SEEDS, out / "runs")
    runs.to_csv(out / "runs.csv", index=False)
    utility = means(runs, ["method"], ["utility"]).set_index("method")
    gains = {
        name: paired_differences(runs, ["method"], ["utility"], {"method": name}).set_index("method").loc["diagram"]
        for name in ("rules", "table_8")
    }
    totals = runs.groupby("method", sort=False)[["trips", *_COUNTS]].sum().astype(int)
    totals["delay_min"] = runs.groupby("method").delay_min.mean()

    metrics: dict[str, Any] = {"seeds": runs.seed.nunique()}
    estimates = {
        **{f"{m}_mean_utility": utility.loc[m] for m in _METHODS},
        **{f"diagram_minus_{m}": gains[m] for m in gains},
    }
    for name, estimate in estimates.items():
        metrics |= {name: estimate["mean"], f"{name}_low": estimate["low"], f"{name}_high": estimate["high"]}
    metrics |= {f"{method}_{name}": totals.loc[method, name] for method in _METHODS for name in totals.columns}

    figure = new_figure()
    by_seed = runs.pivot(index="seed", columns="method", values="utility")
    for method in _METHODS:
        figure.axes[0].plot(by_seed.index, by_seed[method], "o", label=method)
    figure.axes[0].set(xlabel="seed", ylabel="mean utility of a trip", xticks=by_seed.index)
    figure.axes[0].legend()
    verdicts = [
        f"The diagram is {'better than' if low > 0 else 'worse than' if high < 0 else 'not distinguishable from'} "
        f"`{name}`: {mean:+.3f} a trip over paired seeds (95% interval {low:+.3f} to {high:+.3f})."
        for name, gain in gains.items()
        for mean, low, high in [gain[["mean", "low", "high"]].to_numpy(float)]
    ]
    return Findings(
        metrics,
        [
            Section(
                "Utility",
                f"{' '.join(verdicts)}\n\nAll three act on the same filtered posteriors, and were tuned on other "
                "seeds. `table_8` has rules of the paper's form, on the threat level and the energy alone; `rules` "
                "also see the steering and the working condition. With `none`, vehicles drive on whatever happens.",
                figure,
                utility.drop(columns="metric").reset_index(),
            ),
            Section(
                "What really happened",
                "Totals over all seeds. A stop is needless if the vehicle had no fault when it began. "
                "Collisions count the vehicles that were in one, running off the road included.",
                table=totals.reset_index(),
            ),
            Section(
                "Assumptions",
                "The worth of each outcome is our assumption, as are the faults and the noise below.",
                table=pd.DataFrame({"outcome of a trip": list(UTILITY), "utility": list(UTILITY.values())}),
            ),
            Section(
                "The scenario", table=pd.DataFrame({FLEET.name: FLEET.read_text("utf-8").splitlines()}), folded=True
            ),
        ],
    )

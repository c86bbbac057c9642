"""The `cut-in` scenario with prediction and without, seed by seed."""

import pandas as pd

from roadcast.experiments.report.page import Section
from roadcast.experiments.runner import run
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.statistics import paired_differences
from roadcast.experiments.studies import Findings

_METRICS = ("hard_brakings", "hard_brakings_automated", "collisions", "vehicle_km", "cut_in_gaps_opened")


def paired_runs(quick: bool) -> Findings:
    rows = []
    for seed in range(1, 2 if quick else 6):
        for enabled in (False, True):
            shorter = {"duration": 60, "warmup": 20} if quick else {}
            result = run(Scenario.load("cut-in", {"seed": seed, "decisions.cut_in.enabled": enabled, **shorter}))
            brakings = result.table("hard_brakings").query(f"time_s >= {result.scenario.warmup} and level >= 2")
            found = result.metrics | {"hard_brakings_automated": len(brakings)}
            rows.append({"seed": seed, "prediction": enabled, **{name: found.get(name, 0) for name in _METRICS}})
    runs = pd.DataFrame(rows)
    differences = paired_differences(runs, ["prediction"], _METRICS, {"prediction": False}).drop(columns="prediction")
    sums = runs.groupby("prediction").sum()
    metrics = {
        f"{name}_{arm}_prediction": int(sums[name][enabled])
        for name in _METRICS[:3]
        for arm, enabled in (("without", False), ("with", True))
    }
    text = "The cut-in scenario: the mean change that prediction makes to a run, with its 95% interval over seeds."
    sections = [
        Section("Cut-ins and hard braking", text, table=differences),
        Section("Each run", table=runs, folded=True),
    ]
    return Findings(metrics | {"cut_in_differences": differences.to_dict("records")}, sections)

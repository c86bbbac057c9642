"""What the monitor does in the glare scenario, and that it does so for the right reason. Means over paired seeds."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from roadcast import Scenario
from roadcast.experiments.batch import run_many

METRICS = ["impaired_automated_km", "automated_km", "collisions", "hard_brakings", "mean_delay_s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    full = Scenario.load("glare", {"record.trajectory_period_s": None})
    glare, lorry = (event.model_dump(mode="json") for event in full.events)
    cases = {
        "glare and lorry": {},
        "no lorry": {"events": [glare]},
        "radio silenced": {"radio.enabled": False},
        "no glare": {"events": [lorry]},
    }
    runs = [(case, on, seed) for case in cases for on in (False, True) for seed in range(1, options.seeds + 1)]
    scenarios = [full.changed({**cases[case], "monitor.enabled": on, "seed": seed}) for case, on, seed in runs]
    with tempfile.TemporaryDirectory() as folder:
        metrics = [result.metrics for result in run_many(scenarios, options.jobs, out=Path(folder))]
    table = pd.DataFrame(metrics, pd.MultiIndex.from_tuples(runs, names=["case", "monitor", "seed"]))[METRICS]
    means = table.groupby(["case", "monitor"], sort=False).mean()
    print(means.round(1).to_string())
    ratios = means.xs(True, level="monitor") / means.xs(False, level="monitor")
    print("\nWith the monitor, as a share of without it:")
    print(ratios[METRICS[:2]].round(3).to_string(na_rep="-"))


if __name__ == "__main__":
    main()

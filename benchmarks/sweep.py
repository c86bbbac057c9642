"""How much faster a sweep is with two jobs than with one: python benchmarks/sweep.py. It needs two idle cores."""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd
from _timing import ROADCAST, timed

from roadcast import Result, Scenario, run

RUNS = 4
# Without the radio, a run has one thread.
SCENARIO = {"map": {"kind": "grid", "size_m": 1600}, "demand": {"vehicles": 600}, "radio": {"enabled": False}}


def sweep(folder: Path, jobs: int) -> tuple[float, pd.DataFrame]:
    out = folder / f"jobs{jobs}"
    cost = timed(*ROADCAST, "sweep", folder / "sweep.yaml", "--jobs", str(jobs), "--out", out)
    return cost.wall_s, pd.read_csv(out / "runs.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run-seconds", type=float, default=15, help="the wall time that each run should take")
    wanted_s = parser.parse_args().run_seconds
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "scenario.yaml").write_text(json.dumps(SCENARIO))
        # The first trial compiles the kernels; the second sets the length of the runs.
        for duration in (2, 40):
            trial = run(Scenario.load(folder / "scenario.yaml", {"duration": duration, "record.emissions": True}))
        changes = {"duration": round(wanted_s * trial.summary["timing"]["real_time_factor"])}
        varied = {"fleet.automated": [0.4, 0.6]}
        grid = {"scenario": "scenario.yaml", "set": changes, "vary": varied, "seeds": RUNS // 2}
        (folder / "sweep.yaml").write_text(json.dumps(grid))
        # Two jobs go first, so that they, not the single job, pay for generating the traffic.
        (two_s, two), (one_s, one) = sweep(folder, 2), sweep(folder, 1)
        lengths = [Result(folder / "jobs1" / place).summary["timing"]["run_s"] for place in one["folder"]]
    print(f"{RUNS} runs of {min(lengths):.0f} to {max(lengths):.0f} s; the same runs.csv: {one.equals(two)}")
    print(f"one job {one_s:.1f} s, two jobs {two_s:.1f} s: {one_s / two_s:.2f}x")


if __name__ == "__main__":
    main()

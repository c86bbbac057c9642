"""Runs a sweep, and turns its runs into tables."""

import shutil
import time
from contextlib import closing
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from roadcast.base.errors import InputError
from roadcast.base.files import replacing
from roadcast.base.user_csv import write_csv
from roadcast.experiments.batch import Outcome, run_batch
from roadcast.experiments.results import REPORT, SUMMARY, Result, claim_folder, write_summary
from roadcast.experiments.statistics import means, paired_differences
from roadcast.experiments.sweep_settings import PlannedRun, Sweep
from roadcast.experiments.tables import FORMAT

PLOTS = "plots"
_TABLES = ("runs", "means", "differences")
_CHECKED_KEYS = {"map", "demand", "duration", "warmup", "step", "events", "roadside", "apps", "sumo"}


class SweepResult:
    """A sweep's folder, read back."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.summary = Result(folder).summary
        if "sweep" not in self.summary:
            raise InputError(f"{folder} holds a result, but not a sweep's. Name another folder")
        self.axes: dict[str, list[Any]] = self.summary["sweep"]["axes"]
        self.baseline: dict[str, Any] = self.summary["sweep"]["baseline"]
        self._entries: list[dict[str, Any]] = self.summary["sweep"]["runs"]
        self.metric_names = list(dict.fromkeys(name for entry in self._entries for name in entry["metrics"]))
        self.own_metric_names = list(dict.fromkeys(name for entry in self._entries for name in entry.get("own", ())))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run. One that is `failed` or `missing` has no metrics."""
        rows = [entry["metrics"] | entry | entry["labels"] for entry in self._entries]
        return pd.DataFrame(rows, columns=[*self.axes, "seed", "status", *self.metric_names, "error", "folder"])

    @cached_property
    def means(self) -> pd.DataFrame:
        return means(self.runs, list(self.axes), self.metric_names)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each setting minus its baseline, seed by seed."""
        return paired_differences(self.runs, list(self.axes), self.metric_names, self.baseline)

    def table(self, name: str) -> pd.DataFrame:
        """One table of all finished runs together, with the varied keys and the seed."""
        parts = [
            Result(self.folder / entry["folder"]).table(name).assign(**entry["labels"], seed=entry["seed"])
            for entry in self._entries
            if entry["status"] == "finished"
        ]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def run_sweep(
    sweep: Sweep, out: str | Path, jobs: int | None = None, scheduler: str | None = None, report: bool = True
) -> SweepResult:
    """Run what `out` does not hold yet. However it ends, the tables there describe the runs so far."""
    folder, began, plan = Path(out), time.perf_counter(), sweep.plan()
    earlier = SweepResult(folder) if (folder / SUMMARY).exists() else None
    _refuse_bad_settings(plan)
    outcomes: dict[int, Outcome] = {}

    def store() -> SweepResult:
        entries = [_entry(run, outcomes.get(index), folder) for index, run in enumerate(plan)]
        states = [entry["status"] for entry in entries]
        counts = {f"runs_{state}": states.count(state) for state in ("finished", "failed", "missing")}
        layout = {"axes": sweep.axes, "baseline": sweep.baseline_labels, "runs": entries}
        if earlier and _finished(earlier.summary["sweep"]["runs"]) - _finished(entries):
            _set_aside(folder)
        timing = {"run_s": time.perf_counter() - began}
        status = "interrupted" if counts["runs_missing"] else "finished"
        write_summary(folder, counts, timing, name=sweep.name, status=status, sweep=layout)
        result = SweepResult(folder)
        for name in _TABLES:
            with replacing(folder / f"{name}.csv") as draft:
                write_csv(getattr(result, name).assign(format=FORMAT), draft)
        return result

    if earlier is None:
        claim_folder(folder)
        store()
    scenarios = [run.scenario for run in plan]
    options: dict[str, Any] = {"files": sweep.files, "retries": sweep.retries, "stall_s": sweep.stall_s}
    try:
        with closing(run_batch(scenarios, jobs, out=folder / "runs", scheduler=scheduler, **options)) as batch:
            for index, outcome in batch:
                outcomes[index] = outcome
    except KeyboardInterrupt as interrupt:
        store()
        interrupt.add_note(f"{len(outcomes)} of {len(plan)} runs are in {folder}. The same command does the rest")
        raise
    result = store()
    if report:
        from roadcast.experiments.report.sweep import write_sweep_report

        write_sweep_report(result, sweep)
    return result


def _refuse_bad_settings(plan: list[PlannedRun]) -> None:
    """Assemble, without starting, each scenario that differs in what the map can refuse."""
    from roadcast.experiments.simulation import Simulation

    distinct: dict[str, PlannedRun] = {}
    for run in plan:
        distinct.setdefault(run.scenario.model_dump_json(include=_CHECKED_KEYS), run)
    for run in distinct.values():
        try:
            Simulation(run.scenario)
        except InputError as error:
            setting = ", ".join(f"{key} = {value}" for key, value in run.labels.items())
            raise InputError(f"with {setting}: {error}" if setting else str(error)) from None


def _entry(run: PlannedRun, outcome: Outcome | None, folder: Path) -> dict[str, Any]:
    entry: dict[str, Any] = {"labels": run.labels, "seed": run.scenario.seed, "status": "missing", "metrics": {}}
    if outcome:
        place = outcome.folder.relative_to(folder.resolve()).as_posix()
        entry |= {"status": "failed" if outcome.error else "finished", "error": outcome.error, "folder": place}
        if not outcome.error:
            taken = {*run.labels, "seed", "status", "error", "folder", "format", "metric", "metrics", "labels", "own"}
            result = Result(outcome.folder)
            entry["own"] = result.summary.get("own_metrics", [])
            for name, value in result.metrics.items():
                if isinstance(value, int | float | None):
                    entry["metrics"][f"metric_{name}" if name in taken else name] = value
    return entry


def _finished(entries: list[dict[str, Any]]) -> set[str]:
    return {entry["folder"] for entry in entries if entry["status"] == "finished"}


def _set_aside(folder: Path) -> None:
    """The sweep has changed, so its earlier tables hold results that the new ones will not."""
    kept = next(path for number in count(1) if not (path := folder / f"earlier-{number}").exists())
    kept.mkdir()
    for name in (REPORT, PLOTS, *(f"{table}.csv" for table in _TABLES)):
        if (folder / name).exists():
            (folder / name).rename(kept / name)
    shutil.copy(folder / SUMMARY, kept)

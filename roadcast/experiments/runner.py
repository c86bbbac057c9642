"""Runs a scenario from start to end, and writes its folder. However the run ends, the folder can be read."""

import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from roadcast.base.errors import AppError, InputError
from roadcast.cosim.clock import Clock
from roadcast.experiments.interrupts import deferred_interrupts
from roadcast.experiments.results import SCENARIO, Result, claim_folder, write_summary
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.simulation import Simulation
from roadcast.experiments.tables import ParquetRecorder
from roadcast.v2x.behaviour import App, Service

CHECKPOINT_S = 10.0
"""The most wall time whose rows are lost if the process is killed outright."""
_RESERVE_BYTES = 1 << 20


def run(
    scenario: Scenario,
    apps: Sequence[type[App]] = (),
    services: Sequence[Service] = (),
    out: str | Path | None = None,
    report: bool | None = None,
    progress: Callable[[Clock], None] | None = None,
) -> Result:
    """Without `out`, the tables are in a temporary folder that lasts as long as the result, and there is no report."""
    began = time.perf_counter()
    model = Simulation(scenario, apps, services)
    was_there = out is not None and Path(out).exists()
    folder = Path(tempfile.mkdtemp(prefix="roadcast-")) if out is None else claim_folder(Path(out))
    try:
        _Recording(model, folder, began).play(progress)
    except BaseException as error:
        # A run that never began leaves nothing, so that the same command works once its input is mended.
        if out is None or (model.clock.tick == 0 and isinstance(error, InputError | KeyboardInterrupt)):
            for entry in folder.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            if not was_there:
                folder.rmdir()
        else:
            error.add_note(f"The run stopped at {model.clock.now:g} s. What it recorded until then is in {folder}")
        raise
    result = Result(folder)
    if out is None:
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    if out is not None if report is None else report:
        from roadcast.experiments.report.run import write_run_report

        write_run_report(result)
    return result


class _Recording:
    def __init__(self, model: Simulation, folder: Path, began: float) -> None:
        self._model, self._folder, self._began = model, folder, began
        self._started = began
        self._recorder = ParquetRecorder(folder)

    def play(self, progress: Callable[[Clock], None] | None) -> None:
        model, reserve = self._model, self._folder / ".reserve"
        with deferred_interrupts() as stop_if_asked:
            try:
                self._summarise("running")
                model.settings.save(self._folder / SCENARIO)
                # Given back on an error, so that a full disk has room for the last rows and the summary.
                reserve.write_bytes(os.urandom(_RESERVE_BYTES))
                model.start(self._folder, self._recorder)
                self._started = saved = time.perf_counter()
                while model.running:
                    stop_if_asked()
                    model.step()
                    if progress:
                        progress(model.clock)
                    if time.perf_counter() - saved > CHECKPOINT_S:
                        self._recorder.flush()
                        self._summarise("running")
                        saved = time.perf_counter()
                reserve.unlink()
                with closing(self._recorder):
                    model.close()
                self._summarise("finished", measured=True)
            except BaseException as error:
                reserve.unlink(missing_ok=True)
                self._salvage(error)
                raise

    def _salvage(self, error: BaseException) -> None:
        """Each step is tried whatever became of the one before. The first error is the one to report."""
        status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
        cause = str(error) if isinstance(error, InputError | AppError) else f"{type(error).__name__}: {error}"
        summarise = partial(self._summarise, status, error=cause.removesuffix(": "))
        for step in (summarise, self._model.close, partial(summarise, measured=True), self._recorder.close):
            with suppress(Exception):
                step()

    def _summarise(self, status: str, measured: bool = False, **more: Any) -> None:
        model, clock = self._model, self._model.clock
        stepping = time.perf_counter() - self._started
        timing = {"setup_s": self._started - self._began, "run_s": stepping, "real_time_factor": clock.now / stepping}
        more |= {"simulated_s": clock.now, "sumo_begin_s": clock.begin_ms / 1000}
        if measured:
            more["own_metrics"] = model.own_metric_names()
        metrics = model.metrics() if measured else {}
        write_summary(self._folder, metrics, timing, name=model.settings.name, status=status, **more)

"""Runs a scenario from start to end, and writes its folder."""

import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from roadcast.cosim.clock import Clock
from roadcast.experiments.results import SCENARIO, Result, claim_folder, write_summary
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.simulation import Simulation
from roadcast.experiments.tables import ParquetRecorder
from roadcast.v2x.behaviour import App, Service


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
    folder = Path(tempfile.mkdtemp(prefix="roadcast-")) if out is None else claim_folder(Path(out))
    try:
        model.settings.save(folder / SCENARIO)
        with closing(ParquetRecorder(folder)) as recorder, model.start(folder, recorder):
            started = time.perf_counter()
            while model.running:
                model.step()
                if progress:
                    progress(model.clock)
    except BaseException:
        # A run that never began leaves nothing, so that the same command works once its input is mended.
        if out is None or model.clock.tick == 0:
            shutil.rmtree(folder)
        raise
    stepping = time.perf_counter() - started
    timing = {"setup_s": started - began, "run_s": stepping, "real_time_factor": model.clock.now / stepping}
    write_summary(folder, model.metrics(), timing, name=scenario.name, sumo_begin_s=model.clock.begin_ms / 1000)
    result = Result(folder)
    if out is None:
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
    if out is not None if report is None else report:
        from roadcast.experiments.report.run import write_run_report

        write_run_report(result)
    return result

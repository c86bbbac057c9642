"""The launcher: a process that imports roadcast, never simulates, and forks a fresh process for each run.

Importing takes longer than a short run does. It reads one job a line, as a JSON list of the folder that holds the
run's settings and receives its reports, and the working folder. Where forking is unsafe it does one run itself.
"""

import contextlib
import faulthandler
import gc
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path

from roadcast.base.collector import collection_paused
from roadcast.base.errors import AppError, InputError, SumoError
from roadcast.base.files import replacing
from roadcast.cosim.clock import Clock

SETTINGS = "settings.json"
PROGRESS = "progress.txt"
ERROR = "error.txt"
EXIT = "exit.txt"
LOG = "log.txt"
RESULT = "result"
BAD_INPUT = 2
"""The exit status for a failure that another attempt would only repeat."""
FORKS = sys.platform == "linux"

_REPORT_EVERY_S = 0.25


def kill_launcher(pid: int) -> None:
    """With its run and the programs that the run has started, which are all in its process group."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def _end_with_worker(launcher: int) -> None:
    """The worker holds the other end of the pipe, which closes however the worker dies."""
    os.read(0, 1)
    kill_launcher(launcher)


def _run(folder: Path, working_folder: str, launcher: int) -> int:
    from roadcast.experiments.runner import run
    from roadcast.experiments.scenario import Scenario
    from roadcast.experiments.yaml_input import build_settings

    threading.Thread(target=_end_with_worker, args=[launcher], daemon=True).start()
    with (folder / LOG).open("ab") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    faulthandler.enable()
    os.chdir(working_folder)
    reported = 0.0

    def report(clock: Clock) -> None:
        nonlocal reported
        last = clock.now_ms + clock.step_ms >= clock.duration_ms
        if last or time.monotonic() - reported > _REPORT_EVERY_S:
            (folder / PROGRESS).write_text(str(1.0 if last else (clock.now_ms + 1) / clock.duration_ms))
            reported = time.monotonic()

    try:
        scenario = build_settings(Scenario, json.loads((folder / SETTINGS).read_bytes()))
        run(scenario, out=folder / RESULT, report=False, progress=report)
    except Exception as error:
        (folder / ERROR).write_text(str(error) if isinstance(error, InputError | AppError) else repr(error), "utf-8")
        sys.excepthook(type(error), error, error.__traceback__)
        return BAD_INPUT if isinstance(error, InputError) and not isinstance(error, SumoError) else 1
    return 0


@collection_paused()
def _load_what_every_run_needs() -> None:
    import libsumo  # noqa: F401

    import roadcast.experiments.runner  # noqa: F401
    from roadcast.maps.buildings import Buildings, blocked

    blocked(Buildings().index, 0.0, 0.0, 1.0, 1.0)  # Numba starts up when the first kernel is called
    gc.freeze()  # or each run's collector would touch, and so copy, every page that it shares with this process


def main() -> None:
    _load_what_every_run_needs()
    launcher = os.getpid()
    while line := sys.stdin.readline():
        folder, working_folder = json.loads(line)
        if not FORKS or (pid := os.fork()) == 0:
            sys.exit(_run(Path(folder), working_folder, launcher))
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        with replacing(Path(folder) / EXIT) as draft:
            draft.write_text(str(status))


if __name__ == "__main__":
    main()

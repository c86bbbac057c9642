"""The process of one run. Its argument is a folder, from which it reads its settings and to which it reports."""

import contextlib
import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from roadcast.base.errors import InputError, SumoError

if TYPE_CHECKING:
    from roadcast.cosim.clock import Clock

SETTINGS = "settings.json"
PROGRESS = "progress.txt"
ERROR = "error.txt"
RESULT = "result"
BAD_INPUT = 2
"""The exit status for a failure that another attempt would only repeat."""

_REPORT_EVERY_S = 0.25


def kill_tree(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        for member in (*process.children(recursive=True), process):
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()


def _end_with_parent(lifeline: int) -> None:
    """The parent holds the other end of the pipe, which closes however the parent dies."""
    os.read(lifeline, 1)
    kill_tree(psutil.Process())


def main(folder: Path) -> int:
    threading.Thread(target=_end_with_parent, args=[sys.stdin.fileno()], daemon=True).start()
    from roadcast.experiments.runner import run
    from roadcast.experiments.scenario import Scenario
    from roadcast.experiments.yaml_input import build_settings

    reported = 0.0

    def report(clock: "Clock") -> None:
        nonlocal reported
        if clock.finished or time.monotonic() - reported > _REPORT_EVERY_S:
            (folder / PROGRESS).write_text(str(clock.now_ms / clock.duration_ms))
            reported = time.monotonic()

    try:
        scenario = build_settings(Scenario, json.loads((folder / SETTINGS).read_bytes()))
        run(scenario, out=folder / RESULT, report=False, progress=report)
    except Exception as error:
        (folder / ERROR).write_text(str(error) if isinstance(error, InputError) else repr(error), "utf-8")
        sys.excepthook(type(error), error, error.__traceback__)
        return BAD_INPUT if isinstance(error, InputError) and not isinstance(error, SumoError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

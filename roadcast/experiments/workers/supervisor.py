"""The task that a Dask worker runs: it starts a run's process, watches it, and tries again if it dies or hangs."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from distributed import Reschedule, get_worker

from roadcast.base.errors import InputError
from roadcast.experiments.results import SCENARIO, Result
from roadcast.experiments.workers import child
from roadcast.experiments.workers.inputs import mirrored, pack, program_digest, relocate, unpack

_POLL_S = 0.1
_IDLE_S = 10.0
_AT_WORK = ("running", "paused", "closing_gracefully")
_SETUP_PATIENCE = 10
"""Building a map and compiling kernels may take this many times as long as a step may, and at least ten minutes."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ONE_THREAD["JE_ARROW_MALLOC_CONF"] = "background_thread:false"  # Arrow's allocator would start one before the fork
_SEARCH_PATH = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
"""As it was before any app's folder joined it, so that a run finds no other scenario's modules."""

type Launcher = subprocess.Popen[bytes]
_idle: dict[Launcher, float] = {}
"""This worker's launchers that have no run, and since when."""


@dataclass(frozen=True)
class Job:
    fingerprint: str
    settings: dict[str, Any]
    files: list[Path]
    working_folder: Path
    program: str
    retries: int
    stall_s: float
    topic: str
    """Where the share of the run that is done is published."""


@dataclass(frozen=True)
class Ending:
    error: str = ""
    attempts: int = 0
    archive: bytes = b""
    """The run's folder, if it was made on another machine."""


def run_here(job: Job, folder: Path) -> Ending:
    """For workers that share the client's disk. The run's files end up in `folder / child.RESULT`."""
    for attempt in range(1, job.retries + 2):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / child.SETTINGS).write_text(json.dumps(job.settings))
        (folder / child.LOG).touch()
        error, worth_repeating = _attempt(job, folder)
        (folder / child.RESULT).mkdir(exist_ok=True)
        (folder / child.LOG).rename(folder / child.RESULT / child.LOG)
        if not worth_repeating:
            return Ending(error, attempt)
    return Ending(error, attempt)


def run_from_copies(job: Job, packed_inputs: bytes) -> Ending:
    """For workers that do not: the inputs come with the task, and the run's folder goes back with its result."""
    if job.program != program_digest():
        return Ending("the worker has another version of roadcast, SUMO, NumPy, Numba, SciPy or Shapely")
    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as temporary:
        root, folder = Path(temporary) / "inputs", Path(temporary) / "run"
        unpack(packed_inputs, root)
        working_folder = mirrored(job.working_folder, root)
        working_folder.mkdir(parents=True, exist_ok=True)
        settings = relocate(job.settings, job.files, root)
        ending = run_here(replace(job, settings=settings, working_folder=working_folder), folder)
        result = folder / child.RESULT
        # The stored settings should name the user's files, not copies that are about to vanish.
        for stored in result.glob(SCENARIO):
            stored.write_text(stored.read_text("utf-8").replace(root.as_posix(), ""), "utf-8")
        archive = pack((path, str(path.relative_to(result))) for path in result.rglob("*"))
        return Ending(ending.error.replace(root.as_posix(), ""), ending.attempts, archive)


def _new_launcher() -> Launcher:
    # In a session of its own, so that Ctrl-C reaches the batch, which then ends its runs, and is no crash.
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", child.__name__],
        stdin=subprocess.PIPE,
        bufsize=0,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": _SEARCH_PATH},
        start_new_session=True,
    )


def _end(launcher: Launcher) -> None:
    with launcher:
        child.kill_launcher(launcher.pid)


def end_idle_launchers(for_s: float = 0.0) -> None:
    for launcher, since in list(_idle.items()):
        if time.monotonic() - since >= for_s and _idle.pop(launcher, None) is not None:
            _end(launcher)


def _attempt(job: Job, folder: Path) -> tuple[str, bool]:
    """What went wrong, if anything, and whether another attempt might do better."""
    try:
        launcher, _ = _idle.popitem()
    except KeyError:
        launcher = _new_launcher()
    try:
        assert launcher.stdin
        with suppress(BrokenPipeError):
            launcher.stdin.write(json.dumps([str(folder), str(job.working_folder)]).encode() + b"\n")
        status = _watch(launcher, job, folder)
    finally:
        if (folder / child.EXIT).exists():
            _idle[launcher] = time.monotonic()
            reaper = threading.Timer(_IDLE_S, end_idle_launchers, [_IDLE_S - 1])
            reaper.daemon = True
            reaper.start()
        else:
            _end(launcher)
    if status is None:
        return "it hung, and was stopped; stall_s sets how long a step may take", True
    # An app that calls os._exit(0) ends the process with a good status too.
    with suppress(InputError):
        if status == 0 and Result(folder / child.RESULT).status == "finished":
            return "", False
    if (folder / child.ERROR).exists():
        return (folder / child.ERROR).read_text("utf-8") or "it failed", status != child.BAD_INPUT
    return f"its process ended early: {signal.strsignal(-status) if status < 0 else f'exit status {status}'}", True


def _watch(launcher: Launcher, job: Job, folder: Path) -> int | None:
    """The run's exit status, or None if it hangs."""
    worker = get_worker()
    key = worker.get_current_task()
    done, idle_s, published = 0.0, 0.0, time.monotonic()
    while idle_s < (job.stall_s if 0 < done < 1 else max(_SETUP_PATIENCE * job.stall_s, 600)):
        time.sleep(_POLL_S)
        if (folder / child.EXIT).exists():
            return int((folder / child.EXIT).read_text())
        if (status := launcher.poll()) is not None:
            return status
        task = worker.state.tasks.get(key)
        if worker.status.name not in _AT_WORK or not task or task.state == "cancelled":
            # Not a result: Dask gives the task to another worker, if anyone still wants it.
            raise Reschedule
        # Counted in polls, so that a laptop's sleep is not taken for a hang.
        idle_s += _POLL_S
        with suppress(OSError, ValueError):
            if (latest := float((folder / child.PROGRESS).read_text())) > done:
                done, idle_s = latest, 0.0
        if time.monotonic() - published > 2:
            worker.log_event(job.topic, [job.fingerprint, done])
            published = time.monotonic()
    return None

"""The task that a Dask worker runs: it starts a run's process, watches it, and tries again if it dies or hangs."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil
from distributed import Reschedule, get_worker

from roadcast.base.errors import InputError
from roadcast.experiments.results import SCENARIO, Result
from roadcast.experiments.workers import child
from roadcast.experiments.workers.inputs import mirrored, pack, program_digest, relocate, unpack

LOG = "log.txt"
_POLL_S = 0.25
_SETUP_PATIENCE = 10
"""Building a map and compiling kernels may take this many times as long as a step may, and at least ten minutes."""
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SEARCH_PATH = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
"""As it was before any app's folder joined it, so that a run finds no other scenario's modules."""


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
        error, worth_repeating = _attempt(job, folder)
        (folder / child.RESULT).mkdir(exist_ok=True)
        (folder / LOG).rename(folder / child.RESULT / LOG)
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


def _attempt(job: Job, folder: Path) -> tuple[str, bool]:
    """What went wrong, if anything, and whether another attempt might do better."""
    command = [sys.executable, "-P", "-X", "faulthandler", "-m", child.__name__, str(folder)]
    environment = _ONE_THREAD | os.environ | {"PYTHONPATH": _SEARCH_PATH}
    with (
        (folder / LOG).open("wb") as log,
        # In a session of its own, so that Ctrl-C reaches the batch, which then ends its runs, and is no crash.
        subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd=job.working_folder,
            env=environment,
            start_new_session=True,
        ) as process,
    ):
        try:
            if cut_short := _watch(process, job, folder / child.PROGRESS):
                return cut_short
        finally:
            if process.poll() is None:
                child.kill_tree(psutil.Process(process.pid))
    status = process.returncode
    # An app that calls os._exit(0) ends the process with a good status too.
    with suppress(InputError):
        if status == 0 and Result(folder / child.RESULT).status == "finished":
            return "", False
    if (folder / child.ERROR).exists():
        return (folder / child.ERROR).read_text("utf-8") or "it failed", status != child.BAD_INPUT
    return f"its process ended early: {signal.strsignal(-status) if status < 0 else f'exit status {status}'}", True


def _watch(process: subprocess.Popen[bytes], job: Job, progress: Path) -> tuple[str, bool] | None:
    worker = get_worker()
    key = worker.get_current_task()
    done, idle_s, published = 0.0, 0.0, time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_S)
            return None
        task = worker.state.tasks.get(key)
        if (
            worker.status.name not in ("running", "paused", "closing_gracefully")
            or not task
            or task.state == "cancelled"
        ):
            # Not a result: Dask gives the task to another worker, if anyone still wants it.
            raise Reschedule
        # Counted in polls, so that a laptop's sleep is not taken for a hang.
        idle_s += _POLL_S
        with suppress(OSError, ValueError):
            if (latest := float(progress.read_text())) > done:
                done, idle_s = latest, 0.0
        if idle_s > (job.stall_s if 0 < done < 1 else max(_SETUP_PATIENCE * job.stall_s, 600)):
            return f"it hung: no step for {idle_s:.0f} s", True
        if time.monotonic() - published > 2:
            worker.log_event(job.topic, [job.fingerprint, done])
            published = time.monotonic()

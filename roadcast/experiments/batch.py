"""Many runs on Dask, each in a fresh process. A finished run is kept under its inputs' fingerprint, and reused."""

import json
import logging
import shutil
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import dask
import locket  # type: ignore[import-untyped]
from dask.system import CPU_COUNT
from distributed import Client, Future, LocalCluster, as_completed
from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn

from roadcast.base.errors import InputError
from roadcast.experiments.results import SUMMARY, Result
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.tables import FORMAT
from roadcast.experiments.workers import child
from roadcast.experiments.workers.inputs import fingerprint, input_files, mirrored, pack, program_digest, unpack
from roadcast.experiments.workers.supervisor import Ending, Job, end_idle_launchers, run_from_copies, run_here

CONTENTS = "contents.json"
RETRIES = 2
STALL_S = 120.0
_CONNECT_S = 10
_CHANGED = "an input file changed while the sweep was running"


@dataclass(frozen=True)
class Outcome:
    folder: Path
    """The run's folder. That of a failed run has its log, and its tables as far as it got."""
    error: str = ""
    attempts: int = 0
    """0 if the result was there already."""


def run_many(scenarios: Sequence[Scenario], jobs: int | None = None, *, out: Path, **options: Any) -> list[Result]:
    """The results, in order, for callers that need them all. `options` are those of `run_batch`."""
    outcomes = dict(run_batch(scenarios, jobs, out=out, **options))
    for index, outcome in sorted(outcomes.items()):
        if outcome.error:
            raise InputError(f"run {index} failed: {outcome.error}. Its log is in {outcome.folder}")
    return [Result(outcomes[index].folder) for index in range(len(scenarios))]


def run_batch(
    scenarios: Sequence[Scenario],
    jobs: int | None = None,
    *,
    out: Path,
    scheduler: str | None = None,
    files: Sequence[Path] = (),
    retries: int = RETRIES,
    stall_s: float = STALL_S,
) -> Generator[tuple[int, Outcome]]:
    """Each scenario's index and outcome, as it ends. `jobs` run at once, by default one for each core.

    `files` are inputs that the scenarios do not name, such as data that an app opens.
    """
    out, topic = out.resolve(), f"roadcast-{uuid4().hex}"
    waiting: dict[str, Job] = {}
    indices: dict[str, list[int]] = {}
    for index, scenario in enumerate(scenarios):
        settings, inputs = scenario.model_dump(mode="json"), input_files(scenario, files)
        name = fingerprint(settings, inputs)
        if _is_whole(out / name):
            yield index, Outcome(out / name)
        else:
            waiting[name] = Job(name, settings, inputs, Path.cwd(), program_digest(), retries, stall_s, topic)
            indices.setdefault(name, []).append(index)
    if not waiting:
        return
    with (
        _drafts_in(out) as drafts,
        _client(min(jobs or CPU_COUNT, len(waiting)), scheduler) as client,
        _progress(len(waiting), len(scenarios)) as show,
    ):
        client.subscribe_topic(topic, lambda event: show(*event[1]))
        futures = _submit(client, list(waiting.values()), None if scheduler else drafts)
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            outcome = _store(job, _ending(future), drafts / job.fingerprint / child.RESULT, out)
            future.release()
            show(job.fingerprint, 1.0, outcome)
            for index in indices[job.fingerprint]:
                yield index, outcome


def _is_whole(folder: Path) -> bool:
    """A run's folder appears in one rename, but its files may have been deleted or cut short since."""
    try:
        sizes = json.loads((folder / CONTENTS).read_bytes())["bytes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError):
        return False


@contextmanager
def _drafts_in(out: Path) -> Iterator[Path]:
    """A folder for runs under way. Only one batch at a time may write to `out`."""
    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locket.lock_file(str(out / ".lock"), timeout=0))
        except locket.LockError:
            raise InputError(f"another sweep is writing to {out}") from None
        for abandoned in out.glob(".drafts-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        yield Path(stack.enter_context(TemporaryDirectory(prefix=".drafts-", dir=out, ignore_cleanup_errors=True)))


@contextmanager
def _client(jobs: int, scheduler: str | None) -> Iterator[Client]:
    with ExitStack() as stack:
        address: Any = scheduler
        if scheduler is None:
            stack.callback(end_idle_launchers)
            # The worker's threads only wait for the runs' processes, so it needs no process of its own.
            stack.enter_context(dask.config.set({"distributed.scheduler.http.routes": []}))
            cluster = LocalCluster(
                n_workers=1,
                threads_per_worker=jobs,
                processes=False,
                protocol="tcp",
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            address = stack.enter_context(cluster)
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_S, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}", file=sys.stderr)
        yield client


def _submit(client: Client, jobs: Sequence[Job], drafts: Path | None) -> dict[Future[Ending], Job]:
    packed: dict[tuple[Path, ...], Future[bytes]] = {}
    futures = {}
    for order, job in enumerate(jobs):
        options = {"key": f"run-{uuid4().hex}", "priority": -order}
        if drafts:
            futures[client.submit(run_here, job, drafts / job.fingerprint, **options)] = job
            continue
        if (files := tuple(job.files)) not in packed:
            # A task, not scattered data, so that the scheduler can make it again when a worker is lost.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                archive = pack((file, mirrored(file).as_posix()) for file in files)
                if _has_changed(job):
                    raise InputError(_CHANGED)
                packed[files] = client.submit(bytes, archive, key=f"inputs-{uuid4().hex}")
        futures[client.submit(run_from_copies, job, packed[files], **options)] = job
    return futures


def _ending(future: Future[Ending]) -> Ending:
    try:
        return future.result()
    except Exception as error:
        return Ending(f"{type(error).__name__}: {error}")


def _has_changed(job: Job) -> bool:
    return not all(map(Path.exists, job.files)) or fingerprint(job.settings, job.files) != job.fingerprint


def _store(job: Job, ending: Ending, draft: Path, out: Path) -> Outcome:
    draft.mkdir(parents=True, exist_ok=True)
    if ending.archive:
        unpack(ending.archive, draft)
    error = ending.error
    # A remote run read the copies that were checked when they were packed.
    if not error and not ending.archive and _has_changed(job):
        error = _CHANGED
    if not error:
        sizes = {path.name: path.stat().st_size for path in (draft / SUMMARY, *draft.glob("*.parquet"))}
        (draft / CONTENTS).write_text(json.dumps({"format": FORMAT, "bytes": sizes}))
    failed = out / f"{job.fingerprint}-failed"
    folder = failed if error else out / job.fingerprint
    for outdated in (failed, folder):
        shutil.rmtree(outdated, ignore_errors=True)
    draft.rename(folder)
    return Outcome(folder, error, ending.attempts)


@contextmanager
def _progress(total: int, asked_for: int) -> Iterator[Callable[..., None]]:
    """A bar on a terminal; elsewhere, a line for each run that ends."""
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    columns = (BarColumn(), "{task.description}", TimeElapsedColumn())
    shares: dict[str, float] = {}
    ended, began = 0, time.monotonic()
    console.print(f"{total} of {asked_for} runs to do")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=total)

        def show(name: str, share: float, outcome: Outcome | None = None) -> None:
            nonlocal ended
            ended += outcome is not None
            shares[name] = max(share, shares.get(name, 0.0))
            if done := sum(shares.copy().values()):
                left = timedelta(seconds=round((time.monotonic() - began) * (total - done) / done))
                text = f"{ended} of {total} runs, about {left} left"
                bar.update(task, completed=done, description=text)
                if outcome and (outcome.error or not console.is_terminal):
                    console.print(f"{text}. One failed: {outcome.error}" if outcome.error else text)

        yield show

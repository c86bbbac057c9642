"""`roadcast run`."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from roadcast.cli._shared import Out, Overrides, explained_interrupts, lasting_imports, parse_overrides, show_metrics

if TYPE_CHECKING:
    from roadcast.cosim.clock import Clock


def command(
    scenario: Annotated[str, typer.Argument(help="A built-in name, a scenario .yaml, or a map file.")],
    overrides: Overrides = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Decides every random draw, SUMO's too.")] = None,
    out: Out = None,
    report: Annotated[bool, typer.Option(help="Draw report.html, or leave it to `roadcast report`.")] = True,
) -> None:
    """Run a scenario, and write its tables and report."""
    with lasting_imports():
        from roadcast.experiments.results import HEADLINES, SUMMARY, default_folder
        from roadcast.experiments.runner import run
        from roadcast.experiments.scenario import Scenario

    settings = Scenario.load(scenario, parse_overrides(overrides) | ({} if seed is None else {"seed": seed}))
    with explained_interrupts(), _progress_bar() as show:
        result = run(settings, out=out or default_folder(settings.name), report=report, progress=show)
    shown = {name: result.metrics[name] for name in HEADLINES if name in result.metrics}
    shown |= {"real-time factor": result.summary["timing"]["real_time_factor"]}
    show_metrics(shown, result.folder)
    print(f"All metrics: {result.folder / SUMMARY}")
    if not settings.apps:  # an app may count on the last collection to close its files
        gc.freeze()


@contextmanager
def _progress_bar() -> Iterator[Callable[["Clock"], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (BarColumn(), "{task.description}", TimeRemainingColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    ) as bar:
        task = bar.add_task("starting", total=None)
        shown_at, shown_s = time.perf_counter(), 0.0

        def show(clock: "Clock") -> None:
            nonlocal shown_at, shown_s
            if (elapsed := time.perf_counter() - shown_at) > 0.5:
                factor = (clock.now - shown_s) / elapsed
                text = f"{clock.now:.0f} of {clock.duration_ms / 1000:g} s, {factor:.1f}x real time"
                bar.update(task, description=text, completed=clock.now_ms, total=clock.duration_ms)
                shown_at, shown_s = shown_at + elapsed, clock.now

        yield show

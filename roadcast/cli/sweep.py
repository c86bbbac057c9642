"""`roadcast sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from roadcast.base.errors import InputError
from roadcast.cli._shared import Overrides, explained_interrupts, lasting_imports, parse_overrides, show_metrics


def command(
    file: Annotated[Path, typer.Argument(help="A sweep .yaml, with scenario, vary and seeds.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The result folder; by default runs/FILE.")] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", min=1, help="Runs at once; by default one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    overrides: Overrides = None,
) -> None:
    """Run a grid of settings over paired seeds. The same command again finishes what is missing."""
    if jobs and scheduler:
        raise InputError("give --jobs or --scheduler, not both: a cluster's workers set how many runs go at once")
    with lasting_imports():
        from roadcast.experiments.sweep import run_sweep
        from roadcast.experiments.sweep_settings import Sweep

    sweep, changes = Sweep.load(file), parse_overrides(overrides)
    if varied := sorted(changes.keys() & sweep.vary.keys()):
        raise InputError(f"{varied[0]} is varied by the sweep, so --set cannot change it")
    sweep = sweep.model_copy(update={"set": sweep.set | changes})
    with explained_interrupts():
        result = run_sweep(sweep, out or Path("runs") / file.stem, jobs, scheduler)
    show_metrics(result.summary["metrics"], result.folder)
    print(f"Tables: {result.folder / 'runs.csv'}, means.csv and differences.csv")
    if result.summary["metrics"]["runs_failed"]:
        raise typer.Exit(1)

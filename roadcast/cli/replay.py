"""`roadcast replay`."""

from pathlib import Path
from typing import Annotated

import typer

from roadcast.cli._shared import Out, Overrides, lasting_imports, parse_overrides, show_metrics


def command(
    run: Annotated[Path, typer.Argument(help="The folder of a run.")], overrides: Overrides = None, out: Out = None
) -> None:
    """Run the detector again on a run's reports, without SUMO."""
    with lasting_imports():
        from roadcast.experiments.replay import replay
        from roadcast.experiments.results import default_folder

    result = replay(run, out or default_folder("replay"), parse_overrides(overrides))
    show_metrics(result.metrics, result.folder)

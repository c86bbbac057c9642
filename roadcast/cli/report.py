"""`roadcast report`."""

from pathlib import Path
from typing import Annotated

import typer

from roadcast.cli._shared import lasting_imports


def command(run: Annotated[Path, typer.Argument(help="The folder of a run, finished or not.")]) -> None:
    """Draw a run's report from its tables."""
    with lasting_imports():
        from roadcast.experiments.report.run import write_run_report
        from roadcast.experiments.results import REPORT, Result

    write_run_report(Result(run))
    print(f"Report: {run / REPORT}")

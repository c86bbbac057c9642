"""`roadcast report`."""

from pathlib import Path
from typing import Annotated

import typer


def command(run: Annotated[Path, typer.Argument(help="The folder of a run, finished or not.")]) -> None:
    """Draw a run's report from its tables."""
    from roadcast.experiments.report.run import write_run_report
    from roadcast.experiments.results import REPORT, Result

    write_run_report(Result(run))
    print(f"Report: {run / REPORT}")

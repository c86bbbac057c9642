"""`roadcast study`."""

import time
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from roadcast.base.errors import InputError
from roadcast.cli._shared import Out, show_metrics
from roadcast.experiments.catalogue import studies


def command(
    name: Annotated[str, typer.Argument(help="One of those that `roadcast list` shows.")],
    data: Annotated[Path | None, typer.Option(metavar="PATH", help="Data for a study that can read some.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A small version, to try it out.")] = False,
    out: Out = None,
) -> None:
    """Run a built-in study, and write its figures and report."""
    known = studies()
    if name not in known:
        raise InputError(f"there is no study {name!r}. There are {', '.join(known)}")
    if data is not None and not data.exists():
        raise InputError(f"{data} does not exist")
    from roadcast.experiments.report.page import write_page
    from roadcast.experiments.results import REPORT, claim_folder, default_folder, write_summary

    folder, began = claim_folder(out or default_folder(name)), time.perf_counter()
    findings = import_module(f"roadcast.experiments.studies.{name.replace('-', '_')}").run(folder, data, quick)
    write_summary(folder, findings.metrics, {"run_s": time.perf_counter() - began}, name=name, quick=quick)
    write_page(folder / REPORT, f"Study: {name}", findings.sections, known[name])
    show_metrics(findings.metrics, folder)

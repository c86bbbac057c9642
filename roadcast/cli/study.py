"""`roadcast study`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from roadcast.base.errors import InputError
from roadcast.cli._publish import publish
from roadcast.cli._shared import Out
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
    subtitle = known[name] + " This is the quick version, which is too small to draw conclusions from." * quick
    with publish(name, out, f"Study: {name}", subtitle, quick=quick) as page:
        findings = import_module(f"roadcast.experiments.studies.{name.replace('-', '_')}").run(page.folder, data, quick)
        page.metrics |= findings.metrics
        page.sections += findings.sections

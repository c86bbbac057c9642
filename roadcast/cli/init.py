"""`roadcast init`."""

from pathlib import Path
from typing import Annotated

import typer

from roadcast.base.errors import InputError


def command(
    source: Annotated[str, typer.Argument(metavar="MAP", help="A map file, `grid` or `motorway`.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path("scenario.yaml"),
) -> None:
    """Write a commented starter scenario for a map."""
    from roadcast.experiments.starter import starter_scenario

    text = starter_scenario(source, out)
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}. Name another file with --out") from None
    print(f"Wrote {out}. Next: roadcast run {out}")

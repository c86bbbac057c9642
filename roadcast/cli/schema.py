"""`roadcast schema`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    of: Annotated[Literal["scenario", "sweep"], typer.Argument(help="The kind of file.")] = "scenario",
    docs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write both schemas and the reference pages there instead.")
    ] = None,
) -> None:
    """Print the JSON Schema of scenario or sweep files, for completion and checks in an editor."""
    from roadcast.experiments.reference import json_schema, write_reference

    if docs:
        write_reference(docs)
    else:
        print(json.dumps(json_schema(of), indent=1))

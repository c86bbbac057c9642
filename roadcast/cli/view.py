"""`roadcast view`."""

from typing import Annotated

import typer

from roadcast.cli._shared import Overrides, parse_overrides


def command(
    source: Annotated[
        str,
        typer.Argument(metavar="[SCENARIO|RUN]", help="A built-in name, a scenario or map file, or a run's folder."),
    ] = "glare",
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default 8765, or any that is free.")
    ] = None,
    overrides: Overrides = None,
    attach: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Simulate nothing, and show the stand-alone monitor on this MQTT broker."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Watch a scenario live in the browser, or play a finished run."""
    from roadcast.viz.server import serve
    from roadcast.viz.subject import Subject

    serve(Subject(source, parse_overrides(overrides) if overrides else {}, broker=attach), port, browser)

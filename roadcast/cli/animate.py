"""`roadcast animate`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new .gif or .webp; by default RUN/animation.gif.")
    ] = None,
    start: Annotated[float | None, typer.Option(metavar="S", help="By default just before the first event.")] = None,
    end: Annotated[float | None, typer.Option(metavar="S", help="By default 48 s after the start.")] = None,
    speed: Annotated[float, typer.Option(metavar="FACTOR", help="Simulated seconds in one second.")] = 4.0,
    width: Annotated[int, typer.Option(metavar="PIXELS", help="The picture is 16 by 9.")] = 960,
    whole_map: Annotated[bool, typer.Option("--whole-map", help="Show more than the events' surroundings.")] = False,
) -> None:
    """Export a part of a finished run as a short animation."""
    from roadcast.viz.animation import export_animation

    written = export_animation(run, out or run / "animation.gif", start, end, speed, width, whole_map)
    print(f"{written} ({written.stat().st_size / 1e6:.1f} MB)")

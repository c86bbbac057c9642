"""`roadcast carla-map`."""

from pathlib import Path
from typing import Annotated

import typer

from roadcast.cli._shared import Overrides, parse_overrides


def command(
    source: Annotated[
        str, typer.Argument(help="A map file or scenario. With --host, one of the server's towns, or `current`.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the pair of maps.")],
    host: Annotated[str | None, typer.Option(metavar="NAME", help="The CARLA server that has the town.")] = None,
    port: Annotated[int, typer.Option(metavar="N", help="The server's port.")] = 2000,
    overrides: Overrides = None,
) -> None:
    """Turn a CARLA town into a SUMO network with demand, or a SUMO network into an OpenDRIVE world."""
    from roadcast.experiments.carla_maps import convert

    alignment = convert(source, out, host, port, parse_overrides(overrides))
    print(f"95% of the lane centres match to {alignment.distance_m:.2f} m. Run it with:")
    print(f"roadcast run {out / 'scenario.yaml'}")

"""`roadcast carla-check`."""

from typing import Annotated

import typer

from roadcast.cli._shared import Overrides, parse_overrides


def command(
    host: Annotated[str, typer.Argument(help="Where the CARLA server runs.")] = "localhost",
    port: Annotated[int, typer.Option(metavar="N", help="The server's port.")] = 2000,
    overrides: Overrides = None,
) -> None:
    """Try a CARLA server, and say what works. It is left as it was found."""
    from roadcast.cosim.carla.checkup import check_server
    from roadcast.experiments.carla_maps import server_settings
    from roadcast.sensing.fine_detail import detail_map, share_with_detail

    settings, failed = server_settings(host, port, parse_overrides(overrides)), False
    for finding in check_server(settings, lambda frame: share_with_detail(detail_map(frame), settings.least_detail)):
        print(f"{'ok' if finding.works else 'FAILED':<8}{finding.subject:<16}{finding.words}", flush=True)
        failed |= not finding.works
    raise typer.Exit(int(failed))

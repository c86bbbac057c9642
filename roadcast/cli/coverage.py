"""`roadcast coverage`."""

from typing import Annotated

import typer

from roadcast.cli._shared import Out, Overrides, lasting_imports, parse_overrides, show_metrics


def command(
    scenario: Annotated[str, typer.Argument(help="A built-in name, a scenario .yaml, or a map file.")],
    overrides: Overrides = None,
    out: Out = None,
) -> None:
    """Place a scenario's road-side units and draw what they cover, without running it."""
    with lasting_imports():
        from roadcast.experiments.report.coverage import write_coverage
        from roadcast.experiments.results import default_folder
        from roadcast.experiments.scenario import Scenario

    settings = Scenario.load(scenario, parse_overrides(overrides))
    folder = out or default_folder(f"{settings.name}-coverage")
    show_metrics(write_coverage(settings, folder), folder)

"""The browser view. Nothing heavy is imported until it is shown."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from roadcast.base.errors import MissingExtra
from roadcast.viz.subject import Subject

if TYPE_CHECKING:
    from roadcast.experiments.results import Result
    from roadcast.experiments.scenario import Scenario
    from roadcast.v2x.behaviour import App, Service


def view(
    source: "str | Path | Scenario | Result" = "glare",
    apps: "Sequence[type[App]]" = (),
    services: "Sequence[Service]" = (),
    height_px: int = 720,
) -> Any:
    """A widget for a notebook that shows a scenario or a finished run. Its `close` ends the simulation."""
    try:
        from roadcast.viz.app import notebook_widget
    except ImportError as error:
        raise MissingExtra("viz", error) from None
    return notebook_widget(Subject(getattr(source, "folder", source), apps=apps, services=services), height_px)

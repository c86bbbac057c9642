"""What is to be shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

type Message = dict[str, Any]
"""What passes between the page and the worker. It has a `type`."""


@dataclass(frozen=True)
class Subject:
    source: Any
    """A `Scenario`, what `Scenario.load` takes, or a run's folder."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    apps: Sequence[Any] = ()
    services: Sequence[Any] = ()
    broker: str | None = None
    """With it, nothing is simulated: the view follows the stand-alone monitor on this MQTT broker."""

    @property
    def run_folder(self) -> Path | None:
        from roadcast.experiments.catalogue import built_in_scenarios

        if not isinstance(self.source, str | Path) or self.source in built_in_scenarios():
            return None
        folder = Path(self.source).expanduser()
        return folder if folder.is_dir() else None

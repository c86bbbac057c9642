"""What the commands of the pipeline's parts have in common."""

import logging
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadcast.cli._shared import parse_overrides

if TYPE_CHECKING:
    from roadcast.infrastructure.monitor import Watch
    from roadcast.maps.network import Network

Source = Annotated[str, typer.Argument(metavar="SCENARIO", help="Gives the map and the monitor's settings.")]
SourceOrRun = Annotated[str, typer.Argument(metavar="SCENARIO|RUN", help="A scenario with --kafka, or a run's folder.")]
Broker = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The MQTT broker; by default monitor.broker, or mqtt://localhost:1883."),
]
Kafka = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Kafka's bootstrap servers.")]
Rejected = Annotated[Path, typer.Option(metavar="FILE", help="Malformed messages are appended to it.")]

REJECTED = Path("rejected.jsonl")


def run_as_service() -> None:
    """Log to standard error, and end in good order when terminated."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("roadcast").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def load_watch(source: str, overrides: list[str] | None, broker: str | None = None) -> tuple["Watch", "Network"]:
    from roadcast.experiments.monitoring import watch_for
    from roadcast.experiments.scenario import Scenario

    scenario = Scenario.load(source, parse_overrides(overrides))
    return watch_for(scenario.changed({"monitor.broker": broker or scenario.monitor.broker or "mqtt://localhost:1883"}))

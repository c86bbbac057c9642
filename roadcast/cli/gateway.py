"""`roadcast gateway`."""

from typing import Annotated

import typer

from roadcast.cli._services import REJECTED, Broker, Kafka, Rejected, Source, load_watch, run_as_service
from roadcast.cli._shared import Overrides


def command(
    scenario: Source,
    broker: Broker = None,
    kafka: Kafka = "localhost:9092",
    live: Annotated[
        bool, typer.Option("--live", help="Serve real vehicles on the wall clock, not simulators.")
    ] = False,
    overrides: Overrides = None,
    rejected: Rejected = REJECTED,
) -> None:
    """Pass reports from MQTT to Kafka, and the Flink job's alerts back."""
    from roadcast.infrastructure.pipeline.front import Front
    from roadcast.infrastructure.pipeline.gateway import Gateway
    from roadcast.infrastructure.pipeline.kafka import Topics

    run_as_service()
    watch, network = load_watch(scenario, overrides, broker)
    gateway = Gateway(watch, Topics(kafka or "", watch.settings.topic))
    Front(watch, network, gateway, rejected, live=live, lockstep=not live).serve()

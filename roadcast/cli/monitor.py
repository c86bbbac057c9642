"""`roadcast monitor`."""

from roadcast.cli._services import REJECTED, Broker, Rejected, Source, load_watch, run_as_service
from roadcast.cli._shared import Overrides


def command(
    scenario: Source, broker: Broker = None, overrides: Overrides = None, rejected: Rejected = REJECTED
) -> None:
    """Serve the monitor on MQTT, to real vehicles and to simulators."""
    from roadcast.infrastructure.pipeline.front import Embedded, Front

    run_as_service()
    watch, network = load_watch(scenario, overrides, broker)
    Front(watch, network, Embedded(watch), rejected, live=True, lockstep=True).serve()

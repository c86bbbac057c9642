"""The monitor on real services: MQTT, Kafka, Flink and a search index. docs/pipeline.md has the messages."""

from importlib.util import find_spec

from roadcast.base.errors import InputError, MissingExtra


class ServiceError(InputError):
    """A broker or another service refused, or did not answer."""


def require_extra(module: str) -> None:
    if find_spec(module) is None:
        raise MissingExtra("pipeline", ImportError(f"No module named {module!r}"))

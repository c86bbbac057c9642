"""The pipeline's two Kafka topics: reports towards the Flink job, and verdicts back."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic_core import from_json

from roadcast.infrastructure.pipeline import ServiceError, require_extra
from roadcast.infrastructure.pipeline.kafka_access import client_properties, topic_names
from roadcast.infrastructure.pipeline.rows import FORMAT, encode
from roadcast.infrastructure.pipeline.stream import Record

require_extra("confluent_kafka")
from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition  # noqa: E402
from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]  # noqa: E402

_CONNECT_S = 5.0
_GREET_EVERY_S = 1.0
_log = logging.getLogger(__name__)
_quiet = logging.getLogger(f"{__name__}.client")  # librdkafka repeats each failure; we report the last one once
_quiet.propagate = False
_quiet.addHandler(logging.NullHandler())


def _places(offsets: dict[str, list[int]]) -> list[TopicPartition]:
    return [TopicPartition(topic, partition, at) for topic in offsets for partition, at in enumerate(offsets[topic])]


class Topics:
    """Reports use partition 0 alone, so that they stay in order. Flink spreads them by region."""

    brokers: list[tuple[str, int]]
    """The host and port of each, as the cluster advertises them."""

    def __init__(self, servers: str, prefix: str) -> None:
        self.servers, self._last_error = servers, ""
        self.reports, self.verdicts = topic_names(prefix)
        common: dict[str, Any] = {**client_properties(servers), "logger": _quiet, "error_cb": self._note_error}
        common |= {"socket.nagle.disable": True, "reconnect.backoff.max.ms": 1000}
        with self._failures():
            self._partitions = self._create(AdminClient(common))
            self._producer = Producer(common | {"enable.idempotence": True, "linger.ms": 1, "compression.type": "gzip"})
            reading = {"group.id": f"{prefix}-index", "enable.auto.commit": False, "auto.offset.reset": "earliest"}
            self._consumer = Consumer(common | reading | {"fetch.wait.max.ms": 20})

    def write(self, records: Sequence[Record], timeout_s: float) -> None:
        """Returns once the broker has them all."""
        errors: list[Any] = []
        with self._failures():
            for record in records:
                # To the client a timestamp of 0 means "now". The first millisecond is in the same window.
                at_ms = max(record["at_ms"], 1)
                self._producer.produce(
                    self.reports,
                    encode(**record),
                    partition=0,
                    timestamp=at_ms,
                    on_delivery=lambda e, _: errors.append(e),
                )
            if self._producer.flush(timeout_s) or any(errors):
                cause = next(filter(None, errors), None) or self._last_error or "no answer"
                raise ServiceError(f"Kafka at {self.servers} did not take the reports: {cause}")

    def ends(self, topic: str) -> list[int]:
        """The next offset in each partition."""
        return [self._bounds(topic, partition)[1] for partition in range(self._partitions[topic])]

    def committed(self, topic: str) -> list[int]:
        """Where the indexer left off in each partition, or their beginnings."""
        with self._failures():
            known = self._consumer.committed(
                [TopicPartition(topic, p) for p in range(self._partitions[topic])], _CONNECT_S
            )
        return [max(place.offset, self._bounds(topic, place.partition)[0]) for place in known]

    def commit(self) -> None:
        with self._failures():
            self._consumer.commit(offsets=_places(self._positions), asynchronous=True)

    def read_from(self, offsets: dict[str, list[int]]) -> None:
        self._positions = {topic: list(at) for topic, at in offsets.items()}
        self._consumer.assign(_places(offsets))

    def position(self, topic: str) -> list[int]:
        return list(self._positions[topic])

    def read(self, timeout_s: float) -> Iterator[Record]:
        """What arrives within this time."""
        deadline = time.monotonic() + timeout_s
        while (left_s := deadline - time.monotonic()) > 0:
            message: Any = self._consumer.poll(min(left_s, 0.5))
            if message is None or message.error():
                continue
            self._positions[message.topic()][message.partition()] = message.offset() + 1
            try:
                record = from_json(message.value())
                usable = record["format"] == FORMAT and "kind" in record and "run" in record
            except (ValueError, LookupError, TypeError):
                usable = False
            if usable:
                yield record
            else:
                _log.warning("passed over a malformed record at offset %d of %s", message.offset(), message.topic())

    def last_report_record(self) -> Record | None:
        start, end = self._bounds(self.reports, 0)
        if start == end:
            return None
        self.read_from({self.reports: [max(start, end - 10)]})
        last = None
        for record in self.read(_CONNECT_S):
            last = record if "sequence" in record else last
            if self._positions[self.reports][0] >= end:
                break
        return last

    def greet(self, run: str, timeout_s: float) -> Record | None:
        """The Flink job's reply. Without a run, the greeting only asks whether the job is there."""
        self.read_from({self.verdicts: self.ends(self.verdicts)})
        deadline = time.monotonic() + timeout_s
        while time.monotonic() < deadline:
            self.write([{"kind": "hello", "run": run, "at_ms": 0}], timeout_s)
            for record in self.read(_GREET_EVERY_S):
                if record["kind"] == "ready" and record["run"] == run:
                    return record
        return None

    def close(self) -> None:
        self._consumer.close()

    def _bounds(self, topic: str, partition: int) -> tuple[int, int]:
        with self._failures():
            return self._consumer.get_watermark_offsets(TopicPartition(topic, partition), timeout=_CONNECT_S)

    def _create(self, admin: Any) -> dict[str, int]:
        names = (self.reports, self.verdicts)
        try:
            cluster = admin.list_topics(timeout=_CONNECT_S)
            known, self.brokers = cluster.topics, [(broker.host, broker.port) for broker in cluster.brokers.values()]
            # Simulated time begins in 1970, so a retention by time would delete every record at once.
            if missing := [NewTopic(name, 1, config={"retention.ms": "-1"}) for name in names if name not in known]:
                for name, made in admin.create_topics(missing, request_timeout=_CONNECT_S).items():
                    if (error := made.exception()) and error.args[0].name() != "TOPIC_ALREADY_EXISTS":
                        raise ServiceError(f"cannot create the Kafka topic {name}: {error.args[0].str()}")
            return {name: max(len(admin.list_topics(name, _CONNECT_S).topics[name].partitions), 1) for name in names}
        finally:
            admin.poll(0)

    def _note_error(self, error: Any) -> None:
        if error.name() != "_ALL_BROKERS_DOWN":
            self._last_error = error.str()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            raise ServiceError(
                f"cannot use Kafka at {self.servers}: {self._last_error or error.args[0].str()}"
            ) from None

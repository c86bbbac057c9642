"""The Flink job. It runs in PyFlink's own environment, as `python -m` with the folder that `flink.py` prepared."""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pyflink.common import Configuration, Duration, Time, Types, WatermarkStrategy
from pyflink.common.serialization import SimpleStringSchema
from pyflink.common.watermark_strategy import TimestampAssigner
from pyflink.datastream import FlatMapFunction, ProcessWindowFunction, RuntimeExecutionMode, StreamExecutionEnvironment
from pyflink.datastream.connectors import kafka
from pyflink.datastream.state import ValueStateDescriptor
from pyflink.datastream.window import TumblingEventTimeWindows

from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline.kafka_access import java_properties, topic_names
from roadcast.infrastructure.pipeline.rows import encode
from roadcast.infrastructure.pipeline.stream import Share, Splitter, judge_region, records_for
from roadcast.infrastructure.report_log import read_log
from roadcast.infrastructure.settings import MonitorSettings
from roadcast.maps.regions import read_regions

_LOOPBACK = ("rest.bind-address", "rest.address", "jobmanager.bind-host", "taskmanager.bind-host", "taskmanager.host")


def load_watch(folder: Path) -> Watch:
    settings = MonitorSettings.model_validate_json((folder / "settings.json").read_bytes())
    with np.load(folder / "baseline.npz") as baseline:
        watch = Watch(settings, read_regions(folder / "regions.geojson"), dict(baseline) or None)
    watch.compile()
    return watch


class _InFolder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder


class ReadLog(_InFolder, FlatMapFunction):  # type: ignore[misc]
    """A run's log, as the records that the gateway would have written."""

    def flat_map(self, path: str) -> Iterator[tuple[int, str]]:
        watch, first_window = load_watch(self._folder), 0
        yield 0, encode(kind="hello", run="log")
        for clock_s, reports in read_log(Path(path), watch.report_type):
            for record in records_for(watch, first_window, clock_s, reports, shift_ms=0):
                yield record["at_ms"], encode(run="log", **record)
            first_window = max(watch.windows.closed_by(clock_s), 0)


class FirstField(TimestampAssigner):  # type: ignore[misc]
    def extract_timestamp(self, value: tuple[int, str], record_timestamp: int) -> int:
        return value[0]


class SplitByRegion(_InFolder, FlatMapFunction):  # type: ignore[misc]
    def open(self, context: Any) -> None:
        self._splitter = Splitter(load_watch(self._folder))
        context.get_metrics_group().gauge("malformed", lambda: self._splitter.malformed)

    def flat_map(self, text: str) -> list[tuple[Any, ...]]:
        return [tuple(share) for share in self._splitter.split(text)]  # Flink's coder refuses named tuples


class JudgeRegion(_InFolder, ProcessWindowFunction):  # type: ignore[misc]
    def open(self, context: Any) -> None:
        self._watch = load_watch(self._folder)
        self._state = context.get_state(ValueStateDescriptor("detector", Types.PICKLED_BYTE_ARRAY()))

    def process(self, region: int, context: Any, shares: Iterable[Share]) -> list[str]:
        state, records = judge_region(self._watch, self._state.value(), shares)
        self._state.update(state)
        return records


def main(folder: Path) -> None:
    job, watch = json.loads((folder / "job.json").read_bytes()), load_watch(folder)
    options = dict.fromkeys(_LOOPBACK, "127.0.0.1") | {"python.executable": sys.executable, "io.tmp.dirs": str(folder)}
    if "kafka" in job:  # a simulation waits for every window, so nothing may sit in a buffer
        options |= {"python.fn-execution.bundle.time": "20", "pipeline.auto-watermark-interval": "20 ms"}
        options |= {"execution.buffer-timeout.interval": "5 ms"}
    configuration = Configuration()
    for key, value in options.items():
        configuration.set_string(key, value)
    flink = StreamExecutionEnvironment.get_execution_environment(configuration)
    flink.set_runtime_mode(RuntimeExecutionMode.STREAMING)
    flink.set_parallelism(1)
    watermarks = WatermarkStrategy.for_bounded_out_of_orderness(Duration.of_millis(watch.windows.lateness_ms))
    if "kafka" in job:
        flink.add_jars(*(Path(jar).as_uri() for jar in job["jars"]))
        source, sink = _connect(job, watch)
        # Only partition 0 is written, and others must not hold the watermark back.
        records = flink.from_source(source, watermarks.with_idleness(Duration.of_seconds(2)), "reports")
    else:
        records = (
            flink.from_collection([job["log"]], Types.STRING())
            .flat_map(ReadLog(folder), Types.TUPLE([Types.LONG(), Types.STRING()]))
            .assign_timestamps_and_watermarks(watermarks.with_timestamp_assigner(FirstField()))
            .map(lambda stamped: stamped[1], Types.STRING())
        )
    shares = records.flat_map(
        SplitByRegion(folder), Types.TUPLE([Types.INT(), Types.STRING(), Types.LONG(), Types.STRING()])
    )
    verdicts = (
        shares.filter(lambda share: share[0] >= 0)
        .key_by(lambda share: share[0], Types.INT())
        .window(TumblingEventTimeWindows.of(Time.milliseconds(watch.windows.length_ms)))
        .process(JudgeRegion(folder), Types.STRING())
        .set_parallelism(job["parallelism"])
    )
    if "kafka" in job:
        replies = shares.flat_map(lambda share: [share[3]] if share[0] < 0 else [], Types.STRING())
        verdicts.union(replies).sink_to(sink)
        flink.execute("roadcast")
    else:
        with (
            (folder / "verdicts.jsonl").open("w", encoding="utf-8") as file,
            verdicts.execute_and_collect("roadcast") as results,
        ):
            file.writelines(f"{record}\n" for record in results)


def _connect(job: dict[str, Any], watch: Watch) -> tuple[Any, Any]:
    reports, verdicts = topic_names(watch.settings.topic)
    text = SimpleStringSchema()
    source = (
        kafka.KafkaSource.builder()
        .set_topics(reports)
        .set_starting_offsets(kafka.KafkaOffsetsInitializer.latest())
        .set_value_only_deserializer(text)
        .set_property("fetch.max.wait.ms", "20")
    )
    writer = kafka.KafkaRecordSerializationSchema.builder().set_topic(verdicts).set_value_serialization_schema(text)
    sink = kafka.KafkaSink.builder().set_record_serializer(writer.build())
    shaded = any("sql-connector" in Path(jar).name for jar in job["jars"])
    for key, value in java_properties(job["kafka"], shaded).items():
        source, sink = source.set_property(key, value), sink.set_property(key, value)
    return source.build(), sink.build()


if __name__ == "__main__":
    main(Path(sys.argv[1]))

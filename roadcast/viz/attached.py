"""The dashboard of a stand-alone monitor. It listens on the monitor's MQTT topics, and publishes nothing."""

import time
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from roadcast.base.arrays import Floats
from roadcast.cosim.fleet import Kind
from roadcast.experiments.monitoring import watch_for
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.scenery import record_scenery
from roadcast.infrastructure.pipeline.messages import Batch, Envelope, Malformed, Schema
from roadcast.infrastructure.pipeline.mqtt import Connection
from roadcast.maps.area import from_compass
from roadcast.maps.buildings import read_buildings
from roadcast.maps.sources import prepare_roads
from roadcast.v2x.reports import Reports
from roadcast.viz.journal import Journal
from roadcast.viz.looks import CAR_M, looks_of
from roadcast.viz.scene import Scene
from roadcast.viz.source import Followed, Source

_SHOWN_FOR_S = 15.0
_SILENCE_S = 10.0
_LISTEN_S = 0.3
_TIMELINE = ("time_s", "vehicles", "mean_speed", "level2", "level3", "level4", "reports_per_s")

_Seconds = Annotated[float, Field(ge=0, le=1e11)]


class _Window(BaseModel):
    time_s: _Seconds
    region: str
    metric: str
    value: float | None
    baseline: float | None
    vehicles: Annotated[int, Field(ge=0, le=10**9)]
    state: Literal["unknown", "normal", "tolerating", "frustrating"]


class _Alert(BaseModel):
    time_s: _Seconds
    alert: str = Field(alias="id")
    change: str
    region: str
    cause: str


class _News(BaseModel):
    windows: list[_Window] = []
    alerts: list[_Alert] = []


class Attached(Source):
    """It follows real vehicles or one simulator's run: whichever it hears first, until that falls silent."""

    mode = "attached"
    step_s = 1.0
    _heard_at: float
    _unreadable: int

    def __init__(self, scenario: Scenario, broker: str) -> None:
        self.scenario = scenario.changed({"monitor.broker": broker, "monitor.enabled": True})
        self._watch, network = watch_for(self.scenario)
        self._schema, self._topic = Schema(self._watch, network), scenario.monitor.topic
        self.journal = Journal()
        record_scenery(self.journal, network, read_buildings(prepare_roads(scenario.map)[1], network), [], [])
        self.scene = Scene(self.journal["scenery"], self._watch.regions)
        self._begin(None)
        topics = ("reports", "windows", "alerts", "runs/+/batch", "runs/+/windows", "runs/+/answer")
        self._connection = Connection(broker, {f"{self._topic}/{topic}": 0 for topic in topics})

    def close(self) -> None:
        self._connection.close()

    def step(self) -> None:
        until = time.monotonic() + _LISTEN_S
        while time.monotonic() < until and (message := self._connection.receive(0)):
            stream, _, kind = message.topic.rpartition("/")
            if stream != self._stream and time.monotonic() > self._heard_at + _SILENCE_S:
                self._begin(stream)
            if stream == self._stream:
                self._heard_at = time.monotonic()
                try:
                    self._take(kind, bytes(message.payload))
                except (Malformed, ValidationError):
                    self._unreadable += 1
        if self._stream == self._topic:
            self._move_to(time.time())

    def trouble(self) -> str:
        if not self._connection.connected:
            return f"The broker at {self._connection.url} is away. Trying again…"
        if self._stream is None:
            return f"Waiting for messages under {self._topic}/ at {self._connection.url}."
        if self._other_regions:
            return "The monitor has other regions. Give both commands the same scenario and settings."
        return f"{self._unreadable:,} unreadable messages were left out." if self._unreadable else ""

    def users(self) -> Floats:
        latest = self._latest
        pose, count = (latest["x"], latest["y"], from_compass(latest["heading_deg"])), len(latest)
        looks = looks_of(np.full(count, Kind.MOTOR_VEHICLE), latest["level"])
        return np.column_stack([self._numbers_of(latest), *pose, np.tile(CAR_M, (count, 1)), looks, latest["warned"]])

    def name_of(self, number: int) -> str | None:
        return next(map(str, self._latest["vehicle"][self._numbers_of(self._latest) == number]), None)

    def follow(self, name: str) -> Followed | None:
        own = self._latest[self._latest["vehicle"].astype(str) == name]
        if not len(own):
            return None
        values = {"kind": Kind.MOTOR_VEHICLE, "level": int(own["level"][0]), "speed": float(own["speed"][0])}
        return Followed(int(self._numbers_of(own)[0]), values)

    @staticmethod
    def _numbers_of(reports: Reports) -> Floats:
        """JavaScript's numbers hold 53 bits of a pseudonym."""
        return np.array(reports["vehicle"] % 2**53, float)

    def _begin(self, stream: str | None) -> None:
        self._stream, self._heard_at, self.time_s = stream, -np.inf, 0.0
        self._latest: Reports = np.empty(0, self._watch.report_type)
        self._reports = self._unreadable = 0
        self._counted_s, self._other_regions = 0.0, False
        self.journal.open("timeline", dict.fromkeys(_TIMELINE, float))
        for table, row in (("region_windows", _Window), ("alerts", _Alert)):
            words = ("region", "metric", "state", "alert", "change", "cause")
            self.journal.open(table, {name: str if name in words else float for name in row.model_fields})

    def _take(self, kind: str, payload: bytes) -> None:
        if kind == "reports":
            self._note(self._schema.read(Envelope, payload)[1], time.time())
        elif kind == "batch":
            batch, reports = self._schema.read(Batch, payload)
            self._note(reports, batch.clock_s)
            self._move_to(batch.clock_s)
            if batch.end:
                self._heard_at = -np.inf
        elif kind == "alerts":
            self._record("alerts", [_Alert.model_validate_json(payload)])
        else:
            news = _News.model_validate_json(payload)
            self._record("region_windows", news.windows)
            self._record("alerts", news.alerts)

    def _record(self, table: str, rows: list[_Window] | list[_Alert]) -> None:
        known = set(self.scene.regions.names)
        for row in rows:
            if row.region in known:
                self.journal[table].add(**vars(row))
            else:
                self._other_regions = True

    def _note(self, reports: Reports, now: float) -> None:
        reports["received_s"] = now
        self._reports += len(reports)
        self._latest = np.concatenate([self._latest, reports])

    def _move_to(self, now: float) -> None:
        self.time_s = now = max(now, self.time_s)
        lately = self._latest[self._latest["received_s"] > now - _SHOWN_FOR_S]
        newest_first = lately[np.argsort(-lately["time_s"], kind="stable")]
        self._latest = latest = newest_first[np.unique(newest_first["vehicle"], return_index=True)[1]]
        if now >= self._counted_s + 1:
            self.journal["timeline"].add(
                time_s=now,
                vehicles=len(latest),
                mean_speed=latest["speed"].mean() if len(latest) else None,
                reports_per_s=self._reports / (now - self._counted_s),
                **{f"level{level}": np.count_nonzero(latest["level"].clip(max=4) == level) for level in (2, 3, 4)},
            )
            self._counted_s, self._reports = now, 0

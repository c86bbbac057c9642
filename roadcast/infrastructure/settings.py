"""The settings of the monitoring server."""

from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from roadcast.base.settings import InputPath, NonNegative, Positive, Settings
from roadcast.v2x.messages import Cause
from roadcast.v2x.reports import REPORT_FIELDS, ReportSettings

Fraction = Annotated[float, Field(gt=0, lt=1)]
LEARN_WITHOUT_WARMUP_S = 120.0


class Metric(Settings):
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
    """Its name in tables and messages."""
    column: str | None = None
    """The fleet column that each vehicle reports, such as `grip` or one that your service adds; by default `name`."""
    bad: Literal["low", "high"] = "low"
    """The side on which values are anomalous."""
    least_change: Positive = 0.25
    """The smallest change, as a share of the baseline, that is worth an alert."""
    cause: Cause = Cause.OTHER
    """What vehicles are told when this metric raises an alert."""


class RegionSettings(Settings):
    kind: Literal["stretches", "grid"] = "stretches"
    """Stretches of road in one direction, or the squares of a grid."""
    size_m: Annotated[float, Field(ge=20)] = 400.0
    """The length of a stretch or the side of a square. Our assumption."""
    file: InputPath | None = None
    """Your own polygons as GeoJSON, in place of `kind`."""


class DetectorSettings(Settings):
    rule: Literal["calibrated", "published"] = "calibrated"
    """Our calibrated rule, or the rule as published."""
    threshold: Fraction | None = None
    """A region is frustrating when mu is below this: by default 0.002, or 0.01 under the published rule."""
    window_s: Annotated[float, Field(ge=0.1)] = 5.0
    """The length of an event-time window. Our assumption."""
    lateness_s: NonNegative = 2.5
    """How long after its end a window waits for reports. A later report counts in the first window still open."""
    max_age_s: NonNegative = 30.0
    """A report that is older than this when it arrives is counted and dropped. Our assumption."""
    learn_s: NonNegative | None = None
    """How long the monitor only learns: by default `warmup`, 120 s without one, or 0 with `monitor.baseline`."""
    memory_s: Positive = 1800.0
    """The time over which the baseline adapts to normal traffic. Our assumption."""
    least_vehicles: Annotated[int, Field(ge=3, le=32)] = 3
    """With fewer vehicles than this a metric is unknown. Three are the fewest that outvote one faulty vehicle."""
    least_drop_objects: Fraction = 0.3
    """The smallest fall in objects detected, as a share of the baseline, that is worth an alert. Our choice."""
    least_drop_speed: Fraction = 0.25
    """The same for speed."""
    least_drop_automation: Fraction = 0.15
    """The same for the share of level 3 and 4 vehicles that drive automated."""
    metrics: Annotated[tuple[Metric, ...], Field(max_length=16)] = ()
    """Your own metrics, beside the three that are built in."""

    @model_validator(mode="after")
    def _names_are_free(self) -> Self:
        taken = {*REPORT_FIELDS, "automation", "lon", "lat"}
        for metric in self.metrics:
            if metric.name in taken:
                raise ValueError(f"the metric name {metric.name!r} is taken")
            taken.add(metric.name)
        return self

    @property
    def all_metrics(self) -> tuple[Metric, ...]:
        return (
            Metric(name="objects", least_change=self.least_drop_objects, cause=Cause.SENSORS_DEGRADED),
            Metric(name="speed", least_change=self.least_drop_speed, cause=Cause.SLOW_TRAFFIC),
            Metric(name="automation", least_change=self.least_drop_automation, cause=Cause.AUTOMATION_DROPPED),
            *self.metrics,
        )

    @property
    def own_values(self) -> list[str]:
        return [metric.name for metric in self.metrics]


def _without_secrets(url: str) -> str:
    if "@" in url or "?" in url:
        raise ValueError("leave credentials out of it: set ROADCAST_MQTT_USERNAME and ROADCAST_MQTT_PASSWORD")
    parts = urlsplit(url)
    if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname or parts.port == 0 or parts.path.strip("/"):
        raise ValueError("it must look like mqtt://localhost:1883, or mqtts://HOST:8883 for TLS")
    return url


class MonitorSettings(Settings):
    enabled: bool = True
    """Whether vehicles report and the server looks for anomalies."""
    warn: bool = True
    """Whether alerts go out to vehicles. Without, they are only recorded and scored."""
    baseline: InputPath | None = None
    """The folder of an earlier clean run on the same map, to take the baseline from."""
    reports: ReportSettings = ReportSettings()
    regions: RegionSettings = RegionSettings()
    detector: DetectorSettings = DetectorSettings()
    approach_m: NonNegative = 1000.0
    """An alert is spread this far up the roads that lead to its region. Our assumption."""
    valid_s: Positive = 45.0
    """How long an alert stands unless it is renewed, which it is after a third of this time. Our assumption."""
    broker: Annotated[str, AfterValidator(_without_secrets)] | None = None
    """An MQTT broker, such as `mqtt://localhost:1883`, through which real services replace the embedded detector."""
    topic: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,63}$")] = "roadcast"
    """The prefix of the MQTT topics, Kafka topics and search indices."""
    timeout_s: Positive = 10.0
    """How long the simulation waits for a service's answer before it stops with an error."""

    def for_warmup(self, warmup_s: float) -> Self:
        """These settings with `learn_s` decided."""
        if self.detector.learn_s is not None:
            return self
        learn_s = 0.0 if self.baseline else warmup_s or LEARN_WITHOUT_WARMUP_S
        return self.with_detector(learn_s=learn_s)

    def with_detector(self, **changes: Any) -> Self:
        return self.model_copy(update={"detector": self.detector.model_copy(update=changes)})

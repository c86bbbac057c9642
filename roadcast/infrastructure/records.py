"""The monitor's result tables and figures, for a live run and a replay alike."""

from collections import Counter

from roadcast.cosim.recorder import TIME, Column, Recorder, Table
from roadcast.infrastructure.alerts import Alert, alerts_in
from roadcast.infrastructure.detection.verdicts import Verdicts
from roadcast.infrastructure.monitor import Watch
from roadcast.v2x.reports import Reports

_READING = {
    "region": Column(str, "The region's name in `regions.geojson`."),
    "metric": Column(str, "`objects`, `speed`, `automation` or one of your own."),
    "value": Column(float, "The metric over the latest vehicles."),
    "baseline": Column(float, "Its normal value for the same mix of sensor classes."),
    "mu": Column(float, "The chance of values at least as bad in normal traffic."),
}


class Records:
    def __init__(self, recorder: Recorder, watch: Watch, warmup_s: float) -> None:
        self._watch, self._warmup_s = watch, warmup_s
        names = ["alerts_raised", *(f"alerts_raised_{metric.name}" for metric in watch.settings.detector.all_metrics)]
        self.counts = Counter(dict.fromkeys([*names, "reports_received", "reports_late", "reports_stale"], 0))
        """After the warm-up."""
        self._windows = recorder.table(
            "region_windows",
            "Each region's metrics against their baseline, for the windows in which it had reports or an alert.",
            time_s=Column(float, "When the window closed, in seconds from the map's begin time."),
            **_READING,
            vehicles=Column(int, "How many vehicles `value` rests on."),
            state=Column(str, "`unknown`, `normal`, `tolerating`, or `frustrating` while under alert."),
        )
        self._alerts = alerts_table(recorder)

    def add(self, reports: Reports, verdicts: Verdicts) -> list[Alert]:
        """Record what arrived and what followed from it. Returns the alerts among the verdicts."""
        windows = self._watch.windows
        measured, window = reports["received_s"] >= self._warmup_s, windows.assign(reports)
        late = reports["time_s"] * 1000 < window * windows.length_ms - 0.5
        for name, which in (("received", measured), ("late", measured & late), ("stale", measured & (window < 0))):
            self.counts[f"reports_{name}"] += int(which.sum())
        if len(verdicts):
            self._windows.add(**self._watch.in_words(verdicts))
        alerts = list(alerts_in(verdicts, self._watch))
        for alert in alerts:
            self._alerts.add(
                alert=alert.id,
                region=self._watch.regions.names[alert.region],
                cause=alert.cause.value,
                **{name: getattr(alert, name) for name in ("time_s", "change", "metric", "value", "baseline", "mu")},
            )
            if alert.change == "raised" and alert.time_s >= self._warmup_s:
                self.counts.update(["alerts_raised", f"alerts_raised_{alert.metric}"])
        return alerts


def alerts_table(recorder: Recorder) -> Table:
    return recorder.table(
        "alerts",
        "Each time that the monitor raised, renewed or cleared an alert.",
        time_s=TIME,
        alert=Column(str, "Names the alert from its raising to its end."),
        change=Column(str, "`raised`, `renewed` or `cleared`."),
        cause=Column(str, "What vehicles are told: `sensors_degraded`, `slow_traffic`, `automation_dropped`."),
        **_READING,
    )

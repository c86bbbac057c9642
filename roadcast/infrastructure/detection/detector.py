"""The detector: one window's reports in, verdicts out. The live run, replay, MQTT and Flink all call it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadcast.base.arrays import Floats, Ints
from roadcast.infrastructure.detection import calibrated, published
from roadcast.infrastructure.detection.rule import AUTOMATION, SPEED, Findings, Rule
from roadcast.infrastructure.detection.verdicts import VERDICT, Change, State, Verdicts
from roadcast.infrastructure.detection.visits import HISTORY, Window, no_visits, seat_vehicles
from roadcast.infrastructure.settings import LEARN_WITHOUT_WARMUP_S, MonitorSettings
from roadcast.v2x.reports import Reports

type Baseline = Mapping[str, NDArray[Any]]
"""What a detector has learnt. Each array is indexed by region first."""

_THRESHOLDS = {"calibrated": 0.002, "published": 0.01}
_LEARNT = {"calibrated": ("sample", "sample_size", "typical", "moments"), "published": ("history", "seen")}
_LARGEST_VALUE = 1e30  # sums of these still fit a float32


class Detector:
    """Watches `regions` regions, numbered from `first_region`. Its memory does not grow with time or traffic."""

    def __init__(
        self, settings: MonitorSettings, regions: int, first_region: int = 0, baseline: Baseline | None = None
    ) -> None:
        self._settings = detector = settings.detector
        self._renew_every = max(int(settings.valid_s / 3 / detector.window_s), 1)
        metrics = detector.all_metrics
        self._sign = np.array([1.0 if metric.bad == "low" else -1.0 for metric in metrics])
        self._rule = Rule(
            threshold=detector.threshold or _THRESHOLDS[detector.rule],
            least_change=np.array([metric.least_change for metric in metrics]),
            least_vehicles=detector.least_vehicles,
            forgetting=detector.window_s / detector.memory_s,
            learning=True,
            first_region=first_region,
        )
        self._visits = no_visits(regions, len(metrics))
        self._memory = (calibrated if detector.rule == "calibrated" else published).new_memory(regions, len(metrics))
        for name, learnt in (baseline or {}).items():
            np.copyto(getattr(self._memory, name), learnt[first_region : first_region + regions])
        shape = (regions, len(metrics))
        self._found = Findings(np.zeros(shape, np.int64), np.zeros(shape, np.int64), *np.full((3, *shape), np.nan))
        self._raised = np.zeros(shape, np.int64)
        self._last_alert = np.full(regions, -HISTORY)
        self._region_type = np.min_scalar_type(regions)  # short integers are sorted by radix
        self._windows = 0
        self.repeated = 0
        """Reports that were left out because they had been counted already."""

    @property
    def baseline(self) -> Baseline:
        return {name: getattr(self._memory, name) for name in _LEARNT[self._settings.rule]}

    def judge(self, number: int, reports: Reports, region: Ints) -> Verdicts:
        """Call it for every window in turn, also for an empty one. `region` is each report's map-wide number."""
        self._windows += 1
        window = self._arrange(number, reports, region - self._rule.first_region)
        self.repeated += seat_vehicles(self._visits, window, self._windows)
        learn_s = LEARN_WITHOUT_WARMUP_S if self._settings.learn_s is None else self._settings.learn_s
        rule = self._rule._replace(learning=self._windows * self._settings.window_s <= learn_s + 1e-6)
        before = self._found.state == State.FRUSTRATING
        if isinstance(self._memory, calibrated.Memory):
            calibrated.judge(self._memory, self._visits, rule, self._windows, self._found)
        else:
            published.judge(self._memory, window, rule, self._windows, self._found)
        return self._verdicts(number, before, np.diff(window.starts) > 0)

    def _arrange(self, number: int, reports: Reports, region: Ints) -> Window:
        order = np.lexsort((reports["time_s"], reports["vehicle"], region.astype(self._region_type)))
        reports, region = reports.take(order), region[order]
        time_s = np.ascontiguousarray(reports["time_s"])
        return Window(
            starts=np.searchsorted(region, np.arange(len(self._raised) + 1)),
            vehicle=np.ascontiguousarray(reports["vehicle"]),
            time_s=time_s,
            late=time_s < number * self._settings.window_s,
            sensor_class=reports["sensor_class"].astype(np.int64),
            values=self._values(reports, region),
        )

    def _values(self, reports: Reports, region: Ints) -> Floats:
        automated = np.where(reports["top_level"] >= 3, reports["level"] >= 3, np.nan)
        own = (reports[name] for name in self._settings.own_values)
        values: Floats = np.column_stack([reports["objects"], reports["speed"], automated, *own]) * self._sign
        values[np.abs(values) > _LARGEST_VALUE] = np.nan
        if self._settings.rule == "calibrated":
            # What vehicles do because of a warning is no evidence for it.
            values[reports["slowed"], SPEED] = np.nan
            values[reports["warned"] | (self._windows - self._last_alert[region] < HISTORY // 2), AUTOMATION] = np.nan
        return values

    def _verdicts(self, number: int, before: NDArray[np.bool_], heard: NDArray[np.bool_]) -> Verdicts:
        found = self._found
        alerted = found.state == State.FRUSTRATING
        self._raised[alerted & ~before] = self._windows
        self._last_alert[alerted.any(1)] = self._windows
        cells = np.nonzero((heard[:, None] & (found.vehicles > 0)) | alerted | before)
        before, alerted, age = before[cells], alerted[cells], self._windows - self._raised[cells]
        verdicts = np.empty(len(age), VERDICT)
        verdicts["window"], verdicts["region"], verdicts["metric"] = (
            number,
            cells[0] + self._rule.first_region,
            cells[1],
        )
        for name, values in found._asdict().items():
            verdicts[name] = values[cells] * self._sign[cells[1]] if name in ("value", "baseline") else values[cells]
        verdicts["alert_windows"] = np.where(alerted | before, age, 0)
        verdicts["change"] = np.select(
            [alerted & ~before, before & ~alerted, alerted & (age % self._renew_every == 0)],
            [Change.RAISED, Change.CLEARED, Change.RENEWED],
        )
        return verdicts

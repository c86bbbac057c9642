"""Alerts: the verdicts that vehicles are told of."""

from collections.abc import Iterator
from dataclasses import dataclass

from roadcast.infrastructure.detection.verdicts import Change, Verdicts
from roadcast.infrastructure.monitor import Watch
from roadcast.v2x.messages import Cause

_LEAST_DANGER = 0.3


@dataclass(frozen=True)
class Alert:
    """One change of an alert. Times are on the server's clock."""

    time_s: float
    id: str
    """The same from the alert's raising to its end."""
    change: str
    region: int
    metric: str
    cause: Cause
    value: float
    baseline: float
    mu: float
    danger: float
    raised_s: float
    expires_s: float
    version: int


def alerts_in(verdicts: Verdicts, watch: Watch) -> Iterator[Alert]:
    changed = verdicts[verdicts["change"] != Change.NONE]
    for window, region, number, _, value, baseline, mu, _, change, age in changed.tolist():
        metric = watch.settings.detector.all_metrics[number]
        time_s = float(watch.windows.closing_s(window))
        depth = abs(value - baseline) / max(abs(baseline), 1e-9)
        # An alert must outlast the next window, which is the first chance to renew it.
        valid_s = max(watch.settings.valid_s, 2 * watch.settings.detector.window_s)
        yield Alert(
            time_s=time_s,
            id=f"{region}-{metric.name}-{window - age}",
            change=Change(change).name.lower(),
            region=region,
            metric=metric.name,
            cause=metric.cause,
            value=value,
            baseline=baseline,
            mu=mu,
            danger=min(depth, 1.0) if depth > _LEAST_DANGER else _LEAST_DANGER,
            raised_s=float(watch.windows.closing_s(window - age)),
            expires_s=time_s if change == Change.CLEARED else time_s + valid_s,
            version=age,
        )

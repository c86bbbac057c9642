"""The four live charts, and a region's metrics against their baseline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadcast.base.arrays import Floats
from roadcast.viz.journal import Rows
from roadcast.viz.looks import clock_text
from roadcast.viz.source import Source

type Chart = dict[str, Any]
type Series = tuple[str, str, NDArray[Any], NDArray[Any]]
"""A label, the name of a colour, times and values."""

SPAN_S = 180.0
KM_H = 3.6
_TAKEOVERS_WITHIN_S = 10.0


def chart(source: Source, title: str, series: list[Series], digits: int = 0, least_top: float = 1.0) -> Chart:
    start = max(source.time_s - SPAN_S, 0.0)
    drawn = []
    for label, colour, times, values in series:
        points = np.column_stack([times, values]).astype(float)
        points = points[np.isfinite(points).all(axis=1)]
        latest = f"{points[-1, 1]:,.{digits}f}" if len(points) else "-"
        drawn.append({"label": label, "colour": colour, "points": points.round(3).tolist(), "latest": latest})
    highest = max([least_top, *(value for line in drawn for _, value in line["points"])])
    decade = 10 ** np.floor(np.log10(highest))
    top = float(next(factor * decade for factor in (1, 1.5, 2, 3, 4, 6, 8, 10) if factor * decade >= highest))
    events = [
        [event.start, event.end or start + SPAN_S] for event, _ in source.events() if event.start <= source.time_s
    ]
    ticks = [clock_text(start), clock_text(start + SPAN_S)]
    return {"title": title, "series": drawn, "span": [start, start + SPAN_S], "ticks": ticks, "top": top} | {
        "shaded": [[begin, min(end, source.time_s)] for begin, end in events if end > start]
    }


def recent(source: Source, table: str, **equal: str) -> Rows:
    return source.journal[table].rows(source.time_s, source.time_s - SPAN_S, **equal)


def live_charts(source: Source) -> list[Chart]:
    timeline, channel = recent(source, "timeline"), recent(source, "radio_channel")
    times, now = timeline["time_s"], source.time_s
    levels: list[Series] = [(f"L{n}", f"level{n}", times, timeline[f"level{n}"]) for n in (2, 3, 4)]
    by_hand = timeline["vehicles"] - sum(values for *_, values in levels)
    seconds = np.arange(np.ceil(max(now - SPAN_S, 0)), now + 1e-6)
    alerts = source.journal["alerts"].rows(now)
    # A dashboard that attaches late first hears of an alert when it is renewed.
    raised = _so_far(alerts["time_s"][np.unique(alerts["alert"], return_index=True)[1]], seconds)
    cleared = _so_far(alerts["time_s"][alerts["change"] == "cleared"], seconds)
    asked = source.journal["takeovers"].rows(now)
    done = asked["end_s"][asked["outcome"] == "taken over"]
    takeovers = _so_far(done, seconds) - _so_far(done, seconds - _TAKEOVERS_WITHIN_S)
    delivery: list[Series] = [
        ("delivered", "unit", channel["time_s"], 100 * channel["beacon_delivery"]),
        ("channel busy", "faint", channel["time_s"], 100 * channel["busy_ratio"]),
    ]
    warnings: list[Series] = [
        ("standing", "alert", seconds, raised - cleared),
        (f"take-overs in {_TAKEOVERS_WITHIN_S:g} s", "takeover", seconds, takeovers),
    ]
    speed: list[Series] = [("mean of all vehicles", "text", times, KM_H * timeline["mean_speed"])]
    if source.mode == "attached":
        return [
            chart(source, "Reporting vehicles by level", [("hand", "manual", times, by_hand), *levels], least_top=4),
            chart(source, "Reports a second", [("at the broker", "unit", times, timeline["reports_per_s"])], 1),
            chart(source, "Alerts", warnings[:1], least_top=4),
            chart(source, "Speed, km/h", speed, least_top=10),
        ]
    return [
        chart(source, "Vehicles by level", [("hand", "manual", times, by_hand), *levels], least_top=4),
        chart(source, "Beacons to 300 m, %", delivery, least_top=100),
        chart(source, "Alerts", warnings, least_top=4),
        chart(source, "Speed, km/h", speed, least_top=10),
    ]


def _so_far(times: Floats, at: Floats) -> NDArray[np.int64]:
    return np.searchsorted(np.sort(times), at, side="right")

"""The vehicles that each region has heard from lately. The vehicle, not the report, is the unit of evidence."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadcast.base.arrays import Bools, Floats, Ints, Keys
from roadcast.base.compiling import by_reference, entry, inner

HISTORY = 16
"""Windows that are remembered."""
SEATS = 48
"""Vehicles that are remembered in a region. More add no evidence that matters, so memory stays bounded."""


class Visits(NamedTuple):
    """Indexed by region, then seat. Windows are counted from 1, and window w is kept at `w % HISTORY`."""

    seats_used: Ints
    last_heard: Ints
    """The last window in which the region had a report."""
    vehicle: Keys
    last_window: Ints
    newest_s: Floats
    sensor_class: Ints
    value: NDArray[np.float32]
    """The vehicle's mean by metric and window; NaN where it has none."""
    score: NDArray[np.float32]
    """The same as a normal score in the baseline."""
    stay: Ints
    """The number of windows in which the vehicle has reported."""


class Window(NamedTuple):
    """One window's reports, ordered by region, vehicle and time."""

    starts: Ints
    """Where each region's reports begin, and where the last region's end."""
    vehicle: Keys
    time_s: Floats
    late: Bools
    sensor_class: Ints
    values: Floats
    """By report and metric, signed so that low is bad; NaN where there is none."""


def no_visits(regions: int, metrics: int) -> Visits:
    def zeros(dtype: Any, *shape: int) -> NDArray[Any]:
        return np.zeros((regions, SEATS, *shape), dtype)

    return Visits(
        seats_used=np.zeros(regions, np.int64),
        last_heard=np.zeros(regions, np.int64),
        vehicle=zeros(np.uint64),
        last_window=zeros(np.int64),
        newest_s=zeros(np.float64),
        sensor_class=zeros(np.int64),
        value=zeros(np.float32, metrics, HISTORY),
        score=zeros(np.float32, metrics, HISTORY),
        stay=zeros(np.int64),
    )


@entry
def seat_vehicles(visits: Visits, window: Window, now: int) -> int:
    """Enter each vehicle's means for window `now`. Repeated reports become NaN; returns how many there were."""
    column, metrics, repeated = now % HISTORY, window.values.shape[1], 0
    for region in range(len(visits.seats_used)):
        for seat in range(visits.seats_used[region]):
            if now - visits.last_window[region, seat] <= HISTORY:
                for metric in range(metrics):
                    visits.value[region, seat, metric, column] = visits.score[region, seat, metric, column] = np.nan
        first, end = window.starts[region], window.starts[region + 1]
        while first < end:
            last = first + 1
            while last < end and window.vehicle[last] == window.vehicle[first]:
                last += 1
            seat = _seat_of(by_reference(visits), region, window.vehicle[first], now)
            heard_s = visits.newest_s[region, seat] if seat >= 0 else -np.inf
            for i in range(first, last):
                # A late report that is no newer than one already judged is a repeat, or no longer news.
                if (window.late[i] and window.time_s[i] <= heard_s) or (
                    i > first and window.time_s[i] == window.time_s[i - 1]
                ):
                    repeated += 1
                    for metric in range(metrics):
                        window.values[i, metric] = np.nan
            if seat >= 0:
                visits.last_window[region, seat] = visits.last_heard[region] = now
                visits.stay[region, seat] += 1
                visits.newest_s[region, seat] = max(heard_s, window.time_s[last - 1])
                visits.sensor_class[region, seat] = window.sensor_class[last - 1]
                for metric in range(metrics):
                    total, count = 0.0, 0
                    for i in range(first, last):
                        if np.isfinite(window.values[i, metric]):
                            total, count = total + window.values[i, metric], count + 1
                    visits.value[region, seat, metric, column] = total / count
            first = last
    return repeated


@inner
def _seat_of(visits: Visits, region: int, vehicle: np.uint64, now: int) -> int:
    """Its own seat, a free one, or that of the vehicle not heard for longest; -1 if this window has taken them all."""
    used, seat, oldest = visits.seats_used[region], -1, now
    for other in range(used):
        if visits.vehicle[region, other] == vehicle:
            return other
        if visits.last_window[region, other] < oldest:
            seat, oldest = other, visits.last_window[region, other]
    if used < SEATS and (seat < 0 or oldest > now - HISTORY):
        seat = used
        visits.seats_used[region] += 1
    if seat >= 0:
        visits.vehicle[region, seat], visits.newest_s[region, seat], visits.stay[region, seat] = vehicle, -np.inf, 0
        for metric in range(visits.value.shape[2]):
            for column in range(HISTORY):
                visits.value[region, seat, metric, column] = visits.score[region, seat, metric, column] = np.nan
    return seat

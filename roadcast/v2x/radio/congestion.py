"""The busy ratio, and decentralised congestion control by ETSI TS 102 687 V1.2.1."""

import numpy as np

from roadcast.base.compiling import inner
from roadcast.v2x.radio.state import MS, SECOND, Congestion, Net, Record

SAMPLE = 100 * MS

# Reactive: the states' lowest busy ratios and least gaps, for frames of up to 1 ms and of up to 0.5 ms.
_STATE_FROM = np.array([(0, 0.3, 0.4, 0.5, 0.6, np.inf), (0, 0.3, 0.4, 0.5, 0.65, np.inf)])
_STATE_GAP = np.array([(100, 200, 400, 500, 1000), (50, 100, 200, 250, 1000)]) * MS

# Adaptive (LIMERIC).
TARGET, ALPHA, BETA = 0.68, 0.016, 0.0012
STEP_DOWN, STEP_UP = -0.00025, 0.0005
LEAST_DUTY, MOST_DUTY = 0.0006, 0.03
LEAST_GAP = 25 * MS


@inner
def collect_busy_time(net: Net) -> None:
    for slot in range(len(net.row)):
        if net.row[slot]:
            net.stations[net.row[slot] - 1].busy_us += int(net.busy_us[slot])
        net.busy_us[slot] = 0


@inner
def sample(net: Net, now: int) -> None:
    """Measure every station's busy ratio, and after every second sample adjust its rate."""
    collect_busy_time(net)
    run = net.run
    for slot in range(len(net.row)):
        if net.row[slot]:
            station = net.stations[net.row[slot] - 1]
            station.earlier_busy_ratio = station.busy_ratio
            station.busy_ratio = (station.busy_us - station.sampled_busy_us) / SAMPLE
            station.sampled_busy_us = station.busy_us
            run.busy_samples, run.busy_sum = run.busy_samples + 1, run.busy_sum + station.busy_ratio
            run.busy_peak = max(run.busy_peak, station.busy_ratio)
            if now // SAMPLE % 2 == 0:
                _adjust(net, station)


@inner
def _adjust(net: Net, station: Record) -> None:
    recent = (station.busy_ratio + station.earlier_busy_ratio) / 2
    if net.config.congestion == Congestion.REACTIVE.value:
        limits = _STATE_FROM[int(net.config.short_frames)]
        station.dcc_state += int(recent >= limits[station.dcc_state + 1]) - int(recent < limits[station.dcc_state])
    else:
        station.smooth_busy_ratio = (station.smooth_busy_ratio + recent) / 2
        step = min(max(BETA * (TARGET - station.smooth_busy_ratio), STEP_DOWN), STEP_UP)
        station.duty = min(max((1 - ALPHA) * station.duty + step, LEAST_DUTY), MOST_DUTY)


@inner
def close_gate(net: Net, station: Record, now: int, air_time: int) -> None:
    """Set the earliest time of the next frame."""
    if net.config.congestion == Congestion.REACTIVE.value:
        station.gate = now + _STATE_GAP[int(net.config.short_frames), station.dcc_state]
    elif net.config.congestion == Congestion.ADAPTIVE.value:
        station.gate = now + min(max(int(air_time / station.duty), LEAST_GAP), SECOND)

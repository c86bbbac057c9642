"""A Kalman filter turns lateral position and relative yaw into features, from the present and earlier samples only.

Kernels here and in `bayes` take samples in order of time, each with the slot that holds its vehicle's state. So one
call serves a whole track (one slot), or one moment of many vehicles (a slot each).
"""

from typing import NamedTuple

import numpy as np

from roadcast.agents.prediction.tracks import Track
from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.base.errors import InputError
from roadcast.base.settings import Positive, Settings

STATE_SIZE = 13  # offset, sideways speed and acceleration; their covariance; the anchor
FORGET_AFTER_S = 3.5
"""After a longer gap, a vehicle counts as newly seen."""
_JUMP_M = 6.0  # no vehicle moves so far between samples: its position was matched to another road
_FIRST_SPREAD = 0.3  # of a newly seen vehicle's sideways speed and acceleration


class FeatureSettings(Settings):
    """The defaults suit a lane camera at 10 Hz, and were chosen on simulated drivers."""

    offset_noise_m: Positive = 0.15
    """The standard deviation of a measured offset."""
    yaw_noise_deg: Positive | None = 0.7
    """The same for the yaw; None for tracks that have none."""
    agility: Positive = 0.6
    """How much a vehicle's sideways acceleration changes in a second, in m/s2."""
    anchor_s: Positive = 3.0
    """The time over which the offset is averaged, to tell how far a driver has moved from it."""
    knows_lane: bool = True
    """False for offsets from some line along the road, as GPS gives them."""

    @property
    def size(self) -> int:
        return 3 + self.knows_lane


class Samples(NamedTuple):
    slot: Ints
    dt: Floats
    """Seconds since the slot's last sample; infinite for its first."""
    offset_m: Floats
    lane_width_m: Floats
    yaw: Floats
    speed: Floats


def samples_of(track: Track, settings: FeatureSettings) -> Samples:
    if settings.yaw_noise_deg and track.yaw is None:
        raise InputError("this model needs each track's yaw and speed. Train one on tracks without them")
    if settings.knows_lane and track.lane_width_m is None:
        raise InputError("this model needs offsets from the middle of the lane, with the lane's width")
    count, given = len(track.time_s), (track.offset_m, track.lane_width_m, track.yaw, track.speed)
    series = (np.zeros(count) if each is None else np.array(each, float) for each in given)
    return Samples(np.zeros(count, np.int64), np.diff(track.time_s, prepend=-np.inf), *series)


def features(samples: Samples, states: Floats, settings: FeatureSettings) -> Floats:
    """A row for each sample: sideways speed, sideways acceleration, the move from the anchor, and the offset.

    The first two are the yaw and its rate times the driving speed, so that one model serves every speed.
    """
    noise = settings.offset_noise_m, float(np.radians(settings.yaw_noise_deg or 0.0))
    return _smooth(samples, states, *noise, settings.agility, settings.anchor_s)[:, : settings.size]


@kernel
def _advance(state: Floats, first: int, stride: int, dt: float) -> None:
    """Move on a position, speed and acceleration that lie `stride` apart."""
    state[first] += (state[first + stride] + state[first + 2 * stride] * dt / 2) * dt
    state[first + stride] += state[first + 2 * stride] * dt


@kernel
def _measure(state: Floats, which: int, surprise: float, variance: float) -> None:
    shared = (state[3 + 3 * which], state[4 + 3 * which], state[5 + 3 * which])
    total = shared[which] + variance
    for row in range(3):
        state[row] += shared[row] / total * surprise
        for column in range(3):
            state[3 + 3 * row + column] -= shared[row] * shared[column] / total


@kernel
def _smooth(
    samples: Samples, states: Floats, offset_noise: float, yaw_noise: float, agility: float, anchor_s: float
) -> Floats:
    found = np.empty((len(samples.slot), 4))
    for i, slot in enumerate(samples.slot):
        state, dt, width = states[slot], samples.dt[i], samples.lane_width_m[i]
        if dt > FORGET_AFTER_S or (width == 0 and abs(samples.offset_m[i] - state[0]) > _JUMP_M):
            state[:STATE_SIZE] = 0
            state[0] = state[12] = samples.offset_m[i]
            state[3], state[7], state[11] = offset_noise**2, _FIRST_SPREAD**2, _FIRST_SPREAD**2
        else:
            state[11] += agility**2 * dt
            _advance(state, 0, 1, dt)
            for row in range(3):
                _advance(state, 3 + 3 * row, 1, dt)
            for column in range(3):
                _advance(state, 3 + column, 3, dt)
            surprise = samples.offset_m[i] - state[0]
            if width > 0:  # the offset jumps by a lane's width at a marking
                surprise -= width * np.rint(surprise / width)
            _measure(state, 0, surprise, offset_noise**2)
            if yaw_noise > 0:
                sideways = samples.speed[i] * np.sin(samples.yaw[i])
                _measure(state, 1, sideways - state[1], (yaw_noise * max(samples.speed[i], 5.0)) ** 2)
            state[12] += (state[0] - state[12]) * (1 - np.exp(-dt / anchor_s))
            if width > 0:
                crossed = width * np.rint(state[0] / width)
                state[0] -= crossed
                state[12] -= crossed
        found[i, 0], found[i, 1], found[i, 2], found[i, 3] = state[1], state[2], state[0] - state[12], state[0]
    return found

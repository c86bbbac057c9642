"""Simulated motorway drivers who wander in their lane and change it. Every figure here is our assumption."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from roadcast.agents.prediction.tracks import LEFT, RIGHT, Track
from roadcast.base.arrays import Floats

STEP_S = 0.1
SWERVES = 0.2
"""The share of manoeuvres that go towards a marking and back."""


class Noise(NamedTuple):
    """Standard deviations of what is measured."""

    offset_m: float
    yaw_deg: float


LANE_CAMERA = Noise(0.1, 0.5)
DETECTIONS = Noise(0.3, 2.0)
"""The defaults of the simulation's sensors."""


def sideways(
    random: np.random.Generator, time_s: Floats, lanes: int, width_m: float, pause_s: float, swerves: float = SWERVES
) -> Floats:
    """One driver's metres to the left of the road's right edge. `pause_s` is the mean time between manoeuvres."""
    lane, step_s = int(random.integers(lanes)), time_s[1] - time_s[0]
    wander = _drift(random, len(time_s), random.uniform(1.2, 2.5) / step_s) * random.uniform(0.12, 0.32)
    left_m = (lane + 0.5) * width_m + random.normal(0, 0.12) + wander
    usual_s, now = 5.5 * random.lognormal(0, 0.15), 2 + random.exponential(pause_s)
    while True:
        lasts_s = float(np.clip(usual_s * random.lognormal(0, 0.25), 2.5, 11))
        if now + lasts_s > time_s[-1]:
            return np.asarray(left_m)
        side = int(random.choice([side for side in (-1, 1) if 0 <= lane + side < lanes]))
        done = np.clip((time_s - now) / lasts_s, 0, 1) ** random.uniform(0.8, 1.25)
        if random.random() < swerves:
            left_m += side * random.uniform(0.3, 0.8) * np.sin(np.pi * done) ** 2
        else:
            least_jerk, cosine = done**3 * (10 - 15 * done + 6 * done**2), (1 - np.cos(np.pi * done)) / 2
            left_m += side * width_m * (cosine + random.random() * (least_jerk - cosine))
            lane += side
        now += lasts_s + 2 + random.exponential(pause_s)


def drive(seed: int, noise: Noise, duration_s: float = 180.0, swerves: float = SWERVES) -> Track:
    """Each seed is another driver, on another road. A third of the noise's variance drifts, and so cannot average."""
    random = np.random.default_rng(seed)
    time_s, width_m, speed = np.arange(0, duration_s, STEP_S), random.uniform(3.2, 3.75), random.uniform(18, 36)
    left_m = sideways(random, time_s, 3, width_m, 25.0, swerves)
    lane = np.floor(left_m / width_m).clip(0, 2)
    crossed = np.flatnonzero(np.diff(lane)) + 1

    def error(spread: float) -> Floats:
        white, slow = random.normal(size=len(time_s)), _drift(random, len(time_s), 0.3 / STEP_S)
        return np.asarray(spread * (np.sqrt(2) * white + slow) / np.sqrt(3))

    return Track(
        time_s,
        (left_m + error(noise.offset_m)) % width_m - width_m / 2,
        np.full(len(time_s), width_m),
        np.arctan(np.gradient(left_m, STEP_S) / speed) + error(np.radians(noise.yaw_deg)),
        np.full(len(time_s), speed),
        time_s[crossed] - STEP_S / 2,
        np.where(np.diff(lane)[crossed - 1] > 0, LEFT, RIGHT),
    )


def _drift(random: np.random.Generator, count: int, smooth_over: float) -> Floats:
    """Smooth noise with a variance of 1."""
    smooth = gaussian_filter1d(random.normal(size=count), smooth_over, mode="wrap")
    return np.asarray(smooth * np.sqrt(2 * np.sqrt(np.pi) * smooth_over))

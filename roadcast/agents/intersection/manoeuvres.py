"""A hidden Markov model of another vehicle's manoeuvre: keep on, turn left, turn right, or brake to a halt."""

import math

from roadcast.agents.intersection.motion import (
    HALTED,
    USUAL_BRAKING,
    bell,
    free_density,
    going_density,
)
from roadcast.agents.intersection.particles import prior
from roadcast.agents.intersection.state import BRAKE
from roadcast.base.arrays import Floats, kernel
from roadcast.maps.junctions import Record, Records

SWITCHING_PER_S = 0.1
"""How often a manoeuvre is chosen anew, with the odds that held before any evidence."""
_BRAKING_SHARE = 0.13
_INDEPENDENT_S = 0.3
"""Beacons closer together than this tell much the same, so their evidence is tempered."""


@kernel
def update(model: Record, track: Record, courses: Records, elapsed_s: float, before: float, scratch: Floats) -> None:
    """One step of the forward algorithm, on the sighting's acceleration and its fit to each course."""
    seen, odds, emitted = track.seen, scratch[:4], scratch[4:8]
    scratch[:8] = 0.0
    free, best_fit = free_density(seen.acceleration, model.acceleration), 0.0
    for k in range(track.count):
        course = courses[track.first + k]
        density = going_density(
            model, course, track.place[k], seen.speed, seen.acceleration, before, USUAL_BRAKING, free
        )
        odds[course.turn] = prior(model, course)
        emitted[course.turn] = max(emitted[course.turn], track.fit[k] * density)
        best_fit = max(best_fit, track.fit[k])
    odds[BRAKE] = odds.sum() * _BRAKING_SHARE / (1 - _BRAKING_SHARE)
    if seen.speed < HALTED:
        emitted[BRAKE] = best_fit * 2 * bell(max(seen.acceleration, 0.0), math.hypot(0.3, model.acceleration))
    else:
        # One who will halt before the line, or some way short of it, may not have begun to brake.
        needed = seen.speed**2 / (2 * max(-track.front - 10.0, 1.0))
        begun = 0.9 if before < -2 else min(needed / (2 * USUAL_BRAKING), 1.0) ** 3
        emitted[BRAKE] = best_fit * (begun * bell(seen.acceleration + USUAL_BRAKING, 1.0) + (1 - begun) * free)
    fresh = track.updates == 0
    switched = 1.0 if fresh else 1 - math.exp(-SWITCHING_PER_S * elapsed_s)
    power, total = 1.0 if fresh else min(elapsed_s / _INDEPENDENT_S, 1.0), 0.0
    for state in range(4):
        predicted = (1 - switched) * track.manoeuvre[state] + switched * odds[state] / odds.sum()
        track.manoeuvre[state] = predicted * (emitted[state] + 1e-9) ** power
        total += track.manoeuvre[state]
    for state in range(4):
        track.manoeuvre[state] /= total

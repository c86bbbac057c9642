"""How drivers move, given what they intend. The numbers are our assumptions about ordinary driving."""

import math

import numpy as np

from roadcast.base.arrays import kernel
from roadcast.maps.junctions import Record, Turn

USUAL_BRAKING, FIRM_BRAKING, HARDEST_BRAKING = 3.5, 4.5, 6.0  # m/s2
PULLING_AWAY = 1.8
HALTED = 1.5  # m/s; a rolling stop counts as a stop
AT_LINE_M = 3.5
_BRAKING_SEEN = -2.0
_SLACK_M = 0.5


@kernel
def logistic(value: float) -> float:
    return 1.0 / (1.0 + math.exp(-value))


@kernel
def bell(value: float, spread: float) -> float:
    return 0.3989 / spread * math.exp(-0.5 * (value / spread) ** 2)


@kernel
def free_density(acceleration: float, noise: float) -> float:
    """Of the acceleration of a driver with nothing to brake for at the junction. There may be a vehicle ahead."""
    return 0.75 * bell(acceleration, math.hypot(0.6, noise)) + 0.25 * bell(acceleration, math.hypot(2.2, noise))


@kernel
def slowing_density(acceleration: float, before: float, needed: float, late: float, free: float, noise: float) -> float:
    """Of the acceleration of a driver who would have to brake at `needed`. The more that is, the likelier they do."""
    braking = 0.9 if before < _BRAKING_SEEN else 0.99 * logistic((needed - late) / 0.35)
    shortfall = min(needed, HARDEST_BRAKING) + acceleration
    match = math.exp(-0.5 * shortfall**2 / (0.64 + noise**2))
    # Braking harder than needed does not speak against the intention.
    return braking * 0.35 * (match if shortfall > 0 else 0.3 + 0.7 * match) + (1 - braking) * free


@kernel
def needed_for_turn(course: Record, front: float, speed: float) -> float:
    if course.turn == Turn.STRAIGHT.value or front > 0:
        return 0.0
    return float(max(speed**2 - course.turn_speed**2, 0.0) / (2 * max(-front, 1.0)))


@kernel
def densities(
    model: Record, track: Record, course: Record, particle: Record, acceleration: float, before: float, free: float
) -> tuple[float, float]:
    """The density of an observed acceleration if the driver means to go, and if they mean to stop."""
    target = 0.0 if track.obliged[particle.course] > 0.5 else course.wait_m
    speed, noise = particle.speed, model.acceleration
    if track.halt_m - particle.error > target - AT_LINE_M:
        going = 0.5 * (free + bell(acceleration - PULLING_AWAY, 1.0))
        return going, slowing_density(acceleration, -np.inf, speed**2 / (2 * _SLACK_M), 0.0, free, noise)
    needed = speed**2 / (2 * (max(target - particle.front, 0.0) + _SLACK_M))
    for_turn = needed_for_turn(course, particle.front, speed)
    going = slowing_density(acceleration, before, for_turn, model.late_braking, free, noise) if for_turn else free
    return going, slowing_density(acceleration, before, needed, model.late_braking, free, noise)


@kernel
def travel_s(course: Record, front: float, speed: float, acceleration: float, place: float) -> float:
    """How long a driver who goes on takes to a place. They slow for a turn, and otherwise keep their acceleration."""
    distance, top = place - front, course.turn_speed
    if distance <= 0:
        return 0.0
    if course.turn != Turn.STRAIGHT.value and speed > top and front < 0:
        at_line = math.sqrt(max(top**2, speed**2 + 2 * FIRM_BRAKING * front))
        slowing_m = min(-front, (speed**2 - at_line**2) / (2 * max(-acceleration, USUAL_BRAKING)))
        return float((-front - slowing_m) / speed + 2 * slowing_m / (speed + at_line) + place / at_line)
    if acceleration > 0 and speed < top:
        gaining_m = min(distance, (top**2 - speed**2) / (2 * acceleration))
        reached = math.sqrt(speed**2 + 2 * acceleration * gaining_m)
        return float(2 * gaining_m / (speed + reached) + (distance - gaining_m) / top)
    if acceleration < _BRAKING_SEEN and course.turn == Turn.STRAIGHT.value:
        squared = speed**2 + 2 * acceleration * distance
        return 2 * distance / (speed + math.sqrt(squared)) if squared > 0 else np.inf
    return distance / max(speed, 1e-3)

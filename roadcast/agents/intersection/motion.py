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
_BRAKING_BEGUN = -1.5
_EMERGENCY = -5.0
_LEAST_ROOM_M = 0.5
_TURN_SPEED_SPREAD = 0.12


@kernel
def logistic(value: float) -> float:
    return 1.0 / (1.0 + math.exp(-value))


@kernel
def bell(value: float, spread: float) -> float:
    return 0.3989 / spread * math.exp(-0.5 * (value / spread) ** 2)


@kernel
def free_density(acceleration: float, noise: float) -> float:
    """Of the acceleration of a driver with nothing to brake for at the junction. There may be a vehicle ahead."""
    return 0.75 * bell(acceleration, math.sqrt(0.6**2 + noise**2)) + 0.25 * bell(
        acceleration, math.sqrt(2.2**2 + noise**2)
    )


@kernel
def _slowing_density(
    acceleration: float, before: float, least: float, most: float, spread: float, late: float, free: float
) -> float:
    """Of the acceleration of a driver who would have to brake at between `least` and `most`, and does from `late`."""
    braking = 0.99 * logistic((0.5 * (least + most) - late) / 0.3)
    wanted = min(max(-acceleration, min(least, HARDEST_BRAKING)), most)
    match = 0.85 * bell(wanted + acceleration, spread)
    if -acceleration > wanted:
        match += 0.05  # Braking harder than needed says little against the intention.
    if before < _BRAKING_SEEN:
        braking = max(braking, 0.9)
    elif acceleration < _BRAKING_BEGUN:
        match = max(match, 0.15)  # The brakes take a moment to bite.
    return braking * match + (1 - braking) * free


@kernel
def going_density(
    model: Record,
    course: Record,
    front: float,
    speed: float,
    acceleration: float,
    before: float,
    late: float,
    free: float,
) -> float:
    """Of the acceleration of a driver who takes a course without stopping. Each has their own speed for a turn."""
    top, distance = course.turn_speed, max(-front, 1.0)
    if course.turn == Turn.STRAIGHT.value or front > 1 or speed < 0.7 * top:
        return free
    spread = math.sqrt(model.acceleration**2 + model.braking_spread**2 + (_TURN_SPEED_SPREAD * top**2 / distance) ** 2)
    needed = (speed**2 - top**2) / (2 * distance)
    if before < _BRAKING_SEEN:
        needed = max(needed, USUAL_BRAKING - spread)
    return _slowing_density(acceleration, before, needed, needed, min(spread, 1.2), late, free)


@kernel
def densities(
    model: Record, track: Record, course: Record, particle: Record, acceleration: float, before: float, free: float
) -> tuple[float, float]:
    """The density of an observed acceleration if the driver means to go, and if they mean to stop."""
    target = 0.0 if track.obliged[particle.course] > 0.5 else course.wait_m
    front, speed, late = float(particle.front), float(particle.speed), model.late_braking
    spread = math.sqrt(model.acceleration**2 + model.braking_spread**2)
    if track.halt_m - particle.error > target - AT_LINE_M:
        going, needed = 0.5 * (free + bell(acceleration - PULLING_AWAY, 1.0)), speed**2 / (2 * _LEAST_ROOM_M)
        stopping = _slowing_density(acceleration, -np.inf, needed, needed, spread, 0.0, free)
    else:
        # A waiting place inside the junction leaves no room to overshoot.
        most = speed**2 / (2 * max(target - front, _LEAST_ROOM_M))
        least = most if target else speed**2 / (2 * max(model.overshoot_m - front, _LEAST_ROOM_M))
        going = going_density(model, course, front, speed, acceleration, before, late, free)
        stopping = _slowing_density(acceleration, before, least, most, spread, late, free)
    if going <= free and acceleration < _BRAKING_SEEN:
        return going, max(stopping, 2 * going)  # Braking that no turn explains is a sign of stopping, even if too late.
    return going, stopping


@kernel
def travel_s(course: Record, front: float, speed: float, acceleration: float, place: float) -> float:
    """How long a driver who goes on takes to a place. They slow for a turn, or keep gaining speed or braking hard."""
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
    if acceleration < _EMERGENCY:
        squared = speed**2 + 2 * acceleration * distance
        return 2 * distance / (speed + math.sqrt(squared)) if squared > 0 else np.inf
    return distance / max(speed, 1e-3)

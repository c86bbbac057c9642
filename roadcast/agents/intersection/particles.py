"""The particle filter over one vehicle's pose, speed, course, intention and expectation.

Pose and speed are proposed from the beacon, with the drifting error of its position as part of the state.
"""

import math

import numpy as np

from roadcast.agents.intersection.motion import densities, free_density
from roadcast.agents.intersection.state import normal, uniform
from roadcast.base.arrays import Floats, kernel
from roadcast.base.draws import bits
from roadcast.maps.junctions import Record, Records, Turn

_ACCELERATION_SPREAD = 0.3


@kernel
def prior(model: Record, course: Record) -> float:
    return float(model.straight_odds) if course.turn == Turn.STRAIGHT.value else 1.0


@kernel
def intend(model: Record, going: float, expected: float) -> tuple[float, float]:
    """One step of the chain: P(intends to go), and P(intends to go and is expected to stop)."""
    if_free = model.compliance * going + (1 - model.defiance) * (1 - going)
    if_not = model.defiance * going + (1 - model.compliance) * (1 - going)
    return (1 - expected) * if_free + expected * if_not, expected * if_not


@kernel
def _draw_course(model: Record, track: Record, courses: Records, draw: float) -> int:
    total = 0.0
    for k in range(track.count):
        total += prior(model, courses[track.first + k]) * track.fit[k]
    draw *= total
    for k in range(track.count):
        draw -= prior(model, courses[track.first + k]) * track.fit[k]
        if draw <= 0:
            return k
    return int(track.count - 1)


@kernel
def update(
    model: Record,
    track: Record,
    particles: Records,
    courses: Records,
    key: np.uint64,
    elapsed_s: float,
    before: float,
    spare: Records,
    weights: Floats,
) -> None:
    """Take in `track.seen`, `elapsed_s` after a sighting whose acceleration was `before`. The last two are scratch."""
    seen, count, fresh = track.seen, len(particles), track.updates == 0
    kept = 0.0 if fresh else math.exp(-elapsed_s / model.drift_s)
    drift = model.position_m * math.sqrt(1 - kept**2)
    free, total, odds, fit = free_density(track.acceleration, model.acceleration), 0.0, 0.0, 0.0
    for k in range(track.count):
        odds += prior(model, courses[track.first + k])
        fit += prior(model, courses[track.first + k]) * track.fit[k]
    power = 1.0 if fresh else min(elapsed_s / model.evidence_s, 1.0)
    counter = int(seen.time * 1000) * (count + 1)
    for i in range(count):
        word, particle = bits(model.stream, key, counter + i), particles[i]
        weight = 0.0 if fresh else track.fit[particle.course]
        if fresh or uniform(word, 0) > model.course_persistence:
            # A new course is drawn in the light of the sighting, so its weight is the mean fit.
            particle.course, weight = _draw_course(model, track, courses, uniform(word, 1)), fit / odds
        expected = track.expected[particle.course]
        if fresh:
            particle.going, particle.error = 0.5, 0.0
            for _ in range(8):
                particle.going = intend(model, particle.going, expected)[0]
        particle.error = kept * particle.error + drift * normal(word, 2)
        particle.front = track.place[particle.course] - particle.error
        particle.speed = max(seen.speed + model.speed * normal(word, 3), 0.0)
        particle.acceleration = track.acceleration + _ACCELERATION_SPREAD * normal(word, 4)
        going, violating = intend(model, particle.going, expected)
        course = courses[track.first + particle.course]
        if_going, if_stopping = densities(model, track, course, particle, track.acceleration, before, free)
        evidence = going * if_going + (1 - going) * if_stopping + 1e-30
        particle.going, particle.violating = going * if_going / evidence, violating * if_going / evidence
        spare[i] = particle
        total += weight * evidence**power
        weights[i] = total
    _resample(particles, spare, weights, uniform(bits(model.stream, key, counter + count), 0))
    track.updates += 1
    track.front = track.going = track.violating = 0.0
    for k in range(track.count):
        track.chance[k] = 0.0
    for i in range(count):
        particle = particles[i]
        track.front += particle.front / count
        track.going += particle.going / count
        track.violating += particle.violating / count
        track.chance[particle.course] += 1 / count


@kernel
def _resample(particles: Records, source: Records, cumulative: Floats, offset: float) -> None:
    count, j = len(particles), 0
    for i in range(count):
        while j < count - 1 and cumulative[j] < (i + offset) / count * cumulative[count - 1]:
            j += 1
        particles[i] = source[j]

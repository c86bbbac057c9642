"""From tracks to risk: who may defy the rules, whether that would end in a collision, and the baseline's TTC."""

import math

import numpy as np

from roadcast.agents.intersection.expectation import gives_way
from roadcast.agents.intersection.motion import AT_LINE_M, HALTED, HARDEST_BRAKING, USUAL_BRAKING, travel_s
from roadcast.agents.intersection.preposterior import avoidance, postpones, value_of_next_beacon
from roadcast.agents.intersection.tracking import follow
from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.maps.junctions import Light, Record, Records

HORIZON_S = 4.0
_JOINING_M, _JOINED_M = 3.0, 10.0
_NEAR_M, _QUEUED_M = 10.0, 6.0


@kernel
def time_to_collision(one: Record, other: Record, now: float) -> float:
    """Until two rectangles touch, if each keeps the speed and heading of its last sighting."""
    cos, sin, other_cos, other_sin = (
        math.cos(one.heading),
        math.sin(one.heading),
        math.cos(other.heading),
        math.sin(other.heading),
    )
    moved, other_moved = one.speed * (now - one.time), other.speed * (now - other.time)
    dx, dy = (
        other.x + other_moved * other_cos - one.x - moved * cos,
        other.y + other_moved * other_sin - one.y - moved * sin,
    )
    vx, vy = other.speed * other_cos - one.speed * cos, other.speed * other_sin - one.speed * sin
    first, last = 0.0, np.inf
    for x, y in ((cos, sin), (-sin, cos), (other_cos, other_sin), (-other_sin, other_cos)):
        reach = one.length * abs(x * cos + y * sin) + one.width * abs(y * cos - x * sin)
        reach += other.length * abs(x * other_cos + y * other_sin) + other.width * abs(y * other_cos - x * other_sin)
        apart, closing = x * dx + y * dy, x * vx + y * vy
        closing = closing if closing else 1e-12
        begins, ends = (-reach / 2 - apart) / closing, (reach / 2 - apart) / closing
        first, last = max(first, min(begins, ends)), min(last, max(begins, ends))
    return first if first <= last else np.inf


@kernel
def _passage(course: Record, conflict: Record, particle: Record, length: float) -> tuple[float, float, float, float]:
    """When the front reaches a conflict and the rear clears it; for a merge, the same some way down the new road."""
    front, speed, acceleration = float(particle.front), float(particle.speed), float(particle.acceleration)
    leave_m = conflict.enter_m + _JOINING_M if conflict.merges else conflict.leave_m
    enters = travel_s(course, front, speed, acceleration if course.turn else max(acceleration, 0.0), conflict.enter_m)
    leaves = travel_s(course, front, speed, acceleration, leave_m + length)
    if not conflict.merges:
        return enters, leaves, enters, leaves
    joined_m = course.length_m + _JOINED_M
    joins = travel_s(course, front, speed, acceleration, joined_m)
    return enters, leaves, joins, travel_s(course, front, speed, acceleration, joined_m + length)


@kernel
def _collides(
    own: Record, mine: Record, other: Record, theirs: Record, courses: Records, conflicts: Records, margin_s: float
) -> bool:
    """Whether two particles collide if both go on."""
    a, b = own.first + mine.course, other.first + theirs.course
    conflict = conflicts[courses[a].conflicts + b]
    if not conflict.meets:
        return False
    me = _passage(courses[a], conflict, mine, own.seen.length)
    them = _passage(courses[b], conflicts[courses[b].conflicts + a], theirs, other.seen.length)
    if max(me[0], them[0]) > HORIZON_S or min(me[3], them[3]) == 0:
        return False
    i_am_first = (me[1] == 0 or me[1] + margin_s < them[0]) and me[3] + margin_s < them[2]
    they_are_first = (them[1] == 0 or them[1] + margin_s < me[0]) and them[3] + margin_s < me[2]
    return not (i_am_first or they_are_first)


@kernel
def _goes(particle: Record, conflict_m: float) -> float:
    """The chance of reaching a conflict: by intention, or because it is too late to stop."""
    return 1.0 if particle.speed**2 > 2 * HARDEST_BRAKING * (conflict_m - particle.front) else float(particle.going)


@kernel
def _weigh(
    model: Record, scene: Record, tracks: Records, clouds: Records, slot: int, courses: Records, conflicts: Records
) -> None:
    """The chance of a collision with one track and, if it is the greatest, whether to act on it now."""
    own, other, count = tracks[0], tracks[slot], clouds.shape[1]
    at_fault = own.violating > other.violating
    hazard = helped = cost = 0.0
    collides = np.zeros(count)
    for i in range(count):
        # Resampling leaves like particles side by side, so each is paired with a distant one.
        j = i * 7919 % count
        mine, theirs = clouds[0, i], clouds[slot, j]
        if _collides(own, mine, other, theirs, courses, conflicts, model.margin_s):
            a, b = own.first + mine.course, other.first + theirs.course
            room_m = conflicts[courses[a].conflicts + b].enter_m
            i_go, they_go = _goes(mine, room_m), _goes(theirs, conflicts[courses[b].conflicts + a].enter_m)
            weight = mine.violating * they_go + theirs.violating * (i_go - mine.violating)
            motion = room_m - mine.front, float(mine.speed), float(mine.acceleration)
            now = avoidance(*motion, scene.delay_s, model.braking)
            cost += weight * (now - avoidance(*motion, scene.delay_s + model.dt, model.braking)) / count
            hazard, helped = hazard + weight / count, helped + weight * now
            collides[i if at_fault else j] = they_go if at_fault else i_go
    if hazard > scene.hazard:
        scene.hazard, scene.rival, scene.at_fault, scene.can_help = hazard, slot, at_fault, helped > 0
        if hazard > model.threshold:
            suspect = 0 if at_fault else slot
            information = value_of_next_beacon(model, tracks[suspect], clouds[suspect], courses, collides)
            scene.postpones = scene.can_help and postpones(information, cost, model.negligible_cost)


@kernel
def _may_meet(own: Record, other: Record, courses: Records, conflicts: Records) -> bool:
    for k in range(own.count):
        for j in range(other.count if own.chance[k] else 0):
            if other.chance[j] and conflicts[courses[own.first + k].conflicts + other.first + j].meets:
                return True
    return False


@kernel
def likeliest(track: Record) -> int:
    """The number of the course."""
    return int(track.first + np.argmax(track.chance[: track.count]))


@kernel
def _is_imminent(model: Record, track: Record, courses: Records, lights: Ints) -> bool:
    """Whether a vehicle is on the junction or could soon be. One that stands in a queue or at a red light is not."""
    course = likeliest(track)
    if track.speed < HALTED and (track.front < -_QUEUED_M or (track.front < 2 and lights[course] == Light.RED.value)):
        return False
    return bool(-_NEAR_M - model.guard_s * track.speed < track.front < courses[course].length_m)


@kernel
def _judge(
    model: Record, now: float, scene: Record, tracks: Records, clouds: Records, roads: tuple[Records, ...], lights: Ints
) -> None:
    own, courses, conflicts = tracks[0], roads[1], roads[3]
    scene.risk, scene.hazard, scene.ttc_s, scene.rival = np.nan, 0.0, np.inf, 0
    scene.postpones = scene.exposed = scene.waits = scene.at_fault = scene.can_help = False
    if not own.count:
        return
    course, scene.risk = likeliest(own), own.violating
    yields, imminent = gives_way(courses[course], lights[course]), _is_imminent(model, own, courses, lights)
    # One who must give way speaks up even if it hears nobody, as the other may be silent too.
    scene.exposed = imminent and yields
    scene.room_m = room_m = courses[course].wait_m - own.front
    deciding = -AT_LINE_M < room_m < _QUEUED_M + own.speed**2 / USUAL_BRAKING
    scene.waits = yields and deciding and (lights[course] < Light.YELLOW.value or own.front > AT_LINE_M)
    for slot in range(1, len(tracks)):
        other = tracks[slot]
        if other.count and _may_meet(own, other, courses, conflicts):
            scene.risk = max(scene.risk, other.violating)
            scene.exposed |= imminent and _is_imminent(model, other, courses, lights)
            if other.first != own.first:
                scene.ttc_s = min(scene.ttc_s, time_to_collision(own.seen, other.seen, now))
            if own.violating + other.violating > max(scene.hazard, model.threshold / 2):
                _weigh(model, scene, tracks, clouds, slot, courses, conflicts)


@kernel
def assess(
    model: Record,
    now: float,
    active: Ints,
    scenes: Records,
    tracks: Records,
    clouds: Records,
    own: Records,
    heard: Records,
    bounds: Ints,
    roads: tuple[Records, ...],
    lights: Ints,
) -> None:
    """Step the `active` scenes. The k-th has the reading `own[k]`, and the part of `heard` within `bounds[:, k]`."""
    spare = clouds[0, 0].copy()
    weights: Floats = np.empty(len(spare))
    for k, number in enumerate(active):
        scene, beacons = scenes[number], heard[bounds[0, k] : bounds[1, k]]
        follow(model, now, scene, tracks[number], clouds[number], own[k], beacons, roads, lights, spare, weights)
        _judge(model, now, scene, tracks[number], clouds[number], roads, lights)

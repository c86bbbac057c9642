"""Keeps a track for each pseudonym that is heard near a junction. A new pseudonym is a new vehicle."""

import math

import numpy as np

from roadcast.agents.intersection import manoeuvres, particles
from roadcast.agents.intersection.expectation import expect, oblige
from roadcast.agents.intersection.motion import HALTED
from roadcast.agents.intersection.state import MOST_COURSES
from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.maps.junctions import Record, Records, body_at, locate

_CLEARED_M = 12.0
_LANE_PLAY_M, _HEADING_PLAY = 0.8, 0.15
_WORST_MISFIT = 14.0
_SMOOTHING = 0.5


@kernel
def _match(model: Record, seen: Record, course: Record, points: Records) -> tuple[float, float]:
    """The front bumper's place on a course, and the squared number of deviations by which the pose misses it."""
    cos, sin = math.cos(seen.heading), math.sin(seen.heading)
    place, aside = locate(points, course, seen.x + cos * seen.length / 2, seen.y + sin * seen.length / 2)
    _, _, along_cos, along_sin = body_at(points, course, place, seen.length)
    askew = 2 * (1 - cos * along_cos - sin * along_sin) / (_HEADING_PLAY**2 + model.heading**2)
    return place, aside**2 / (_LANE_PLAY_M**2 + model.position_m**2) + askew


@kernel
def _urgency_s(front: float, speed: float) -> float:
    return abs(front) / max(speed, 1.0)


@kernel
def _admit(model: Record, scene: Record, tracks: Records, seen: Record, own: bool, roads: tuple[Records, ...]) -> int:
    """Find the road on which a vehicle comes, and a slot for it. -1 if it is of no concern."""
    junctions, courses, points = roads[0], roads[1], roads[2]
    junction, best, least, front = junctions[scene.junction], -1, _WORST_MISFIT, 0.0
    if math.hypot(seen.x - junction.x, seen.y - junction.y) > model.range_m + junction.radius_m:
        return -1
    for number in range(junction.first, junction.last):
        course = courses[number]
        if not own or (course.from_edge == scene.from_edge and course.to_edge == scene.to_edge):
            place, misfit = _match(model, seen, course, points)
            if misfit < least:
                best, least, front = number, misfit, place
    if best < 0 or not -model.range_m < front < courses[best].length_m:
        return -1
    slot, latest = 0 if own else -1, _urgency_s(front, seen.speed) + 1.0
    for i in range(len(tracks) if own else 1, len(tracks)):
        urgency = _urgency_s(tracks[i].front, tracks[i].speed) if tracks[i].count else np.inf
        if urgency > latest:
            slot, latest = i, urgency
    if slot >= 0:
        track, edge, first = tracks[slot], courses[best].from_edge, best
        while first > max(junction.first, best - MOST_COURSES // 2) and courses[first - 1].from_edge == edge:
            first -= 1
        track.first, track.count, track.updates, track.front = first, 0, 0, front
        while track.count < min(junction.last - first, MOST_COURSES) and courses[first + track.count].from_edge == edge:
            track.obliged[track.count] = 0.0
            track.count += 1
        # One who is first heard at or past the line may well have stopped there.
        track.halt_m = 0.0 if front > -2 and seen.speed**2 < 6 * (front + 3) else -np.inf
    return slot


@kernel
def _sight(model: Record, scene: Record, track: Record, seen: Record, own: bool, roads: tuple[Records, ...]) -> None:
    """Lay a sighting on each of the track's courses. The track ends if it has left them."""
    courses, points, least, front, end = roads[1], roads[2], np.inf, 0.0, 0.0
    for k in range(track.count):
        course = courses[track.first + k]
        track.place[k], misfit = _match(model, seen, course, points)
        if own and course.to_edge != scene.to_edge:
            track.fit[k] = 0.0
            continue
        # The error in position lasts, so each sighting is only partly new evidence of the lane.
        track.fit[k] = math.exp(-0.25 * misfit) + 1e-6
        if misfit < least:
            least, front, end = misfit, track.place[k], course.length_m
    smoothing = _SMOOTHING if track.updates and abs(seen.acceleration - track.acceleration) < 1.0 else 0.0
    track.acceleration = smoothing * track.acceleration + (1 - smoothing) * seen.acceleration
    track.speed = max(seen.speed, 0.0)
    if seen.speed < HALTED:
        track.halt_m = front
    if least > 3 * _WORST_MISFIT or front - seen.length > end + _CLEARED_M:
        track.count = 0


@kernel
def _coast(track: Record, cloud: Records, seconds: float) -> None:
    if seconds > 0:
        for i in range(len(cloud)):
            particle = cloud[i]
            speed = max(particle.speed + particle.acceleration * seconds, 0.0)
            particle.front += (particle.speed + speed) / 2 * seconds
            particle.speed = speed
        speed = max(track.speed + track.acceleration * seconds, 0.0)
        track.front += (track.speed + speed) / 2 * seconds
        track.speed = speed
        if speed < HALTED:
            track.halt_m = track.front


@kernel
def follow(
    model: Record,
    now: float,
    scene: Record,
    tracks: Records,
    clouds: Records,
    own: Record,
    heard: Records,
    roads: tuple[Records, ...],
    lights: Ints,
    spare: Records,
    weights: Floats,
) -> None:
    """Bring one scene up to `now`. `roads` holds the map's junctions, courses, points and conflicts."""
    courses, conflicts = roads[1], roads[3]
    for slot in range(len(tracks)):
        if tracks[slot].count and now - tracks[slot].seen.time > model.coast_s:
            tracks[slot].count = 0
        elif tracks[slot].count:
            _coast(tracks[slot], clouds[slot], model.dt)
    # The vehicle's own reading comes last, so that what is expected of it rests on all that it has heard.
    for i in range(len(heard) + 1):
        is_own = i == len(heard)
        seen, slot = own if is_own else heard[i], 0 if is_own and tracks[0].count else -1
        for j in range(len(tracks) if is_own else 1, len(tracks)):
            if tracks[j].seen.pseudonym == seen.pseudonym and tracks[j].count:
                slot = j
        if slot < 0:
            slot = _admit(model, scene, tracks, seen, is_own, roads)
        if slot < 0 or (tracks[slot].updates and seen.time < tracks[slot].seen.time + 1e-4):
            continue
        track = tracks[slot]
        elapsed_s, before = seen.time - track.seen.time, track.seen.acceleration if track.updates else seen.acceleration
        _copy(seen, track.seen)
        _sight(model, scene, track, seen, is_own, roads)
        if track.count:
            oblige(track, courses, lights)
            expect(model, tracks, slot, courses, conflicts, lights)
            manoeuvres.update(model, track, courses, elapsed_s, before, weights)
            key = scene.key + np.uint64(slot)
            particles.update(model, track, clouds[slot], courses, key, elapsed_s, before, spare, weights)
            _coast(track, clouds[slot], now - seen.time)


@kernel
def _copy(source: Record, to: Record) -> None:
    to.pseudonym, to.time, to.x, to.y, to.heading = source.pseudonym, source.time, source.x, source.y, source.heading
    to.speed, to.acceleration, to.length, to.width = source.speed, source.acceleration, source.length, source.width

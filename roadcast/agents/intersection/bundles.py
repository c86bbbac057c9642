"""The chance that committing now is safe, from Monte Carlo bundles of trajectories and an R-tree of their outlines."""

import math

import numpy as np
import shapely

from roadcast.agents.intersection.manoeuvres import SWITCHING_PER_S
from roadcast.agents.intersection.motion import FIRM_BRAKING, HALTED, PULLING_AWAY, USUAL_BRAKING
from roadcast.agents.intersection.risk import likeliest
from roadcast.agents.intersection.settings import CommitSettings
from roadcast.agents.intersection.state import BRAKE, normal, uniform
from roadcast.base.arrays import Bools, Floats, Ints, kernel
from roadcast.base.draws import bits
from roadcast.maps.junctions import Junctions, Record, Records, Turn, body_at

_DT, _MOST_STEPS = 0.1, 80
_APART_M = 100.0
"""Outlines are laid out in one plane, with this much between those of different futures and times."""
_LOOKS = 3
"""Each future is checked at the moment when the two are nearest, and just before and after."""


@kernel
def _own_trajectory(
    course: Record, particle: Record, word: np.uint64, style: Floats, fronts: Floats
) -> tuple[int, float]:
    """Pull away until the front has left the junction. Returns the number of steps, and the speed then."""
    acceleration = max(style[0] + style[1] * normal(word, 0), 0.3)
    front, speed, top = float(particle.front), float(particle.speed), course.turn_speed * (1 + 0.1 * normal(word, 1))
    for step in range(_MOST_STEPS):
        speed = min(speed + acceleration * _DT, max(top, speed - USUAL_BRAKING * _DT))
        fronts[step] = front = front + speed * _DT
        if front >= course.length_m:
            return step + 1, speed
    return _MOST_STEPS, speed


@kernel
def _draw_manoeuvre(track: Record, courses: Records, draw: float) -> tuple[int, int]:
    """A manoeuvre, and the course on which it is driven."""
    manoeuvre = 0
    while manoeuvre < BRAKE and draw > track.manoeuvre[manoeuvre]:
        draw -= track.manoeuvre[manoeuvre]
        manoeuvre += 1
    course, best = likeliest(track), 0.0
    for k in range(track.count):
        if courses[track.first + k].turn == manoeuvre and track.fit[k] > best:
            course, best = track.first + k, track.fit[k]
    return manoeuvre, course


@kernel
def _other_trajectory(course: Record, particle: Record, manoeuvre: int, word: np.uint64, fronts: Floats) -> float:
    """Returns the speed at the end. One who brakes halts before the junction if it can, and may set off again."""
    front, speed = float(particle.front), float(particle.speed)
    top, braking = course.turn_speed * (0.95 + 0.1 * normal(word, 1)), USUAL_BRAKING + 0.55 * normal(word, 2)
    braking = max(braking, -float(particle.acceleration), 1.0)
    gaining = float(particle.acceleration) if particle.acceleration > 1 else 0.0
    brakes_for_s = -math.log(uniform(word, 3)) / SWITCHING_PER_S if manoeuvre == BRAKE else 0.0
    for step in range(len(fronts)):
        if step * _DT < brakes_for_s:
            speed = max(speed - FIRM_BRAKING * _DT, 0.0)
        else:
            gaining = PULLING_AWAY if speed < HALTED else gaining
            turning = course.turn != Turn.STRAIGHT.value
            allowed = math.sqrt(top**2 + 2 * braking * max(-front, 0.0)) if turning else max(top, speed)
            speed = min(speed + gaining * _DT, max(allowed, speed - FIRM_BRAKING * _DT))
        fronts[step] = front = front + speed * _DT
    return speed


@kernel
def _outline(points: Records, course: Record, front: float, seen: Record, corners: Floats) -> None:
    x, y, cos, sin = body_at(points, course, front, seen.length)
    for i, (back, aside) in enumerate(((0.0, 0.5), (0.0, -0.5), (1.0, -0.5), (1.0, 0.5))):
        corners[i, 0] = x - back * seen.length * cos - aside * seen.width * sin
        corners[i, 1] = y - back * seen.length * sin + aside * seen.width * cos


@kernel
def _nearest_step(
    roads: tuple[Records, ...], a: int, b: int, own: Record, other: Record, mine: Floats, theirs: Floats
) -> int:
    """Of the steps in which both are at their conflict, the one in which their middles are nearest; or -1."""
    courses, points, conflicts = roads[1], roads[2], roads[3]
    here, there = conflicts[courses[a].conflicts + b], conflicts[courses[b].conflicts + a]
    nearest, least = -1, np.inf
    for step in range(len(mine)):
        if here.enter_m < mine[step] < here.leave_m + own.length and (
            there.enter_m < theirs[step] < there.leave_m + other.length
        ):
            x, y, cos, sin = body_at(points, courses[a], mine[step], own.length)
            other_x, other_y, other_cos, other_sin = body_at(points, courses[b], theirs[step], other.length)
            apart = math.hypot(
                x - other_x - (own.length * cos - other.length * other_cos) / 2,
                y - other_y - (own.length * sin - other.length * other_sin) / 2,
            )
            if apart < least:
                nearest, least = step, apart
    return nearest


@kernel
def _sample(
    stream: np.uint64,
    tick: int,
    scene: Record,
    tracks: Records,
    clouds: Records,
    roads: tuple[Records, ...],
    style: Floats,
    unsafe: Bools,
    outlines: Floats,
    futures: Ints,
) -> tuple[int, int]:
    """Draw one scene's futures. Returns how many pairs of outlines need a check, and the most threatening track."""
    courses, points, conflicts, own = roads[1], roads[2], roads[3], tracks[0]
    a, count, threats = likeliest(own), 0, np.zeros(len(tracks))
    mine, theirs = np.empty(_MOST_STEPS), np.empty(_MOST_STEPS)
    for future in range(len(unsafe)):
        counter, which = (tick * len(unsafe) + future) * len(tracks), future * 7919 % clouds.shape[1]
        steps, speed = _own_trajectory(courses[a], clouds[0, which], bits(stream, scene.key, counter), style, mine)
        for slot in range(1, len(tracks)):
            other = tracks[slot]
            if not other.count or other.first == own.first:
                continue
            word = bits(stream, scene.key, counter + slot)
            manoeuvre, b = _draw_manoeuvre(other, courses, (future + uniform(word, 0)) / len(unsafe))
            conflict, particle = conflicts[courses[a].conflicts + b], clouds[slot, future % clouds.shape[1]]
            if not conflict.meets or particle.front > courses[b].length_m + other.seen.length:
                continue
            # One who has a reason to stop, and shows no sign of defying it, is taken to stop.
            gives_way = other.obliged[b - other.first] > 0.5 or not conflict.yields
            if gives_way and particle.front < courses[b].wait_m + 2 and other.violating < 0.5:
                continue
            other_speed = _other_trajectory(courses[b], particle, manoeuvre, word, theirs[:steps])
            threats[slot] += 1e-3 / (1 + abs(particle.front))
            ahead_m = mine[steps - 1] - courses[a].length_m - (theirs[steps - 1] - courses[b].length_m)
            braking_m = max(other_speed - speed, 0.0) ** 2 / (2 * style[2])
            if conflict.merges and 0 < ahead_m < own.seen.length + braking_m:
                unsafe[future] = True
                threats[slot] += 1
                continue
            nearest = _nearest_step(roads, a, b, own.seen, other.seen, mine[:steps], theirs)
            if nearest >= 0:
                threats[slot] += 1
                for step in range(max(nearest - 1, 0), min(nearest + _LOOKS - 1, steps)):
                    _outline(points, courses[a], mine[step], own.seen, outlines[count, 0])
                    _outline(points, courses[b], theirs[step], other.seen, outlines[count, 1])
                    futures[count] = future
                    count += 1
    return count, int(np.argmax(threats))


def chance_of_safety(
    settings: CommitSettings,
    junctions: Junctions,
    stream: np.uint64,
    tick: int,
    numbers: Ints,
    beliefs: tuple[Records, Records, Records],
) -> tuple[Floats, Ints]:
    """For each of some scenes: the share of futures that are safe, and the slot of the main rival, or 0."""
    scenes, tracks, clouds = beliefs
    size, most = settings.trajectories, settings.trajectories * _LOOKS * tracks.shape[1]
    style = np.array([settings.acceleration, settings.acceleration_spread, settings.follower_braking])
    unsafe, rivals = np.zeros((len(numbers), size), bool), np.zeros(len(numbers), np.int64)
    outlines, futures, pairs, owners = np.empty((most, 2, 4, 2)), np.empty(most, np.int64), [], []
    for k, number in enumerate(numbers.tolist()):
        scene = scenes[number], tracks[number], clouds[number]
        count, rivals[k] = _sample(stream, tick, *scene, junctions[:4], style, unsafe[k], outlines, futures)
        if count:
            pairs.append(outlines[:count].copy())
            owners.append(k * size + futures[:count])
    if pairs:
        unsafe.flat[np.concatenate(owners)[_touching(np.concatenate(pairs))]] = True
    return 1 - unsafe.mean(axis=1), rivals


def _touching(pairs: Floats) -> Ints:
    """Which pairs of outlines overlap. One tree holds all vehicles' futures, each at a place of its own."""
    pairs -= pairs[:, :1, :1]
    pairs[..., 0] += _APART_M * np.arange(len(pairs))[:, None, None]
    own, other = np.asarray(shapely.polygons(pairs)).T
    touching: Ints = shapely.STRtree(own).query(other, predicate="intersects")[0]
    return touching

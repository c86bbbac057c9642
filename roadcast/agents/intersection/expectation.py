"""What the rules of the road expect of each vehicle, given the signs, the lights and the others."""

from roadcast.agents.intersection.motion import logistic
from roadcast.base.arrays import Ints, kernel
from roadcast.maps.junctions import Control, Light, Record, Records

_STOPS_FOR_YELLOW = 2.5  # m/s2: one who can stop as gently as this is expected to
_STOPPED_FOR_SIGN_M = 8.0
_CRAWL = 0.1


@kernel
def oblige(track: Record, courses: Records, lights: Ints) -> None:
    """Note for each course whether a sign or light demands a stop."""
    for k in range(track.count):
        control, light, front = courses[track.first + k].control, lights[track.first + k], track.place[k]
        if control == Control.STOP.value or control == Control.ALL_WAY_STOP.value or light == Light.STOP.value:
            track.obliged[k] = track.halt_m < -_STOPPED_FOR_SIGN_M
        elif light < Light.YELLOW.value:
            track.obliged[k] = 0.0
        elif front < 0:  # Past the line, what counts is the light that it passed.
            track.obliged[k] = light == Light.RED.value or track.speed**2 < -2 * _STOPS_FOR_YELLOW * front


@kernel
def gives_way(course: Record, light: int) -> bool:
    return bool(course.control != Control.PRIORITY.value and light != Light.GREEN.value)


@kernel
def expect(model: Record, tracks: Records, slot: int, courses: Records, conflicts: Records, lights: Ints) -> None:
    """Work out, for each course of one track, the chance that a stop is expected."""
    track = tracks[slot]
    for k in range(track.count):
        course, expected = courses[track.first + k], track.obliged[k]
        if expected < 1 and gives_way(course, lights[track.first + k]):
            for i in range(len(tracks)):
                if i != slot and tracks[i].count:
                    expected = max(expected, _for_other(model, track, k, tracks[i], courses, conflicts))
        track.expected[k] = expected


@kernel
def _for_other(model: Record, track: Record, k: int, other: Record, courses: Records, conflicts: Records) -> float:
    course, speed, expected = courses[track.first + k], max(other.speed, _CRAWL), 0.0
    arrives_s = max(course.wait_m - track.front, 0.0) / max(track.speed, 2.0)
    for j in range(other.count):
        mine = conflicts[course.conflicts + other.first + j]
        in_turn = course.control == Control.ALL_WAY_STOP.value or course.control == Control.ZIPPER.value
        if not (mine.meets and (mine.yields or in_turn)) or track.front - track.seen.length > mine.leave_m:
            continue
        theirs = conflicts[courses[other.first + j].conflicts + track.first + k]
        if (theirs.leave_m + other.seen.length - other.front) / speed <= arrives_s:
            continue
        gap_s = max(theirs.enter_m - other.front, 0.0) / speed - arrives_s
        if in_turn:
            rejected = 1.0 * (other.front > track.front)
        else:
            rejected = logistic((model.critical_gap_s - min(gap_s, 60.0)) / model.gap_spread_s)
        expected += other.chance[j] * (1 - other.obliged[j]) * rejected
    return expected

"""Our calibrated rule. docs/monitor.md explains each step."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadcast.base.arrays import Floats, Ints
from roadcast.base.compiling import by_reference, entry, inner
from roadcast.base.draws import unit
from roadcast.infrastructure.detection.baseline import (
    LEAST_SAMPLE,
    LESSONS_PER_VEHICLE,
    SAMPLE_SIZE,
    add_to_sample,
    normal_score,
    typical,
)
from roadcast.infrastructure.detection.rule import AUTOMATION, OBJECTS, SPEED, Findings, Rule
from roadcast.infrastructure.detection.verdicts import TOLERATING_BELOW, State
from roadcast.infrastructure.detection.visits import HISTORY, SEATS, Visits
from roadcast.v2x.reports import SENSOR_CLASSES

SPANS = 5
"""Evidence is weighed over the last 1, 2, 4, 8 and 16 windows."""
LESSONS_PER_WINDOW = 4
LEAST_WINDOWS = 8
"""Windows that a span must have learnt from before it is tested."""
PRIOR_SHARED_VARIANCE, PRIOR_WEIGHT = 0.3, 4.0
PRIOR_FREEDOM = 20.0
LEAST_SCORE = -5.0
LEAST_SPEED_SCORE = -3.0
"""A few vehicles may halt together anywhere, so slow traffic takes more of them to prove."""
SUSPECT_BELOW = 0.002
RECOVERY_WINDOWS = 2
DISCREDITED_AFTER = 6


class Memory(NamedTuple):
    """Indexed by region, then metric."""

    sample: NDArray[np.float32]
    """By sensor class."""
    sample_size: Ints
    typical: Floats
    moments: Floats
    """By span, sums over normal windows of: 1, the mean score, its square, its variance among independent vehicles."""
    waiting_lessons: NDArray[np.float32]
    """By window: (value, sensor class) of the vehicles that the sample will learn from; class -1 for none."""
    waiting_spans: NDArray[np.float32]
    """By window and span: (mean score, vehicles) that the moments will learn from; 0 vehicles for none."""
    suspected: Ints
    """The last window in which the metric looked anomalous."""
    cleared: Ints
    """The window in which its last alert ended. Evidence up to then is spent."""
    depth: Floats
    """How far below the baseline it was during its present or last alert, as a share."""
    recovered: Ints
    """Windows in a row in which it was nearer to the baseline than to that depth."""


def new_memory(regions: int, metrics: int) -> Memory:
    shape = (regions, metrics)
    return Memory(
        sample=np.zeros((*shape, SENSOR_CLASSES, SAMPLE_SIZE), np.float32),
        sample_size=np.zeros((*shape, SENSOR_CLASSES), np.int64),
        typical=np.zeros((*shape, SENSOR_CLASSES)),
        moments=np.zeros((*shape, SPANS, 4)),
        waiting_lessons=np.full((*shape, HISTORY, LESSONS_PER_WINDOW, 2), -1, np.float32),
        waiting_spans=np.zeros((*shape, HISTORY, SPANS, 2), np.float32),
        suspected=np.full(shape, -HISTORY),
        cleared=np.full(shape, -HISTORY),
        depth=np.zeros(shape),
        recovered=np.zeros(shape, np.int64),
    )


def judge(memory: Memory, visits: Visits, rule: Rule, now: int, found: Findings) -> None:
    """Judge window `now`, and learn. `found.state` comes in as it was after the window before."""
    _judge(memory, visits, rule, now, found, np.empty((SPANS, 3, SEATS)), np.empty((SPANS, 4)))


@entry
def _judge(
    memory: Memory, visits: Visits, rule: Rule, now: int, found: Findings, scratch: Floats, spans: Floats
) -> None:
    memory, visits, rule, found = by_reference(memory), by_reference(visits), by_reference(rule), by_reference(found)
    for region in range(len(visits.seats_used)):
        # After so long a silence, a region's evidence has expired and its lessons are learnt.
        if not visits.seats_used[region] or now - visits.last_heard[region] > 2 * HISTORY:
            continue
        for metric in range(len(rule.least_change)):
            _score_vehicles(memory, visits, rule, region, metric, now)
            _summarise(memory, visits, rule, region, metric, now, scratch, spans)
            _decide(memory, rule, region, metric, now, spans, found)
        for metric in range(len(rule.least_change)):
            _set_aside_lessons(memory, visits, rule, region, metric, now)
            if rule.learning:
                _learn(memory, rule, region, metric, now, now)
            elif now - memory.suspected[region, metric] >= 2 * HISTORY:
                # Only a window with no suspicion for a long while before and after it is learnt.
                _learn(memory, rule, region, metric, now + 1, now)


@inner
def _score_vehicles(memory: Memory, visits: Visits, rule: Rule, region: int, metric: int, now: int) -> None:
    for seat in range(visits.seats_used[region]):
        if visits.last_window[region, seat] != now:
            continue
        value, kind = visits.value[region, seat, metric, now % HISTORY], visits.sensor_class[region, seat]
        size = memory.sample_size[region, metric, kind]
        if size >= LEAST_SAMPLE and np.isfinite(value):
            least_spread = max(rule.least_change[metric] * abs(memory.typical[region, metric, kind]) / 3, 1e-9)
            score = normal_score(memory.sample[region, metric, kind], size, value, least_spread, metric == OBJECTS)
            least = LEAST_SPEED_SCORE if metric == SPEED else LEAST_SCORE
            visits.score[region, seat, metric, now % HISTORY] = max(score, least)


@inner
def _summarise(
    memory: Memory, visits: Visits, rule: Rule, region: int, metric: int, now: int, scratch: Floats, spans: Floats
) -> None:
    """For each span: the number of vehicles, and their mean score, value and baseline. Each vehicle counts once."""
    for span in range(SPANS):
        spans[span, 0] = 0
    reach = min(HISTORY, now - memory.cleared[region, metric])
    for seat in range(visits.seats_used[region]):
        back = now - visits.last_window[region, seat]
        if back >= reach or _is_discredited(memory, visits, region, seat, metric, now):
            continue
        scores, values, count = 0.0, 0.0, 0
        for span in range(SPANS):
            while back < min(1 << span, reach):
                column = (now - back) % HISTORY
                if np.isfinite(visits.score[region, seat, metric, column]):
                    scores += visits.score[region, seat, metric, column]
                    values += visits.value[region, seat, metric, column]
                    count += 1
                back += 1
            if count:
                n = int(spans[span, 0])
                scratch[span, 0, n], scratch[span, 1, n] = scores / count, values / count
                scratch[span, 2, n] = memory.typical[region, metric, visits.sensor_class[region, seat]]
                spans[span, 0] += 1
    for span in range(SPANS):
        for part in range(3):
            spans[span, part + 1] = winsorised_mean(scratch[span, part], int(spans[span, 0]))


@inner
def _is_discredited(memory: Memory, visits: Visits, region: int, seat: int, metric: int, now: int) -> bool:
    """Whether the vehicle has long been far too low while the region was not. Anyone may stand still for long."""
    if metric == SPEED or now - memory.suspected[region, metric] <= DISCREDITED_AFTER:
        return False
    for back in range(1, DISCREDITED_AFTER + 1):
        if not visits.score[region, seat, metric, (now - back) % HISTORY] <= LEAST_SCORE:
            return False
    return True


@entry
def winsorised_mean(values: Floats, count: int) -> float:
    """The mean with the lowest and highest value replaced by the next, so that no one vehicle can move it far."""
    lowest = low = np.inf
    highest = high = -np.inf
    for i in range(count):
        low, lowest = min(low, max(lowest, values[i])), min(lowest, values[i])
        high, highest = max(high, min(highest, values[i])), max(highest, values[i])
    total = 0.0
    for i in range(count):
        total += min(max(values[i], low), high) if count > 2 else values[i]
    return total / count


@entry
def resampling_variance(vehicles: float) -> float:
    """The variance of the winsorised mean score of so many vehicles, drawn with replacement from the baseline."""
    return (1 + 3 / vehicles**2) / vehicles


@inner
def _tail(moments: Floats, span: int, vehicles: float, score: float) -> float:
    """The chance of so low a mean score in normal traffic, whose vehicles share a part of their variation."""
    weight = moments[0] / (1 << span)  # overlapping spans are not independent
    centre = moments[1] / moments[0]
    shared = max((moments[2] - moments[3]) / moments[0] - centre**2, 0.0)
    shared = (weight * shared + PRIOR_WEIGHT * PRIOR_SHARED_VARIANCE) / (weight + PRIOR_WEIGHT)
    t = (score - min(centre, 0.0)) / np.sqrt(shared + resampling_variance(vehicles))
    freedom = PRIOR_FREEDOM + weight
    z = np.sqrt((freedom - 0.5) * np.log1p(t * t / freedom))  # Student's t as a normal deviate, after Wallace (1959)
    return 0.5 * math.erfc(-math.copysign(z, t) / math.sqrt(2))


@inner
def _decide(memory: Memory, rule: Rule, region: int, metric: int, now: int, spans: Floats, found: Findings) -> None:
    alerted = found.state[region, metric] == State.FRUSTRATING
    # Traffic that avoided the region is slow to return, so for a while only as deep a fall counts as the same trouble.
    least_change = rule.least_change[metric]
    if now - memory.cleared[region, metric] <= HISTORY:
        least_change = max(least_change, memory.depth[region, metric] / 2)
    mu, mu_large, depth, newest = np.inf, np.inf, 0.0, -1
    for span in range(SPANS):
        vehicles, score = spans[span, 0], spans[span, 1]
        enough = vehicles >= rule.least_vehicles
        memory.waiting_spans[region, metric, now % HISTORY, span, 0] = score
        memory.waiting_spans[region, metric, now % HISTORY, span, 1] = vehicles if enough else 0
        if enough and memory.moments[region, metric, span, 0] >= LEAST_WINDOWS:
            newest = span if newest < 0 else newest
            tests = SPANS * len(rule.least_change)
            corrected = min(tests * _tail(memory.moments[region, metric, span], span, vehicles, score), 1.0)
            mu = min(mu, corrected)
            if _drop(spans[span]) >= least_change and corrected < mu_large:
                mu_large, depth = corrected, _drop(spans[span])
    state = (
        State.UNKNOWN if newest < 0 or rule.learning else State.TOLERATING if mu < TOLERATING_BELOW else State.NORMAL
    )
    if alerted and metric == AUTOMATION and newest == SPANS - 1:
        state = State.UNKNOWN  # no vehicle's level is evidence under an alert, so this one must pause to look again
    if state != State.UNKNOWN:
        drop = _drop(spans[newest])
        if alerted:
            better = drop < memory.depth[region, metric] / 2
            memory.recovered[region, metric] = memory.recovered[region, metric] + 1 if better else 0
            if not better:
                memory.depth[region, metric] += (drop - memory.depth[region, metric]) / 8
            if memory.recovered[region, metric] < RECOVERY_WINDOWS:
                state = State.FRUSTRATING
        elif mu_large < rule.threshold and drop >= depth / 2:
            state = State.FRUSTRATING
            memory.depth[region, metric], memory.recovered[region, metric] = depth, 0
    if alerted and state != State.FRUSTRATING:
        memory.cleared[region, metric] = now
    if not rule.learning and (state == State.FRUSTRATING or mu_large < SUSPECT_BELOW):
        memory.suspected[region, metric] = now
    shown = max(newest, 0)
    found.state[region, metric], found.mu[region, metric] = state, mu if newest >= 0 else np.nan
    found.vehicles[region, metric] = spans[shown, 0]
    found.value[region, metric], found.baseline[region, metric] = spans[shown, 2], spans[shown, 3]


@inner
def _drop(summary: Floats) -> float:
    """How far the value is below the baseline, as a share of the baseline."""
    return float((summary[3] - summary[2]) / max(abs(summary[3]), 1e-9))


@inner
def _is_lesson(vehicle: np.uint64, stay: int) -> bool:
    """True for one random window in each of 1 to 2, 3 to 5, 6 to 11 and 12 to 23, so that a whole stay is sampled."""
    first, length = 1, 2
    for block in range(LESSONS_PER_VEHICLE):
        if stay < first + length:
            return stay == first + int(unit(0, vehicle, block) * length)
        first, length = first + length, first + length
    return False


@inner
def _set_aside_lessons(memory: Memory, visits: Visits, rule: Rule, region: int, metric: int, now: int) -> None:
    lessons, used, count = memory.waiting_lessons[region, metric, now % HISTORY], visits.seats_used[region], 0
    start = int(unit(1, rule.first_region + region, now) * used)
    for step in range(used):
        seat = (start + step) % used
        if visits.last_window[region, seat] != now:
            continue
        value = visits.value[region, seat, metric, now % HISTORY]
        if np.isfinite(value) and _is_lesson(visits.vehicle[region, seat], visits.stay[region, seat]):
            lessons[count, 0], lessons[count, 1] = value, visits.sensor_class[region, seat]
            count += 1
            if count == LESSONS_PER_WINDOW:
                break
    for unused in range(count, LESSONS_PER_WINDOW):
        lessons[unused, 1] = -1


@inner
def _learn(memory: Memory, rule: Rule, region: int, metric: int, window: int, now: int) -> None:
    lessons = memory.waiting_lessons[region, metric, window % HISTORY]
    for i in range(LESSONS_PER_WINDOW):
        kind, lessons[i, 1] = int(lessons[i, 1]), -1
        if kind < 0:
            continue
        sample, size = memory.sample[region, metric, kind], memory.sample_size[region, metric, kind]
        # A full sample is renewed no faster than once in the baseline's memory.
        draw = unit(2 + i, rule.first_region + region, now)
        chance = min(rule.forgetting * SAMPLE_SIZE / LESSONS_PER_WINDOW, 1.0)
        if size < SAMPLE_SIZE or rule.learning or draw < chance:
            size = add_to_sample(sample, size, lessons[i, 0], unit(0, i, int(draw * 2**52)))
            memory.sample_size[region, metric, kind] = size
            if size >= LEAST_SAMPLE:
                memory.typical[region, metric, kind] = typical(sample, size)
    for span in range(SPANS):
        waiting = memory.waiting_spans[region, metric, window % HISTORY, span]
        score, vehicles, waiting[1] = waiting[0], waiting[1], 0
        if vehicles:
            moments = memory.moments[region, metric, span]
            for i, term in enumerate((1.0, np.float64(score), np.float64(score**2), resampling_variance(vehicles))):
                moments[i] += term - min(rule.forgetting, 0.5 / LEAST_WINDOWS) * moments[i]

"""The published rule: each metric of one window against a bootstrap of the region's history, with no memory."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadcast.base.arrays import Ints, kernel
from roadcast.base.draws import unit
from roadcast.infrastructure.detection.rule import AUTOMATION, Findings, Rule
from roadcast.infrastructure.detection.verdicts import TOLERATING_BELOW, State
from roadcast.infrastructure.detection.visits import Window

HISTORY_SIZE = 4096
LEAST_HISTORY = 20
RESAMPLES = 2000
ENOUGH_AS_BAD = 50
"""Resampling stops once so many are as bad as the window (Besag and Clifford, 1991)."""


class Memory(NamedTuple):
    """Indexed by region, then metric."""

    history: NDArray[np.float32]
    """The latest normal reports; for automated drives, the latest normal windows' counts."""
    seen: Ints


def new_memory(regions: int, metrics: int) -> Memory:
    return Memory(np.zeros((regions, metrics, HISTORY_SIZE), np.float32), np.zeros((regions, metrics), np.int64))


@kernel
def judge(memory: Memory, window: Window, rule: Rule, now: int, found: Findings) -> None:
    values = np.empty(len(window.vehicle) + 1, np.float32)
    for region in range(len(memory.seen)):
        first, end = window.starts[region], window.starts[region + 1]
        if first == end and not memory.seen[region, AUTOMATION]:
            continue
        for metric in range(len(rule.least_change)):
            count, vehicles, drives, counted, driving = 0, 0, 0, -1, -1
            for i in range(first, end):
                if np.isfinite(window.values[i, metric]):
                    values[count] = window.values[i, metric]
                    count += 1
                    if counted < 0 or window.vehicle[i] != window.vehicle[counted]:
                        vehicles, counted = vehicles + 1, i
                    if window.values[i, metric] > 0 and driving != counted:
                        drives, driving = drives + 1, counted
            if metric == AUTOMATION:
                values[0], count = drives, 1
            history = memory.history[region, metric, : min(memory.seen[region, metric], HISTORY_SIZE)]
            value, baseline, mu, state = _mean(values[:count]), _mean(history), np.nan, State.UNKNOWN
            if count and len(history) >= LEAST_HISTORY and not rule.learning:
                mu = at_least_as_bad(history, count, value, (rule.first_region + region) << 8 | metric, now)
                state = State.TOLERATING if mu < TOLERATING_BELOW else State.NORMAL
                state = State.FRUSTRATING if mu < rule.threshold else state
            if state != State.FRUSTRATING:
                for i in range(count):
                    memory.history[region, metric, memory.seen[region, metric] % HISTORY_SIZE] = values[i]
                    memory.seen[region, metric] += 1
            found.state[region, metric], found.vehicles[region, metric], found.mu[region, metric] = state, vehicles, mu
            found.value[region, metric], found.baseline[region, metric] = value, baseline


@kernel
def at_least_as_bad(history: NDArray[np.float32], size: int, value: float, key: int, now: int) -> float:
    """The share of resamples of this size whose mean is no better than `value`.

    Where none is, the normal approximation ranks the window, so that any threshold has a meaning.
    """
    as_bad = 0
    for resample in range(RESAMPLES):
        total = 0.0
        for i in range(size):
            total += history[int(unit(now, key << 16 | resample, i) * len(history))]
        as_bad += total / size <= value
        if as_bad == ENOUGH_AS_BAD:
            return as_bad / (resample + 1)
    if as_bad:
        return as_bad / RESAMPLES
    centre, squares = _mean(history), 0.0
    for past in history:
        squares += (past - centre) ** 2
    z = (centre - value) / max(np.sqrt(squares / len(history) / size), 1e-12)
    # Beyond 30 standard errors a normal tail would underflow, so it goes on falling more slowly.
    return float(min(0.5 * math.erfc(min(z, 30.0) / math.sqrt(2)) * min(30.0 / z, 1.0), 0.5 / RESAMPLES))


@kernel
def _mean(values: NDArray[np.float32]) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / len(values)

"""Maximum-margin planning: each journey should be cheaper than other paths, the more so the more they differ."""

from collections.abc import Sequence

import numpy as np

from roadcast.agents.behaviour.cost import Cost, totals
from roadcast.agents.behaviour.terrain import Demonstration

_MARGIN = 0.2  # how much dearer than the journey a path that shares nothing with it should be
_STEPS, _BATCH = 150, 12


def max_margin(journeys: Sequence[Demonstration]) -> Cost:
    """By exponentiated subgradient steps. Only the weights' ratios mean anything: a mean journey costs 1."""
    observed = totals(journeys)
    unit = np.where(observed.any(axis=0), observed.mean(axis=0), 1.0)
    parts, mean, squares = np.full(len(unit), 1 / len(unit)), np.zeros(len(unit)), 0.0
    random = np.random.default_rng(0)
    for step in range(_STEPS):
        slope = np.zeros(len(unit))
        for number in random.choice(len(journeys), _BATCH):
            journey, terrain = journeys[number], journeys[number].terrain
            own, cost = terrain.moves(journey.path), journey.features @ (parts / unit)
            # A surcharge on the journey's own moves is the margin; a discount on the others could make costs negative.
            cost[own] += _MARGIN * cost[own].sum() * terrain.length_m[own] / terrain.length_m[own].sum()
            rival = terrain.cheapest(cost, journey.path[0], journey.path[-1])
            assert rival is not None
            slope += (observed[number] - journey.features[terrain.moves(rival)].sum(axis=0)) / unit
        slope -= slope @ parts
        squares += float(np.abs(slope).max()) ** 2
        parts *= np.exp(-2 * slope / np.sqrt(squares + 1e-12))
        parts /= parts.sum()
        mean += parts * (step >= _STEPS // 2)
    return Cost.of(journeys[0].names, mean / mean.sum() / unit)

"""Maximum-entropy inverse reinforcement learning: a path's probability is in proportion to exp(-cost).

The sum over all paths to a goal, loops included, is the solution of one sparse linear system. The same factors give
the features' mean and covariance, so Newton's method finds the weights in about ten steps.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csc_array, eye_array
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from roadcast.agents.behaviour.cost import Cost, totals
from roadcast.agents.behaviour.terrain import LEAST_COST, Demonstration, Terrain
from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError

_NEGLIGIBLE = 30.0  # a move that only paths this much dearer than the cheapest can use is left out
_RIDGE = 1e-6  # keeps weights finite when every journey is exactly the cheapest
_MOST_STEPS = 40


class Diverges(ArithmeticError):
    """Loops are so cheap that the sum over paths is infinite."""


class Paths:
    """The distribution over the paths from a start to a goal."""

    def __init__(self, terrain: Terrain, cost: Floats, start: int, goal: int) -> None:
        cost = np.maximum(cost, LEAST_COST)
        graph, origin, target = terrain.matrix(cost), terrain.origin, terrain.target
        behind, ahead = dijkstra(graph, indices=start), dijkstra(graph.T, indices=goal)
        self._moves = np.flatnonzero(
            (behind[origin] + cost + ahead[target] < ahead[start] + _NEGLIGIBLE) & (origin != goal)
        )
        origin, target = origin[self._moves], target[self._moves]
        # Costs are taken relative to the cheapest way on, so that nothing underflows on a large map.
        self._weight = np.exp(ahead[origin] - cost[self._moves] - ahead[target])
        self._places, numbers = np.unique(np.concatenate([[start, goal], origin, target]), return_inverse=True)
        self._start, self._goal, (self._origin, self._target) = *numbers[:2], numbers[2:].reshape(2, -1)
        count = len(self._places)
        system = eye_array(count, format="csc") - csc_array(
            (self._weight, (self._origin, self._target)), (count, count)
        )
        try:
            self._factors = splu(system, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
        except RuntimeError:
            raise Diverges from None
        self._onward = self._factors.solve(1.0 * (np.arange(count) == self._goal))
        if not ((self._onward > 0.5) & (self._onward < np.inf)).all():  # the cheapest way on alone counts 1
            raise Diverges
        self.log_total = float(np.log(self._onward[self._start]) - ahead[start])

    def moments(self, features: Floats) -> tuple[Floats, Floats]:
        """The mean and the covariance of a path's sums of the features."""
        features, onward, count = features[self._moves], self._onward, len(self._places)
        through = self._weight * onward[self._target]
        first = np.column_stack([np.bincount(self._origin, through * each, count) for each in features.T])
        to_come = self._factors.solve(first) / onward[:, None]
        arriving = self._factors.solve(1.0 * (np.arange(count) == self._start), "T")
        uses = arriving[self._origin] * through / onward[self._start]
        surprise = features + to_come[self._target] - to_come[self._origin]
        return to_come[self._start], surprise.T @ (uses[:, None] * surprise)

    def draw(self, random: np.random.Generator) -> Ints:
        path = [self._start]
        while path[-1] != self._goal:
            moves = slice(*np.searchsorted(self._origin, [path[-1], path[-1] + 1]))
            odds = self._weight[moves] * self._onward[self._target[moves]]
            path.append(random.choice(self._target[moves], p=odds / odds.sum()))
        return np.asarray(self._places[path], np.int64)


def max_entropy(journeys: Sequence[Demonstration]) -> Cost:
    """The weights under which the journeys are likeliest."""
    observed = totals(journeys).mean(axis=0)
    unit = np.where(observed > 0, observed, 1.0)  # weights are handled as each feature's part in a journey's cost

    def judge(parts: Floats) -> tuple[float, Floats, Floats]:
        loss = observed / unit @ parts + _RIDGE * parts @ parts / 2
        slope, curve = observed / unit + _RIDGE * parts, _RIDGE * np.eye(len(unit))
        for journey in journeys:
            try:
                paths = Paths(journey.terrain, journey.features @ (parts / unit), journey.path[0], journey.path[-1])
            except Diverges:
                return np.inf, slope, curve
            mean, covariance = paths.moments(journey.features)
            loss += paths.log_total / len(journeys)
            slope -= mean / unit / len(journeys)
            curve += covariance / np.outer(unit, unit) / len(journeys)
        return float(loss), slope, curve

    parts = np.full(len(unit), np.mean([len(journey.path) for journey in journeys]) / len(unit))
    for _ in range(12):
        loss, slope, curve = judge(parts := 2 * parts)
        if loss < np.inf:
            break
    else:
        raise InputError("some loops cost nothing under these features. Add one that every move has, such as length")
    for _ in range(_MOST_STEPS):
        root = np.linalg.cholesky(curve)
        step = nnls(root.T, root.T @ parts - np.linalg.solve(root, slope))[0] - parts
        if -slope @ step < 1e-3:
            break
        for share in 0.5 ** np.arange(12):
            trial = judge(parts + share * step)
            if trial[0] < loss + 0.1 * share * slope @ step:
                parts, (loss, slope, curve) = parts + share * step, trial
                break
        else:
            break
    return Cost.of(journeys[0].names, np.maximum(parts, 0) / unit)

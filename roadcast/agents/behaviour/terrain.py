"""What learners work on: a graph whose moves have features, and the paths that were taken through it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError

LEAST_COST = 1e-9


class Terrain:
    """Places and the moves between them: the cells of a square, or the edges of a road network and its turns."""

    def __init__(self, origin: Ints, target: Ints, length_m: Floats, shapes: Sequence[Floats]) -> None:
        """Moves are in order of origin and then target. `shapes` has the (x, y) points of each place."""
        self.origin, self.target, self.length_m, self.shapes = origin, target, length_m, shapes
        self.places = len(shapes)
        self._keys = origin.astype(np.int64) * self.places + target
        if (np.diff(self._keys) <= 0).any():
            raise ValueError("moves must be distinct, and in order of origin and then target")
        self.first_move = np.searchsorted(origin, np.arange(self.places + 1)).astype(np.int32)

    def matrix(self, values: Floats) -> csr_array:
        """A value for each move, by origin and target."""
        return csr_array((values, self.target.astype(np.int32), self.first_move), shape=(self.places,) * 2)

    def moves(self, path: Ints) -> Ints:
        """The moves along a path of places."""
        if not self.allows(path):
            raise InputError("a path joins places that no move joins")
        return np.searchsorted(self._keys, path[:-1] * self.places + path[1:])

    def allows(self, path: Ints) -> bool:
        keys = path[:-1] * self.places + path[1:]
        return bool((np.searchsorted(self._keys, keys, "right") > np.searchsorted(self._keys, keys)).all())

    def cheapest(self, cost: Floats, start: int, goal: int) -> Ints | None:
        """The places along the cheapest path; None if there is no path."""
        total, previous = dijkstra(self.matrix(np.maximum(cost, LEAST_COST)), indices=start, return_predecessors=True)
        if np.isinf(total[goal]):
            return None
        path = [goal]
        while path[-1] != start:
            path.append(previous[path[-1]])
        return np.array(path[::-1], np.int64)

    def line(self, path: Ints) -> Floats:
        return np.concatenate([self.shapes[place] for place in path])


def feature_table[T](features: Mapping[str, Callable[[T], ArrayLike]], source: T, moves: int) -> Floats:
    table = np.empty((moves, len(features)))
    for column, (name, feature) in zip(table.T, features.items(), strict=True):
        column[:] = feature(source)
        if not ((column >= 0) & (column < np.inf)).all():
            raise InputError(f"the feature {name!r} must be finite and not negative")
    return table


@dataclass(frozen=True)
class Demonstration:
    """One journey."""

    terrain: Terrain
    names: tuple[str, ...]
    features: Floats
    """A row for each of the terrain's moves and a column for each name, as things stood for this journey. All >= 0."""
    path: Ints
    """The places passed."""
    observed: Floats | None = None
    """The (x, y) points as they were measured, where the places only approximate them."""

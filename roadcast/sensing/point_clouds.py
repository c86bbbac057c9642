"""From the points of a lidar or radar to objects that are followed over time: plain functions of arrays."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from roadcast.base.arrays import Floats, Ints

_CELL_M, _JOINED_M = 0.5, 1.3
_SMOOTHING_S = 0.3
_COASTING_S = 0.5
_GATE_M, _FASTEST = 3.0, 40.0  # how far from its expected place an object may be, and how fast a new one may move
_MOVING = 1.0  # m/s


def clusters(xy: Floats) -> Ints:
    """Numbers from 0 for the groups of points that hang together on the ground plan."""
    if not len(xy):
        return np.empty(0, np.int64)
    cells, cell_of = np.unique(np.rint(xy / _CELL_M) @ [1, 1j], return_inverse=True)
    pairs = KDTree(np.column_stack([cells.real, cells.imag])).query_pairs(_JOINED_M / _CELL_M, output_type="ndarray")
    links = coo_array((np.ones(len(pairs), bool), (pairs[:, 0], pairs[:, 1])), shape=(len(cells), len(cells)))
    return connected_components(links, directed=False)[1][cell_of].astype(np.int64)


def bounds(values: Floats, labels: Ints, count: int) -> tuple[Floats, Floats]:
    """The least and the greatest of the values of each label."""
    low, high = np.full((count, *values.shape[1:]), np.inf), np.full((count, *values.shape[1:]), -np.inf)
    np.fmin.at(low, labels, values)
    np.fmax.at(high, labels, values)
    return low, high


def centres(low: Floats, high: Floats, least_size: Floats) -> Floats:
    """Rays only reach the near faces, so a box that is smaller than its kind is continued away from the sensor.

    All is (along, across) from the sensor. An object that shows more across than its kind is wide stands crosswise.
    """
    seen = high - low
    crosswise = (seen[:, 1] > 1.5 * least_size[:, 1]) & (seen[:, 1] > seen[:, 0])
    hidden = np.maximum(np.where(crosswise[:, None], least_size[:, ::-1], least_size) - seen, 0)
    middle: Floats = (low + high) / 2 + hidden / 2 * ((low > 0).astype(np.float64) - (high < 0))
    return middle


class Tracks(NamedTuple):
    number: Ints
    xy: Floats
    velocity: Floats
    """NaN until it has been seen twice."""
    heading: Floats
    seen_s: Floats

    @classmethod
    def none(cls) -> "Tracks":
        return cls(np.empty(0, np.int64), np.empty((0, 2)), np.empty((0, 2)), np.empty(0), np.empty(0))


def follow(old: Tracks, xy: Floats, numbers: Ints, labelled: bool, now: float, own_heading: float) -> Tracks:
    """The objects at `xy` in their order, then the old tracks that may yet be seen again.

    `numbers` tell objects apart if they are `labelled`. Otherwise the nearest track is theirs, and a new one gets its
    number. One that has never been seen to move is taken to stand as the observer does.
    """
    age = now - old.seen_s
    unknown = np.isnan(old.velocity[:, 0])
    expected = old.xy + np.nan_to_num(old.velocity) * age[:, None]
    miss = np.linalg.norm(xy[:, None] - expected[None], axis=2)
    possible = miss <= _GATE_M + _FASTEST * age * (unknown | labelled)
    if labelled:
        new, was = np.nonzero(possible & (numbers[:, None] == old.number[None]))
    else:
        new, was = linear_sum_assignment(np.where(possible, miss, 1e6))
        new, was = new[possible[new, was]], was[possible[new, was]]

    number, velocity, heading = numbers.copy(), np.full((len(xy), 2), np.nan), np.full(len(xy), own_heading)
    measured = (xy[new] - old.xy[was]) / age[was, None]
    trust = np.where(unknown[was], 1.0, 1 - np.exp(-age[was] / _SMOOTHING_S))[:, None]
    number[new], velocity[new] = old.number[was], trust * measured + (1 - trust) * np.nan_to_num(old.velocity[was])
    east, north = velocity[new].T
    heading[new] = np.where(np.hypot(east, north) > _MOVING, np.arctan2(north, east) % (2 * np.pi), old.heading[was])

    coasting = (age < _COASTING_S) & ~np.isin(old.number, number)
    seen = Tracks(number, xy, velocity, heading, np.full(len(xy), now))
    return Tracks._make(np.concatenate([fresh, kept[coasting]]) for fresh, kept in zip(seen, old, strict=True))

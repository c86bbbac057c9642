"""Which road a road-side unit can see. This is a planning rule; in a run, the radio model decides what is heard."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from roadcast.base.arrays import Bools, Floats, Ints
from roadcast.base.compiling import entry
from roadcast.maps.buildings import Buildings, WallIndex, blocked
from roadcast.maps.network import Network

MAX_SAMPLES = 20_000


class RoadSamples(NamedTuple):
    points: Floats
    """Shape (n, 2), in map metres."""
    lane_m: Floats
    """The length of lane that each point stands for."""


def sample_roads(network: Network, range_m: float) -> RoadSamples:
    """Points along the roads for cars, close enough to judge coverage at that range."""
    lanes = network.car_lanes if network.car_lanes.any() else np.ones_like(network.car_lanes)
    ends = np.cumsum(network.length * (lanes > 0))
    number = int(np.clip(ends[-1] / (range_m / 15), 50, MAX_SAMPLES))
    positions = (np.arange(number) + 0.5) * ends[-1] / number
    edges = np.searchsorted(ends, positions)
    x, y, _ = network.pose(edges, network.length[edges] - (ends[edges] - positions))
    return RoadSamples(np.column_stack([x, y]), lanes[edges] * ends[-1] / number)


@entry
def _look(walls: WallIndex, sites: Floats, points: Floats, site: Ints, point: Ints, clear: Bools) -> None:
    for i in range(len(site)):
        clear[i] = not blocked(walls, sites[site[i], 0], sites[site[i], 1], points[point[i], 0], points[point[i], 1])


def sight(sites: Floats, points: Floats, buildings: Buildings, range_m: float) -> "csr_array[np.float64]":
    """A row for each site, with 1 for each point that is within range and has no wall in between."""
    pairs = KDTree(sites).sparse_distance_matrix(KDTree(points), range_m, output_type="ndarray")
    site, point = pairs["i"].astype(np.int64), pairs["j"].astype(np.int64)
    if len(buildings):
        _look(buildings.index, sites, points, site, point, clear := np.empty(len(site), bool))
        site, point = site[clear], point[clear]
    return csr_array((np.ones(len(site)), (site, point)), shape=(len(sites), len(points)))


def choose_sites(seen: "csr_array[np.float64]", lane_m: Floats, count: int, enough: float | None) -> list[int]:
    """Greedy maximum coverage, which is within 1 - 1/e of the best choice. The first n of a larger choice are n's.

    It stops at `count` sites, or once the share `enough` is covered. Without `enough`, sites beyond full coverage go
    where the fewest units are seen.
    """
    times_seen, seers = np.zeros(len(lane_m)), seen.T.tocsr()
    uncovered_m = seen @ lane_m
    chosen: list[int] = []
    while len(chosen) < min(count, seen.shape[0]):
        # Rounded, so that ties on a regular map fall the same way on every machine.
        gain = uncovered_m.round(6)
        if enough is not None and (not gain.any() or lane_m @ (times_seen > 0) >= enough * lane_m.sum()):
            break
        if not gain.any():
            gain = (seen @ (lane_m * 0.1**times_seen)).round(6)
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        points = seen.indices[seen.indptr[chosen[-1]] : seen.indptr[chosen[-1] + 1]]
        times_seen[points] += 1
        new = points[times_seen[points] == 1]
        uncovered_m -= lane_m[new] @ seers[new]
    return chosen

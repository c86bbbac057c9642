"""Where the lanes for cars lie across each edge, and where a point lies among them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.maps.network import Network


class Carriageway(NamedTuple):
    """One edge's lanes for cars."""

    line: Floats
    """The middle of one of them, as (x, y) points in the direction of travel."""
    along: Floats
    """Metres along that line at each point."""
    borders: Floats
    """The lanes' borders from right to left, in metres to the left of the line."""

    def pose(self, along_m: ArrayLike, left_m: ArrayLike = 0.0) -> tuple[Floats, Floats, Floats]:
        """The x and y of places on the road, and the road's heading there."""
        at = np.asarray(along_m, float)
        x, y = (np.interp([at - 1, at, at + 1], self.along, axis) for axis in self.line.T)
        heading = np.arctan2(y[2] - y[0], x[2] - x[0])
        return x[1] - np.multiply(left_m, np.sin(heading)), y[1] + np.multiply(left_m, np.cos(heading)), heading


class LanePosition(NamedTuple):
    along_m: Floats
    left_m: Floats
    """To the left of the carriageway's line."""
    heading: Floats
    """The road's, in radians anticlockwise from east."""
    lane: Ints
    """Counted from 0 on the right; -1 for a point beside the lanes, before them or past their end."""
    offset_m: Floats
    """To the left of the middle of that lane."""
    width_m: Floats


class LaneMap:
    def __init__(self, network: Network) -> None:
        self.carriageways = [_carriageway(edge) for edge in network.net.getEdges()]
        self.lanes: Ints = np.array([len(road.borders) - 1 for road in self.carriageways])
        self._points = np.concatenate([np.column_stack([road.line, road.along]) for road in self.carriageways])
        self._first = np.cumsum([0, *(len(road.line) for road in self.carriageways)])
        self._borders = np.full((len(self.lanes), self.lanes.max() + 1), np.nan)
        for row, road in zip(self._borders, self.carriageways, strict=True):
            row[: len(road.borders)] = road.borders

    def locate(self, edges: Ints, x: Floats, y: Floats) -> LanePosition:
        """Each point's place on the edge that is given for it."""
        found = _locate(self._points, self._first, self._borders, edges, x, y)
        return LanePosition(found[0], found[1], found[2], found[3].astype(np.int64), found[4], found[5])


def _carriageway(edge: Any) -> Carriageway:
    lanes = edge.getLanes()
    for_cars = [lane.getIndex() for lane in lanes if lane.allows("passenger")] or [0]
    lanes = lanes[for_cars[0] : for_cars[-1] + 1]
    line = np.array(lanes[0].getShape(), float)[:, :2]
    line = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
    if len(line) < 2:
        line = np.array([line[0], line[0] + (0.01, 0.0)])
    borders = np.cumsum([0.0, *(lane.getWidth() for lane in lanes)]) - lanes[0].getWidth() / 2
    ahead, across = line[1] - line[0], np.array(lanes[-1].getShape()[0][:2]) - line[0]
    if ahead[0] * across[1] < ahead[1] * across[0]:  # where traffic keeps left, SUMO counts lanes from the left
        borders = -borders[::-1]
    return Carriageway(line, np.append(0.0, np.cumsum(np.hypot(*np.diff(line, axis=0).T))), borders)


@kernel
def _locate(points: Floats, first: Ints, borders: Floats, edges: Ints, x: Floats, y: Floats) -> Floats:
    found = np.zeros((6, len(edges)))
    for i, edge in enumerate(edges):
        nearest = np.inf
        for p in range(first[edge], first[edge + 1] - 1):
            length = points[p + 1, 2] - points[p, 2]
            east, north = (points[p + 1, 0] - points[p, 0]) / length, (points[p + 1, 1] - points[p, 1]) / length
            dx, dy = x[i] - points[p, 0], y[i] - points[p, 1]
            ahead, left = dx * east + dy * north, dy * east - dx * north
            squared = left**2 + (ahead - min(max(ahead, 0.0), length)) ** 2
            if squared < nearest:
                nearest = squared
                found[0, i], found[1, i], found[2, i] = points[p, 2] + ahead, left, np.arctan2(north, east)
        found[3, i] = -1
        if 0 <= found[0, i] <= points[first[edge + 1] - 1, 2]:
            for lane in range(borders.shape[1] - 1):
                right, left = borders[edge, lane], borders[edge, lane + 1]
                if right <= found[1, i] < left:
                    found[3, i], found[4, i], found[5, i] = lane, found[1, i] - (right + left) / 2, left - right
    return found

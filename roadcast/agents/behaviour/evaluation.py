"""One measure for every learner, set of features and kind of terrain."""

from collections.abc import Sequence

import numpy as np
import shapely

from roadcast.agents.behaviour.cost import Cost
from roadcast.agents.behaviour.terrain import Demonstration
from roadcast.base.arrays import Floats

_SAMPLES = np.linspace(0, 1, 50)


def distance_between(one: Floats, other: Floats) -> float:
    """The mean distance from a point of either line to the other line, in metres."""
    lines = np.array([shapely.LineString(one), shapely.LineString(other)])
    points = shapely.line_interpolate_point(lines[:, None], _SAMPLES, normalized=True)
    return float(shapely.distance(points, lines[::-1, None]).mean())


def predicted_line(journey: Demonstration, cost: Floats) -> Floats:
    """The cheapest way between a journey's ends, given a cost for each move."""
    path = journey.terrain.cheapest(cost, journey.path[0], journey.path[-1])
    assert path is not None  # the journey itself is a path
    line = journey.terrain.line(path)
    if journey.observed is not None:
        line[[0, -1]] = journey.observed[[0, -1]]
    return line


def true_line(journey: Demonstration) -> Floats:
    return journey.terrain.line(journey.path) if journey.observed is None else journey.observed


def path_errors(journeys: Sequence[Demonstration], cost: Cost) -> Floats:
    """For each journey, how far the cheapest path under this cost lies from the one that was taken."""
    lines = (predicted_line(j, j.features @ cost.vector(j.names)) for j in journeys)
    return np.array([distance_between(true_line(j), line) for j, line in zip(journeys, lines, strict=True)])


def shortest_line(journey: Demonstration) -> Floats:
    """On open ground it is the straight line, free of any grid's coarseness."""
    return predicted_line(journey, journey.terrain.length_m) if journey.observed is None else journey.observed[[0, -1]]


def shortest_path_errors(journeys: Sequence[Demonstration]) -> Floats:
    return np.array([distance_between(true_line(journey), shortest_line(journey)) for journey in journeys])

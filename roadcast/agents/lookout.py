"""Which of the warnings that vehicles have received lie on their routes, and how far ahead."""

from collections.abc import Container, Iterator
from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Floats, Ints, Rows
from roadcast.v2x.behaviour import Context
from roadcast.v2x.messages import Cause, Hazard

UNTIL_WITHDRAWN = 1e9
"""The end of a wish whose owner takes it back."""


class Ahead(NamedTuple):
    hazard: Hazard
    places: Ints
    """Positions among the rows that were asked about."""
    distance_m: Floats
    """Along the route; 0 inside the area."""


def travel_speed(sim: Context, rows: Rows) -> Floats:
    """The speed by which to turn distance into time. A queue can clear, so it is never below the speed limit."""
    speed: Floats = np.maximum(sim.fleet.speed[rows], sim.network.speed_limit[sim.fleet.edge[rows]]).clip(min=1.0)
    return speed


def warnings_ahead(sim: Context, rows: Rows, causes: Container[Cause], reach_m: Floats) -> Iterator[Ahead]:
    """The warnings of these causes that each vehicle knows of, and that its route enters within its reach."""
    fleet = sim.fleet
    place_of = np.full(fleet.capacity, -1)
    place_of[rows] = np.arange(len(rows))
    for hazard, knowers in sim.v2x.hazards.active():
        if hazard.cause not in causes:
            continue
        places = place_of[knowers]
        places = places[places >= 0]
        # No route is shorter than the straight line, which is far cheaper to measure.
        x, y = fleet.x[rows[places]], fleet.y[rows[places]]
        left, bottom, right, top = hazard.area.shape.bounds
        near = np.hypot(x - x.clip(left, right), y - y.clip(bottom, top)) <= reach_m[places]
        if not near.any():
            continue
        places = places[near]
        distance = sim.navigator.distance_to(rows[places], hazard.area)
        # The route knows nothing of the lanes inside junctions.
        distance[hazard.area.contains(x[near], y[near], fleet.heading[rows[places]]) & (distance < np.inf)] = 0.0
        on_route = distance <= reach_m[places]
        if on_route.any():
            yield Ahead(hazard, places[on_route], distance[on_route])

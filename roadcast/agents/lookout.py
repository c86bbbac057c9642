"""Which of the warnings that vehicles have received lie on their routes, and how far ahead."""

from collections.abc import Container, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from roadcast.base.arrays import Bools, Floats, Ints, Rows
from roadcast.maps.area import Area
from roadcast.v2x.behaviour import Context
from roadcast.v2x.messages import Cause, Hazard

UNTIL_WITHDRAWN = 1e9
"""The end of a wish whose owner takes it back."""
_LOOK_AGAIN_S = 8.0  # a new route that leads into a warned area is noticed this late at most, or on entering it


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


def within_reach(sim: Context, rows: Rows, area: Area, reach_m: Floats | float) -> Bools:
    """Who is this near to the area's bounding box. That is far cheaper to measure than a route, which is longer."""
    x, y = sim.fleet.x[rows], sim.fleet.y[rows]
    left, bottom, right, top = area.shape.bounds
    near: Bools = np.hypot(x - x.clip(left, right), y - y.clip(bottom, top)) <= reach_m
    return near


class Elsewhere:
    """Remembers for a few seconds whose routes miss an area. That is most of those who hear a warning in a city."""

    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Area, tuple[Ints, Floats]] = WeakKeyDictionary()

    def of(self, area: Area, capacity: int) -> tuple[Ints, Floats]:
        """By row: the serial of the vehicle whose route missed the area, and when it is to look again."""
        if area not in self._known or len(self._known[area][0]) != capacity:
            self._known[area] = np.full(capacity, -1), np.zeros(capacity)
        return self._known[area]


def warnings_ahead(
    sim: Context, rows: Rows, causes: Container[Cause], reach_m: Floats, elsewhere: Elsewhere | None = None
) -> Iterator[Ahead]:
    """The warnings of these causes that each vehicle knows of, and that its route enters within its reach."""
    fleet = sim.fleet
    place_of = np.full(fleet.capacity, -1)
    place_of[rows] = np.arange(len(rows))
    for hazard, knowers in sim.v2x.hazards.active():
        if hazard.cause not in causes:
            continue
        places = place_of[knowers]
        places = places[places >= 0]
        places = places[within_reach(sim, rows[places], hazard.area, reach_m[places])]
        heard = rows[places]
        inside = hazard.area.contains(fleet.x[heard], fleet.y[heard], fleet.heading[heard])
        serials, again_s = (elsewhere or Elsewhere()).of(hazard.area, fleet.capacity)
        due = inside | (serials[heard] != fleet.serial[heard]) | (again_s[heard] <= sim.clock.now)
        if not due.any():
            continue
        places, heard = places[due], heard[due]
        distance = sim.navigator.distance_to(heard, hazard.area)
        serials[heard], again_s[heard] = fleet.serial[heard], sim.clock.now + _LOOK_AGAIN_S * (distance == np.inf)
        # The route knows nothing of the lanes inside junctions.
        distance[inside[due] & (distance < np.inf)] = 0.0
        on_route = distance <= reach_m[places]
        if on_route.any():
            yield Ahead(hazard, places[on_route], distance[on_route])

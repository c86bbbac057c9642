"""What a vehicle knows of its own route, and the detours that it can plan on its map."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from roadcast.base.arrays import Floats, Rows
from roadcast.base.draws import Draws
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.maps.area import Area
from roadcast.maps.network import Network, Spans
from roadcast.maps.routing import Router

_STALE_MS = 3000  # SUMO may re-route a vehicle without telling us, and junctions add distance that the map lacks
_DETOUR_TASTE = 0.3  # spread of each driver's private view of travel times, so that detours do not all coincide
_INSIDE_PENALTY_S = 1e5


class Progress(NamedTuple):
    edges: list[int]
    """The rest of the route, from the edge that the vehicle is on or has just left."""
    along_m: float
    """The front bumper's position on the first of them."""


class Itinerary(Protocol):
    """The traffic simulator's side of navigation."""

    def progress(self, row: int) -> Progress: ...
    def planned_stops(self, row: int) -> list[int]: ...
    def vehicle_class(self, row: int) -> str: ...


class Detour(NamedTuple):
    edges: list[int]
    extra_s: float
    """Free-flow travel time beyond that of the present route."""


class _Plan(NamedTuple):
    edges: list[int]
    starts: list[float]
    """The odometer reading at the start of each edge, and at the end of the last."""
    read_ms: int

    def distance_to(self, spans: Spans, driven: float) -> float:
        for edge, start in zip(self.edges, self.starts, strict=False):
            for low, high in spans.get(edge, ()):
                if start + high >= driven:
                    return max(start + low - driven, 0.0)
        return np.inf


class Navigator:
    def __init__(self, clock: Clock, fleet: Fleet, network: Network, draws: Draws, itinerary: Itinerary) -> None:
        self._clock, self._fleet, self._network = clock, fleet, network
        self._draws, self._itinerary = draws, itinerary
        self._routers: dict[str, Router] = {}
        self.turn_costs: Callable[[str], Floats] | None = None
        """Takes the place of travel times in planning detours: for a vehicle class, a cost for each `Router.turns`."""
        self._travel_time = network.length / np.maximum(network.speed_limit, 0.1)
        self._lengths: list[float] = network.length.tolist()
        fleet.add_column("_plan", object, None)

    def route(self, row: int) -> list[int]:
        """The numbers of the edges still to drive, with the present one first."""
        return self._itinerary.progress(row).edges

    def progress(self, row: int) -> Progress:
        """The same, with the place on the first of them."""
        return self._itinerary.progress(row)

    def distance_left(self, rows: Rows) -> Floats:
        """Metres to the end of each route."""
        ends: Floats = np.array([plan.starts[-1] for plan in self._plans(rows)])
        return np.maximum(ends - self._fleet.odometer[rows], 0.0)

    def distance_to(self, rows: Rows, area: Area) -> Floats:
        """Metres along each route until it enters the area: 0 inside it, infinite if it never does."""
        spans = self._network.spans(area)
        distances = np.full(len(rows), np.inf)
        for i, plan in enumerate(self._plans(rows)):
            if not spans.keys().isdisjoint(plan.edges):
                distances[i] = plan.distance_to(spans, self._fleet.odometer.item(rows[i]))
        return distances

    def detour(self, row: int, areas: Sequence[Area]) -> Detour | None:
        """A route that keeps the destination and the stops and drives less of the areas; None if there is none."""
        edges, along_m = self._itinerary.progress(row)
        if len(edges) < 3:
            return None
        inside = np.zeros(len(self._travel_time))
        for area in areas:
            inside[list(self._network.spans(area))] = 1
        # It is too late to turn another way at a junction that the vehicle is on or could not stop for.
        speed = self._fleet.speed[row]
        fixed, clear_m = 1, self._network.length[edges[0]] - along_m
        while fixed < len(edges) and clear_m < 10 + speed + speed**2 / 6:
            clear_m += self._network.length[edges[fixed]]
            fixed += 1
        if not inside[edges[fixed:]].any():
            return None
        vehicle_class = self._itinerary.vehicle_class(row)
        if vehicle_class not in self._routers:
            self._routers[vehicle_class] = Router(self._network, vehicle_class)
        keys = np.full(len(inside), self._fleet.key[row])
        taste = np.exp(_DETOUR_TASTE * self._draws.normal("detour", keys, np.arange(len(inside))))
        stops = [edge for edge in self._itinerary.planned_stops(row) if edge in edges[fixed:]]
        router, waypoints = self._routers[vehicle_class], [edges[fixed - 1], *stops, edges[-1]]
        if self.turn_costs:
            learnt = self.turn_costs(vehicle_class) * taste[router.turns[1]]
            found = router.route(waypoints, _INSIDE_PENALTY_S * inside, learnt)
        else:
            found = router.route(waypoints, self._travel_time * taste + _INSIDE_PENALTY_S * inside)
        if found is None or inside[found[1:]].sum() >= inside[edges[fixed:]].sum():
            return None
        route = edges[: fixed - 1] + found
        return Detour(route, float(self._travel_time[route].sum() - self._travel_time[edges].sum()))

    def route_changed(self, row: int) -> None:
        self._fleet["_plan"][row] = None

    def _plans(self, rows: Rows) -> list[_Plan]:
        stale_ms = self._clock.now_ms - _STALE_MS
        known = zip(rows.tolist(), self._fleet["_plan"][rows].tolist(), strict=True)
        return [plan if plan and plan.read_ms > stale_ms else self._read_plan(row) for row, plan in known]

    def _read_plan(self, row: int) -> _Plan:
        edges, along_m = self._itinerary.progress(row)
        starts = accumulate(map(self._lengths.__getitem__, edges), initial=self._fleet.odometer.item(row) - along_m)
        plan = self._fleet["_plan"][row] = _Plan(edges, list(starts), self._clock.now_ms)
        return plan

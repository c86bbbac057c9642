"""Gives vehicles the routes that lead around the areas they wish to avoid."""

from collections.abc import Iterable

from roadcast.cosim.arbiter import Arbiter
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.navigation import Navigator
from roadcast.cosim.recorder import TIME, VEHICLE, Column, Recorder
from roadcast.cosim.sumo.connection import Connection
from roadcast.maps.network import Network

_RETRY_S = 1.0
_MOST_TRIES = 10


class Detours:
    def __init__(
        self,
        sumo: Connection,
        clock: Clock,
        fleet: Fleet,
        network: Network,
        arbiter: Arbiter,
        navigator: Navigator,
        recorder: Recorder,
    ) -> None:
        self._sumo, self._clock, self._fleet, self._network = sumo, clock, fleet, network
        self._arbiter, self._navigator = arbiter, navigator
        self.taken = 0
        self._tries: dict[int, int] = {}
        fleet.add_column("_avoided", object, None)
        self._table = recorder.table(
            "reroutes",
            "Each attempt to lead a vehicle around an area.",
            time_s=TIME,
            vehicle=VEHICLE,
            outcome=Column(str, "`rerouted`; `no_detour`; or `refused` by SUMO, in which case it is tried again."),
            extra_s=Column(float, "Free-flow travel time that the detour adds."),
        )

    def send(self, changed: Iterable[int]) -> None:
        """`changed` are the rows whose wishes to avoid an area have changed."""
        fleet = self._fleet
        for row in fleet.left.tolist():
            self._tries.pop(row, None)
        due = set(self._tries) if self._clock.every(_RETRY_S) else set()
        for row in changed:
            areas = set(self._arbiter.areas_to_avoid(row))
            if not areas <= (fleet["_avoided"][row] or set()):  # a renewed wish needs no new plan
                self._tries[row] = 0
                due.add(row)
            fleet["_avoided"][row] = areas
        for row in sorted(due):
            if fleet.on_road[row]:
                self._tries[row] += 1
                if self._try(row) or self._tries[row] == _MOST_TRIES:
                    del self._tries[row]

    def _try(self, row: int) -> bool:
        name = self._fleet.ids[row]
        detour = self._navigator.detour(row, self._arbiter.areas_to_avoid(row))
        outcome = "no_detour"
        if detour:
            try:
                self._sumo.api.vehicle.setRoute(name, [self._network.edge_ids[edge] for edge in detour.edges])
            except self._sumo.refused:
                outcome = "refused"
            else:
                outcome = "rerouted"
                self._navigator.route_changed(row)
                self.taken += self._clock.measuring
        self._table.add(time_s=self._clock.now, vehicle=name, outcome=outcome, extra_s=detour and detour.extra_s)
        return outcome != "refused"

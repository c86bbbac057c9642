"""Drivers who break the rules at junctions, and the others, who do not expect it."""

from collections import defaultdict
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from roadcast.base.arrays import Rows
from roadcast.base.draws import Draws
from roadcast.base.settings import NonNegative, Settings, Share
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.world import World
from roadcast.maps.network import Network

type Violation = Literal["runs", "overlooks"]

_RUNNING = 0b100111  # SUMO's speed mode without right of way, red lights, and regard for those on the junction
_NEAR_M = 120.0


class ViolationSettings(Settings):
    """Drivers who break the rules at every junction that they come to."""

    runs: Share = 0.0
    """The share of the vehicles without automation that drive through stop signs, red lights and give-way lines."""
    overlooks: Share = 0.0
    """The share that obeys signs and lights, but sees no vehicle that comes from another road."""
    vehicles: dict[Annotated[str, Field(coerce_numbers_to_str=True)], Violation] = Field(default={})
    """More of them, by SUMO's id."""
    noticed_after_s: NonNegative = 1.5
    """Others react once such a driver has been past the line for this long. Our assumption."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.runs + self.overlooks > 1:
            raise ValueError("runs and overlooks together cannot be more than 1")
        return self

    @property
    def any(self) -> bool:
        return bool(self.runs or self.overlooks or self.vehicles)


class Violators:
    """Adds to what the world says that drivers miss, which the coupler then hides from them in SUMO."""

    def __init__(
        self,
        settings: ViolationSettings,
        sumo: Connection,
        clock: Clock,
        fleet: Fleet,
        network: Network,
        world: World,
        draws: Draws,
    ) -> None:
        self._settings, self._vehicle, self._clock, self._fleet = settings, sumo.api.vehicle, clock, fleet
        self._network, self._world, self._draws = network, world, draws
        ends = [edge.getToNode().getID() for edge in network.net.getEdges()]
        # The last entry serves the edge number -1.
        self._junction_ahead = np.append(np.unique(ends, return_inverse=True)[1], -1)
        fleet.add_column("_violates", bool, False)
        fleet.add_column("_last_edge", np.int64, -1)
        fleet.add_column("_last_on_edge_s", np.float64, 0.0)

    def choose(self, rows: Rows) -> int:
        """Pick the violators among new rows. Returns how many there are."""
        fleet, settings = self._fleet, self._settings
        rows = rows[fleet.kind[rows] == Kind.MOTOR_VEHICLE]
        ranks = np.where(fleet.automated[rows], 1.0, self._draws.uniform("violations", fleet.key[rows]))
        for row, name, rank in zip(rows.tolist(), fleet.names(rows), ranks.tolist(), strict=True):
            drawn = "runs" if rank < settings.runs else "overlooks" if 1 - settings.overlooks < rank < 1 else None
            if violation := settings.vehicles.get(name, drawn):
                fleet["_violates"][row] = True
                if violation == "runs":
                    self._vehicle.setSpeedMode(name, _RUNNING)
        return int(fleet["_violates"][rows].sum())

    def hide(self) -> None:
        fleet, now, missed = self._fleet, self._clock.now, self._world.missed
        driving = fleet.on_road & (fleet.kind == Kind.MOTOR_VEHICLE) & ~fleet["wrecked"]
        violators = np.flatnonzero(driving & fleet["_violates"])
        if not len(violators):
            return
        last_edge, last_on_edge_s = fleet["_last_edge"], fleet["_last_on_edge_s"]
        for row, road in zip(violators.tolist(), map(self._vehicle.getRoadID, fleet.names(violators)), strict=True):
            if road in self._network.edge_number:
                last_edge[row], last_on_edge_s[row] = self._network.edge_number[road], now
        edges = np.where(fleet["_violates"], last_edge, fleet.edge)
        ahead = self._junction_ahead[edges]
        coming: dict[int, list[int]] = defaultdict(list)
        for row in np.flatnonzero(driving & (ahead >= 0) & np.isin(ahead, ahead[violators])).tolist():
            coming[ahead.item(row)].append(row)
        edge, places = edges.tolist(), (fleet.x + 1j * fleet.y).tolist()
        for row in violators.tolist():
            unnoticed = now - last_on_edge_s.item(row) < self._settings.noticed_after_s
            for other in coming[ahead.item(row)]:
                if edge[other] != edge[row] and abs(places[other] - places[row]) < _NEAR_M:
                    missed.setdefault(row, []).append(other)
                    if unnoticed:
                        missed.setdefault(other, []).append(row)

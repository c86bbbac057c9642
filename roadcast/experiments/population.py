"""Gives every motor vehicle and road-side unit its Mesa agent, for as long as it has a row."""

from collections.abc import Sequence

from roadcast.agents.vehicle import Vehicle
from roadcast.base.arrays import Rows
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.infrastructure.listed_units import Site
from roadcast.infrastructure.roadside_unit import RoadsideUnit
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.station import FieldStation

_AGENTS: dict[int, type[FieldStation]] = {Kind.MOTOR_VEHICLE: Vehicle, Kind.ROADSIDE_UNIT: RoadsideUnit}


def add_roadside_units(fleet: Fleet, sites: Sequence[Site], with_sensors: bool) -> None:
    for site in sites:
        row = fleet.add(site.name, Kind.ROADSIDE_UNIT)
        fleet.x[row], fleet.y[row] = site.x, site.y
        fleet.on_road[row] = fleet.connected[row] = True
        fleet["has_sensors"][row] = with_sensors


class Population(Service):
    name = "population"

    def __init__(self) -> None:
        self.agents: dict[int, FieldStation] = {}

    def on_enter(self, sim: Context, rows: Rows) -> None:
        for row, kind in zip(rows.tolist(), sim.fleet.kind[rows].tolist(), strict=True):
            if kind in _AGENTS:
                self.agents[row] = _AGENTS[kind](sim, row)

    def on_leave(self, sim: Context, rows: Rows) -> None:
        for row in rows.tolist():
            if row in self.agents:
                self.agents.pop(row).remove()

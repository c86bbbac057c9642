"""The truth: which events are under way, and what they do to each station. No agent may read it."""

from dataclasses import dataclass

import numpy as np
import shapely

from roadcast.base.arrays import Floats, Rows
from roadcast.base.draws import Draws
from roadcast.base.errors import InputError
from roadcast.cosim.clock import Clock
from roadcast.cosim.events import Darkness, Event, Fog, Glare, Ice, Obstruction, RoadWorks, SensorFault, UnitOutage
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.maps.area import Area, angle_between, from_compass
from roadcast.maps.network import Network
from roadcast.maps.places import Spot

_MAP_MARGIN_M = 100.0


@dataclass(frozen=True, eq=False)
class PlacedEvent:
    name: str
    settings: Event
    area: Area
    spot: Spot | None
    """Where on the road an obstruction stands."""


class World:
    """Its arrays have an entry for each fleet row, and hold from one `update` to the next."""

    sensor_share: Floats
    """The share of their range that the sensors have left."""
    reported_share: Floats
    """The same, counting only the faults that a self-test finds."""
    eye_share: Floats
    visibility_m: Floats
    grip: Floats
    brake_share: Floats
    """The share of its full braking that the vehicle has left."""
    speed_limit: Floats
    """A limit that the map does not have, as at road works."""

    def __init__(self, clock: Clock, fleet: Fleet, network: Network, draws: Draws, sensor_range_m: float) -> None:
        self._clock, self._fleet, self._network, self._draws = clock, fleet, network, draws
        self._sensor_range_m = sensor_range_m
        self.events: list[PlacedEvent] = []
        self.missed: dict[int, list[int]] = {}
        """For each vehicle, the rows ahead that neither its sensors nor its driver have noticed. Sensing sets it."""
        self.off_road: list[int] = []
        """The vehicles that have just run off the road."""
        self._switched_off: list[int] = []
        self.calm = True
        """Whether every array is at its undisturbed value."""
        self._reset()

    def add(self, event: Event) -> PlacedEvent:
        everywhere = Area(shapely.box(*(self._network.bounds + np.array([-1, -1, 1, 1]) * _MAP_MARGIN_M)))
        area = event.place.area(self._network) if event.place else everywhere
        spot = event.place.spot(self._network) if isinstance(event, Obstruction) else None
        self.events.append(PlacedEvent(f"{event.kind}#{len(self.events)}", event, area, spot))
        return self.events[-1]

    def update(self) -> None:
        fleet = self._fleet
        if not self.calm or len(self.grip) != fleet.capacity:
            self._reset()
        if self._switched_off:
            fleet.on_road[self._switched_off], self._switched_off = True, []
        for event in self.events:
            if isinstance(event.settings, UnitOutage):
                self._switch_off(event.settings, event.area)
            elif event.settings.is_active(self._clock.now):
                rows = np.flatnonzero(fleet.on_road)
                self._apply(event, rows[event.area.contains(fleet.x[rows], fleet.y[rows], fleet.heading[rows])])

    def _switch_off(self, outage: UnitOutage, area: Area) -> None:
        fleet, active = self._fleet, outage.is_active(self._clock.now)
        if not active and self._clock.tick:
            return
        rows = np.flatnonzero(fleet.kind == Kind.ROADSIDE_UNIT)
        if outage.units:
            row_of = dict(zip(fleet.names(rows), rows.tolist(), strict=True))
            if unknown := [name for name in outage.units if name not in row_of]:
                raise InputError(f"unit_outage: no road-side unit is named {unknown[0]!r}, of {list(row_of)[:20]}")
            rows = np.array([row_of[name] for name in outage.units])
        if outage.place:
            rows = rows[area.contains(fleet.x[rows], fleet.y[rows])]
        if active:
            fleet.on_road[rows] = False
            self._switched_off += rows.tolist()

    def _reset(self) -> None:
        size = self._fleet.capacity
        self.sensor_share, self.reported_share, self.eye_share, self.grip, self.brake_share = np.ones((5, size))
        self.visibility_m, self.speed_limit = np.full((2, size), np.inf)
        self.calm, self.off_road = True, []

    def _apply(self, placed: PlacedEvent, rows: Rows) -> None:
        self.calm = False
        match placed.settings:
            case Glare() as glare:
                rows = rows[self._fleet.kind[rows] != Kind.ROADSIDE_UNIT]  # they look down, and all around
                off_sun = angle_between(self._fleet.heading[rows], from_compass(glare.sun_azimuth_deg))
                loss = glare.strength * np.clip(2 - off_sun / np.radians(glare.spread_deg), 0, 1)
                self.sensor_share[rows] *= 1 - loss
                self.eye_share[rows] *= 1 - loss / 2
            case Darkness() as darkness:
                self.sensor_share[rows] *= 1 - darkness.strength
                self.visibility_m[rows] = np.minimum(self.visibility_m[rows], darkness.visibility_m)
            case Fog() as fog:
                self.sensor_share[rows] *= min(fog.visibility_m / self._sensor_range_m, 1)
                self.visibility_m[rows] = np.minimum(self.visibility_m[rows], fog.visibility_m)
            case Ice() as ice:
                self.grip[rows] = np.minimum(self.grip[rows], ice.grip)
            case SensorFault() as fault:
                rows = rows[self._draws.uniform(placed.name, self._fleet.key[rows]) < fault.share]
                self.sensor_share[rows] *= 1 - fault.strength
                if not fault.silent:
                    self.reported_share[rows] *= 1 - fault.strength
            case RoadWorks() as works:
                self.sensor_share[rows] *= 1 - works.strength
                self.speed_limit[rows] = np.minimum(self.speed_limit[rows], works.speed_limit)

"""A running simulation. Looking at it only reads; a dropped event is all that changes it."""

import math
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.cosim.arbiter import Stop
from roadcast.cosim.events import Event, Fog, Glare, StoppedVehicle, UnitOutage
from roadcast.cosim.fleet import Kind
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.simulation import Simulation
from roadcast.infrastructure.watching import REGIONS_NAME
from roadcast.maps.area import to_compass
from roadcast.maps.places import Place
from roadcast.maps.regions import read_regions
from roadcast.v2x.behaviour import App, Service
from roadcast.viz.journal import TABLES, Journal
from roadcast.viz.looks import Mark, looks_of
from roadcast.viz.scene import Scene, lines_of
from roadcast.viz.source import Followed, ShownEvent, Source

DROPPED_LASTS_S = 180.0
DROPPED_RADIUS_M = 400.0  # so that it covers at least one region of the usual size
_BLINK_S = 0.25
_RECEPTIONS = "warning_receptions"
_RECEPTION_NUMBERS = ("time_s", "delay_s", "warning", "hops", "x", "y", "via_x", "via_y")


class Live(Source):
    mode = "live"

    def __init__(self, scenario: Scenario, apps: Sequence[type[App]] = (), services: Sequence[Service] = ()) -> None:
        self.scenario, self.has_own_code = scenario, bool(apps or services)
        self.model = model = Simulation(scenario, apps, services)
        # The run's own table of receptions is written only when a warning is over.
        self.journal = Journal(tuple(name for name in TABLES if name != _RECEPTIONS))
        receptions = self.journal.open(
            _RECEPTIONS, {**dict.fromkeys(_RECEPTION_NUMBERS, float), "station": str, "cause": str}
        )
        with ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="roadcast-view-")))
            cleanup.enter_context(model.start(folder, self.journal))
            model.sim.v2x.hazards.listeners.append(receptions.add)
            regions = folder / REGIONS_NAME
            self.scene = Scene(self.journal["scenery"], read_regions(regions) if regions.exists() else None)
            self._signals = _signals(model)
            self._cleanup = cleanup.pop_all()
        clock = model.clock
        self.time_s, self.step_s = 0.0, clock.dt
        self.end_s = (clock.duration_ms - 1) // clock.step_ms * clock.step_ms / 1000

    def step(self) -> None:
        self.model.step()
        self.time_s = self.model.clock.now

    def begin(self) -> None:
        """Reach the first moment worth a picture. SUMO's first vehicles show only after its first step."""
        self.step()
        if self.step_s < _BLINK_S and not self.finished:
            self.step()

    def close(self) -> None:
        self._cleanup.close()

    def users(self) -> Floats:
        fleet = self.model.fleet
        marks = np.zeros(fleet.capacity, np.int64)
        for _, knowers in self.model.sim.v2x.hazards.active():
            marks[knowers] = Mark.WARNED
        marks[fleet["wrecked"]] |= Mark.WRECKED.value
        marks[fleet["stop_order"] == Stop.PULL_OVER] |= Mark.PULLING_OVER.value
        marks[fleet["stop_order"] == Stop.EMERGENCY] |= Mark.EMERGENCY_STOP.value
        if "intersection_alarm" in fleet:
            marks[fleet["intersection_alarm"]] |= Mark.JUNCTION_ALARM.value
        if "takeover_requested_s" in fleet:
            marks[np.isfinite(fleet["takeover_requested_s"])] |= Mark.TAKEOVER.value
        # A vehicle that has pulled over is off the road, and is drawn where it left it.
        shown = fleet.on_road | fleet.alive & (fleet["stop_order"] > 0)
        body = (fleet.serial, fleet.x, fleet.y, fleet.heading, fleet.length, fleet.width)
        rows = np.flatnonzero(shown & (fleet.kind != Kind.ROADSIDE_UNIT))
        return np.column_stack([column[rows] for column in (*body, looks_of(fleet.kind, fleet.level), marks)])

    def name_of(self, number: int) -> str | None:
        return next(iter(self.model.fleet.names(np.flatnonzero(self.model.fleet.serial == number))), None)

    def follow(self, name: str) -> Followed | None:
        model, fleet = self.model, self.model.fleet
        row = next((row for row in np.flatnonzero(fleet.alive).tolist() if fleet.ids[row] == name), None)
        if row is None:
            return None
        values = {column: fleet[column][row] for column in vars(fleet) if column in fleet}
        detected, heard = model.sim.perception.detections(np.array([row])), model.sim.v2x.neighbours(row)
        share = float(model.world.sensor_share[row]) if row < len(model.world.sensor_share) else 1.0
        values |= {"detected": detected, "heard": heard, "sensor_share": share}
        values["hazards"] = model.sim.v2x.hazards.known_to(row)
        overlay = {
            "detected": np.column_stack([detected.x, detected.y]).round(1).tolist(),
            "heard": np.column_stack([heard.x, heard.y]).round(1).tolist(),
            "route": self._route(name) if fleet.kind[row] == Kind.MOTOR_VEHICLE else [],
        }
        return Followed(int(fleet.serial[row]), values, overlay)

    def _route(self, name: str) -> list[list[float]]:
        """From SUMO itself: asking the navigator would refresh its memory, and so could change a decision."""
        sumo, network = self.model.sumo, self.model.network
        if name not in sumo.api.vehicle.getIDList():
            return []
        ahead = sumo.api.vehicle.getRoute(name)[max(sumo.api.vehicle.getRouteIndex(name), 0) :]
        return lines_of(network.shape[[network.edge_number[edge] for edge in ahead if edge in network.edge_number]])

    def events(self) -> Sequence[ShownEvent]:
        return [ShownEvent(event.settings, event.area.shape) for event in self.model.world.events]

    def signal_places(self) -> list[list[float]]:
        return [place for signal in self._signals.values() for place in signal.stop_lines]

    def signal_states(self) -> str:
        state_of = self.model.sumo.api.trafficlight.getRedYellowGreenState
        return "".join([_lights(state_of(name), signal.links) for name, signal in self._signals.items()])

    def units_off(self) -> list[str]:
        fleet = self.model.fleet
        off = set(fleet.names(np.flatnonzero((fleet.kind == Kind.ROADSIDE_UNIT) & ~fleet.on_road)))
        # A switch takes effect in the next step, but shows at once.
        for _, outage in self._own_outages():
            if outage.end == self._next_s:
                off -= set(outage.units)
        off.update(name for _, outage in self._own_outages() if outage.end is None for name in outage.units)
        return sorted(off)

    def drop(self, tool: str, x: float, y: float) -> Event:
        """Begin glare, fog or a breakdown there in the next step."""
        self._check_running()
        network, x, y = self.model.network, round(x, 1), round(y, 1)
        try:
            edge, along_m, _ = Place(x=x, y=y).spot(network)
        except InputError:
            raise InputError("There is no road for cars here. Click on one.") from None
        when: dict[str, Any] = {"start": self._next_s, "end": round(self._next_s + DROPPED_LASTS_S, 3), "dropped": True}
        around = Place(x=x, y=y, radius_m=DROPPED_RADIUS_M)
        event: Event
        if tool == "glare":
            heading = float(network.pose([edge], [along_m])[2][0])
            event = Glare(place=around, sun_azimuth_deg=round(float(to_compass(heading))) % 360, **when)
        elif tool == "fog":
            event = Fog(place=around, **when)
        else:
            length = math.floor(network.length[edge] * 10) / 10
            from_m = round(max(min(along_m, length - 10), 0), 1)
            place = Place(edge=network.edge_ids[edge], from_m=from_m, to_m=min(from_m + 10, length))
            event = StoppedVehicle(place=place, connected=True, length_m=5.0, **when)
        self.model.world.add(event)
        return event

    def switch_unit(self, name: str) -> None:
        """Off from the next step, or on again if it was switched off here."""
        self._check_running()
        events = self.model.world.events
        for number, outage in self._own_outages():
            if outage.units == (name,) and outage.end is None:
                # An event must last, so a unit that is switched twice in one pause is off for a step.
                end = max(self._next_s, round(outage.start + self.step_s, 3))
                events[number] = replace(events[number], settings=outage.model_copy(update={"end": end}))
                return
        self.model.world.add(UnitOutage(start=self._next_s, units=(name,), dropped=True))

    def as_scenario(self) -> Scenario:
        """The scenario with what was done to it, which repeats this run without the view."""
        return self.scenario.model_copy(update={"events": tuple(event.settings for event in self.model.world.events)})

    @property
    def _next_s(self) -> float:
        return (self.model.clock.now_ms + self.model.clock.step_ms) / 1000

    def _check_running(self) -> None:
        if self.finished:
            raise InputError("The run is over. Press Reset to start it again.")

    def _own_outages(self) -> list[tuple[int, UnitOutage]]:
        events = list(enumerate(event.settings for event in self.model.world.events))[len(self.scenario.events) :]
        return [(number, event) for number, event in events if isinstance(event, UnitOutage)]


class _Signal(NamedTuple):
    stop_lines: list[list[float]]
    """The pose of each lane's end."""
    links: tuple[tuple[int, ...], ...]
    """The numbers of the links that leave each."""


@lru_cache(maxsize=1 << 16)
def _lights(state: str, links: tuple[tuple[int, ...], ...]) -> str:
    """A stop line shows the most permissive light among its links."""
    lines = ({state[link] for link in own} for own in links)
    return "".join("r" if lights <= {*"ru"} else "y" if lights <= {*"ruyY"} else "g" for lights in lines)


def _signals(model: Simulation) -> dict[str, _Signal]:
    found, known = {}, set(model.sumo.api.trafficlight.getIDList())
    for signal in model.network.net.getTrafficLights():
        links: dict[Any, list[int]] = {}
        for lane, _, link in signal.getConnections():
            if lane.allows("passenger") and link >= 0:
                links.setdefault(lane, []).append(link)
        if signal.getID() in known:
            found[signal.getID()] = _Signal([*map(_end_of, links)], tuple(map(tuple, links.values())))
    return found


def _end_of(lane: Any) -> list[float]:
    (x0, y0), (x, y) = lane.getShape()[-2:]
    return [x, y, round(math.atan2(y - y0, x - x0), 2)]

"""The vehicles that CARLA drives: SUMO follows them, and the agents' decisions go back to them."""

import contextlib
import json
import math
import re
import socket
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely

from roadcast.cosim.arbiter import GENTLE_BRAKING, Arbiter, Command, Stop
from roadcast.cosim.carla.frame import Frame
from roadcast.cosim.carla.journal import Journal
from roadcast.cosim.carla.orders import CarlaError, Model, Motion, Order, Outcome
from roadcast.cosim.carla.settings import DrivenSettings, matches
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.coupler import Coupler
from roadcast.maps.area import angle_between, to_compass
from roadcast.maps.network import Network

_LONGEST_STEP_S = 0.1  # CARLA's limit for sound physics
_ANYWHERE = 2  # moveToXY's keepRoute: exactly here, on the road or off it
_NEAR_ROAD_M = 50.0
_ROUTE_AHEAD_M = 2000.0
_EMERGENCY_BRAKING = 9.0  # m/s2, SUMO's default for cars
_TOP_SPEED = 100.0
_CLASSES = {"truck": "truck", "bus": "bus", "van": "delivery", "motorcycle": "motorcycle", "emergency": "emergency"}


class Controls:
    """The pedals and wheel of a vehicle that CARLA drives. A setting acts from the next tick until it is changed."""

    def __init__(self) -> None:
        self.pending: dict[str, Any] | None = None

    def apply(self, throttle: float = 0.0, steer: float = 0.0, brake: float = 0.0, reverse: bool = False) -> None:
        """Throttle and brake are from 0 to 1. Steering is from -1, full left, to 1."""
        if not (0 <= throttle <= 1 and 0 <= brake <= 1 and -1 <= steer <= 1):
            raise ValueError(f"throttle {throttle} and brake {brake} must be 0 to 1, and steer {steer} -1 to 1")
        self.pending = {"throttle": float(throttle), "steer": float(steer), "brake": float(brake)}
        self.pending["reverse"] = bool(reverse)


@dataclass
class _Vehicle:
    name: str
    model: Model
    motion: Motion
    controls: Controls = field(default_factory=Controls)
    added: bool = False
    """SUMO has been told of it."""
    row: int | None = None
    held_to: float | None = None
    """The speed that it was given before the last tick."""
    surge: float = 0.0
    """What its controller added to that within the tick."""

    @property
    def speed(self) -> float:
        return math.hypot(*self.motion.velocity[:2])


class Driven:
    def __init__(
        self,
        settings: DrivenSettings,
        sumo: Connection,
        coupler: Coupler,
        clock: Clock,
        fleet: Fleet,
        network: Network,
        arbiter: Arbiter,
        frame: Frame,
        journal: Journal,
        passive: bool,
    ) -> None:
        self._settings, self._sumo, self._coupler, self._clock, self._fleet = settings, sumo, coupler, clock, fleet
        self._network, self._arbiter, self._frame, self._journal = network, arbiter, frame, journal
        self._passive = passive
        self._vehicles: dict[int, _Vehicle] = {}
        self._roles: Counter[str] = Counter()
        self._socket = socket.socket(type=socket.SOCK_DGRAM) if settings.decisions_port else None
        fleet.add_column("controls", object, None)

    def model(self, row: int) -> Model:
        return self._vehicles[int(self._fleet["carla_actor"][row])].model

    def claim_rows(self) -> None:
        """Before anything else looks at the step's new rows."""
        fleet, level = self._fleet, self._settings.level
        for actor, vehicle in self._vehicles.items():
            row = self._coupler.mirror.vehicles.get(vehicle.name)
            if row is None and vehicle.row is not None:
                vehicle.added = False  # the map's own collision action has taken it out
            elif row is not None and vehicle.row is None:
                fleet["driven_outside"][row], fleet["carla_actor"][row] = True, actor
                fleet["controls"][row], fleet.connected[row] = vehicle.controls, True
                fleet.automated[row], fleet.attentive[row] = level > 0, level == 0
                fleet.level[row] = fleet.top_level[row] = level
            vehicle.row = row

    def fill(self, order: Order) -> None:
        for actor, vehicle in self._vehicles.items():
            if vehicle.controls.pending:
                order.controls[actor], vehicle.controls.pending = vehicle.controls.pending, None
            vehicle.held_to = self._allowed_speed(vehicle)
            if vehicle.held_to is not None:
                x, y, z = vehicle.motion.velocity
                share = vehicle.held_to / max(vehicle.speed, 1e-9)
                order.velocities[actor] = x * share, y * share, z

    def take(self, outcome: Outcome) -> None:
        for actor, (role, model) in outcome.newcomers.items():
            if matches(role, *self._settings.roles):
                self._vehicles[actor] = _Vehicle(self._name(role), model, outcome.others[actor])
                self._journal.note("joined", self._vehicles[actor].name, model.blueprint)
        if self._vehicles and self._clock.dt > _LONGEST_STEP_S:
            raise CarlaError(
                f"CARLA drives a vehicle, and its physics need a step of at most {_LONGEST_STEP_S:g} s, not "
                f"{self._clock.dt:g}. Set step, or leave such vehicles out with carla.driven.roles: []"
            )
        for actor, vehicle in list(self._vehicles.items()):
            if actor in outcome.others:
                self._follow(vehicle, outcome.others[actor])
                continue
            self._journal.note("left", self._vehicles.pop(actor).name)
            if vehicle.row is not None:
                self._coupler.remove(vehicle.name)
            elif vehicle.added:
                self._sumo.api.vehicle.remove(vehicle.name)

    def send(self, frame_number: int) -> None:
        """After the step's decisions: SUMO's next step takes each to where CARLA's next tick is likely to."""
        api, dt = self._sumo.api, self._clock.dt
        for actor, vehicle in self._vehicles.items():
            x, y, heading = self._frame.centre(vehicle.motion.pose, vehicle.model)
            east, south, _ = vehicle.motion.velocity
            x += vehicle.model.length / 2 * math.cos(heading) + east * dt
            y += vehicle.model.length / 2 * math.sin(heading) - south * dt
            if not vehicle.added and not self._add(vehicle, x, y):
                continue
            if vehicle.row is not None and self._clock.every(1.0):
                self._guess_route(vehicle.name, vehicle.row)
            api.vehicle.moveToXY(vehicle.name, "", -1, x, y, float(to_compass(heading)), _ANYWHERE)
            api.vehicle.setSpeed(vehicle.name, vehicle.speed)
            if self._socket and vehicle.row is not None and not self._passive:
                message = json.dumps(
                    {"format": 1, "frame": frame_number, "actor": actor} | self._decisions(vehicle.row)
                )
                with contextlib.suppress(OSError):  # nobody has to listen
                    self._socket.sendto(message.encode(), ("127.0.0.1", self._settings.decisions_port))

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _name(self, role: str) -> str:
        role = re.sub(r"[^\w-]", "_", role, flags=re.ASCII) or "vehicle"
        self._roles[role] += 1
        return f"carla.{role}" if self._roles[role] == 1 else f"carla.{role}.{self._roles[role]}"

    def _follow(self, vehicle: _Vehicle, motion: Motion) -> None:
        fleet, row, before, vehicle.motion = self._fleet, vehicle.row, vehicle.speed, motion
        vehicle.surge = max(vehicle.speed - (before if vehicle.held_to is None else vehicle.held_to), 0.0)
        if row is not None:
            fleet.x[row], fleet.y[row], fleet.heading[row] = self._frame.centre(motion.pose, vehicle.model)
            fleet.speed[row], fleet.acceleration[row] = vehicle.speed, (vehicle.speed - before) / self._clock.dt

    def _add(self, vehicle: _Vehicle, x: float, y: float) -> bool:
        """It waits while it is far from every road."""
        api, name, network = self._sumo.api, vehicle.name, self._network
        near = network.tree.query_nearest(shapely.Point(x, y), _NEAR_ROAD_M)
        if not len(near):
            return False
        if name not in api.vehicletype.getIDList():
            api.vehicletype.copy("DEFAULT_VEHTYPE", name)
            api.vehicletype.setVehicleClass(name, _CLASSES.get(vehicle.model.kind, "passenger"))
            api.vehicletype.setLength(name, vehicle.model.length)
            api.vehicletype.setWidth(name, max(vehicle.model.width, 0.5))
            api.vehicletype.setMaxSpeed(name, _TOP_SPEED)
        api.vehicle.add(name, "", name)
        api.vehicle.setSpeedMode(name, 0)
        vehicle.added = True
        return True

    def _guess_route(self, name: str, row: int) -> None:
        """Warnings count for a vehicle whose route they lie on. We cannot know its route, so it is straight on."""
        network, api = self._network, self._sumo.api
        edges, along_m = self._coupler.mirror.progress(row)
        here = api.vehicle.getRoadID(name)
        if here not in network.edge_number or network.length[edges].sum() - along_m > _ROUTE_AHEAD_M / 2:
            return
        route, ahead_m = [network.edge_number[here]], -along_m
        vehicle_class = self._coupler.mirror.vehicle_class(row)
        while (ahead_m := ahead_m + network.length[route[-1]]) < _ROUTE_AHEAD_M:
            exits = network.net.getEdge(network.edge_ids[route[-1]]).getAllowedOutgoing(vehicle_class)
            if not (choices := [network.edge_number[edge.getID()] for edge in exits]):
                break
            leaving = network.pose(route[-1:], network.length[route[-1:]])[2]
            turns = angle_between(network.pose(choices, np.zeros(len(choices)))[2], leaving)
            route.append(choices[int(turns.argmin())])
        if route != edges:
            with contextlib.suppress(*self._sumo.refused):
                api.vehicle.setRoute(name, [network.edge_ids[edge] for edge in route])
                self._coupler.navigator.route_changed(row)

    def _allowed_speed(self, vehicle: _Vehicle) -> float | None:
        """Its velocity is scaled, because CARLA takes a brake only together with a steering angle."""
        row = vehicle.row
        if row is None or self._passive or not self._settings.enforce:
            return None
        wish, stop = self._arbiter.winner(row, Command.SPEED), self._fleet["stop_order"][row]
        if stop:
            cap, braking = 0.0, _EMERGENCY_BRAKING if stop == Stop.EMERGENCY else GENTLE_BRAKING
        elif wish:
            cap, braking = wish.value, wish.braking
        else:
            return None
        allowed = max(cap, vehicle.speed - braking * self._clock.dt) - vehicle.surge
        return max(allowed, 0.0) if allowed <= vehicle.speed else None

    def _decisions(self, row: int) -> dict[str, Any]:
        fleet, cap = self._fleet, float(self._fleet["speed_cap"][row])
        return {
            "time_s": self._clock.now,
            "vehicle": fleet.ids[row],
            "level": int(fleet.level[row]),
            "level_cap": int(fleet["level_cap"][row]),
            "speed_cap": cap if math.isfinite(cap) else None,
            "least_headway": float(fleet["least_headway"][row]),
            "stop": Stop(fleet["stop_order"][row]).name.lower(),
            "route": [self._network.edge_ids[edge] for edge in self._coupler.navigator.route(row)],
        }

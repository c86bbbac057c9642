"""The stand-in's process. It prints its port, takes switches as JSON lines, and ends with its standard input."""

import asyncio
import contextlib
import json
import math
import os
import struct
import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import msgpack

from .scene import BLUEPRINTS, TEXT, Actor
from .senses import SENSES, Boxes

WORLD_STREAM, WORLD_FRAME = 0xFFFFFF, 17
ORIGIN = [[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
FREE_RUNNING = [False, False, [False], True, 0.01, 10, 0.0, True, 3000.0, 2000.0, True]
OVERCAST = [60.0, 0.0, 0.0, 10.0, 20.0, 50.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.03, 0.03, 0.0]
_WITHOUT_VALUE = ("set_actor", "set_vehicle", "set_traffic", "load_", "copy_", "apply_control")


@dataclass
class Faults:
    version: str = "0.9.16"
    stall_s: float = 0.0
    """The next tick takes this long, and the server does nothing else."""
    dropped_frames: int = 0
    """The sensors' data of the next so many ticks is never sent."""
    sensor_delay_s: float = 0.0
    failed_spawns: int = 0
    """The next so many spawns fail."""
    weather_fixed: bool = False
    sky_turned_deg: float = 0.0
    markings: tuple = ()
    """The y of each solid line that is painted along x."""


class Refusal(Exception):
    pass


class Server:
    """Each method named `on_` answers the call of that name."""

    def __init__(self, towns):
        self.towns = {Path(town).stem: Path(town).read_text() for town in towns}
        self.faults, self.calls, self.shapes = Faults(), Counter(), []
        self.listeners, self.ids = defaultdict(set), count(1)
        self.frame = self.episode = 0
        self.map_name, self.opendrive = next(iter(self.towns.items()), ("Empty", "<OpenDRIVE/>"))
        self.on_load_new_episode("", True, 0)

    def add(self, description, transform, parent=None):
        actor = Actor(next(self.ids), description, transform, parent)
        self.actors[actor.id] = actor
        return actor

    def actor(self, id):
        if id not in self.actors:
            raise Refusal(f"actor {id} not found")
        return self.actors[id]

    def token(self, stream):
        return struct.pack("<IHBB16x", stream, self.stream_port, 1, 0)

    def describe(self, actor):
        token = b"" if actor.blueprint.stream_type is None else self.token(actor.id)
        parent, tags = actor.parent.id if actor.parent else 0, bytes([actor.blueprint.tag])
        return [actor.id, parent, actor.description, self.box(actor), tags, token]

    def box(self, actor):
        return [actor.blueprint.centre, actor.blueprint.half, ORIGIN[1], actor.id]

    def advance(self):
        self.dt = self.settings[2][1] if self.settings[2][0] else 0.05
        self.frame, self.elapsed = self.frame + 1, self.elapsed + self.dt
        states = [struct.pack("<Qdf3iI", self.episode, time.monotonic(), self.dt, 0, 0, 0, self.map_is_new)]
        self.map_is_new = False
        for actor in self.actors.values():
            if actor.physics and actor.description[1].startswith("vehicle."):
                actor.drive(self.dt)
            light = (actor.signal_id.encode(), 0, 0, 0, 0, 0, self.frozen, actor.signal)
            tail = struct.pack("<32s4fI?B", *light) if actor.signal_id else b""
            place, turn = actor.pose
            states.append(struct.pack("<IB9f24x54s", actor.id, 1, *place, *turn, *actor.velocity, tail))
        self.publish(WORLD_STREAM, WORLD_FRAME, ORIGIN, b"".join(states))

        sensors = [actor for actor in self.actors.values() if self.listeners.get(actor.id)]
        if self.faults.dropped_frames:
            self.faults.dropped_frames -= 1
        elif sensors:
            boxes = Boxes(self.actors.values())
            for sensor in sensors:
                kind = sensor.blueprint.stream_type
                if (body := SENSES[kind](sensor, boxes, self)) is not None:
                    self.publish(sensor.id, kind, sensor.pose, body, self.faults.sensor_delay_s)

    def publish(self, stream, kind, pose, body, delay_s=0.0):
        message = struct.pack("<IQQd6f", 48 + len(body), kind, self.frame, self.elapsed, *pose[0], *pose[1]) + body
        for listener in self.listeners[stream]:
            if delay_s:
                asyncio.get_running_loop().call_later(delay_s, listener.write, message)
            else:
                listener.write(message)

    def on_tick_cue(self):
        stall_s, self.faults.stall_s = self.faults.stall_s, 0.0
        time.sleep(stall_s)
        asyncio.get_running_loop().call_soon(self.advance)
        return self.frame + 1

    def on_load_new_episode(self, name, reset_settings, layers):
        if name not in ("", "OpenDriveMap", *self.towns):
            raise Refusal(f"map {name} not found")
        self.map_name, self.opendrive = name or self.map_name, self.towns.get(name, self.opendrive)
        self.settings = FREE_RUNNING if reset_settings else self.settings
        self.episode, self.elapsed, self.map_is_new = self.episode + 1, 0.0, True
        self.actors, self.weather, self.frozen = {}, OVERCAST, False
        self.spectator = self.add([0, "spectator", []], ORIGIN)
        for signal in ElementTree.fromstring(self.opendrive).iter("signal"):
            if signal.get("dynamic") == "yes":
                self.add([0, "traffic.traffic_light", []], ORIGIN).signal_id = signal.get("id")

    def on_get_actor_definitions(self):
        def attributes(blueprint):
            every = {"role_name": (TEXT, "autopilot"), **blueprint.attributes}
            return [[name, kind, value, [value], True, False] for name, (kind, value) in every.items()]

        blueprints = enumerate(BLUEPRINTS.items(), 1)
        return [[uid, name, name.replace(".", ","), attributes(blueprint)] for uid, (name, blueprint) in blueprints]

    def on_spawn_actor_with_parent(self, description, transform, parent, attachment=0, socket=""):
        if self.faults.failed_spawns:
            self.faults.failed_spawns -= 1
            raise Refusal("Spawn failed because of an unknown error")
        new = Actor(0, description, transform)
        solid = (other for other in self.actors.values() if other.blueprint.tag and new.blueprint.tag)
        if any(math.dist(transform[0], other.transform[0]) < 12 and new.touches(other) for other in solid):
            raise Refusal("Spawn failed because of collision at spawn position")
        return self.describe(self.add(description, transform, self.actor(parent) if parent else None))

    def on_spawn_actor(self, description, transform):
        return self.on_spawn_actor_with_parent(description, transform, 0)

    def on_destroy_actor(self, id):
        return bool(self.actors.pop(self.actor(id).id))

    def on_set_actor_transform(self, id, transform):
        self.actor(id).transform = transform

    def on_set_actor_simulate_physics(self, id, physics):
        self.actor(id).physics = physics

    def on_set_actor_target_velocity(self, id, velocity):
        self.actor(id).speed = math.hypot(*velocity[:2])

    def on_apply_control_to_vehicle(self, id, control):
        self.actor(id).control = control[:3]

    def on_set_traffic_light_state(self, id, state):
        self.actor(id).signal = state

    def on_freeze_all_traffic_lights(self, frozen):
        self.frozen = frozen

    def on_set_weather_parameters(self, weather):
        self.weather = self.weather if self.faults.weather_fixed else weather

    def on_set_episode_settings(self, settings):
        self.settings = settings
        return self.frame

    def on_copy_opendrive_to_file(self, opendrive, mesh):
        self.opendrive = opendrive

    def on_draw_debug_shape(self, shape):
        self.shapes.append(shape)

    def read(self, name, args):
        """The calls that change nothing."""
        return {
            "version": lambda: self.faults.version,
            "get_episode_info": lambda: [self.episode, [self.token(WORLD_STREAM)]],
            "get_episode_settings": lambda: self.settings,
            "get_sensor_token": lambda stream: [self.token(stream)],
            "get_required_files": lambda folder: [],
            "query_lights_state": lambda client: [],
            "update_lights_state": lambda client, lights, leaving: None,
            "get_available_maps": lambda: [f"/Game/Carla/Maps/{town}" for town in self.towns],
            "get_map_info": lambda: [f"Carla/Maps/{self.map_name}", []],
            "get_map_data": lambda: self.opendrive,
            "get_spectator": lambda: self.describe(self.spectator),
            "get_weather_parameters": lambda: self.weather,
            "get_actors_by_id": lambda ids: [self.describe(self.actors[id]) for id in ids if id in self.actors],
            "get_actor_bounding_box": lambda id: self.box(self.actor(id)),
            "get_vehicle_light_state": lambda id: [self.actor(id).lights],
        }[name](*args)

    def command(self, wrapped, spawned=0):
        index, fields = wrapped[0]
        try:
            if index == 0:
                id = self.on_spawn_actor_with_parent(*fields[:2], fields[2][-1] or 0)[0]
                for follow_up in fields[-1]:
                    self.command(follow_up, id)
            elif index == 18:
                self.actor(id := fields[0] or spawned).lights = fields[1]
            else:
                names = {1: "destroy_actor", 2: "apply_control_to_vehicle", 6: "set_actor_transform"}
                names |= {8: "set_actor_target_velocity", 14: "set_actor_simulate_physics"}
                getattr(self, f"on_{names[index]}")(id := fields[0] or spawned, *fields[1:])
        except Refusal as refusal:
            return [[0, [str(refusal)]]]
        return [[1, id]]

    def answer(self, name, args):
        self.calls[name] += 1
        if name == "apply_batch":
            return [self.command(wrapped) for wrapped in args[0]]
        try:
            value = getattr(self, f"on_{name}")(*args) if hasattr(self, f"on_{name}") else self.read(name, args)
        except Refusal as refusal:
            return [[True if name.startswith(_WITHOUT_VALUE) else 0, [str(refusal)]]]
        return [[False]] if value is None else [[1, value]]

    async def take_calls(self, reader, writer):
        unpacker = msgpack.Unpacker(max_buffer_size=1 << 28)
        with contextlib.suppress(ConnectionError):
            while data := await reader.read(1 << 20):
                unpacker.feed(data)
                for _, number, name, ((no_wait,), *args) in unpacker:
                    result = self.answer(name, args)
                    if not no_wait:
                        writer.write(msgpack.packb([1, number, None, result]))

    async def take_listener(self, reader, writer):
        with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):
            listeners = self.listeners[struct.unpack("<I", await reader.readexactly(4))[0]]
            listeners.add(writer)
            try:
                await reader.read()
            finally:
                listeners.discard(writer)

    async def run_freely(self):
        while True:
            await asyncio.sleep(0.05)
            if not self.settings[0]:
                self.advance()

    async def serve(self):
        streams = await asyncio.start_server(self.take_listener, "127.0.0.1", 0)
        calls = await asyncio.start_server(self.take_calls, "127.0.0.1", 0)
        self.stream_port = streams.sockets[0].getsockname()[1]
        self.ticker = asyncio.create_task(self.run_freely())
        print(calls.sockets[0].getsockname()[1], flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            self.faults = replace(self.faults, **json.loads(line))
            print(json.dumps({"calls": self.calls, "shapes": self.shapes}), flush=True)
        os._exit(0)


if __name__ == "__main__":
    asyncio.run(Server(sys.argv[1:]).serve())

"""One connection to a CARLA server: its world, its clock, and putting both back."""

import contextlib
import math
import time
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import carla

from roadcast.cosim.carla.client.actors import Actors
from roadcast.cosim.carla.client.sensors import Sensors
from roadcast.cosim.carla.orders import OUR_ROLE, CarlaError, Found, Model, Order, Outcome, Point

_THREADS = 2
_SUBSTEP_S, _MOST_SUBSTEPS = 0.01, 16  # CARLA's default, and its limit
_LINE_WIDTH_M = 0.15


def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name, member in vars(type(record)).items() if isinstance(member, property)}


def _filled(record: Any, fields: dict[str, Any]) -> Any:
    for name, value in fields.items():
        setattr(record, name, value)
    return record


class Session:
    def __init__(self) -> None:
        self._found: Found | None = None
        self._actors: Actors | None = None
        self._sensors: Sensors | None = None
        self._lights: dict[str, Any] = {}
        self._spectator: int | None = None

    def explain(self, error: RuntimeError) -> CarlaError:
        if "time-out" in str(error):
            return CarlaError(
                f"CARLA at {self._address} has stopped answering (carla.timeout_s is {self._timeout_s:g})"
            )
        return CarlaError(f"CARLA at {self._address} refused a call: {error}")

    def greet(self, host: str, port: int, patience_s: float) -> str:
        """The server's version. Any other call may crash a client that does not match it."""
        self._address = f"{host}:{port}"
        try:
            self._client = carla.Client(host, port, _THREADS)
            self._client.set_timeout(patience_s)
            return str(self._client.get_server_version())
        except RuntimeError as error:
            cause = f"within {patience_s:g} s" if "time-out" in str(error) else f"({error})"
            raise CarlaError(
                f"no CARLA server answered at {self._address} {cause}. Start one, or check the host and the port"
            ) from None

    def join(self, version: str, any_version: bool, timeout_s: float) -> None:
        if version != (ours := self._client.get_client_version()) and not any_version:
            raise CarlaError(
                f"the CARLA server at {self._address} is version {version}, but the client is {ours}. "
                f"Use a {ours} server; for one built from that source, set carla.any_version"
            )
        self._timeout_s = timeout_s
        self._client.set_timeout(timeout_s)
        self._world = self._client.get_world()

    def patiently(self, patience_s: float, method: str, *args: Any) -> Any:
        self._client.set_timeout(patience_s)
        try:
            return getattr(self, method)(*args)
        except RuntimeError as error:
            if "time-out" not in str(error):
                raise
            raise CarlaError(f"CARLA was still loading after {patience_s:g} s (carla.load_timeout_s)") from None
        finally:
            self._client.set_timeout(self._timeout_s)

    def towns(self) -> list[str]:
        return sorted(name.rpartition("/")[2] for name in self._client.get_available_maps())

    def load_town(self, name: str) -> None:
        towns = {town.lower(): town for town in self.towns()}
        if name.lower() not in towns:
            raise CarlaError(f"CARLA has no town named {name!r}. It has {', '.join(towns.values())}")
        self._world = self._client.load_world(towns[name.lower()], reset_settings=False)

    def generate(self, opendrive: str) -> None:
        # The default walls along every road would block the sensors.
        mesh = carla.OpendriveGenerationParameters(2.0, 500.0, 0.0, 0.6, True, True, False)
        self._world = self._client.generate_opendrive_world(opendrive, mesh, reset_settings=False)

    def read_map(self) -> tuple[str, str]:
        """The name and the OpenDRIVE text of the server's map."""
        self._map = self._world.get_map()
        return self._map.name.rpartition("/")[2], self._map.to_opendrive()

    def parse_map(self, opendrive: str) -> None:
        """Use this map, which needs no server."""
        self._address = "its map reader"
        self._map = carla.Map("map", opendrive)

    def nearest_lanes(self, points: Sequence[Point]) -> list[tuple[float, float, float]]:
        """The x, y and yaw of the nearest lane centre to each point; infinitely far on a map without lanes."""
        places = (self._map.get_waypoint(carla.Location(*point)) for point in points)
        poses = (place and place.transform for place in places)
        return [(at.location.x, at.location.y, at.rotation.yaw) if at else (math.inf, math.inf, 0.0) for at in poses]

    def note_state(self) -> Found:
        world = self._world
        frozen = any(light.is_frozen() for light in world.get_actors().filter("traffic.traffic_light*"))
        role = OUR_ROLE + uuid4().hex[:8]
        self._found = Found(role, _fields(world.get_settings()), _fields(world.get_weather()), frozen)
        return self._found

    def inherit(self, found: Found) -> None:
        """Take on the actors of a worker that has died, so that `restore` removes them."""
        self._found = found
        self._actors = Actors(self._client, self._world, found.role)
        if self._world.get_settings().synchronous_mode:
            self._world.tick(self._timeout_s)  # only a new frame lists them all
        ours = [actor for actor in self._world.get_actors() if actor.attributes.get("role_name") == found.role]
        self._actors.ours.update(actor.id for actor in ours)

    def synchronise(self, step_s: float, rendering: bool) -> None:
        assert self._found
        settings = self._world.get_settings()
        settings.synchronous_mode, settings.fixed_delta_seconds, settings.substepping = True, step_s, True
        settings.max_substeps = min(math.ceil(step_s / _SUBSTEP_S), _MOST_SUBSTEPS)
        settings.max_substep_delta_time = max(_SUBSTEP_S, step_s / _MOST_SUBSTEPS) * (1 + 1e-6)
        settings.no_rendering_mode &= not rendering
        self._world.apply_settings(settings)
        # Applying settings ticks an unknown number of times, so counting starts here.
        self._frame = self._world.tick(self._timeout_s)
        self._step_s, self._usual_weather = step_s, self._found.weather
        self._actors = Actors(self._client, self._world, self._found.role)
        self._sensors = Sensors(self._world, self._actors)

    def survey(self) -> list[Model]:
        assert self._actors
        return self._actors.survey()

    def use_weather(self, preset: str) -> None:
        presets = [name for name in dir(carla.WeatherParameters) if name[0].isupper()]
        if preset not in presets:
            raise CarlaError(f"carla.weather: CARLA has no preset {preset!r}. It has {', '.join(presets)}")
        self._usual_weather = _fields(getattr(carla.WeatherParameters, preset))

    def find_signals(self) -> list[str]:
        """The OpenDRIVE ids of the traffic lights."""
        lights = self._world.get_actors().filter("traffic.traffic_light*")
        self._lights = {light.get_opendrive_id(): light for light in lights}
        return list(self._lights)

    def freeze_signals(self) -> None:
        self._world.freeze_all_traffic_lights(True)

    def step(self, order: Order, frame_timeout_s: float) -> Outcome:
        assert self._actors and self._sensors
        world, outcome = self._world, Outcome()
        order.destroy += self._sensors.stop(order.unmount)
        outcome.unmounted = self._sensors.mount(order.mount)
        for name, state in order.signals.items():
            self._lights[name].set_state(getattr(carla.TrafficLightState, state))
        if order.weather is not None:
            world.set_weather(_filled(carla.WeatherParameters(), self._usual_weather | order.weather))
        self._draw(order)
        if order.spectator and self._spectator is None:
            self._spectator = world.get_spectator().id
        self._actors.carry_out(order, self._spectator, outcome)
        self._tick(outcome)
        if order.weather:
            self._check_weather(order.weather)
        self._actors.watch_others(outcome)
        self._sensors.collect(outcome, frame_timeout_s)
        return outcome

    def restore(self) -> bool:
        """Only the last call waits for an answer, so even a server that is stalled now gets all of them."""
        if not self._found:
            return True
        found, world = self._found, self._world
        with contextlib.suppress(RuntimeError):
            if self._sensors:
                self._sensors.stop(list(self._sensors.mounted))
        with contextlib.suppress(RuntimeError):
            if self._actors:
                self._actors.destroy_all()
        with contextlib.suppress(RuntimeError):
            world.freeze_all_traffic_lights(found.frozen)
            world.set_weather(_filled(carla.WeatherParameters(), found.weather))
        try:
            world.apply_settings(_filled(carla.WorldSettings(), found.settings))
        except RuntimeError:
            return False
        return True

    def _tick(self, outcome: Outcome) -> None:
        expected = self._frame + 1
        try:
            self._frame = self._world.tick(self._timeout_s)
        except RuntimeError as error:
            if "time-out" not in str(error):
                raise
            # The tick may still happen, so a second one would put CARLA a step ahead.
            give_up, outcome.late = time.monotonic() + self._timeout_s, True
            while (frame := self._world.get_snapshot().frame) < expected:
                if time.monotonic() > give_up:
                    raise CarlaError(
                        f"CARLA at {self._address} did not finish a tick in twice carla.timeout_s "
                        f"({self._timeout_s:g} s)"
                    ) from None
                time.sleep(0.005)
            self._frame = frame
        if self._frame != expected:
            raise CarlaError(
                f"CARLA went from frame {expected - 1} to {self._frame} in one step, so another client ticks it or "
                "has changed its settings. Other clients must wait for ticks, with world.wait_for_tick()"
            )
        outcome.frame = self._frame

    def _check_weather(self, wanted: dict[str, float]) -> None:
        """Setting the weather never reports a failure."""
        present = _fields(self._world.get_weather())
        if any(abs(present[name] - value) > 0.01 for name, value in wanted.items()):
            raise CarlaError("this CARLA world ignores changes of weather, so its cameras cannot see the events")

    def _draw(self, order: Order) -> None:
        debug = self._world.debug
        for point, text, colour in order.labels:
            debug.draw_string(carla.Location(*point), text, True, carla.Color(*colour), self._step_s)
        for start, end, colour, seconds in order.lines:
            # An ordinary line is part of the scene, and would give the cameras detail.
            debug.draw_hud_line(
                carla.Location(*start), carla.Location(*end), _LINE_WIDTH_M, carla.Color(*colour), seconds
            )

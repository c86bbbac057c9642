"""Tries each thing that the bridge needs on a user's server, and says what works."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadcast.base.errors import InputError
from roadcast.cosim.carla.blueprints import fitting_model
from roadcast.cosim.carla.frame import Frame, origin_of
from roadcast.cosim.carla.link import Link
from roadcast.cosim.carla.maps import align, lane_centres, refuse_misfit
from roadcast.cosim.carla.orders import CarlaError, Mount, Order, Outcome, Reading
from roadcast.cosim.carla.rigs import BLUEPRINTS, attributes_of
from roadcast.cosim.carla.settings import Camera, CarlaSettings, Lidar, Radar, Sensor
from roadcast.cosim.carla.sky import weather_of
from roadcast.cosim.events import Glare
from roadcast.maps.area import to_compass
from roadcast.maps.network import Network
from roadcast.maps.sources import prepare_roads

_STEP_S, _TICKS = 0.1, 20
_GAP_M, _CAR_M = 10.0, 5.0
_SENSORS = {"camera": Camera(width=320, height=180), "lidar": Lidar(), "semantic_lidar": Lidar(), "radar": Radar()}
_LOOKS = range(0, 360, 90)


class Finding(NamedTuple):
    subject: str
    works: bool
    words: str


def check_server(settings: CarlaSettings, detail_of: Callable[[np.ndarray], float]) -> Iterator[Finding]:
    """Raises if there is no server of the right version. The server's world stays, and is left as it was found."""
    with Link(settings) as link:
        yield Finding("connection", True, f"version {link.connect()} at {link.address}")
        trial = _Trial(link, settings, detail_of)
        checks: dict[str, Callable[[], str]] = {"map": trial.map, "lockstep": trial.lockstep, "vehicles": trial.cars}
        basics = list(checks)
        checks |= {name.replace("_", " "): partial(trial.sensor, name) for name in BLUEPRINTS}
        checks |= {"signals": trial.signals, "glare": trial.glare}
        for subject, check in checks.items():
            try:
                yield Finding(subject, True, check())
            except InputError as error:
                yield Finding(subject, False, str(error))
                if subject in basics:
                    return


class _Trial:
    def __init__(self, link: Link, settings: CarlaSettings, detail_of: Callable[[np.ndarray], float]) -> None:
        self._link, self._settings, self._detail_of = link, settings, detail_of

    def map(self) -> str:
        name, opendrive = self._link.load("read_map")
        with tempfile.TemporaryDirectory(prefix="roadcast-") as folder:
            (file := Path(folder, "town.xodr")).write_text(opendrive, "utf-8")
            network = Network(prepare_roads(file)[0])
        alignment = align(self._link, network, opendrive)
        refuse_misfit(alignment, self._settings.alignment_m, name, converted=True)
        points, headings = lane_centres(network)
        self._frame: Frame = alignment.frame
        self._spot, self._heading = points[len(points) // 2], float(headings[len(points) // 2])
        return f"{name} converts to SUMO, with 95% of lane centres within {alignment.distance_m:.2f} m"

    def lockstep(self) -> str:
        self._link.take_over(_STEP_S, True)
        self._link.call("use_weather", "ClearNoon")
        began = time.perf_counter()
        for _ in range(_TICKS):
            self._step(Order())
        return f"{_TICKS / (time.perf_counter() - began):.0f} ticks a second with nothing added"

    def cars(self) -> str:
        """One car that carries the sensors, and one ahead of it."""
        models = self._link.load("survey")
        self._car = car = models[fitting_model(models, "passenger", _CAR_M, 0)]
        ahead = np.array([math.cos(self._heading), math.sin(self._heading), 0.0])
        fronts = self._spot + np.outer([0.0, _GAP_M + car.length], ahead)
        poses = self._frame.actor_poses(fronts, np.full(2, self._heading), np.zeros(2), np.array([origin_of(car)] * 2))
        spawned = self._step(Order(spawn=[(car.blueprint, tuple(pose)) for pose in poses.tolist()])).spawned
        if causes := [why for why in spawned if isinstance(why, str)]:
            raise CarlaError(f"{car.blueprint} could not be spawned: {causes[0]}")
        self._actors = [int(actor) for actor in spawned]
        return f"{len(models)} blueprints: {', '.join(sorted({model.kind for model in models}))}"

    def sensor(self, name: str) -> str:
        readings = self._readings(name, [0.0], Order())[0]
        if name == "semantic_lidar":
            points = readings[-1].values
            if not len(ahead := points["x"][points["actor"] == self._actors[1]]):
                raise CarlaError(f"it does not see a car {_GAP_M:g} m ahead")
            return f"it sees a car {_GAP_M:g} m ahead at {ahead.min():.2f} m"
        return "it can be mounted" if name == "collision" else f"{len(readings)} frames came, each in its own tick"

    def signals(self) -> str:
        return f"{len(self._link.call('find_signals'))} traffic lights"

    def glare(self) -> str:
        """A low sun should be brightest in the camera that faces it, and take detail from that camera's frames."""
        sun = Glare(sun_azimuth_deg=float(to_compass(self._heading)), strength=1)
        clear, dazzled = (
            [readings[-1].values for readings in self._readings("camera", _LOOKS, Order(weather=weather))]
            for weather in ({}, weather_of(sun, 0.0))
        )
        brightest = int(np.argmax([picture[: len(picture) // 2].mean() for picture in dazzled]))
        before, after = (self._detail_of(pictures[brightest]) for pictures in (clear, dazzled))
        if (offset := -_LOOKS[brightest] % 360) != round(self._settings.sun_offset_deg / 90) * 90 % 360:
            raise CarlaError(f"the sun does not stand where it is put. Set carla.sun_offset_deg to {offset}")
        if after >= before:
            raise CarlaError(f"a low sun takes no fine detail from the camera: {before:.2f} before, {after:.2f} after")
        return f"a low sun ahead takes fine_detail from {before:.2f} to {after:.2f}"

    def _step(self, order: Order) -> Outcome:
        outcome: Outcome = self._link.call("step", order, self._settings.frame_timeout_s)
        return outcome

    def _readings(self, name: str, yaws: Sequence[float], order: Order) -> list[list[Reading]]:
        """Those of a sensor at the first car's front, for each yaw, over enough ticks for exposure to settle."""
        attributes = attributes_of(_SENSORS.get(name, Sensor()), _STEP_S)
        x, z = origin_of(self._car)[0], self._car.height + 0.4 if name == "camera" else 1.0
        order.mount = {
            (number, name): Mount(BLUEPRINTS[name], attributes, self._actors[0], (x, 0.0, z, 0.0, float(yaw)))
            for number, yaw in enumerate(yaws)
        }
        keys = list(order.mount)
        try:
            for why in self._step(order).unmounted.values():
                raise CarlaError(f"it could not be mounted: {why}")
            outcomes = []
            for _ in range(_TICKS):
                outcomes.append(self._step(Order()))
                if outcomes[-1].dropped:
                    raise CarlaError(f"no data came within {self._settings.frame_timeout_s:g} s of a tick")
        finally:
            self._step(Order(unmount=keys))
        return [[outcome.readings[key] for outcome in outcomes] for key in keys]

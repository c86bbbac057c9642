"""CARLA's sensors: each has a queue, from which the data of exactly this frame is taken as an array."""

import queue
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roadcast.cosim.carla.client.actors import Actors, transform
from roadcast.cosim.carla.orders import CarlaError, Mount, Outcome, Reading, SensorKey

_FIRST_FRAME_S = 0.25


def _record(floats: str, integers: str = "") -> np.dtype[np.void]:
    return np.dtype([*((name, "<f4") for name in floats.split()), *((name, "<u4") for name in integers.split())])


def _points(floats: str, integers: str = "") -> Callable[[Any], NDArray[Any]]:
    record = _record(floats, integers)
    return lambda data: np.frombuffer(data.raw_data, record).copy()  # the client reuses its buffer


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _picture(data: Any) -> NDArray[np.uint8]:
    bgra = np.frombuffer(data.raw_data, np.uint8).reshape(data.height, data.width, 4)
    return np.stack([bgra[..., 2], bgra[..., 1], bgra[..., 0]], axis=-1)


_IMPACT = _record("x y z", "actor")
_ARRAYS: dict[str, Callable[[Any], NDArray[Any]]] = {
    "camera": _picture,
    "lidar": _points("x y z intensity"),
    "semantic_lidar": _points("x y z cosine", "actor tag"),
    "radar": _points("velocity azimuth altitude depth"),
    "gnss": lambda data: np.array([data.latitude, data.longitude, data.altitude]),
    "imu": lambda data: np.array([*_xyz(data.accelerometer), *_xyz(data.gyroscope), data.compass]),
}


@dataclass
class _Mounted:
    actor: Any
    """Its data stops when this object is dropped."""
    arrived: queue.SimpleQueue[Any] = field(default_factory=queue.SimpleQueue)
    warm: bool = False


class Sensors:
    def __init__(self, world: Any, actors: Actors) -> None:
        self._world, self._actors = world, actors
        self.mounted: dict[SensorKey, _Mounted] = {}

    def mount(self, mounts: dict[SensorKey, Mount]) -> dict[SensorKey, str]:
        """Returns those that failed. One by one, since a batch sends an undefined kind of attachment."""
        failed = {}
        for key, mount in mounts.items():
            blueprint = self._actors.blueprint(mount.blueprint)
            for name, value in mount.attributes.items():
                if not blueprint.has_attribute(name):
                    known = ", ".join(sorted(attribute.id for attribute in blueprint))
                    raise CarlaError(f"CARLA's {mount.blueprint} has no attribute {name!r}. It has {known}")
                blueprint.set_attribute(name, value)
            try:
                parent = self._world.get_actor(mount.parent) if mount.parent else None
                if mount.parent and parent is None:
                    raise RuntimeError("its vehicle has gone")
                sensor = _Mounted(self._world.spawn_actor(blueprint, transform(*mount.pose), attach_to=parent))
            except RuntimeError as error:
                if "time-out" in str(error):
                    raise
                failed[key] = str(error)
                continue
            self._actors.ours.add(sensor.actor.id)
            self.mounted[key] = sensor
            sensor.actor.listen(sensor.arrived.put)
        return failed

    def stop(self, keys: Iterable[SensorKey]) -> list[int]:
        """Returns their actors, which are still to be destroyed."""
        actors = [self.mounted.pop(key).actor for key in keys if key in self.mounted]
        for actor in actors:
            actor.stop()
        return [actor.id for actor in actors]

    def collect(self, outcome: Outcome, patience_s: float) -> None:
        began = time.monotonic()
        for key, sensor in list(self.mounted.items()):
            if sensor.actor.id in outcome.lost:
                outcome.unmounted[key] = "another client destroyed it"
                self.stop([key])
            elif key[1] == "collision":
                outcome.readings[key] = _impacts(sensor)
            elif not sensor.warm:
                # Whether the first frame arrives is a race, so it is never used. The wait lets the stream connect.
                _of_frame(sensor, outcome.frame, began + min(_FIRST_FRAME_S, patience_s))
                sensor.warm = True
            elif (data := _of_frame(sensor, outcome.frame, began + patience_s)) is not None:
                outcome.readings[key] = Reading(_ARRAYS[key[1]](data), np.array(data.transform.get_matrix()))
            else:
                outcome.dropped.append(key)


def _of_frame(sensor: _Mounted, frame: int, deadline: float) -> Any:
    try:
        while (data := sensor.arrived.get(timeout=max(deadline - time.monotonic(), 0))).frame != frame:
            pass
    except queue.Empty:
        return None
    return data


def _impacts(sensor: _Mounted) -> Reading:
    """Nothing says that there was no impact, so none is waited for, and one may come a step late."""
    events = [sensor.arrived.get() for _ in range(sensor.arrived.qsize())]
    impacts = [(*_xyz(event.normal_impulse), event.other_actor.id) for event in events]
    return Reading(np.array(impacts, _IMPACT), np.eye(4))

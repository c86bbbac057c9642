"""Who carries CARLA's sensors, where they sit, and the columns through which apps get their data."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import numpy as np
import shapely

from roadcast.cosim.carla.doubles import MOST_TRIES
from roadcast.cosim.carla.frame import Frame
from roadcast.cosim.carla.journal import Journal
from roadcast.cosim.carla.orders import CarlaError, Model, Mount, Order, Outcome, Pose, Reading, SensorKey
from roadcast.cosim.carla.settings import SENSOR_NAMES, Camera, Lidar, Radar, Rig, Sensor, matches
from roadcast.cosim.carla.terrain import Terrain
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.maps.network import Network

BLUEPRINTS = {
    "camera": "sensor.camera.rgb",
    "lidar": "sensor.lidar.ray_cast",
    "semantic_lidar": "sensor.lidar.ray_cast_semantic",
    "radar": "sensor.other.radar",
    "gnss": "sensor.other.gnss",
    "imu": "sensor.other.imu",
    "collision": "sensor.other.collision",
}
_COLUMNS = {name: name for name in SENSOR_NAMES} | {"collision": "impacts"}
_ONLY_ON_VEHICLES = ("imu", "collision")
_MAST = Model("", "mast", 0.0, 0.0, 4.0, (0.0, 0.0, 2.0))
_ABOVE_ROOF_M, _BUMPER_M = 0.4, 0.7
_log = logging.getLogger(__name__)


def attributes_of(sensor: Sensor, step_s: float) -> dict[str, str]:
    """Every sensor reports in every tick."""
    own: dict[str, object] = {}
    if isinstance(sensor, Camera):
        own = {"image_size_x": sensor.width, "image_size_y": sensor.height, "fov": sensor.fov_deg}
    elif isinstance(sensor, Lidar):
        own = {"range": sensor.range_m, "channels": sensor.channels, "rotation_frequency": 1 / step_s}
        own |= {"points_per_second": round(sensor.channels * sensor.points_per_turn / step_s)}
        own |= {"upper_fov": sensor.upper_deg, "lower_fov": sensor.lower_deg}
    elif isinstance(sensor, Radar):
        own = {"range": sensor.range_m, "horizontal_fov": sensor.fov_deg, "vertical_fov": sensor.vertical_fov_deg}
        own |= {"points_per_second": round(sensor.points / step_s)}
    return {name: str(value) for name, value in {**own, **sensor.attributes}.items()}


def place_of(sensor: Sensor, body: Model) -> tuple[float, float]:
    """Metres ahead of the body's centre, and above the road."""
    forward = body.length / 2 if isinstance(sensor, Camera | Radar) else 0.0
    up = body.height + _ABOVE_ROOF_M if isinstance(sensor, Camera | Lidar) or body is _MAST else _BUMPER_M
    return forward if sensor.forward_m is None else sensor.forward_m, up if sensor.up_m is None else sensor.up_m


@dataclass
class Carrier:
    row: int
    serial: int
    rig: Rig
    body: Model = _MAST
    parent: int | None = None
    """The actor that its sensors are on now; 0 for a road-side unit."""
    mounted: set[str] = field(default_factory=set)
    misses: Counter[str] = field(default_factory=Counter)
    """For each sensor, the steps in a row in which it has failed."""
    readings: dict[str, Reading] = field(default_factory=dict)
    """Of this step."""


class Rigs:
    def __init__(
        self,
        rigs: tuple[Rig, ...],
        clock: Clock,
        fleet: Fleet,
        network: Network,
        frame: Frame,
        terrain: Terrain,
        model_of: Callable[[int], Model],
        journal: Journal,
        folder: Path,
    ) -> None:
        self._rigs, self._clock, self._fleet, self._network, self._frame = rigs, clock, fleet, network, frame
        self._terrain, self._model_of, self._journal, self._folder = terrain, model_of, journal, folder
        self.carriers: dict[int, Carrier] = {}
        """By serial."""
        self._unused = dict(enumerate(rigs))
        for column in _COLUMNS.values():
            fleet.add_column(column, object, None)
        # The settings of a station's camera, with its place on the body filled in once the body is known.
        fleet.add_column("camera_settings", object, None)

    def hand_out(self, order: Order) -> None:
        """Take the sensors from those who have left, and give them to those who have entered."""
        fleet = self._fleet
        for serial, carrier in list(self.carriers.items()):
            if fleet.serial[carrier.row] != serial or not fleet.alive[carrier.row]:
                order.unmount += [(serial, name) for name in self.carriers.pop(serial).mounted]
        for row in fleet.entered[fleet.alive[fleet.entered]].tolist() if self._rigs else ():
            for number, rig in enumerate(self._rigs):
                if self._names(rig, row) and sum(other.rig is rig for other in self.carriers.values()) < rig.most:
                    serial = int(fleet.serial[row])
                    self.carriers[serial] = Carrier(row, serial, rig)
                    fleet["camera_settings"][row] = rig.camera
                    self._journal.note("sensors_given", fleet.ids[row], ", ".join(rig.sensors))
                    self._unused.pop(number, None)
                    break

    def fill(self, order: Order) -> None:
        """Sensors follow their vehicle's actor, which is replaced after a teleport or a time in a car park."""
        fleet = self._fleet
        for serial, carrier in self.carriers.items():
            fixed = fleet.kind[carrier.row] == Kind.ROADSIDE_UNIT
            parent = 0 if fixed else int(fleet["carla_actor"][carrier.row]) or None
            if parent != carrier.parent:
                order.unmount += [(serial, name) for name in carrier.mounted]
                carrier.parent, carrier.mounted = parent, set()
                carrier.body = self._model_of(carrier.row) if parent else carrier.body
                if camera := carrier.rig.camera:
                    forward_m, up_m = place_of(camera, carrier.body)
                    placed = camera.model_copy(update={"forward_m": forward_m, "up_m": up_m})
                    fleet["camera_settings"][carrier.row] = placed
            for name, sensor in carrier.rig.sensors.items():
                if parent is not None and name not in carrier.mounted and not (fixed and name in _ONLY_ON_VEHICLES):
                    attributes = attributes_of(sensor, self._clock.dt)
                    order.mount[serial, name] = Mount(BLUEPRINTS[name], attributes, parent, self._pose(carrier, sensor))
                    carrier.mounted.add(name)

    def take(self, outcome: Outcome) -> None:
        fleet = self._fleet
        for key, why in outcome.unmounted.items():
            self.carriers[key[0]].mounted.remove(key[1])
            self._miss(key, "spawn_failed", why)
        for key in outcome.dropped:
            self._miss(key, "frame_dropped", "its data did not arrive within carla.frame_timeout_s")
        for carrier in self.carriers.values():
            row, carrier.readings = carrier.row, {}
            for name, sensor in carrier.rig.sensors.items():
                reading = outcome.readings.get((carrier.serial, name))
                if reading is not None:
                    reading = carrier.readings[name] = self._on_the_map(reading) if name == "gnss" else reading
                    reading.values.flags.writeable = False  # detection and every app share it
                    carrier.misses[name] = 0
                    self._keep(carrier, name, sensor, reading)
                fleet[_COLUMNS[name]][row] = None if reading is None else reading.values

    def close(self) -> None:
        for number in self._unused if self._clock.tick else ():
            _log.warning("carla.sensors.%d: no station of that name entered, so nobody carried these sensors", number)

    def _names(self, rig: Rig, row: int) -> bool:
        fleet = self._fleet
        if fleet.kind[row] == Kind.ROADSIDE_UNIT:
            patterns = rig.roadside_units
        elif fleet.kind[row] == Kind.MOTOR_VEHICLE and (fleet.automated[row] or not rig.automated_only):
            patterns = rig.vehicles
        else:
            return False
        return matches(fleet.ids[row], *patterns)

    def _pose(self, carrier: Carrier, sensor: Sensor) -> Pose:
        body, (forward, up) = carrier.body, place_of(sensor, carrier.body)
        if carrier.parent:
            x, y, z = body.centre
            return x + forward, y - sensor.left_m, z - body.height / 2 + up, sensor.pitch_deg, -sensor.yaw_deg
        network, x, y = self._network, self._fleet.x[carrier.row], self._fleet.y[carrier.row]
        edge = int(network.tree.nearest(spot := shapely.Point(x, y)))
        along_m = network.shape[edge].project(spot, normalized=True) * network.length[edge]
        heading = float(network.pose([edge], [along_m])[2][0]) + np.pi
        east, north = np.cos(heading), np.sin(heading)
        x, y = x + forward * east - sensor.left_m * north, y + forward * north + sensor.left_m * east
        heading += np.radians(sensor.yaw_deg)
        return self._frame.pose(x, y, self._terrain.height(x, y) + up, sensor.pitch_deg, heading)

    def _miss(self, key: SensorKey, event: str, why: str) -> None:
        carrier, name = self.carriers[key[0]], key[1]
        station = self._fleet.ids[carrier.row]
        self._journal.note(event, station, name)
        carrier.misses[name] += 1
        if carrier.misses[name] == MOST_TRIES:
            raise CarlaError(f"CARLA's {name} on {station} failed in {MOST_TRIES} steps in a row: {why}")

    def _on_the_map(self, fix: Reading) -> Reading:
        """CARLA cannot read a projection such as UTM, and would put a map of Berlin in Spain."""
        if not self._network.is_geographic:
            return fix
        lon, lat = self._network.to_lon_lat(*self._frame.to_map(*fix.to_world[:2, 3]))
        return fix._replace(values=np.array([lat, lon, fix.values[2]]))

    def _keep(self, carrier: Carrier, name: str, sensor: Sensor, reading: Reading) -> None:
        fleet, row = self._fleet, carrier.row
        if name == "collision":
            for actor in np.unique(reading.values["actor"]).tolist():
                struck = fleet.names(np.flatnonzero(fleet["carla_actor"] == actor)) if actor else []
                self._journal.note("impact", fleet.ids[row], struck[0] if struck else "scenery")
        elif isinstance(sensor, Camera) and sensor.record:
            from PIL import Image

            # An id is the user's text, and must not lead out of the folder.
            folder = self._folder / "camera" / quote(fleet.ids[row], safe="").replace("..", "%2E%2E")
            folder.mkdir(parents=True, exist_ok=True)
            Image.fromarray(reading.values).save(folder / f"{self._clock.tick:07}.png", compress_level=1)

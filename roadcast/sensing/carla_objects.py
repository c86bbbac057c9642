"""The objects in one step's data from a station's sensors in CARLA."""

from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Floats, Ints
from roadcast.cosim.carla.orders import Model, Reading
from roadcast.cosim.carla.rigs import place_of
from roadcast.cosim.carla.settings import Sensor
from roadcast.cosim.fleet import Kind
from roadcast.sensing.point_clouds import bounds, centres, clusters

RANGE_SENSORS = ("semantic_lidar", "lidar", "radar")
"""Objects come from the first of these that a station has."""
FIXED = -1
"""The kind of a road-side object. It is counted, and not followed."""
CORRIDOR_HALF_WIDTH_M = 1.6

_ROAD_USERS = {
    12: (Kind.PERSON, 0.4, 0.4),
    14: (Kind.MOTOR_VEHICLE, 4.6, 1.9),
    15: (Kind.MOTOR_VEHICLE, 6.0, 2.3),
    16: (Kind.MOTOR_VEHICLE, 10.0, 2.5),
    17: (Kind.OTHER, 10.0, 2.5),
    18: (Kind.MOTOR_VEHICLE, 2.0, 0.8),
    19: (Kind.BICYCLE, 1.6, 0.6),
}
"""For CARLA's semantic tags: our kind, and our assumption of a usual length and width."""
_BY_TAG = np.array([_ROAD_USERS.get(tag, (FIXED, 0.0, 0.0)) for tag in range(256)])
_ROADSIDE_TAGS = (6, 7, 8, 9)  # poles, traffic lights, signs and vegetation
_OF_INTEREST = (_BY_TAG[:, 0] != FIXED) | np.isin(np.arange(256), _ROADSIDE_TAGS)
_LOWEST_M, _HIGHEST_M = 0.3, 4.5  # what unlabelled points must be above the road
_LARGEST_M = 20.0
_OWN_BODY_MARGIN_M = 0.1


class Objects(NamedTuple):
    points: Floats
    """In CARLA's world."""
    label: Ints
    """For each point, its object."""
    centre: Floats
    """For each object: x and y in CARLA's world."""
    kind: Ints
    actor: Ints
    """0 where the sensor does not tell."""
    gap_m: Floats
    """From the front bumper to its nearest point in the corridor straight ahead; infinite if it has none there."""


def find_objects(name: str, reading: Reading, sensor: Sensor, body: Model) -> Objects:
    values, (forward_m, up_m) = reading.values, place_of(sensor, body)
    if name == "semantic_lidar":
        values = values.compress(_OF_INTEREST.take(values["tag"], mode="clip"))
    if name == "radar":
        level, azimuth = values["depth"] * np.cos(values["altitude"]), values["azimuth"]
        columns = [level * np.cos(azimuth), level * np.sin(azimuth), values["depth"] * np.sin(values["altitude"])]
    else:
        columns = [values[axis] for axis in "xyz"]
    sensed = np.column_stack(columns).astype(np.float64)

    # Forward, right and up as the body stands, from the sensor.
    mounting = _turn(sensor.pitch_deg, -sensor.yaw_deg)
    relative = sensed @ mounting.T
    on_body = relative + np.array([forward_m, -sensor.left_m, up_m])
    kept = (np.abs(on_body[:, :2]) > np.array([body.length, body.width]) / 2 + _OWN_BODY_MARGIN_M).any(axis=1)
    if name != "semantic_lidar":
        kept &= (on_body[:, 2] > _LOWEST_M) & (on_body[:, 2] < _HIGHEST_M)
    values, sensed, relative, on_body = values[kept], sensed[kept], relative[kept], on_body[kept]

    if name == "semantic_lidar":
        names, roadside = values["actor"].astype(np.int64), np.isin(values["tag"], _ROADSIDE_TAGS)
        # Cars that are part of a town's scenery have no actor.
        nameless = roadside | (names == 0)
        names[nameless] = -1 - clusters(relative[nameless, :2])
        actor, first, label = np.unique(names, return_index=True, return_inverse=True)
        facts = _BY_TAG[values["tag"][first] % 256]
        kind, size = np.where(actor > 0, facts[:, 0], FIXED).astype(np.int64), facts[:, 1:]
        low, high = bounds(relative[:, :2], label, len(actor))
    else:
        label = clusters(relative[:, :2])
        actor = np.zeros(label.max(initial=-1) + 1, np.int64)
        low, high = bounds(relative[:, :2], label, len(actor))
        kind, size = np.where((high - low).max(axis=1) > _LARGEST_M, FIXED, Kind.OTHER), np.zeros((len(actor), 2))

    ahead = (np.abs(on_body[:, 1]) < CORRIDOR_HALF_WIDTH_M) & (on_body[:, 0] > body.length / 2)
    gap, _ = bounds(on_body[ahead, 0] - body.length / 2, label[ahead], len(actor))
    turn, origin = reading.to_world[:3, :3], reading.to_world[:3, 3]
    centre = centres(low, high, size) @ (turn @ mounting.T)[:2, :2].T + origin[:2]
    return Objects(sensed @ turn.T + origin, label, centre, kind, actor.clip(min=0), gap)


def _turn(pitch_deg: float, yaw_deg: float) -> Floats:
    (cos_pitch, cos_yaw), (sin_pitch, sin_yaw) = (f(np.radians([pitch_deg, yaw_deg])) for f in (np.cos, np.sin))
    return np.array(
        [
            [cos_pitch * cos_yaw, -sin_yaw, -sin_pitch * cos_yaw],
            [cos_pitch * sin_yaw, cos_yaw, -sin_pitch * sin_yaw],
            [sin_pitch, 0.0, cos_pitch],
        ]
    )

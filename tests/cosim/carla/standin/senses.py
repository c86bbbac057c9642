"""What the stand-in's sensors measure: rays against boxes and the plane z = 0."""

import math
import struct
from functools import cache

import msgpack
import numpy as np

from .scene import rotation

ROAD_TAG = 1
_SEEN_M = 200.0
_ASPHALT = np.random.default_rng(0).normal(100, 12, (64, 64))


class Boxes:
    """The solid actors of one frame."""

    def __init__(self, actors):
        self.actors = [actor for actor in actors if actor.blueprint.tag]
        self.middles = np.array([actor.middle for actor in self.actors]).reshape(-1, 3)
        self.ids = np.array([*(actor.id for actor in self.actors), 0])
        self.tags = np.array([*(actor.blueprint.tag for actor in self.actors), ROAD_TAG])

    def cast(self, sensor, rays, range_m):
        """The rays in the world, how far each gets (infinite if it hits nothing), and its box (-1 for none)."""
        origin, (pitch, yaw, _) = sensor.pose
        rays = rays @ rotation(pitch, yaw).T
        reach = np.where(rays[:, 2] < 0, origin[2] / -np.minimum(rays[:, 2], -1e-9), np.inf)
        struck, offsets = np.full(len(rays), -1), self.middles - origin
        distances = np.linalg.norm(offsets, axis=1)
        for number in np.flatnonzero(distances < range_m + 10).tolist():
            actor, offset = self.actors[number], offsets[number]
            half, turn = np.array(actor.blueprint.half), rotation(0, actor.transform[1][1])
            outside = distances[number] ** 2 - half @ half
            near = np.flatnonzero(rays @ offset > (math.sqrt(outside) if outside > 0 else -np.inf))
            if len(near):
                ends = (offset @ turn + np.array([-half, half]))[:, None] / (rays[near] @ turn + 1e-12)
                enters, leaves = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
                hit = (enters > 0) & (enters <= leaves) & (enters < reach[near])
                reach[near[hit]], struck[near[hit]] = enters[hit], number
        reach[reach > range_m] = np.inf
        return rays, reach, struck


@cache
def _fan(rows, top, bottom, columns, left, right):
    up, around = np.meshgrid(np.linspace(top, bottom, rows), np.linspace(left, right, columns, False), indexing="ij")
    up, around = np.radians(up.ravel()), np.radians(around.ravel())
    return np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])


@cache
def _pixels(width, height, fov):
    focal = width / 2 / math.tan(math.radians(fov) / 2)
    right, down = np.meshgrid(np.arange(width) + 0.5 - width / 2, np.arange(height) + 0.5 - height / 2)
    rays = np.column_stack([np.full(right.size, focal), right.ravel(), -down.ravel()])
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)


def lidar(sensor, boxes, world):
    number = {name: float(value) for name, value in sensor.attributes.items() if name != "role_name"}
    channels = int(number["channels"])
    each, sweep = (
        round(number["points_per_second"] * world.dt / channels),
        360 * number["rotation_frequency"] * world.dt,
    )
    rays = _fan(channels, number["upper_fov"], number["lower_fov"], each, 0, sweep)
    _, reach, struck = boxes.cast(sensor, rays, number["range"])
    hit = np.isfinite(reach)
    columns = [np.column_stack([rays[hit] * reach[hit, None], np.ones(hit.sum())]).astype("<f4").view("<u4")]
    if sensor.description[1].endswith("semantic"):
        columns += [boxes.ids[struck[hit]], boxes.tags[struck[hit]]]
    counts = hit.reshape(channels, each).sum(axis=1).astype("<u4")
    return struct.pack("<fI", 0, channels) + counts.tobytes() + np.column_stack(columns).astype("<u4").tobytes()


def radar(sensor, boxes, world):
    wide, high = (float(sensor.attributes[name]) / 2 for name in ("horizontal_fov", "vertical_fov"))
    rays = _fan(5, high, -high, round(int(sensor.attributes["points_per_second"]) * world.dt / 5), -wide, wide)
    in_world, reach, struck = boxes.cast(sensor, rays, float(sensor.attributes["range"]))
    velocities = np.array([*(actor.velocity for actor in boxes.actors), (0, 0, 0)])
    closing = ((velocities[struck] - (sensor.parent or sensor).velocity) * in_world).sum(axis=1)
    returns = np.column_stack([closing, np.arctan2(rays[:, 1], rays[:, 0]), np.arcsin(rays[:, 2]), reach])
    return returns[np.isfinite(reach)].astype("<f4").tobytes()


def camera(sensor, boxes, world):
    """Blue sky, grainy asphalt and red boxes. A low sun lays a white veil over what lies towards it."""
    width, height = (int(sensor.attributes[f"image_size_{axis}"]) for axis in "xy")
    fov = float(sensor.attributes["fov"])
    rays, reach, struck = boxes.cast(sensor, _pixels(width, height, fov), _SEEN_M)
    ground = sensor.pose[0][:2] + rays[:, :2] * np.minimum(reach, _SEEN_M)[:, None]
    spots = (ground * 8).astype(int) % 64
    colours = np.where(np.isinf(reach)[:, None], (120, 160, 220), _ASPHALT[spots[:, 0], spots[:, 1], None])
    for y in world.faults.markings:
        colours[np.isfinite(reach) & (np.abs(ground[:, 1] - y) < 0.075)] = 230
    colours[struck >= 0] = (110, 20, 20)

    _, _, _, _, azimuth, altitude, fog = world.weather[:7]
    colours += (190 - colours) * (1 - np.exp(-np.minimum(reach, _SEEN_M) * fog / 1000))[:, None]
    if altitude < 0:
        colours *= 0.04
    elif altitude < 30:
        off_sun = np.arccos(np.clip(rays @ rotation(altitude, azimuth + world.faults.sky_turned_deg)[:, 0], -1, 1))
        colours += ((30 - altitude) * 14 * np.exp(-((off_sun / 0.9) ** 2)))[:, None]
    bgra = np.zeros((len(rays), 4), np.uint8)
    bgra[:, 2::-1] = colours.clip(0, 255)
    return struct.pack("<IIf", width, height, fov) + bgra.tobytes()


def gnss(sensor, boxes, world):
    """Around 42N 2E, which is where CARLA puts a map without a reference that it can read."""
    x, y, z = sensor.pose[0]
    return msgpack.packb([42 - y / 111_320, 2 + x / 111_320 / math.cos(math.radians(42)), z])


def imu(sensor, boxes, world):
    compass = math.radians(sensor.pose[1][1] + 90) % math.tau
    return msgpack.packb([[sensor.parent.acceleration, 0.0, 9.81], [0.0, 0.0, 0.0], compass])


def collision(sensor, boxes, world):
    for other in boxes.actors:
        if other is not sensor.parent and sensor.parent.touches(other):
            return msgpack.packb([world.describe(sensor.parent), world.describe(other), [1000.0, 0.0, 0.0]])
    return None


SENSES = {0: collision, 4: gnss, 5: imu, 9: radar, 10: lidar, 11: lidar, 13: camera}

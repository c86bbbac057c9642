"""Simple pictures of a map's lanes, with shadows, worn paint, a vehicle ahead and glare."""

from functools import cache
from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Floats, kernel
from roadcast.maps.lanes import Carriageway
from roadcast.sensing.lanes.camera import Image, Lens

_SIGHT_M = 150.0
_PAINT_M, _DASH_M, _DASH_PERIOD_M, _SHOULDER_M = 0.15, 3.0, 12.0, 1.2
_ASPHALT, _PAINT, _VERGE, _SKY = 95.0, 215.0, 70.0, 185.0
_PATTERN = 256  # cells along each side of the pattern of shadows and wear
_GRAINS = 2**15


class Viewpoint(NamedTuple):
    x: float
    y: float
    heading: float
    pitch: float
    along_m: float
    """Roughly how far along the carriageway that is."""


class Conditions(NamedTuple):
    shadows: float = 0.0
    """From 0 for none to 1, when half of the road is in shade."""
    wear: float = 0.0
    """From 0 for fresh paint to 1, when half of it has gone."""
    glare: float = 0.0
    """From 0 for none to 1, which whitens nearly all of the picture."""
    leader_m: float = np.inf
    """The distance to a vehicle straight ahead."""


def render(road: Carriageway, lens: Lens, view: Viewpoint, conditions: Conditions, frame: int = 0) -> Image:
    """The outer borders are solid lines, and the others dashed. `frame` decides the sensor's noise."""
    ahead_m, px_per_m = lens.ground(np.arange(lens.height), view.pitch)
    along = np.arange(max(view.along_m - 5, 0), min(view.along_m + _SIGHT_M, road.along[-1]))
    left_m, along_m = np.full((2, lens.height, len(road.borders)), np.nan)
    x, y, _ = road.pose(along, road.borders[:, None])
    cos, sin = np.cos(view.heading), np.sin(view.heading)
    forwards, lefts = (x - view.x) * cos + (y - view.y) * sin, (y - view.y) * cos - (x - view.x) * sin
    for border, (forward, left) in enumerate(zip(forwards, lefts, strict=True)):
        seen = np.logical_and.accumulate(np.diff(forward, prepend=-np.inf) > 0)  # until the road turns back
        if seen.any():
            left_m[:, border] = np.interp(ahead_m, forward[seen], left[seen], np.nan, np.nan)
            along_m[:, border] = np.interp(ahead_m, forward[seen], along[seen], np.nan, np.nan)
    pattern, grain = _textures()
    light = _shade(lens.width, px_per_m, left_m, along_m, pattern, conditions.shadows, conditions.wear)
    if conditions.leader_m < _SIGHT_M:
        _draw_leader(light, lens, view.pitch, conditions.leader_m)
    sun_across = np.exp(-(((np.arange(lens.width) / lens.width - 0.55) / 0.25) ** 2))
    sun_down = np.exp(-(((np.arange(lens.height) / lens.height - 0.4) / 0.5) ** 2))
    return _expose(light, float(conditions.glare), sun_across, sun_down, grain, frame)


@cache
def _textures() -> tuple[Floats, Floats]:
    from scipy.ndimage import gaussian_filter

    random = np.random.default_rng(0)
    white = random.normal(size=(_PATTERN, _PATTERN))
    pattern = gaussian_filter(white, 4, mode="wrap") + 0.2 * gaussian_filter(white, 1, mode="wrap")
    return pattern / pattern.std(), random.normal(0, 4, _GRAINS)


def _draw_leader(light: Floats, lens: Lens, pitch: float, distance_m: float) -> None:
    px_per_m, foot = lens.focal_px / distance_m, float(lens.row_at(distance_m, pitch))
    # The body, the dark under it, and the number plate and lamps, which are as bright and narrow as paint.
    parts = ((-0.9, 0.9, 0, 1.5, 140), (-0.9, 0.9, 0, 0.3, 25), (-0.2, 0.2, 0.5, 0.62, 230))
    for left, right, low, high, shade in (*parts, (-0.8, -0.62, 0.7, 1.0, 235), (0.62, 0.8, 0.7, 1.0, 235)):
        top, bottom = (max(round(foot - metres * px_per_m), 0) for metres in (high, low))
        first, last = (max(round(lens.middle_column + metres * px_per_m), 0) for metres in (left, right))
        light[top:bottom, first:last] = shade


@kernel
def _shade(
    width: int, px_per_m: Floats, left_m: Floats, along_m: Floats, pattern: Floats, shadows: float, wear: float
) -> Floats:
    light = np.empty((len(px_per_m), width))
    middle, last = (width - 1) / 2, left_m.shape[1] - 1
    for row, scale in enumerate(px_per_m):
        line = light[row]
        if np.isnan(left_m[row, 0] + left_m[row, last]):
            line[:] = _SKY if np.isnan(scale) else _VERGE
            continue
        for column in range(width):
            left = (middle - column) / scale
            on_road = left_m[row, 0] - _SHOULDER_M < left < left_m[row, last] + _SHOULDER_M
            line[column] = _ASPHALT if on_road else _VERGE
        for border in range(last + 1):
            along = along_m[row, border]
            if np.isnan(along) or (0 < border < last and along % _DASH_PERIOD_M > _DASH_M):
                continue
            patch = pattern[int(along * 3) % _PATTERN, (37 * border) % _PATTERN]
            paint = (1 - 0.4 * wear) * min(max(patch + 3.5 - 3 * wear, 0.0), 1.0)
            centre, half = middle - left_m[row, border] * scale, _PAINT_M / 2 * scale
            for column in range(max(int(centre - half), 0), min(int(centre + half) + 2, width)):
                covered = max(min(column + 0.5, centre + half) - max(column - 0.5, centre - half), 0.0)
                line[column] += covered * paint * (_PAINT - _ASPHALT)
        if shadows > 0:
            across = pattern[int(along_m[row, 0] * 3) % _PATTERN]
            for column in range(width):
                place = ((middle - column) / scale - left_m[row, 0]) * 5 + 64 * _PATTERN
                cell = int(place)
                depth = (cell + 1 - place) * across[cell % _PATTERN] + (place - cell) * across[(cell + 1) % _PATTERN]
                line[column] *= 1 - 0.55 * min(max(4 * (depth - 2 + 2 * shadows), 0.0), 1.0)
    return light


@kernel
def _expose(light: Floats, glare: float, sun_across: Floats, sun_down: Floats, grain: Floats, frame: int) -> Image:
    """Glare is stray light, which is added to the scene while the shorter exposure dims it."""
    height, width = light.shape
    image = np.empty((height, width, 3), np.uint8)
    for row in range(height):
        start = (frame * 7919 + row * row * 104729) % _GRAINS
        for column in range(width):
            veil = 255 * glare * (0.8 + 0.6 * sun_across[column] * sun_down[row])
            value = light[row, column] * (1 - 0.85 * glare) + veil + grain[(start + column) & (_GRAINS - 1)]
            grey = np.uint8(min(max(value, 0.0), 255.0))
            image[row, column, 0] = image[row, column, 1] = image[row, column, 2] = grey
    return image

"""Finds ridges: strips that are brighter than both sides, and as wide as paint would look at their distance."""

from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.sensing.lanes.camera import Image, Lens

_PAINT_M = 0.1
_AROUND = np.arange(-2, 3)  # the rows about a point that tell its direction
_HALF_STRENGTH_CONTRAST = 0.25


class Ridges(NamedTuple):
    """Points in some rows of a picture, ordered by row and column. Places are tangents of angles from the axis."""

    slope: Floats
    """Of each row, downwards."""
    first: Ints
    """Each row's first point, and at the end the number of points."""
    left: Floats
    """Of each point, to the left."""
    strength: Floats
    """From 0 to 1, by its contrast. Shade dims paint and road alike, and so changes little."""
    lean: Floats
    """Two per point: the cosine and sine of twice its angle from upright, times how clearly it has a direction."""


def find_ridges(image: Image, lens: Lens, pitch: float, range_m: float, most_rows: int) -> Ridges:
    """Rows are spread evenly over the logarithm of distance, so that neither near nor far paint outvotes the other."""
    nearest_m = float(np.nan_to_num(lens.ground(lens.height - 1, pitch)[0], nan=range_m))
    wanted = lens.row_at(np.geomspace(min(max(nearest_m, 2.0), range_m), range_m, most_rows), pitch)
    rows = np.unique(np.rint(wanted).clip(2, lens.height - 3).astype(np.int64))
    paint_px = np.nan_to_num(_PAINT_M * lens.ground(rows, pitch)[1])
    first, column, strength, lean = _scan(np.ascontiguousarray(image[rows[:, None] + _AROUND]), paint_px)
    return Ridges(lens.slope(rows), first, (lens.middle_column - column) / lens.focal_px, strength, lean)


@kernel
def _scan(bands: Image, paint_px: Floats) -> tuple[Ints, Floats, Floats, Floats]:
    rows, _, width, _ = bands.shape
    lines, lean = bands[:, 2], np.empty((rows * width // 2, 2))
    first, total = np.zeros(rows + 1, np.int64), np.zeros(width + 1)
    column, strength, count = np.empty(rows * width // 2), np.empty(rows * width // 2), 0
    for row in range(rows):
        for u in range(width):
            warm = (float(lines[row, u, 0]) + float(lines[row, u, 1])) / 2
            # Yellow paint is no brighter than concrete, but has less blue.
            total[u + 1] = total[u] + warm + max(warm - float(lines[row, u, 2]) - 20, 0.0)
        size = max(int(paint_px[row] + 0.5), 1)
        aside, least = 2 * size + 1, 5 + 12 / np.sqrt(size)
        mass = moment = best = 0.0
        for u in range(aside, width - aside - size + 1):
            left, right = total[u - aside + size] - total[u - aside], total[u + aside + size] - total[u + aside]
            side = max(left, right) / size
            rise = (total[u + size] - total[u]) / size - side
            if rise > least:
                mass, moment = mass + rise - least, moment + (rise - least) * u
                best = max(best, rise / (side + 20))
            elif mass > 0:
                column[count] = moment / mass + (size - 1) / 2
                strength[count] = best / (best + _HALF_STRENGTH_CONTRAST)
                lean[count] = _lean(bands[row], int(column[count]), aside)
                mass = moment = best = 0.0
                count += 1
        first[row + 1] = count
    return first, column[:count], strength[:count], lean[:count]


@kernel
def _lean(band: Image, column: int, reach: int) -> tuple[float, float]:
    """From the structure tensor of the red channel, in which white and yellow are both bright."""
    across = down = mixed = 0.0
    for v in range(len(band) - 1):
        for u in range(max(column - reach, 0), min(column + reach + 1, band.shape[1] - 1)):
            falling = float(band[v + 1, u + 1, 0]) - float(band[v, u, 0])
            rising = float(band[v, u + 1, 0]) - float(band[v + 1, u, 0])
            across += (falling + rising) ** 2
            down += (falling - rising) ** 2
            mixed += falling**2 - rising**2
    return (across - down) / (across + down + 1), 2 * mixed / (across + down + 1)

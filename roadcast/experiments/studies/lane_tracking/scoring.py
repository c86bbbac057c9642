"""Errors against the truth of a rendered drive, and against the masks of real frames."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import label

from roadcast.base.arrays import Floats

_LEAST_ROWS = 10


def lateral_errors(true_left_m: Floats, width_m: float, offset_m: Floats, tracked_width_m: Floats) -> Floats:
    """The error of the offset in the lane. Astride a marking, either of its lanes is a right answer."""
    true = true_left_m % width_m - width_m / 2
    other_lane = np.abs(offset_m - np.sign(offset_m) * (tracked_width_m + width_m) / 2 - true)
    return np.where(
        np.abs(true) > width_m / 2 - 0.5, np.minimum(np.abs(offset_m - true), other_lane), abs(offset_m - true)
    )


def ego_markings(mask: NDArray[np.uint8]) -> Floats | None:
    """The columns of the ego lane's right and left marking in each row of a mask; NaN where they have no label.

    They are the markings that, drawn on to the bottom of the picture, come nearest to its middle on either side.
    """
    shades = np.unique(mask[mask > 0])
    parts = mask if len(shades) > 1 else label(mask > 0)[0]
    height, width = mask.shape
    lines = {}
    for part in np.unique(parts[parts > 0]):
        pixels = parts == part
        rows = np.flatnonzero(pixels.any(axis=1))
        if len(rows) >= _LEAST_ROWS:
            columns = np.full(height, np.nan)
            columns[rows] = pixels[rows] @ np.arange(width) / pixels[rows].sum(axis=1)
            near = rows[len(rows) // 2 :]
            lines[float(np.polyval(np.polyfit(near, columns[near], 1), height)) - width / 2] = columns
    right, left = [foot for foot in lines if foot >= 0], [foot for foot in lines if foot < 0]
    return np.array([lines[min(right)], lines[max(left)]]) if right and left else None


def pixel_error(labelled: Floats, tracked: Floats) -> float:
    """The mean distance along the rows. A labelled row above the tracker's horizon is held to its topmost point."""
    rows = np.arange(tracked.shape[1])
    filled = [np.interp(rows, rows[np.isfinite(line)], line[np.isfinite(line)]) for line in tracked]
    return float(np.nanmean(np.abs(labelled - filled)))

"""How much fine detail a camera frame holds. Glare, fog and darkness all take the high frequencies out of a picture."""

import numpy as np
from numpy.typing import NDArray

from roadcast.base.arrays import Floats, kernel

_WIDEST = 320  # a wider frame is averaged down, so that the measure depends little on resolution or on pixel noise
_TILE = 8


def detail_map(frame: NDArray[np.uint8]) -> Floats:
    """For each tile of an RGB frame, the root mean square of what a 3 x 3 blur would remove, in grey levels."""
    return _tile_detail(_grey(frame, _shrink(frame.shape[1])))


def _shrink(width: int) -> int:
    return -(-width // _WIDEST)


@kernel
def _grey(frame: NDArray[np.uint8], shrink: int) -> Floats:
    """The mean luma (ITU-R BT.601) of each square of `shrink` pixels a side."""
    height, width, _ = frame.shape
    grey, sums = np.empty((-(-height // shrink), -(-width // shrink))), np.empty(width, np.int32)
    for row in range(len(grey)):
        band = frame[row * shrink : (row + 1) * shrink]
        sums[:] = 0
        for line in band:
            for u in range(width):
                sums[u] += 299 * np.int32(line[u, 0]) + 587 * np.int32(line[u, 1]) + 114 * np.int32(line[u, 2])
        for column in range(grey.shape[1]):
            first, last, total = column * shrink, min((column + 1) * shrink, width), 0
            for u in range(first, last):
                total += sums[np.uint64(u)]
            grey[row, column] = total / (1000 * len(band) * (last - first))
    return grey


@kernel
def _tile_detail(grey: Floats) -> Floats:
    """Beyond the picture's edge, the blur repeats the last pixel."""
    height, width = grey.shape
    detail, down = np.zeros((-(-height // _TILE), -(-width // _TILE))), np.empty(width + 2)
    for v in range(height):
        above, line, below, tiles = grey[max(v - 1, 0)], grey[v], grey[min(v + 1, height - 1)], detail[v // _TILE]
        for u in range(width):
            down[u + 1] = above[u] + line[u] + below[u]
        down[0], down[width + 1] = down[1], down[width]
        for u in range(width):
            tiles[u // _TILE] += (line[u] - (down[u] + down[u + 1] + down[u + 2]) / 9) ** 2
    for row in range(len(detail)):
        for column in range(detail.shape[1]):
            pixels = min(_TILE, height - row * _TILE) * min(_TILE, width - column * _TILE)
            detail[row, column] = np.sqrt(detail[row, column] / pixels)
    return detail


def share_with_detail(detail: Floats, least: float) -> float:
    """The one figure for a frame: 0 for a blank one, 1 if every tile has detail."""
    return float((detail >= least).mean())


def detail_towards(detail: Floats, shape: tuple[int, ...], fov_deg: float, points: Floats) -> Floats:
    """The detail where a pinhole camera shows each point (forward, right, up); NaN outside the frame."""
    height, width = shape[:2]
    focal, forward = width / 2 / np.tan(np.radians(fov_deg) / 2), np.maximum(points[:, 0], 1e-6)
    column, row = width / 2 + focal * points[:, 1] / forward, height / 2 - focal * points[:, 2] / forward
    inside = (points[:, 0] > 0) & (column >= 0) & (column < width) & (row >= 0) & (row < height)
    tile = _TILE * _shrink(width)
    found = np.full(len(points), np.nan)
    found[inside] = detail[(row[inside] // tile).astype(np.int64), (column[inside] // tile).astype(np.int64)]
    return found

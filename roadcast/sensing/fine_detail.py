"""How much fine detail a camera frame holds. Glare, fog and darkness all take the high frequencies out of a picture."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from roadcast.base.arrays import Floats

_WIDEST = 320  # a wider frame is averaged down, so that the measure depends little on resolution or on pixel noise
_TILE = 8
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601


def _block_means(picture: NDArray[np.float32], size: int) -> NDArray[np.float32]:
    rows, columns = (np.arange(0, length, size) for length in picture.shape)
    sums = np.add.reduceat(np.add.reduceat(picture, rows, axis=0), columns, axis=1)
    counts = np.outer(np.diff(rows, append=picture.shape[0]), np.diff(columns, append=picture.shape[1]))
    return np.asarray(sums / counts, np.float32)


def detail_map(frame: NDArray[np.uint8]) -> Floats:
    """For each tile of an RGB frame, the root mean square of what a 3 x 3 blur would remove, in grey levels."""
    grey = frame.astype(np.float32) @ _LUMA
    if (shrink := -(-grey.shape[1] // _WIDEST)) > 1:
        grey = _block_means(grey, shrink)
    fine = grey - uniform_filter(grey, 3)
    detail: Floats = np.sqrt(_block_means(fine * fine, _TILE), dtype=np.float64)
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
    tile = _TILE * -(-width // _WIDEST)
    found = np.full(len(points), np.nan)
    found[inside] = detail[(row[inside] // tile).astype(np.int64), (column[inside] // tile).astype(np.int64)]
    return found

"""A region's baseline for one metric and sensor class: a sorted sample of what whole vehicles reported."""

import numpy as np
from numpy.typing import NDArray

from roadcast.base.compiling import entry, inner

type Sample = NDArray[np.float32]

SAMPLE_SIZE = 256
LEAST_SAMPLE = 12
LESSONS_PER_VEHICLE = 4
"""The most values that one vehicle's stay adds to a sample. So many at either end of it are not trusted."""


@entry
def add_to_sample(sample: Sample, size: int, value: float, draw: float) -> int:
    """Insert a value, in place of a random one if the sample is full. Returns the new size."""
    gap = size if size < len(sample) else int(draw * size)
    size = min(size + 1, len(sample))
    while gap > 0 and sample[gap - 1] > value:
        sample[gap] = sample[gap - 1]
        gap -= 1
    while gap < size - 1 and sample[gap + 1] < value:
        sample[gap] = sample[gap + 1]
        gap += 1
    sample[gap] = value
    return size


@inner
def typical(sample: Sample, size: int) -> float:
    """The mean, with the untrusted ends drawn in."""
    low, high = sample[LESSONS_PER_VEHICLE], sample[size - 1 - LESSONS_PER_VEHICLE]
    total = 0.0
    for i in range(size):
        total += min(max(sample[i], low), high)
    return total / size


@entry
def normal_score(sample: Sample, size: int, value: float, least_spread: float, is_count: bool) -> float:
    """The value's rank in the sample as a standard normal quantile, continued in a straight line below the sample."""
    low = sample[LESSONS_PER_VEHICLE]
    if value < low:
        edge = _quantile((LESSONS_PER_VEHICLE + 1) / (size + 1))
        spread = max((sample[size // 2] - low) / max(-edge, 0.5), least_spread)
        spread *= size / (size - 2 * LESSONS_PER_VEHICLE)  # a small sample says little about its tail
        beyond = (low - value) / spread
        if is_count and value >= 0:  # a count varies less the lower it is, and its square root does not
            beyond = (np.sqrt(low) - np.sqrt(value)) / (np.sqrt(low + spread) - np.sqrt(low))
        return float(edge - beyond)
    below = equal = 0
    for i in range(np.uint64(size)):  # vectorised, this beats a binary search
        below += sample[i] < value
        equal += sample[i] == value
    return _quantile((below + (equal + 1) / 2) / (size + 1))


@inner
def _quantile(share: float) -> float:
    """Of the standard normal distribution, within 0.0005 (Abramowitz and Stegun, 26.2.23)."""
    t = np.sqrt(-2 * np.log(min(share, 1 - share)))
    z = t - (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
    return float(z if share > 0.5 else -z)

"""How well a guess at the road's shape lies on the ridges.

A marking that is `across` metres to the left of the camera appears, `ahead` metres on, at
`across - heading * ahead + curvature * ahead**2 / 2`.
"""

import numpy as np

from roadcast.base.arrays import Floats, kernel
from roadcast.sensing.lanes.ridges import Ridges

PITCH, OFFSET, HEADING, CURVATURE, WIDTH = range(5)
NARROWEST_M, WIDEST_M = 2.4, 4.8
_BIN_M = 0.15
_DISCORD = 3.0
_FAR_M = 40.0  # where the tolerance has doubled


@kernel
def _vote(ridges: Ridges, point: int, run: float) -> float:
    """A point's strength, less if it lies across a line that runs `run` to the left for each step down the picture."""
    cosine, sine = ridges.lean[point, 0], ridges.lean[point, 1]
    agreement = (cosine * (1 - run * run) + sine * 2 * run) / (1 + run * run)
    discord = np.sqrt(cosine * cosine + sine * sine) - agreement
    return float(ridges.strength[point] * max(1 - _DISCORD * discord, 0.1))


@kernel
def support(ridges: Ridges, height_m: float, states: Floats, places: Floats, tolerance_m: float) -> Floats:
    """For each state and each of its places, the share of rows in which a line there meets a ridge, by strength.

    A place is in lane widths to the left of the middle of the state's lane; NaN is no line.
    """
    found = np.zeros(places.shape)
    cosines, sines = np.cos(states[:, PITCH]), np.sin(states[:, PITCH])
    for row, slope in enumerate(ridges.slope):
        first, last = ridges.first[row], ridges.first[row + 1]
        for i in range(len(states) if last > first else 0):
            down = slope * cosines[i] + sines[i]
            if down <= 1e-3:
                continue
            depth = height_m / down
            ahead = depth * (cosines[i] - slope * sines[i])
            middle = (states[i, CURVATURE] * ahead / 2 - states[i, HEADING]) * ahead - states[i, OFFSET]
            sharpness = 1 / (tolerance_m * (1 + ahead / _FAR_M))
            point = last - 1  # points run from left to right, and places the other way
            for k in range(places.shape[1]):
                left, best = middle + places[i, k] * states[i, WIDTH], 0.0
                while point >= first:
                    miss = (ridges.left[point] * depth - left) * sharpness
                    if not miss < 1:
                        break
                    if miss > -1:
                        run = (left + (states[i, HEADING] - states[i, CURVATURE] * ahead) * ahead) / height_m
                        best = max(best, _vote(ridges, point, run) * (1 - miss * miss) ** 2)
                    point -= 1
                found[i, k] += best
    return found / len(ridges.slope)


@kernel
def worth(clearness: float) -> float:
    """Levels off, or a solid line with any clutter for a partner would outdo two dashed ones."""
    return clearness / (clearness + 0.1)


@kernel
def merit(right: float, left: float, outer: float) -> float:
    """Of a lane, from the worth of its two markings and of the next ones out."""
    return right + left + min(right, left) + 0.7 * outer


@kernel
def search(ridges: Ridges, height_m: float, pitches: Floats, headings: Floats, curvatures: Floats) -> Floats:
    """The state whose markings stand out most. Each shape of road makes the ridges vote for places across it."""
    widest = int(WIDEST_M / _BIN_M)
    half = 2 * widest
    best, state = -1.0, np.array([pitches[len(pitches) // 2], 0.0, 0.0, 0.0, 3.5])
    ahead, left = np.empty(len(ridges.left)), np.empty(len(ridges.left))
    votes, clear = np.empty(2 * half + 5), np.zeros(2 * half + 5)
    for pitch in pitches:
        for row, slope in enumerate(ridges.slope):
            depth = height_m / max(slope * np.cos(pitch) + np.sin(pitch), 1e-3)
            for point in range(ridges.first[row], ridges.first[row + 1]):
                ahead[point], left[point] = depth * (np.cos(pitch) - slope * np.sin(pitch)), ridges.left[point] * depth
        for heading in headings:
            for curvature in curvatures:
                votes[:] = 0
                for point in range(len(left)):
                    across = left[point] + (heading - curvature * ahead[point] / 2) * ahead[point]
                    place = across / _BIN_M + half + 2
                    if 0 <= place < len(votes) - 1:
                        vote = _vote(ridges, point, (across - curvature * ahead[point] ** 2 / 2) / height_m)
                        votes[int(place)] += vote
                        votes[int(place) + 1] += vote
                for k in range(2, len(votes) - 2):
                    clear[k] = worth(max(votes[k] - (votes[k - 2] + votes[k + 2]) / 2, 0.0) / len(ridges.slope))
                for right in range(half + 2 - widest, half + 3):
                    for other in range(max(right + int(NARROWEST_M / _BIN_M), half + 2), right + widest + 1):
                        outer = clear[2 * right - other] + clear[2 * other - right]
                        found = merit(clear[right], clear[other], outer)
                        if found > best:
                            best = found
                            state[PITCH], state[HEADING], state[CURVATURE] = pitch, heading, curvature
                            state[OFFSET] = (half + 2 - (right + other) / 2) * _BIN_M
                            state[WIDTH] = (other - right) * _BIN_M
    return state

"""A particle filter over the camera's pitch, its place in the lane, and the road's shape."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError
from roadcast.base.settings import Settings
from roadcast.sensing.lanes.camera import Camera, Image, Lens
from roadcast.sensing.lanes.frames import as_image
from roadcast.sensing.lanes.matching import (
    CURVATURE,
    HEADING,
    NARROWEST_M,
    OFFSET,
    PITCH,
    WIDEST_M,
    WIDTH,
    merit,
    search,
    support,
    worth,
)
from roadcast.sensing.lanes.ridges import Ridges, find_ridges

MOST_LANES = 12
# In the order pitch, offset, heading, curvature, width. Chosen on rendered drives that the study does not report on.
_DRIFT_IN_A_SECOND = np.array([0.012, 0.15, 0.02, 0.0012, 0.06])
_DOUBT_AFTER_SEARCH = np.array([0.003, 0.1, 0.008, 0.0008, 0.12])
_TOLERANCES_M = (0.4, 0.25, 0.18)  # one correction with each, from coarse to fine
_SHARPNESS = 25.0
_JITTER = 0.5
_LANE_DOUBT = 0.05  # the share of particles that try another lane index in each frame
_FULL_SUPPORT = 0.1  # a worn dashed line has about this much
_FULL_STRENGTH = 0.55
_DOUBTFUL_BELOW = 0.8
_SEARCH_EVERY_S = 0.25
_SEARCH_HORIZON_EVERY_S = 1.0  # which takes twenty times as long
_LOYALTY = 1.2  # how much clearer a newly found lane must be than the tracked one
_CONFIDENCE_MEMORY_S = 0.4
_HORIZONS = np.arange(0.15, 0.76, 0.03)  # as shares of the picture's height
_HEADINGS, _CURVATURES = np.linspace(-0.12, 0.12, 25), np.linspace(-0.006, 0.006, 9)


class TrackerSettings(Settings):
    """The defaults are our assumptions."""

    particles: Annotated[int, Field(ge=20, le=20_000)] = 250
    """More are steadier, and slower."""
    rows: Annotated[int, Field(ge=16, le=2000)] = 120
    """The most rows of a picture that are searched for ridges."""
    range_m: Annotated[float, Field(ge=15, le=150)] = 45.0
    """How far ahead markings are used."""


class LaneEstimate(NamedTuple):
    """Left is positive. With a confidence near 0, the rest is a guess."""

    pitch: float
    """Radians by which the camera looks down."""
    offset_m: float
    """Of the camera from the middle of its lane."""
    heading: float
    """Radians between the camera's axis and the lane."""
    curvature: float
    """Of the road, in 1/m."""
    width_m: float
    lane: int | None
    """Counted from 0 on the right; None unless the tracker is told how many lanes there are."""
    confidence: float
    """From 0 to 1: how clearly both markings of the lane stand out from the road beside them."""


class LaneTracker:
    """Follows one camera. The same seed and frames give the same estimates."""

    def __init__(self, camera: Camera | None = None, settings: TrackerSettings | None = None, seed: int = 0) -> None:
        self.camera, self.settings = camera or Camera(), settings or TrackerSettings()
        self._random = np.random.default_rng(seed)
        self._resting_pitch = None if self.camera.pitch_deg is None else float(np.radians(self.camera.pitch_deg))
        self._states: Floats = np.empty((0, 5))
        self._lane: Ints = np.zeros(self.settings.particles, np.int64)
        self._lanes: int | None = None
        self._clearness = np.zeros(4)
        self._since_search_s = 0.0

    def update(self, frame: Any, dt: float = 0.05, speed: float = 0.0, lanes: int | None = None) -> LaneEstimate:
        """Take the next frame, `dt` seconds after the last: an RGB or grey array of bytes, or a `carla.Image`.

        `speed` in m/s helps to follow lane changes. `lanes` is the number in this direction, where it is known.
        """
        if not (0 < dt < np.inf and 0 <= speed < np.inf):
            raise InputError(f"dt must be above 0 and speed at least 0, not {dt} and {speed}")
        if lanes is not None and not 1 <= lanes <= MOST_LANES:
            raise InputError(f"a road has 1 to {MOST_LANES} lanes, not {lanes}")
        image = as_image(frame)
        lens = self._lens = self.camera.lens(image.shape[1], image.shape[0])
        if lanes != self._lanes:
            self._lanes, self._lane = lanes, self._random.integers(lanes or 1, size=len(self._lane))
        first, clearness = not len(self._states), np.zeros(4)
        if not first:
            self._move(min(dt, 1.0), speed)
            ridges = self._ridges(image, self._states[:, PITCH].mean())
            self._states, self._lane = self._correct(ridges, self._states, self._lane)
            clearness = self._stand_out(ridges, self._states)
        self._since_search_s += dt
        doubtful = max(_confidence(clearness), _confidence(self._clearness)) < _DOUBTFUL_BELOW
        pause_s = _SEARCH_HORIZON_EVERY_S if self._resting_pitch is None else _SEARCH_EVERY_S
        if first or (doubtful and self._since_search_s >= pause_s):
            clearness = self._search(image, lens, clearness)
        self._change_lane()
        self._clearness += (clearness - self._clearness) * (1 if first else -np.expm1(-dt / _CONFIDENCE_MEMORY_S))
        pitch, offset, heading, curvature, width = self._states.mean(axis=0).tolist()
        lane = int(np.bincount(self._lane).argmax()) if lanes else None
        return LaneEstimate(pitch, offset, heading, curvature, width, lane, _confidence(self._clearness))

    def _ridges(self, image: Image, pitch: float) -> Ridges:
        return find_ridges(image, self._lens, pitch, self.settings.range_m, self.settings.rows)

    def _move(self, dt: float, speed: float) -> None:
        states, random = self._states, self._random
        states[:, OFFSET] += speed * dt * states[:, HEADING]
        states += random.normal(size=states.shape) * _DRIFT_IN_A_SECOND * np.sqrt(dt)
        # Without markings to hold it, the state must not wander off to where no road is.
        states[:, [HEADING, CURVATURE]] *= np.exp(-dt / 5)
        if self._resting_pitch is not None:
            states[:, PITCH] -= (states[:, PITCH] - self._resting_pitch) * dt / 2
        states[:, WIDTH] = states[:, WIDTH].clip(NARROWEST_M, WIDEST_M)
        doubting = random.random(len(states)) < _LANE_DOUBT
        self._lane[doubting] = random.integers(self._lanes or 1, size=int(doubting.sum()))

    def _correct(self, ridges: Ridges, states: Floats, lane: Ints) -> tuple[Floats, Ints]:
        """Weigh and resample in stages, since one sharp likelihood would leave a single particle."""
        count, random = len(states), self._random
        for tolerance_m in _TOLERANCES_M:
            places = np.arange((self._lanes or 3) + 1) - 0.5 - (lane[:, None] if self._lanes else np.ones((count, 1)))
            counts = np.where(np.abs(places) < 1, 1.0, 0.7 if self._lanes else 0.3)
            met = support(ridges, self.camera.height_m, states, places, tolerance_m)
            fit = (counts * np.sqrt(met + 0.01)).sum(axis=1)
            weight = np.cumsum(np.exp(_SHARPNESS * (fit - fit.max())))
            chosen = np.searchsorted(weight, (np.arange(count) + random.random()) / count * weight[-1])
            states, lane = states[chosen], lane[chosen]
            # Copies are spread again along the cloud's own axes, keeping its mean and covariance (Liu and West).
            mean = states.mean(axis=0)
            spread = np.linalg.cholesky(np.cov(states.T) + np.diag((0.02 * _DRIFT_IN_A_SECOND) ** 2))
            jitter = random.normal(size=states.shape) @ spread.T
            states = mean + np.sqrt(1 - _JITTER**2) * (states - mean) + _JITTER * jitter
        return states, lane

    def _stand_out(self, ridges: Ridges, states: Floats) -> Floats:
        """The support of four markings from right to left, less what clutter gives to any line near them."""
        places = np.add.outer([-1.5, -0.5, 0.5, 1.5], [-0.18, 0, 0.18]).reshape(1, -1)
        met, covered = (
            support(each, self.camera.height_m, states.mean(axis=0)[None], places, 0.2).reshape(4, 3)
            for each in (ridges, ridges._replace(strength=np.ones(len(ridges.strength))))
        )
        # A long but faint line must not count as much as a short clear one.
        contrast = np.minimum(met[:, 1] / np.maximum(covered[:, 1], 1e-9) / _FULL_STRENGTH, 1)
        clear: Floats = np.maximum(met[:, 1] - (met[:, 0] + met[:, 2]) / 2, 0) * contrast
        return clear

    def _search(self, image: Image, lens: Lens, clearness: Floats) -> Floats:
        """Look for the lane afresh, and go over to what is found if it is clearer than what is tracked."""
        self._since_search_s = 0.0
        known, fresh = self._resting_pitch, False
        tracked = _LOYALTY * max(_merit(clearness), _merit(self._clearness))
        for pitch in -np.arctan(lens.slope(_HORIZONS * lens.height)) if known is None else [known]:
            ridges = self._ridges(image, pitch)
            guess = search(ridges, lens.height_m, pitch + np.linspace(-0.012, 0.012, 7), _HEADINGS, _CURVATURES)
            states, lane = np.tile(guess, (len(self._lane), 1)), self._lane
            for doubt in (1.0, 0.4):
                states = states + doubt * _DOUBT_AFTER_SEARCH * self._random.normal(size=states.shape)
                states, lane = self._correct(ridges, states, lane)
            found = self._stand_out(ridges, states)
            if not len(self._states) or _merit(found) > (_merit(clearness) if fresh else tracked):
                self._states, self._lane, clearness, fresh = states, lane, found, True
        if known is None and _confidence(clearness) >= _DOUBTFUL_BELOW:
            self._resting_pitch = float(self._states[:, PITCH].mean())
        return clearness

    def _change_lane(self) -> None:
        crossed = round(self._states[:, OFFSET].mean() / self._states[:, WIDTH].mean())
        if crossed:
            self._states[:, OFFSET] -= crossed * self._states[:, WIDTH]
            self._lane = (self._lane + crossed).clip(0, (self._lanes or 1) - 1)


def marking_columns(estimate: LaneEstimate, lens: Lens, places: Floats) -> Floats:
    """For each place, in lane widths to the left of the lane's middle, its column in every row; NaN in the sky."""
    ahead, px_per_m = lens.ground(np.arange(lens.height), estimate.pitch)
    middle = (estimate.curvature * np.minimum(ahead, 150) / 2 - estimate.heading) * ahead - estimate.offset_m
    return lens.middle_column - (middle + places[:, None] * estimate.width_m) * px_per_m


def _merit(clearness: Floats) -> float:
    outer_right, right, left, outer_left = map(worth, clearness)
    return merit(right, left, outer_right + outer_left)


def _confidence(clearness: Floats) -> float:
    return float(np.sqrt(np.minimum(clearness[1:3] / _FULL_SUPPORT, 1).prod()))

"""Event-time windows. Which window a report is in depends on the report alone, so every transport agrees."""

import math
from dataclasses import dataclass

import numpy as np

from roadcast.base.arrays import Ints
from roadcast.infrastructure.settings import DetectorSettings
from roadcast.v2x.reports import Reports

CLOCK_ERROR_S = 1.0
"""How far a vehicle's clock may be ahead of the server's."""


@dataclass(frozen=True)
class Windows:
    """Window n covers [n, n + 1) times its length, and closes `lateness_ms` after its end on the server's clock."""

    length_ms: int
    lateness_ms: int
    max_age_s: float

    @classmethod
    def of(cls, settings: DetectorSettings) -> "Windows":
        return cls(round(settings.window_s * 1000), round(settings.lateness_s * 1000), settings.max_age_s)

    def closed_by(self, clock_s: float) -> int:
        """The number of the first window that is still open."""
        return math.floor((round(clock_s * 1000) - self.lateness_ms) / self.length_ms)

    def closing_s[T: (int, Ints)](self, window: T) -> np.ndarray:
        return np.asarray(((window + 1) * self.length_ms + self.lateness_ms) / 1000)

    def assign(self, reports: Reports) -> Ints:
        """Each report's own window, or the first that was open when it arrived; -1 if it is stale or early."""
        age_s = reports["received_s"] - reports["time_s"]
        usable = (age_s <= self.max_age_s) & (age_s >= -CLOCK_ERROR_S)
        received_ms = np.rint(reports["received_s"] * 1000)
        event_ms = np.clip(np.rint(reports["time_s"] * 1000), received_ms - self.lateness_ms, received_ms)
        return np.where(usable & (event_ms >= 0), event_ms // self.length_ms, -1).astype(np.int64)

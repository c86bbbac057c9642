"""Scores predicted tips against the driver's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roadcast.agents.gearbox.powertrain import SAMPLE_S
from roadcast.agents.gearbox.signals import onsets

_SAME_EVENT_S = 0.5
_IN_TIME_S = 2.0


class Events(NamedTuple):
    """Counts by shift event, not by sample."""

    predicted: float = 0
    wanted: float = 0
    """The predicted shifts for which the driver did tip that way, during the prediction or within 2 s after it."""
    tips: float = 0
    foreseen: float = 0
    """The tips that such a prediction came with."""

    @property
    def precision(self) -> float:
        return self.wanted / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.foreseen / self.tips if self.tips else 0.0


def count_events(predicted: NDArray[np.generic], lever: NDArray[np.generic]) -> Events:
    """Both hold -1, 0 or 1 for each sample of one drive. Predictions less than half a second apart are one event."""
    counts = np.zeros(4)
    for direction in (-1, 1):
        samples, tips = np.flatnonzero(predicted == direction), onsets(lever == direction)
        starts = samples[np.diff(samples, prepend=-np.inf) * SAMPLE_S > _SAME_EVENT_S]
        ends = samples[np.diff(samples, append=np.inf) * SAMPLE_S > _SAME_EVENT_S] + round(_IN_TIME_S / SAMPLE_S)
        wanted = np.searchsorted(tips, ends, "right") > np.searchsorted(tips, starts)
        foreseen = np.searchsorted(starts, tips, "right") > np.searchsorted(ends, tips)
        counts += np.array([len(starts), wanted.sum(), len(tips), foreseen.sum()])
    return Events(*counts.tolist())

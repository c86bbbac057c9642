"""A hidden Markov model with Gaussian observations, whose states are the stages of a lane change."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from roadcast.agents.model_files import Array
from roadcast.agents.prediction.bayes import Chain
from roadcast.agents.prediction.tracks import KEEP, LEFT, RIGHT, Track
from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.base.errors import MissingExtra
from roadcast.base.settings import Settings

_KEEPING_STYLES = 48  # calm driving, wandering and swerving differ too much for one Gaussian
_CHANGING_STYLES = 2  # and so do slow and brisk changes
_SAMPLES_A_STATE = 100
_STAGE_S = 0.5
_SETTLING_S = 3.0
_MOST_SAMPLES = 20_000


class Hmm(Settings):
    chain: Chain
    means: Array
    whitening: Array
    """For each state, the inverse of its covariance's Cholesky factor."""
    manoeuvre: Array
    """`KEEP`, `LEFT` or `RIGHT` for each state. Settling in the new lane is keeping it."""
    time_left_s: Array
    """Each state's mean time to the crossing."""

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        count, size = len(self.chain.start), self.means.size // len(self.chain.start)
        tables = self.means, self.whitening, self.manoeuvre, self.time_left_s
        if [each.shape for each in tables] != [(count, size), (count, size, size), (count,), (count,)]:
            raise ValueError("the shapes of its tables do not agree")
        if (np.diagonal(self.whitening, axis1=1, axis2=2) <= 0).any() or not np.isin(self.manoeuvre, range(3)).all():
            raise ValueError("its whitening or its manoeuvres are out of range")
        return self

    @classmethod
    def train(cls, tracks: Sequence[Track], features: Floats, labels: Ints, period_s: float, evidence_s: float) -> Self:
        """The crossings tell each sample's stage. Clusters within a stage are its states; transitions are counted."""
        try:
            from sklearn.mixture import GaussianMixture
        except ImportError as error:
            raise MissingExtra("learn", error) from None
        direction, until_s = np.concatenate([track.next_change() for track in tracks], axis=1)
        came, since_s = np.concatenate([track.last_change() for track in tracks], axis=1)
        stage_s, changing = max(_STAGE_S, period_s), labels != KEEP
        side = np.where(changing, direction, np.where(since_s <= _SETTLING_S, came, KEEP))
        stage = np.floor(np.where(changing, until_s, -np.minimum(since_s, _SETTLING_S) / 2) / stage_s)
        phase, style = np.where(side == KEEP, 0, stage * 3 + side), np.zeros(len(side))
        for each in np.unique(phase):
            rows = features[phase == each]
            count = min(_CHANGING_STYLES if each else _KEEPING_STYLES, len(rows) // _SAMPLES_A_STATE)
            if count > 1:
                mixture = GaussianMixture(count, random_state=0).fit(rows[:: len(rows) // _MOST_SAMPLES + 1])
                style[phase == each] = mixture.predict(rows)
        kinds, states = np.unique(phase * _KEEPING_STYLES + style, return_inverse=True)
        kinds //= _KEEPING_STYLES
        floor = np.diag(1e-3 * features.var(axis=0) + 1e-9)
        own = [features[states == state] for state in range(len(kinds))]
        ends = np.cumsum([len(track.time_s) for track in tracks])[:-1]
        return cls(
            chain=Chain.count(np.split(states, ends), len(kinds), period_s, evidence_s),
            means=np.array([each.mean(axis=0) for each in own]),
            whitening=np.linalg.inv(np.linalg.cholesky([np.cov(each.T, ddof=0) + floor for each in own])),
            manoeuvre=np.where(kinds >= 0, kinds % 3, KEEP),
            time_left_s=np.bincount(states, np.where(changing, until_s, 0)) / np.bincount(states),
        )

    def log_likelihood(self, features: Floats) -> Floats:
        return _log_density(np.ascontiguousarray(features), self.means, self.whitening)

    def summarise(self, belief: Floats) -> tuple[Floats, Floats]:
        """The probability of each manoeuvre, and the expected time to the crossing if the likelier change comes."""
        member = self.manoeuvre[:, None] == np.arange(3)
        probabilities = belief @ member
        time_s = belief @ (member * self.time_left_s[:, None]) / np.maximum(probabilities, 1e-300)
        return probabilities, np.where(
            probabilities[:, LEFT] > probabilities[:, RIGHT], time_s[:, LEFT], time_s[:, RIGHT]
        )


@kernel
def _log_density(features: Floats, means: Floats, whitening: Floats) -> Floats:
    found = np.empty((len(features), len(means)))
    for state in range(len(means)):
        peak = np.log(np.diag(whitening[state])).sum()
        for i in range(len(features)):
            squared = 0.0
            for row in range(means.shape[1]):
                white = 0.0
                for column in range(row + 1):
                    white += whitening[state, row, column] * (features[i, column] - means[state, column])
                squared += white * white
            found[i, state] = peak - squared / 2
    return found

"""A multi-class SVM whose pairwise decisions become probabilities by the Bradley-Terry model."""

from typing import Self

import numpy as np
from pydantic import model_validator

from roadcast.agents.model_files import Array
from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.base.errors import MissingExtra
from roadcast.base.settings import Settings

PAIRS = ((0, 1), (0, 2), (1, 2))
_MOST_SAMPLES = 8000  # training takes time in proportion to their square
_KERNEL_WIDTH = 6.0  # standard deviations
_PENALTY = 3.0
_AT_ONCE = 2048


class Svm(Settings):
    """One machine with a Gaussian kernel for each pair of manoeuvres."""

    scale: Array
    """Features are divided by this; the kernel is then exp(-distance**2)."""
    vectors: Array
    weights: Array
    """A row for each support vector and a column for each pair. A positive sum is for the pair's first."""
    bias: Array
    sigmoids: Array
    """Platt's slope and intercept for each pair."""

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        count, shapes = self.weights.size // 3, (self.vectors, self.weights, self.bias, self.sigmoids)
        if [each.shape for each in shapes] != [(count, *self.scale.shape), (count, 3), (3,), (2, 3)]:
            raise ValueError("the shapes of its tables do not agree")
        if (self.scale <= 0).any():
            raise ValueError("its scale must be above 0")
        return self

    @classmethod
    def train(cls, features: Floats, labels: Ints, change_weight: float) -> Self:
        """The sigmoids are fitted to samples that the machines did not see."""
        try:
            from sklearn.linear_model import LogisticRegression
            from sklearn.svm import SVC
        except ImportError as error:
            raise MissingExtra("learn", error) from None
        scale = _KERNEL_WIDTH * np.maximum(features.std(axis=0), 1e-6)
        fitted, held, stands_for = _thin(features, labels)
        stands_for[labels != 0] *= change_weight
        weights, bias, sigmoids = np.zeros((len(fitted), 3)), [], []
        for pair, (first, second) in enumerate(PAIRS):
            own, others = (np.flatnonzero(np.isin(labels[part], (first, second))) for part in (fitted, held))
            machine = SVC(gamma=1.0, C=_PENALTY)
            machine.fit(features[fitted[own]] / scale, labels[fitted[own]] == first, stands_for[fitted[own]])
            weights[own[machine.support_], pair] = machine.dual_coef_[0]
            margins = machine.decision_function(features[held[others]] / scale)
            platt = LogisticRegression().fit(margins[:, None], labels[held[others]] == first, stands_for[held[others]])
            bias.append(machine.intercept_[0])
            sigmoids.append((platt.coef_[0, 0], platt.intercept_[0]))
        used = weights.any(axis=1)
        vectors, weights = (features[fitted[used]] / scale).round(5), weights[used].round(5)
        return cls(scale=scale, vectors=vectors, weights=weights, bias=np.array(bias), sigmoids=np.array(sigmoids).T)

    def margins(self, features: Floats) -> Floats:
        from scipy.spatial.distance import cdist

        parts = np.split(features / self.scale, range(_AT_ONCE, len(features), _AT_ONCE))
        sums = [np.exp(-cdist(part, self.vectors, "sqeuclidean")) @ self.weights for part in parts]
        return np.concatenate(sums) + self.bias

    def probabilities(self, margins: Floats) -> Floats:
        from scipy.special import expit

        return couple(expit(margins * self.sigmoids[0] + self.sigmoids[1]).clip(1e-4, 1 - 1e-4))


def _thin(features: Floats, labels: Ints) -> tuple[Ints, Ints, Floats]:
    """Two sets of samples, and how many others each sample stands for.

    Most driving is calm and teaches nothing, so sideways motion without a change is kept by preference.
    """
    motion = (features[:, 0] / max(features[:, 0].std(), 1e-9)) ** 2
    interest = np.where(labels == 0, np.clip(motion / 2, 0.05, 1), 1)
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels))
    marks = np.cumsum(interest[order]) * min(2 * _MOST_SAMPLES / interest.sum(), 1)
    chosen = order[np.diff(np.floor(marks), prepend=0) > 0]
    return chosen[::2], chosen[1::2], 1 / interest


def vote(margins: Floats) -> Ints:
    """The class that wins most pairs; a tie goes to keeping the lane."""
    winners = np.where(margins > 0, *np.array(PAIRS).T)
    return np.asarray((winners[:, :, None] == np.arange(3)).sum(axis=1).argmax(axis=1))


@kernel
def couple(pairwise: Floats) -> Floats:
    """Probabilities p for which p[i] / (p[i] + p[j]) best matches the chance that i beats j, for each of `PAIRS`.

    This is Hastie and Tibshirani's iteration. A pair's weight is the probability of its two classes, since a machine
    knows nothing about samples of the third.
    """
    found, beats = np.empty(pairwise.shape), np.zeros((3, 3))
    for n, p in enumerate(found):
        for pair, (i, j) in enumerate(PAIRS):
            beats[i, j], beats[j, i] = pairwise[n, pair], 1 - pairwise[n, pair]
        p[:] = 1 / 3
        for _ in range(100):
            moved = 0.0
            for i in range(3):
                j, k = (i + 1) % 3, (i + 2) % 3
                new = ((p[i] + p[j]) * beats[i, j] + (p[i] + p[k]) * beats[i, k]) / 2
                moved, p[i] = max(moved, abs(new / p[i] - 1)), new
            if moved < 1e-6:
                break
        p /= p.sum()
    return found

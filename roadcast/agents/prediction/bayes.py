"""The Bayes filter that the SVM and the HMM share."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from roadcast.agents.model_files import Array
from roadcast.agents.prediction.features import FORGET_AFTER_S, Samples
from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.base.settings import Positive, Settings


class Chain(Settings):
    """How hidden states follow each other."""

    start: Array
    transition: Array
    """The chance of each state (column) one period after each state (row)."""
    period_s: Positive
    evidence_s: Positive
    """Smoothed samples are not independent, so only this much time of them counts as one observation."""

    @model_validator(mode="after")
    def _holds_probabilities(self) -> Self:
        if self.start.ndim != 1 or self.transition.shape != self.start.shape * 2 or self.period_s < 1e-3:
            raise ValueError("it needs a row and a column of transitions for each state, and a period of 1 ms or more")
        table = np.vstack([self.start, self.transition])
        if (table < 0).any() or not np.allclose(table.sum(axis=1), 1, atol=1e-4):
            raise ValueError("probabilities must add up to 1")
        return self

    @classmethod
    def count(cls, sequences: Sequence[Ints], states: int, period_s: float, evidence_s: float) -> Self:
        counts = np.full((states, states), 1e-3)  # so that a manoeuvre can be given up, though none was
        for sequence in sequences:
            np.add.at(counts, (sequence[:-1], sequence[1:]), 1)
        visits = counts.sum(axis=1)
        transition = (counts / visits[:, None]).round(9)
        return cls(start=visits / visits.sum(), transition=transition, period_s=period_s, evidence_s=evidence_s)

    def filter(self, samples: Samples, log_likelihood: Floats, beliefs: Floats) -> Floats:
        """The belief after each sample. `beliefs` has a row for each slot, and is brought up to date."""
        timing = self.period_s, self.evidence_s
        return _forward(samples.slot, samples.dt, log_likelihood, beliefs, self.start, self.transition, *timing)


@kernel
def _forward(
    slots: Ints,
    dt: Floats,
    log_likelihood: Floats,
    beliefs: Floats,
    start: Floats,
    transition: Floats,
    period_s: float,
    evidence_s: float,
) -> Floats:
    count = len(start)
    after, moved = np.empty((len(slots), count)), np.empty(count)
    for i, slot in enumerate(slots):
        belief = beliefs[slot, :count]
        if dt[i] > FORGET_AFTER_S:
            belief[:] = start
        else:
            steps = max(int(np.ceil(dt[i] / period_s - 0.2)), 1)
            share = min(dt[i] / (steps * period_s), 1.0)
            for _ in range(steps):
                moved[:] = 0
                for origin in range(count):
                    for target in range(count):
                        moved[target] += belief[origin] * transition[origin, target]
                for state in range(count):
                    belief[state] += share * (moved[state] - belief[state])
            weight, best = min(dt[i] / evidence_s, 1.0), log_likelihood[i].max()
            for state in range(count):
                belief[state] *= np.exp(weight * (log_likelihood[i, state] - best)) + 1e-30
            belief /= belief.sum()
        after[i] = belief
    return after

"""The case repository: successful decisions, kept for situations that come again."""

import numpy as np

from roadcast.agents.autonomy.situation import CONTEXTS, FEATURES
from roadcast.base.arrays import Floats, Ints, kernel

SLOTS = 32  # cases kept for each context; the oldest gives way
_WARNING = 6  # the place of the warning's weight among the features; the reactions follow it


@kernel
def _find(stored: Floats, age: Ints, contexts: Ints, features: Floats, tolerance: float) -> Ints:
    slots = np.full(len(contexts), -1)
    for vehicle, context in enumerate(contexts):
        best = tolerance + 1e-12
        for slot in range(SLOTS):
            # A warning that is new, weightier or of another kind outdates a case, however similar the rest is.
            if not age[context, slot] or features[vehicle, _WARNING] > stored[context, slot, _WARNING]:
                continue
            difference = 0.0
            for i in range(FEATURES):
                gap = abs(features[vehicle, i] - stored[context, slot, i])
                difference = max(difference, np.inf if i > _WARNING and gap > 0 else gap)
            if difference < best:
                best, slots[vehicle] = difference, slot
    return slots


class Cases:
    """Similarity is 1 minus the largest difference in any input, each on a scale from 0 to 1.

    The context must be the same. An average over the inputs would let fog pass for a wet road.
    """

    def __init__(self, similarity: float = 0.95) -> None:
        self.similarity = similarity
        self.features: Floats = np.zeros((CONTEXTS, SLOTS, FEATURES))
        self.scores: Floats = np.zeros((CONTEXTS, SLOTS, 3))
        self.age: Ints = np.zeros((CONTEXTS, SLOTS), np.int64)
        """Rises with each case that is stored; 0 in a free slot."""

    def __len__(self) -> int:
        return int(np.count_nonzero(self.age))

    def find(self, contexts: Ints, features: Floats) -> Ints:
        """The slot of the most similar case that may be reused, or -1."""
        return _find(self.features, self.age, contexts, features, 1 - self.similarity)

    def store(self, contexts: Ints, features: Floats, scores: Floats) -> None:
        for i in np.flatnonzero(self.find(contexts, features) < 0).tolist():
            context = contexts[i]
            if self.find(contexts[i : i + 1], features[i : i + 1])[0] < 0:  # one that was just stored may do
                slot = self.age[context].argmin()
                self.features[context, slot], self.scores[context, slot] = features[i], scores[i]
                self.age[context, slot] = self.age[context].max() + 1

    def drop(self, contexts: Ints, features: Floats) -> None:
        """Forget every case that would be reused in these situations."""
        while (found := (slots := self.find(contexts, features)) >= 0).any():
            self.age[contexts[found], slots[found]] = 0

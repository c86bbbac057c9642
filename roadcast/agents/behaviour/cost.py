"""A learnt cost: a weight for each feature."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import field_validator

from roadcast.agents.behaviour.terrain import Demonstration
from roadcast.agents.model_files import StoredModel
from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.settings import NonNegative


class Cost(StoredModel):
    weights: dict[str, NonNegative]
    """Neither weights nor features are negative, so no move on any map has a negative cost."""

    @field_validator("weights")
    @classmethod
    def _costs_something(cls, weights: dict[str, float]) -> dict[str, float]:
        if not any(weights.values()):
            raise ValueError("at least one weight must be above 0")
        return weights

    @classmethod
    def of(cls, names: Sequence[str], weights: Floats) -> Self:
        return cls(weights=dict(zip(names, weights.tolist(), strict=True)))

    def vector(self, names: Sequence[str]) -> Floats:
        """The weights in the order of these features."""
        if missing := [name for name in self.weights if name not in names]:
            raise InputError(f"the cost weighs {', '.join(missing)}, but the features here are {', '.join(names)}")
        return np.array([self.weights.get(name, 0.0) for name in names])


def totals(journeys: Sequence[Demonstration]) -> Floats:
    """Each journey's sum of each feature."""
    if not journeys or any(journey.names != journeys[0].names for journey in journeys):
        raise InputError("learning needs one or more journeys, all with the same features")
    sums = np.array([journey.features[journey.terrain.moves(journey.path)].sum(axis=0) for journey in journeys])
    if not sums.any():
        raise InputError("every feature is 0 along these journeys")
    return sums

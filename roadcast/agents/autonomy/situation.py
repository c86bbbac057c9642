"""The inputs of a decision."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from roadcast.agents.autonomy.settings import Weights
from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn

LEVELS = (2, 3, 4)
CONTEXT_FACTORS = ("road_type", "road_condition", "congestion")
DRIVER_FACTORS = ("pleasure", "interaction", "productivity")
FACTORS = CONTEXT_FACTORS + DRIVER_FACTORS
PAPER_NAMES = dict(zip(FACTORS, ("ROT", "ROC", "VCL", "DPL", "VEI", "DPR"), strict=True))
CONTEXTS = 5**3
FEATURES = 10
ALL_CONTEXTS: Ints = np.indices((5, 5, 5)).reshape(3, -1).T + 1
"""The three states of each context, by its number."""


def factor_columns(required: tuple[str, ...] = ()) -> dict[str, CsvColumn]:
    """The six factors as columns of a user's file, under our names or the paper's."""
    return {name: CsvColumn(float, (short,), name in required) for name, short in PAPER_NAMES.items()}


@dataclass(frozen=True)
class Situation:
    """What vehicles know. Each field is one value for all of them, or has one entry per vehicle."""

    road_type: ArrayLike
    """1 rural, 2 small urban, 3 urban with one lane each way, 4 urban with more, 5 motorway."""
    road_condition: ArrayLike = 5
    """1 snow or ice, 2 poor visibility, 3 wet, 4 road works, 5 good."""
    congestion: ArrayLike = 5
    """From 1, a jam, to 5, an empty road."""
    weights: ArrayLike | Weights = field(default_factory=Weights)
    """Six per vehicle, in the order of the fields of `Weights`."""
    warning_weight: ArrayLike = 0.0
    """The weight of the warning of what lies ahead (NCS); 0 without one."""
    reactions: ArrayLike = (4, 2, 1)
    """Three per vehicle: how well levels 2, 3 and 4 react to that warning, from 1 to 5."""
    highest_level: ArrayLike = 4
    sensor_health: ArrayLike = 1.0


class Inputs:
    """A situation that is checked and has one row per vehicle in each array."""

    def __init__(self, situation: Situation) -> None:
        given = situation.weights
        weights = np.array(given.as_array() if isinstance(given, Weights) else given, float, ndmin=2)
        reactions = np.array(situation.reactions, float, ndmin=2)
        if weights.shape[1:] != (6,) or reactions.shape[1:] != (3,):
            raise InputError("a situation needs six weights and three reactions for each vehicle")
        try:
            *context, warning, highest, health, _, _ = np.broadcast_arrays(
                situation.road_type,
                situation.road_condition,
                situation.congestion,
                situation.warning_weight,
                situation.highest_level,
                situation.sensor_health,
                weights[:, 0],
                reactions[:, 0],
            )
        except ValueError:
            raise InputError("the fields of a situation differ in their number of vehicles") from None
        states, total = np.array(context), np.einsum("nf->n", weights)[:, None]
        if not ((states >= 1) & (states <= 5) & (states == np.round(states))).all():
            raise InputError("road_type, road_condition and congestion must be whole numbers from 1 to 5")
        if not ((weights >= 0).all() and ((total > 0) & (total < np.inf)).all()):
            raise InputError("weights must be 0 or more, and one of them above 0")
        if not (((warning >= 0) & (warning <= 1)).all() and ((reactions >= 1) & (reactions <= 5)).all()):
            raise InputError("a warning's weight must be from 0 to 1, and its reactions from 1 to 5")
        self.states: Ints = states.T.astype(np.int64)
        self.context: Ints = (self.states - 1) @ np.array([25, 5, 1])
        self.highest_level: Ints = highest
        self.sensor_health: Floats = health
        self.features: Floats = np.empty((len(warning), FEATURES))
        """The six weights, the warning's weight and the three reactions, each on a scale from 0 to 1."""
        self.features[:, :6] = weights / total
        self.features[:, 6] = warning
        self.features[:, 7:] = reactions / 5 * (warning > 0)[:, None]

"""What can be set about the choice of a level."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from roadcast.base.arrays import Floats
from roadcast.base.settings import InputPath, NonNegative, Positive, Settings, Share
from roadcast.v2x.messages import Cause

State = Annotated[int, Field(ge=1, le=5)]
Grade = Annotated[float, Field(ge=1, le=5)]


class Weights(Settings):
    """How much each factor counts. They are scaled to sum to 1. The defaults are those of the paper's driver."""

    road_type: NonNegative = 0.1
    """ROT in the paper."""
    road_condition: NonNegative = 0.05
    """ROC."""
    congestion: NonNegative = 0.1
    """VCL."""
    pleasure: NonNegative = 0.3
    """DPL, driving pleasure."""
    interaction: NonNegative = 0.3
    """VEI, the interaction of vehicle and environment."""
    productivity: NonNegative = 0.15
    """DPR, what else the driver gets done."""

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if not self.as_array().any():
            raise ValueError("at least one weight must be above 0")
        return self

    def as_array(self) -> Floats:
        return np.array(list(self.model_dump().values()))


class Domain(Settings):
    """Where a level may be used. Outside it the level is never chosen, whatever the driver prefers."""

    road_types: tuple[State, ...] = (1, 2, 3, 4, 5)
    """1 rural, 2 small urban, 3 urban with one lane each way, 4 urban with more, 5 motorway."""
    road_conditions: tuple[State, ...] = (1, 2, 3, 4, 5)
    """1 snow or ice, 2 poor visibility, 3 wet, 4 road works, 5 good."""
    least_sensor_health: Share = 0.0
    """The share of their range that the sensors' self-test must report."""


class Level2Domain(Domain):
    """Our assumption: assistance works anywhere, unless the sensors have all but failed."""

    least_sensor_health: Share = 0.2
    """The share of their range that the sensors' self-test must report."""


class Level3Domain(Domain):
    """Our assumption: any road in good condition."""

    road_conditions: tuple[State, ...] = (5,)
    """1 snow or ice, 2 poor visibility, 3 wet, 4 road works, 5 good."""
    least_sensor_health: Share = 0.7
    """The share of their range that the sensors' self-test must report."""


class Level4Domain(Level3Domain):
    """Our assumption: wet roads too."""

    road_conditions: tuple[State, ...] = (3, 5)
    """1 snow or ice, 2 poor visibility, 3 wet, 4 road works, 5 good."""


class Response(Settings):
    """How the levels cope with one cause of warning."""

    reactions: tuple[Grade, Grade, Grade] = (4, 2, 1)
    """How well levels 2, 3 and 4 react, from 1 to 5. The paper gives the 4; the others are our assumption."""
    highest_level: Literal[2, 3, 4] = 4
    """Levels above this are out of their domain in the warned area, and from `full_weight_s` before it."""


# Our assumptions. A jam, a brake light or other vehicles' hand-overs say nothing against a vehicle's own automation.
RESPONSES: dict[Cause, Response | None] = {
    Cause.SENSORS_DEGRADED: Response(highest_level=2),
    Cause.LOW_VISIBILITY: Response(highest_level=2),
    Cause.ROAD_WORKS: Response(highest_level=2),
    Cause.LOST_GRIP: Response(),
    Cause.OBJECT_ON_ROAD: Response(),
    Cause.OTHER: Response(),
    Cause.AUTOMATION_DROPPED: Response(reactions=(4, 3, 3)),
}


class AutonomySettings(Settings):
    """CLoAS. Defaults that name no source are our assumptions."""

    enabled: bool = True
    """Without it, automated vehicles stay at their top level unless an app limits it."""
    period_s: Positive = 1.0
    """How often a vehicle looks at its situation again. A new warning is answered in the step that it arrives."""
    weights: Weights = Weights()
    """The typical driver."""
    weight_spread: NonNegative = 0.4
    """Standard deviation of the logarithm of each driver's three own weights around the typical ones."""
    profiles: InputPath | None = None
    """A CSV file of drivers' weights, in place of sampling them."""
    ratings: InputPath | None = None
    """A CSV file of ratings to learn from."""
    memory: InputPath | None = None
    """An earlier run's folder or its `autonomy.json`: start with its profiles, knowledge and cases."""
    learn_from_trips: bool = True
    """Whether each driver rates the trip on arrival."""
    forgetting: Share = 0.05
    """The share of the learnt tables' certainty that each learning step gives up."""
    floor: Annotated[float, Field(ge=0, lt=0.2)] = 1e-3
    """No learnt probability falls below about this, so that a state can come back."""
    reuse_cases: bool = True
    """Whether the case repository is used."""
    similarity: Share = 0.95
    """A successful decision is reused in a situation that is at least this similar (the paper's figure)."""
    level_2: Level2Domain = Level2Domain()
    """The operating domain of level 2. Outside it the driver drives unassisted."""
    level_3: Level3Domain = Level3Domain()
    """The operating domain of level 3."""
    level_4: Level4Domain = Level4Domain()
    """The operating domain of level 4."""
    responses: dict[Cause, Response | None] = Field(default=RESPONSES)
    """By cause of warning. Entries are added to the built-in ones; null ignores a cause."""
    warning_weight: Share = 0.4
    """The weight of a near warning of danger 1. The paper's quite high danger, read as 0.75, then gets its 0.3."""
    full_weight_s: NonNegative = 20.0
    """A warning has its full weight once its area is this near in time."""
    horizon_s: NonNegative = 40.0
    """Before that its weight rises evenly from 0, over this time."""
    margin: NonNegative = 0.02
    """By how much another level's score must beat that of the present level."""
    dwell_s: NonNegative = 10.0
    """How long a change must be wanted without a break, unless a warning or a domain forces the level down."""
    poor_visibility_m: Positive = 150.0
    """Below this visibility the road condition is 2."""
    wet_grip: Share = 0.7
    """Below this friction coefficient the road condition is 3."""
    icy_grip: Share = 0.35
    """Below this one it is 1."""

    @property
    def domains(self) -> tuple[Domain, Domain, Domain]:
        return self.level_2, self.level_3, self.level_4

    @field_validator("responses")
    @classmethod
    def _add_to_built_in(cls, given: dict[Cause, Response | None]) -> dict[Cause, Response | None]:
        return {**RESPONSES, **given}

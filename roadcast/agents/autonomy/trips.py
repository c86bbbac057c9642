"""What CLoAS learns from the fleet's trips: which decisions went well, and how drivers rated them."""

import numpy as np

from roadcast.agents.autonomy.cloas import Cloas, Decision
from roadcast.agents.autonomy.knowledge import TABLE_OF, Ratings
from roadcast.agents.autonomy.situation import ALL_CONTEXTS, CONTEXTS, DRIVER_FACTORS, FEATURES
from roadcast.base.arrays import Bools, Floats, Ints, Rows
from roadcast.v2x.behaviour import Context

# Our assumptions about the simulated drivers.
_PANIC_BRAKING = 6.0  # m/s2
_RATING_NOISE = 0.5
_TROUBLE_COSTS = 2.0  # grades
_LEARN_EVERY_S = 10.0


class TripLearning:
    """A decision succeeds if it stands until the next one without a minimum-risk manoeuvre or panic braking."""

    def __init__(self, sim: Context, cloas: Cloas) -> None:
        self._cloas = cloas
        self._taste = cloas.knowledge.mean.copy()
        """What drivers think stays put while the fleet's knowledge of it moves."""
        self._reviews: list[tuple[Ints, Floats, Bools]] = []
        self._rated: list[tuple[Ints, Bools, Ints, Floats]] = []
        self.trips_rated = 0
        sim.fleet.add_column("_case_context", np.int64, -1)
        sim.fleet.add_column("_case_features", np.float64, 0.0, (FEATURES,))
        sim.fleet.add_column("_case_failed", bool, False)
        # A stint is a context and a level. Drivers rate the one that went wrong, or else the longest.
        sim.fleet.add_column("_stint_looks", np.uint32, 0, (CONTEXTS * 3,))
        sim.fleet.add_column("_troubled_stint", np.int64, -1)

    def follow(self, sim: Context, rows: Rows, decision: Decision, periodic: bool) -> Bools:
        """Note how the standing decisions are going. Returns which vehicles have a new one."""
        fleet, inputs = sim.fleet, decision.inputs
        level = fleet.level[rows]
        stint = inputs.context * 3 + (level == 3) + 2 * (level > 3)
        trouble = fleet.acceleration[rows] < -_PANIC_BRAKING
        if "minimum_risk" in fleet:
            trouble |= fleet["minimum_risk"][rows]
        trouble &= level >= 2
        fleet["_case_failed"][rows[trouble]] = True
        fleet["_troubled_stint"][rows[trouble]] = stint[trouble]
        if periodic:
            fleet["_stint_looks"][rows, stint] += level >= 2
        new: Bools = fleet["_case_context"][rows] != inputs.context
        for warning_feature in range(6, FEATURES):
            new |= fleet["_case_features"][:, warning_feature][rows] != inputs.features[:, warning_feature]
        if len(renewed := rows[new]):
            self._close_cases(sim, renewed)
            fleet["_case_context"][renewed], fleet["_case_features"][renewed] = (
                inputs.context[new],
                inputs.features[new],
            )
        return new

    def end_trips(self, sim: Context, rows: Rows) -> None:
        self._close_cases(sim, rows)
        looks, troubled = sim.fleet["_stint_looks"][rows], sim.fleet["_troubled_stint"][rows]
        stint, drove = np.where(troubled >= 0, troubled, looks.argmax(axis=1)), looks.any(axis=1)
        if self._cloas.settings.learn_from_trips and drove.any():
            rows = rows[drove]
            annoyance = sim.fleet["pleasure_lost"][rows] if "pleasure_lost" in sim.fleet else np.zeros(len(rows))
            self._rated.append((stint[drove], troubled[drove] >= 0, sim.fleet.key[rows].view(np.int64), annoyance))
            self.trips_rated += int(drove.sum()) * sim.clock.measuring

    def digest(self, sim: Context, last: bool = False) -> None:
        """Pass what has been gathered to the fleet's knowledge and cases."""
        if not (last or sim.clock.every(_LEARN_EVERY_S)):
            return
        if self._reviews:
            self._cloas.review(*(np.concatenate(part) for part in zip(*self._reviews, strict=True)))
        if self._rated:
            stint, troubled, keys, annoyance = (np.concatenate(part) for part in zip(*self._rated, strict=True))
            context, place = np.divmod(stint, 3)
            taste = self._taste[TABLE_OF[context], place[:, None]]
            noise = np.column_stack([sim.draws.normal("rating", keys.view(np.uint64), i) for i in range(3)])
            # Noise is cut off evenly on both sides, so that the ends of the scale do not bias the mean.
            room = np.minimum(taste[:, 3:] - 1, 5 - taste[:, 3:])
            grades = taste[:, 3:] + np.clip(_RATING_NOISE * noise, -room, room) - _TROUBLE_COSTS * troubled[:, None]
            grades[:, DRIVER_FACTORS.index("pleasure")] -= annoyance
            ratings = [Ratings(place + 2, ALL_CONTEXTS[context], np.column_stack([grades, np.full(len(keys), np.nan)]))]
            for factor in range(3):
                suitability = np.full((len(keys), 4), np.nan)
                suitability[:, 3] = taste[:, factor] - _TROUBLE_COSTS * troubled
                ratings.append(Ratings(place + 2, ALL_CONTEXTS[context] * (np.arange(3) == factor), suitability))
            level, states, all_grades = (np.concatenate(part) for part in zip(*ratings, strict=True))
            self._cloas.learn(Ratings(level, states, all_grades.clip(1, 5)))
        self._reviews, self._rated = [], []

    def _close_cases(self, sim: Context, rows: Rows) -> None:
        fleet = sim.fleet
        rows = rows[fleet["_case_context"][rows] >= 0]
        if len(rows) and self._cloas.settings.reuse_cases:
            successful = ~fleet["_case_failed"][rows]
            self._reviews.append((fleet["_case_context"][rows], fleet["_case_features"][rows], successful))
        fleet["_case_failed"][rows] = False

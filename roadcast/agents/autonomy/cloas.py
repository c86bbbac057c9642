"""The decision itself: scores, operating domains and hysteresis, for one vehicle or many."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from roadcast.agents.autonomy.cases import Cases
from roadcast.agents.autonomy.knowledge import ASSUMED_RATINGS, MEMORY, Knowledge, Ratings
from roadcast.agents.autonomy.memory import Profiles, read_memory, read_profiles, write_memory
from roadcast.agents.autonomy.settings import AutonomySettings
from roadcast.agents.autonomy.situation import ALL_CONTEXTS, LEVELS, Inputs, Situation
from roadcast.base.arrays import Bools, Floats, Ints, kernel

_LEVELS = np.array(LEVELS)
_RELAPSE_WITHIN = 6  # dwell times


@kernel
def shift_weights(weights: Floats, warning_weight: Floats) -> Floats:
    """Make room for a warning. The driver's three weights shrink in proportion; the others only after those."""
    shifted = np.empty((len(weights), 6))
    for i, warning in enumerate(warning_weight):
        own = weights[i, 3] + weights[i, 4] + weights[i, 5]
        taken = min(warning, own)
        kept = 1 - (warning - taken) / max(1 - own, 1e-12), 1 - taken / max(own, 1e-12)
        for factor in range(6):
            shifted[i, factor] = weights[i, factor] * kept[factor // 3]
    return shifted


@kernel
def _score(merit: Floats, contexts: Ints, features: Floats) -> Floats:
    """Eq. 6."""
    weights, scores = shift_weights(features[:, :6], features[:, 6]), np.zeros((len(contexts), len(LEVELS)))
    for i, context in enumerate(contexts):
        for level in range(len(LEVELS)):
            for factor in range(6):
                scores[i, level] += weights[i, factor] * merit[context, factor, level]
            scores[i, level] += features[i, 6] * features[i, 7 + level]
    return scores


@kernel
def _best_levels(scores: Floats, allowed: Bools) -> Ints:
    levels = np.zeros(len(scores), np.int64)
    for i in range(len(scores)):
        best = -np.inf
        for place, level in enumerate(LEVELS):
            if allowed[i, place] and scores[i, place] > best:
                levels[i], best = level, scores[i, place]
    return levels


@dataclass(frozen=True)
class Decision:
    """One entry per vehicle. The second axis, where there is one, holds levels 2, 3 and 4."""

    level: Ints
    """The allowed level with the highest score, the lower one in a tie; 0 if none is allowed."""
    scores: Floats
    """OFtotal of eq. 6."""
    posterior: Floats
    """Eq. 1, normalised. It is reported only."""
    allowed: Bools
    """Whether the level is within its operating domain."""
    reused: Bools
    """Whether the scores came from the case repository."""
    inputs: Inputs


class Cloas:
    """The knowledge and cases of a fleet, and the decisions that follow from them."""

    def __init__(self, settings: AutonomySettings | None = None) -> None:
        self.settings = settings = settings or AutonomySettings()
        self.knowledge = Knowledge(settings.forgetting, settings.floor)
        self.knowledge.teach(Ratings.read(ASSUMED_RATINGS), weight=MEMORY)
        self.cases = Cases(settings.similarity)
        self.profiles = Profiles({}, np.empty((0, 6)))
        if settings.memory:
            self.profiles = read_memory(settings.memory, self.knowledge, self.cases)
        if settings.profiles:
            self.profiles = read_profiles(settings.profiles, settings.weights)
        if settings.ratings:
            self.knowledge.teach(Ratings.read(settings.ratings))
        self._revise_cases()
        domains = settings.domains
        self._in_domain = np.column_stack(
            [
                np.isin(ALL_CONTEXTS[:, 0], d.road_types) & np.isin(ALL_CONTEXTS[:, 1], d.road_conditions)
                for d in domains
            ]
        )
        self.least_health: Floats = np.array([domain.least_sensor_health for domain in domains])

    def decide(self, situation: Situation) -> Decision:
        inputs = Inputs(situation)
        slots = self.cases.find(inputs.context, inputs.features)
        reused = (slots >= 0) & self.settings.reuse_cases
        scores = self._score(inputs.context, inputs.features)
        scores[reused] = self.cases.scores[inputs.context[reused], slots[reused]]
        allowed = self.in_domain(inputs) & (inputs.highest_level[:, None] >= _LEVELS)
        level = _best_levels(scores, allowed)
        return Decision(level, scores, self.knowledge.posterior.take(inputs.context, axis=0), allowed, reused, inputs)

    def in_domain(self, inputs: Inputs) -> Bools:
        """Which levels the road and the sensors allow."""
        healthy = (inputs.sensor_health >= self.least_health[:, None]).T
        inside: Bools = self._in_domain.take(inputs.context, axis=0) & healthy
        return inside

    def remember(self, decision: Decision, successful: bool = True) -> None:
        """Keep decisions for reuse, or forget the cases that would repeat a failure."""
        self.review(decision.inputs.context, decision.inputs.features, np.full(len(decision.level), successful))

    def review(self, contexts: Ints, features: Floats, successful: Bools) -> None:
        """As `remember`, from the decisions' inputs alone."""
        good = contexts[successful], features[successful]
        self.cases.store(*good, self._score(*good))
        self.cases.drop(contexts[~successful], features[~successful])

    def save(self, path: Path | str) -> None:
        """Write profiles, knowledge and cases to a JSON file, for the setting `memory`."""
        write_memory(Path(path), self.profiles, self.knowledge, self.cases)

    def learn(self, ratings: Ratings) -> None:
        self.knowledge.learn(ratings)
        self._revise_cases()

    def _revise_cases(self) -> None:
        """Forget the cases that present knowledge would rank otherwise, so that they do not undo the learning."""
        contexts, slots = np.nonzero(self.cases.age)
        fresh = self._score(contexts, self.cases.features[contexts, slots])
        stale = (fresh.argsort(axis=1) != self.cases.scores[contexts, slots].argsort(axis=1)).any(axis=1)
        self.cases.scores[contexts, slots] = fresh
        self.cases.age[contexts[stale], slots[stale]] = 0

    def _score(self, contexts: Ints, features: Floats) -> Floats:
        return _score(self.knowledge.merit, contexts, features)


@dataclass(frozen=True)
class Hysteresis:
    """Turns a series of decisions into levels that do not oscillate."""

    margin: float = AutonomySettings().margin
    dwell_s: float = AutonomySettings().dwell_s

    @staticmethod
    def new_state(vehicles: int) -> Floats:
        """Per vehicle: since when another level has been wanted, when it last rose, and how many rises were undone."""
        return np.tile([np.inf, -np.inf, 0.0], (vehicles, 1))

    def settle(self, decision: Decision, level: Ints, state: Floats, now: float) -> tuple[Ints, Floats]:
        """The new levels and the new state. Pass both back with the next decision."""
        since, rose, relapses = state.T
        each, place = np.arange(len(level)), np.maximum(level - 2, 0)
        forced = (level >= 2) & ~decision.allowed[each, place]
        gain = decision.scores[each, np.maximum(decision.level - 2, 0)] - decision.scores[each, place]
        wanted = (decision.level != level) & ((gain > self.margin) | (level < 2))
        up, warned = decision.level > level, decision.inputs.features[:, 6] > 0
        since = np.where(wanted, np.minimum(since, now), np.inf)
        # Each rise that had to be undone doubles the wait for the next, so even heavy noise dies down.
        waited = now - since >= self.dwell_s * np.where(up, 2**relapses, 1) - 1e-9
        change = forced | wanted & (waited | warned & ~up)
        relapses = np.where(change & ~up, (relapses + 1) * (now - rose < _RELAPSE_WITHIN * self.dwell_s), relapses)
        state = np.column_stack([np.where(change, np.inf, since), np.where(change & up, now, rose), relapses])
        return np.where(change, decision.level, level), state

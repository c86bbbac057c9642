"""What CLoAS has learnt from ratings, by the paper's equations 2 to 4."""

from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from roadcast.agents.autonomy.situation import ALL_CONTEXTS, CONTEXT_FACTORS, DRIVER_FACTORS, LEVELS, factor_columns
from roadcast.base.arrays import Bools, Floats, Ints
from roadcast.base.errors import InputError
from roadcast.base.user_csv import CsvColumn, read_csv

ASSUMED_RATINGS = Path(__file__).with_name("assumed_ratings.csv")
RATED = (*DRIVER_FACTORS, "suitability")
STATES = np.arange(1.0, 6.0)
STEPS_TO_CONVERGE = 18  # as in the paper's figure 6
MEMORY = 200  # a collected mean rests on about this many of the latest ratings

# Satisfaction is kept for 20 kinds of context: each road type, in good condition or not, flowing or congested.
_KIND: Ints = (ALL_CONTEXTS[:, 0] - 1) * 4 + (ALL_CONTEXTS[:, 1] < 5) * 2 + (ALL_CONTEXTS[:, 2] <= 2)
_SUITABILITY_TABLES = 3 * 5
TABLES = _SUITABILITY_TABLES + 20 * 3
TABLE_OF: Ints = np.hstack([ALL_CONTEXTS - 1 + [0, 5, 10], _SUITABILITY_TABLES + 3 * _KIND[:, None] + [0, 1, 2]])
"""For each context and each of the six factors, the number of the table that speaks of it."""


def reinforce(probabilities: ArrayLike, collected: ArrayLike, forgetting: float = 0.0, floor: float = 0.0) -> Floats:
    """One step of eq. 2 to 4 towards a collected mean. The last axis holds the five states."""
    correction = 1 - np.abs(STATES - np.asarray(collected, float)[..., None]) / 4
    new = correction * np.asarray(probabilities, float) ** (1 - forgetting)
    new = np.maximum(new, floor * new.sum(axis=-1, keepdims=True))
    normalised: Floats = new / new.sum(axis=-1, keepdims=True)
    return normalised


class Ratings(NamedTuple):
    level: Ints
    states: Ints
    """Road type, road condition and congestion of each rating; 0 where it holds for any."""
    grades: Floats
    """Pleasure, interaction, productivity and suitability, from 1 to 5; NaN where not rated."""

    @classmethod
    def read(cls, path: Path | str) -> Self:
        table = read_csv(
            Path(path),
            {"level": CsvColumn(int, ("LoA",)), **factor_columns(), "suitability": CsvColumn(required=False)},
        )
        values = table.reindex(columns=["level", *CONTEXT_FACTORS, *RATED]).to_numpy(float)
        level, states, grades = values[:, 0], values[:, 1:4], values[:, 4:]
        if np.isnan(grades).all():
            raise InputError(f"{path} has no ratings: it needs one of the columns {', '.join(RATED)}")
        for names, cells, good, wanted in (
            (["level"], values[:, :1], np.isin(values[:, :1], LEVELS), "2, 3 or 4"),
            (CONTEXT_FACTORS, states, np.isin(states, STATES) | np.isnan(states), "1, 2, 3, 4, 5 or empty"),
            (RATED, grades, ~((grades < 1) | (grades > 5)), "from 1 to 5"),
        ):
            for row, column in np.argwhere(~good)[:1]:
                raise InputError(
                    f"{path}, line {table.index[row]}: {names[column]} must be {wanted}, not {cells[row, column]:g}"
                )
        return cls(level.astype(np.int64), np.nan_to_num(states).astype(np.int64), grades)

    def totals(self) -> tuple[Floats, Floats]:
        """The number and the sum of the grades that fall to each table and level."""
        count, total = np.zeros((2, TABLES, len(LEVELS)))
        situations = np.column_stack([self.level, self.states])
        _, first, group = np.unique(situations @ 6 ** np.arange(4)[::-1], return_index=True, return_inverse=True)
        groups = situations[first]
        counts, totals = np.zeros((2, len(groups), len(RATED)))
        np.add.at(counts, group, ~np.isnan(self.grades))
        np.add.at(totals, group, np.nan_to_num(self.grades))
        for (level, *states), number, amount in zip(groups.tolist(), counts, totals, strict=True):
            tables, grades = _tables_rated(*states)
            count[tables, level - 2] += number[grades]
            total[tables, level - 2] += amount[grades]
        return count, total


@cache
def _tables_rated(*states: int) -> tuple[Ints, Ints]:
    """The tables that a rating in this context speaks of, and which of its four grades goes to each."""
    stated = np.array(states) > 0
    tables = TABLE_OF[(ALL_CONTEXTS[:, stated] == np.array(states)[stated]).all(axis=1)]
    # Suitability is rated for the states that are named, or for all if none is.
    by_grade = [*tables[:, 3:].T, tables[:, :3][:, stated | ~stated.any()]]
    found = [np.unique(numbers) for numbers in by_grade]
    return np.concatenate(found), np.repeat(np.arange(4), [len(numbers) for numbers in found])


class Knowledge:
    """For each table and level: the collected mean, how many ratings it rests on, and five probabilities."""

    def __init__(self, forgetting: float = 0.05, floor: float = 1e-3) -> None:
        self.forgetting, self.floor = forgetting, floor
        self.mean: Floats = np.full((TABLES, len(LEVELS)), 3.0)
        self.count: Floats = np.zeros((TABLES, len(LEVELS)))
        self.probabilities: Floats = np.full((TABLES, len(LEVELS), 5), 0.2)
        self.refresh()

    def teach(self, ratings: Ratings, weight: float = 0.0) -> None:
        """Learn afresh every table that the ratings speak of. Each mean counts as at least `weight` ratings."""
        count, total = ratings.totals()
        rated = count > 0
        self.mean[rated], self.count[rated] = total[rated] / count[rated], np.maximum(count[rated], weight)
        self.probabilities[rated] = 0.2
        for _ in range(STEPS_TO_CONVERGE):
            self._step(rated, forgetting=0.0)
        self.refresh()

    def learn(self, ratings: Ratings) -> None:
        """Add ratings to the collected means, and take one learning step in the tables that they speak of."""
        count, total = ratings.totals()
        rated, kept = count > 0, np.minimum(self.count, MEMORY)
        self.mean[rated] = (kept * self.mean + total)[rated] / (kept + count)[rated]
        self.count += count
        self._step(rated, self.forgetting)
        self.refresh()

    def _step(self, rated: Bools, forgetting: float) -> None:
        self.probabilities[rated] = reinforce(self.probabilities[rated], self.mean[rated], forgetting, self.floor)

    def refresh(self) -> None:
        """Derive what decisions read from the probabilities."""
        expected = self.probabilities @ STATES / 5
        self.merit: Floats = expected[TABLE_OF]
        """s of eq. 7, from 0 to 1, by context, factor and level."""
        # Eq. 1, for the observed context and a satisfied driver (4 or 5).
        suitability = expected[:_SUITABILITY_TABLES].reshape(3, 5, -1)
        likelihood = self.probabilities[..., 3:].sum(axis=-1)
        likelihood[:_SUITABILITY_TABLES] = (suitability / suitability.sum(axis=1, keepdims=True)).reshape(15, -1)
        joint = (self.count.sum(axis=0) + 1) * np.maximum(likelihood, 1e-12)[TABLE_OF].prod(axis=1)
        self.posterior: Floats = joint / joint.sum(axis=1, keepdims=True)
        """The naive-Bayes posterior of each level, by context."""

"""Drivers' profiles, and the file that carries profiles, knowledge and cases to the next run."""

from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from roadcast.agents.autonomy.cases import SLOTS, Cases
from roadcast.agents.autonomy.knowledge import TABLES, Knowledge
from roadcast.agents.autonomy.settings import Grade, Weights
from roadcast.agents.autonomy.situation import CONTEXTS, DRIVER_FACTORS, FACTORS, FEATURES, factor_columns
from roadcast.agents.model_files import StoredModel
from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError
from roadcast.base.settings import NonNegative, Settings, Share
from roadcast.base.user_csv import CsvColumn, read_csv

FILE_NAME = "autonomy.json"


class Profiles(NamedTuple):
    named: dict[str, Floats]
    """Six weights by vehicle id."""
    pool: Floats
    """Every other vehicle draws one of these rows; if there are none, its weights are sampled."""


def read_profiles(path: Path, typical: Weights) -> Profiles:
    """A row per driver. A weight that is not given is the typical one."""
    table = read_csv(path, {**factor_columns(DRIVER_FACTORS), "vehicle": CsvColumn(str, ("vehicle_id",), False)})
    if table.empty:
        raise InputError(f"{path} has no profiles")
    weights = table.reindex(columns=FACTORS).fillna(typical.model_dump()).to_numpy(float)
    for row in np.flatnonzero((weights < 0).any(axis=1) | ~weights.any(axis=1))[:1]:
        raise InputError(f"{path}, line {table.index[row]}: weights must be 0 or more, and one of them above 0")
    names = table.reindex(columns=["vehicle"])["vehicle"].fillna("")
    for line, name in names[names.duplicated() & (names != "")].items():
        raise InputError(f"{path}, line {line}: vehicle {name!r} has a profile already")
    named = {name: row for name, row in zip(names, weights, strict=True) if name}
    return Profiles(named, weights[(names == "").to_numpy()])


type _ByLevel[T] = tuple[T, T, T]
type _Tables[T] = Annotated[list[_ByLevel[T]], Field(min_length=TABLES, max_length=TABLES)]
type _Weights = Annotated[list[NonNegative], Field(min_length=6, max_length=6)]


class _Case(Settings):
    context: Annotated[int, Field(ge=0, lt=CONTEXTS)]
    features: Annotated[list[Share], Field(min_length=FEATURES, max_length=FEATURES)]
    scores: _ByLevel[float]


class CloasMemory(StoredModel):
    most_megabytes = 200

    profiles: dict[str, _Weights]
    pool: list[_Weights]
    mean: _Tables[Grade]
    count: _Tables[NonNegative]
    probabilities: _Tables[tuple[Share, Share, Share, Share, Share]]
    cases: Annotated[list[_Case], Field(max_length=CONTEXTS * SLOTS)]


def write_memory(path: Path, profiles: Profiles, knowledge: Knowledge, cases: Cases) -> None:
    contexts, slots = np.nonzero(cases.age)
    oldest_first = np.argsort(cases.age[contexts, slots], kind="stable")
    memory = CloasMemory(
        profiles={name: weights.tolist() for name, weights in profiles.named.items()},
        pool=profiles.pool.tolist(),
        mean=knowledge.mean.clip(1, 5).tolist(),
        count=knowledge.count.tolist(),
        probabilities=knowledge.probabilities.tolist(),
        cases=[
            _Case(context=c, features=cases.features[c, s].tolist(), scores=cases.scores[c, s].tolist())
            for c, s in zip(contexts[oldest_first].tolist(), slots[oldest_first].tolist(), strict=True)
        ],
    )
    memory.save(path)


def read_memory(path: Path, knowledge: Knowledge, cases: Cases) -> Profiles:
    """Fill the knowledge and the cases from a file, or from the one in a run's folder."""
    path = path / FILE_NAME if path.is_dir() else path
    memory = CloasMemory.load(path)
    knowledge.mean, knowledge.count = np.array(memory.mean), np.array(memory.count)
    knowledge.probabilities = np.array(memory.probabilities)
    if not np.allclose(knowledge.probabilities.sum(axis=-1), 1):
        raise InputError(f"{path} has probabilities that do not sum to 1")
    if not all(map(any, [*memory.profiles.values(), *memory.pool])):
        raise InputError(f"{path} has a profile whose weights are all 0")
    knowledge.refresh()
    for age, case in enumerate(memory.cases, 1):
        place_in_cases = case.context, cases.age[case.context].argmin()
        cases.features[place_in_cases], cases.scores[place_in_cases] = case.features, case.scores
        cases.age[place_in_cases] = age
    named = {name: np.array(weights) for name, weights in memory.profiles.items()}
    return Profiles(named, np.array(memory.pool).reshape(-1, 6))

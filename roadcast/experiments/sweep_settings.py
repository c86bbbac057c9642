"""A sweep file, and the runs that it stands for."""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, PrivateAttr, ValidationInfo, field_validator, model_validator

from roadcast.base.errors import InputError
from roadcast.base.settings import InputPath, Positive, Settings, find_input
from roadcast.experiments.catalogue import built_in_scenarios
from roadcast.experiments.scenario import Scenario
from roadcast.experiments.settings_errors import dotted, nearest
from roadcast.experiments.yaml_input import anchor_paths, key_path, load_settings, read_yaml

CASE = "case"
MAX_RUNS = 20_000


@dataclass(frozen=True)
class PlannedRun:
    labels: dict[str, Any]
    """The value of each varied key, as it stands in the tables."""
    scenario: Scenario


def label(value: JsonValue) -> Any:
    if isinstance(value, dict | list) or value is None:
        return json.dumps(value, ensure_ascii=False)
    return float(value) if isinstance(value, float) else value


def _flatten(keys: Mapping[str, Any], prefix: str = "", whole: Collection[str] = ()) -> Iterator[tuple[str, Any]]:
    """Nested keys as dotted ones. A place, or anything with a `kind`, is one value, which replaces the old one."""
    for key, value in keys.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict) and value and not ("kind" in value or name.endswith("place") or name in whole):
            yield from _flatten(value, f"{name}.", whole)
        else:
            yield name, value


class Sweep(Settings):
    """Every combination of the varied values, each run with the same seeds."""

    format: Literal[1] = 1
    """The version of this file's layout."""
    name: str = ""
    """The title of the report; by default the file's name."""
    scenario: str
    """A built-in name, or a scenario or map file relative to the sweep file."""
    set: dict[str, JsonValue] = Field(default_factory=dict)
    """Scenario keys to change in every run."""
    vary: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = Field(default_factory=dict)
    """Scenario keys, such as `fleet.connected` or `events.0.strength`, each with a list of values."""
    cases: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """Named sets of changes, for keys that must move together. They are one more varied key, `case`."""
    seeds: int = Field(default=5, ge=1, le=MAX_RUNS)
    """How many seeds each combination runs with, counted up from the scenario's."""
    baseline: dict[str, JsonValue] = Field(default_factory=dict)
    """Values of some varied keys, against which the others are compared. By default the first combination."""
    metrics: tuple[str, ...] = ()
    """The metrics to plot. By default the main ones, and your own. The tables have them all."""
    files: tuple[InputPath, ...] = ()
    """Files and folders that your apps open by themselves. They go to the workers, and a change to them is noticed."""
    retries: int = Field(default=2, ge=0, le=10)
    """How often a run that crashed or hung is started again."""
    stall_s: Positive = 120.0
    """A run that makes no step for this many seconds of wall time has hung."""

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    _lines: dict[str, str] = PrivateAttr(default_factory=dict)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path).expanduser()
        sweep = load_settings(cls, path)
        sweep._folder = path.resolve().parent
        for place, origin in read_yaml(path).origins.items():
            if place and place[0] in ("set", "vary", "cases"):
                sweep._lines.setdefault(dotted(place[2:] if place[0] == "cases" else place[1:]), origin)
        return sweep if sweep.name else sweep.model_copy(update={"name": path.stem})

    @model_validator(mode="before")
    @classmethod
    def _is_no_scenario(cls, values: Any) -> Any:
        if isinstance(values, dict) and "map" in values:
            raise ValueError("the key 'map' belongs in a scenario file, which `roadcast run` runs")
        return values

    @field_validator("scenario")
    @classmethod
    def _find_scenario(cls, name: str, info: ValidationInfo) -> str:
        return name if name in built_in_scenarios() else str(find_input(Path(name), info))

    @field_validator("cases", mode="before")
    @classmethod
    def _allow_no_changes(cls, cases: Any) -> Any:
        return {name: changes or {} for name, changes in cases.items()} if isinstance(cases, dict) else cases

    @field_validator("vary", mode="before")
    @classmethod
    def _as_dotted_lists(cls, vary: Any) -> Any:
        if not isinstance(vary, dict):
            return vary
        lists: dict[str, Any] = {}
        for key, values in _flatten(vary):
            if key in lists:
                raise ValueError(f"{key} is given twice")
            if values is None or (isinstance(values, str) and "," in values):
                raise ValueError(f"{key} needs a list in brackets, such as [0, 0.5, 1]")
            lists[key] = values if isinstance(values, list | tuple) else [values]
        return lists

    @field_validator("set", "baseline")
    @classmethod
    def _as_dotted(cls, keys: dict[str, JsonValue], info: ValidationInfo) -> dict[str, JsonValue]:
        return dict(_flatten(keys, whole=info.data.get("vary", ())))

    @field_validator("cases")
    @classmethod
    def _as_dotted_cases(cls, cases: dict[str, dict[str, JsonValue]]) -> dict[str, dict[str, JsonValue]]:
        return {name: dict(_flatten(changes)) for name, changes in cases.items()}

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        in_cases = {key for changes in self.cases.values() for key in changes}
        if "seed" in {*self.vary, *in_cases}:
            raise ValueError("give the number of seeds as `seeds`, so that runs can be paired by seed")
        if twice := sorted(self.vary.keys() & {*in_cases, *self.set}):
            raise ValueError(f"{twice[0]} is varied, so it cannot also be in `set` or in a case")
        for key, values in self.axes.items():
            if len({*values}) < len(values):
                raise ValueError(f"vary.{key} has the same value twice. Decimals are written with a point")
        for key, value in self.baseline.items():
            if key not in self.axes:
                close = nearest(key, self.axes)
                raise ValueError(f"baseline: {key} is not varied" + (f". Did you mean {close!r}?" if close else ""))
            if label(value) not in self.axes[key]:
                raise ValueError(f"baseline: {key} never has the value {value!r}")
        if (runs := self.seeds * math.prod(map(len, self.axes.values()))) > MAX_RUNS:
            raise ValueError(f"this sweep has {runs:,} runs; the limit is {MAX_RUNS:,}")
        return self

    @property
    def axes(self) -> dict[str, list[Any]]:
        """The labels of each varied key."""
        varied = {key: [label(value) for value in values] for key, values in self.vary.items()}
        return varied | ({CASE: list(self.cases)} if self.cases else {})

    @property
    def baseline_labels(self) -> dict[str, Any]:
        chosen = {key: label(value) for key, value in self.baseline.items()}
        return chosen or {key: values[0] for key, values in self.axes.items()}

    def plan(self) -> list[PlannedRun]:
        """One seed of every combination comes first, so that a sweep that is cut short already has pairs."""
        settings = []
        for values in product(*self.vary.values()):
            varied = dict(zip(self.vary, values, strict=True))
            for case, changes in (self.cases or {"": {}}).items():
                labels = {key: label(value) for key, value in varied.items()} | ({CASE: case} if self.cases else {})
                settings.append((labels, self._scenario(self.set | changes | varied)))
        return [
            PlannedRun(labels, scenario.model_copy(update={"seed": scenario.seed + offset}))
            for offset in range(self.seeds)
            for labels, scenario in settings
        ]

    def _scenario(self, changes: Mapping[str, Any]) -> Scenario:
        # Whole sections first, so that they do not undo a change to one of their keys.
        keys = sorted(changes, key=lambda key: len(key_path(key)))
        overrides = {key: anchor_paths(Scenario, key_path(key), changes[key], self._folder) for key in keys}
        try:
            scenario = Scenario.load(self.scenario, overrides)
        except InputError as error:
            origin, _, cause = str(error).partition(": ")
            line = self._lines.get(origin.removeprefix("override ").removeprefix("cannot set "))
            raise InputError(f"{line}: {cause}" if line else str(error)) from None
        if "emissions" in scenario.record.model_fields_set:
            return scenario
        return scenario.model_copy(update={"record": scenario.record.model_copy(update={"emissions": True})})

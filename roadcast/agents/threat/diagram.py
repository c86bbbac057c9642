"""A dynamic influence diagram as plain tables, read through pyAgrum."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from roadcast.agents.threat.file_size import nodes_and_cells
from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError

BUILT_IN = Path(__file__).with_name("diagrams")
FORMATS = (".bifxml", ".xmlbif", ".xml", ".jgum", ".bgum")  # pyAgrum also reads pickles, which can run code
MOST_NODES = 300
MOST_CELLS = 2**23
MOST_MEGABYTES = 20
_ROUNDING = 1e-3  # files hold a few digits only

type Scope = tuple[str, ...]


class Table(NamedTuple):
    scope: Scope
    """A variable for each axis."""
    values: Floats


@dataclass(frozen=True)
class Diagram:
    """Two time slices. As in pyAgrum, nodes `X0` and `Xt` are one variable in the step before and now.

    Here `Xt` goes by the name `X`. The table of `X0` is the belief before the first step.
    """

    states: dict[str, tuple[str, ...]]
    """The states of each chance node, and the actions of the decision node."""
    tables: dict[str, Table]
    """For each chance node, its probabilities given its parents. The node itself is the last axis."""
    utilities: list[Table]
    """They are added up."""
    decision: str
    now_of: dict[str, str]
    """For each node of the step before, its name now."""

    @property
    def actions(self) -> tuple[str, ...]:
        return self.states[self.decision]

    @classmethod
    def load(cls, name_or_path: str | Path) -> Self:
        """`road`, `underwater`, or a file that pyAgrum's `loadID` reads."""
        import pyagrum

        path = BUILT_IN / f"{name_or_path}.bifxml" if name_or_path in ("road", "underwater") else Path(name_or_path)
        if not path.is_file():
            raise InputError(f"{path} does not exist. The built-in diagrams are road and underwater")
        if path.suffix.lower() not in FORMATS:
            raise InputError(f"{path}: a diagram's name must end in one of {', '.join(FORMATS)}")
        if path.stat().st_size > MOST_MEGABYTES * 1_000_000:
            raise InputError(f"{path} is larger than the limit of {MOST_MEGABYTES} MB for a diagram")
        try:
            _check_size(*nodes_and_cells(path))
            return cls.from_pyagrum(pyagrum.loadID(str(path)))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (pyagrum.GumException, OSError, RuntimeError, ValueError, LookupError, TypeError, SyntaxError) as error:
            raise InputError(f"{path} is not an influence diagram that pyAgrum reads: {error}") from None

    @classmethod
    def from_pyagrum(cls, source: Any) -> Self:
        nodes = {source.variable(node).name(): node for node in sorted(source.nodes())}
        _check_size(len(nodes))
        chance = [name for name, node in nodes.items() if source.isChanceNode(node)]
        decisions = [name for name, node in nodes.items() if source.isDecisionNode(node)]
        utilities = [name for name, node in nodes.items() if source.isUtilityNode(node)]
        if len(decisions) != 1 or not utilities:
            found = f"{len(decisions)} and {len(utilities)}"
            raise InputError(f"a diagram needs one decision node and at least one utility node, not {found}")
        now_of = {name: name[:-1] for name in chance if name.endswith("0") and f"{name[:-1]}t" in chance}
        renamed = {name: name for name in nodes} | {f"{name}t": name for name in now_of.values()}
        for name in nodes.keys() & now_of.values():
            raise InputError(f"the name {name} is taken by the pair {name}0 and {name}t")

        def table(tensor: Any) -> Table:
            return Table(tuple(renamed[name] for name in reversed(tensor.names)), np.array(tensor.toarray(), float))

        worth = [table(source.utility(name)) for name in utilities]
        diagram = cls(
            {renamed[name]: tuple(source.variable(name).labels()) for name in chance + decisions},
            {renamed[name]: _normalised(name, table(source.cpt(name))) for name in chance},
            [Table(scope[:-1], values[..., 0]) for scope, values in worth],
            decisions[0],
            now_of,
        )
        diagram._check()
        return diagram

    def ancestry(self, names: Iterable[str]) -> list[str]:
        """These nodes and all that they depend on, short of what the decision itself looks at."""
        found = list(dict.fromkeys(names))
        for name in found:
            found += [parent for parent in self.parents(name) if parent not in found]
        return found

    def parents(self, name: str) -> tuple[str, ...]:
        return self.tables[name].scope[:-1] if name in self.tables else ()

    def _check(self) -> None:
        if not all(np.isfinite(table.values).all() for table in self.utilities):
            raise InputError("a utility is not a finite number")
        for before, now in self.now_of.items():
            if self.states[before] != self.states[now]:
                raise InputError(f"{before} and {now}t must have the same states")
            if not set(self.parents(before)) <= self.now_of.keys():
                raise InputError(f"{before} belongs to the step before, so its parents must too")
            if self.decision in self.ancestry([now]):
                raise InputError(f"{now}t is carried from step to step, so it cannot depend on the decision")


def _check_size(nodes: int, cells: int = 0) -> None:
    if nodes > MOST_NODES:
        raise InputError(f"the diagram has {nodes} nodes, and the limit is {MOST_NODES}")
    if cells > MOST_CELLS:
        raise InputError(f"the diagram's tables have more cells than the limit of {MOST_CELLS:,}")


def _normalised(name: str, table: Table) -> Table:
    total = table.values.sum(axis=-1, keepdims=True)
    if not ((table.values >= 0).all() and (np.abs(total - 1) <= _ROUNDING).all()):
        raise InputError(f"the probabilities of {name} must be 0 or more, and sum to 1 for each state of its parents")
    return Table(table.scope, table.values / total)

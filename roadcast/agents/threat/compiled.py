"""Exact filtering and expected utilities of a diagram, for a whole fleet at once."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadcast.agents.threat.diagram import Diagram
from roadcast.agents.threat.elimination import Plan, Scope, Table
from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError

_CELLS_AT_ONCE = 2**18  # vehicles are taken in batches whose tables stay in the processor's cache

type Evidence = Mapping[str, str | ArrayLike]
"""By node: a state's name, or the likelihood of each state, once for all vehicles or in a row for each."""


@dataclass(frozen=True)
class Assessment:
    """Each array has a row per vehicle."""

    belief: Floats
    """All that is carried over. Pass it to the next step."""
    utilities: Floats
    """The expected utility of each action."""
    posteriors: dict[str, Floats]
    diagram: Diagram

    @property
    def action(self) -> Ints:
        """The place of the best action in `diagram.actions`; the first of equals."""
        best: Ints = self.utilities.argmax(axis=1)
        return best


class _Part(NamedTuple):
    """Nodes that stay independent of all others whatever is observed, so that they are filtered on their own."""

    observed: list[str]
    carried: Scope
    columns: slice
    """Where the joint belief in the carried nodes lies among the columns of a belief."""
    scope: Scope
    """The carried nodes, then those that the rest of the diagram reads."""
    plan: Plan


class _Query(NamedTuple):
    parts: list[int]
    plan: Plan


class CompiledDiagram:
    """`observed` are the nodes that may get evidence, and `report` those whose posteriors are wanted."""

    def __init__(self, diagram: Diagram, observed: Iterable[str], report: Iterable[str] = ()) -> None:
        self.diagram, self.observed, self.report = diagram, tuple(dict.fromkeys(observed)), tuple(dict.fromkeys(report))
        self._sizes = {name: len(states) for name, states in diagram.states.items()}
        for name in self.observed + self.report:
            if name not in diagram.tables or name in diagram.now_of:
                known = ", ".join(node for node in diagram.tables if node not in diagram.now_of)
                raise InputError(f"the diagram has no chance node {name!r}. It has: {known}")
            if diagram.decision in diagram.ancestry([name]):
                raise InputError(f"{name} depends on the decision, so it is not known before the decision")
        filtered = diagram.ancestry([*self.observed, *diagram.now_of.values(), *diagram.now_of])
        asked = [*self.report, *(name for table in diagram.utilities for name in table.scope)]
        later = [name for name in diagram.ancestry(asked) if name not in filtered]
        read = {*asked, *(parent for name in later for parent in diagram.parents(name))}
        self._parts: list[_Part] = []
        for nodes in self._independent_groups(filtered):
            self._parts.append(self._part(nodes, read, self._parts[-1].columns.stop if self._parts else 0))
        self._posteriors = {name: self._query([], (name,), later) for name in self.report}
        nothing = Table((diagram.decision,), np.ones(len(diagram.actions)))
        self._utilities = [self._query([table, nothing], nothing.scope, later) for table in diagram.utilities]
        plans = [part.plan for part in self._parts] + [q.plan for q in (*self._posteriors.values(), *self._utilities)]
        self._batch = max(_CELLS_AT_ONCE // max(plan.widest for plan in plans), 1)
        self.prior: Floats = np.concatenate([self._prior(part) for part in self._parts] or [np.empty(0)])
        """The belief of one vehicle before its first step."""

    def step(self, evidence: Evidence, belief: Floats | None = None) -> Assessment:
        """Move one step on from `belief`, or from the prior. An observed node that is left out has no evidence."""
        for name in evidence.keys() - set(self.observed):
            raise InputError(f"{name!r} is not one of the observed nodes: {', '.join(self.observed)}")
        given = {name: self._likelihood(name, evidence.get(name)) for name in self.observed}
        before = np.atleast_2d(self.prior if belief is None else belief)
        lengths = {len(values) for values in (before, *given.values())} - {1}
        if len(lengths) > 1 or before.shape[1:] != self.prior.shape:
            raise InputError("the belief and the evidence must be of this diagram, and for the same number of vehicles")
        count = lengths.pop() if lengths else 1
        result = Assessment(
            np.empty((count, len(self.prior))),
            np.empty((count, len(self.diagram.actions))),
            {name: np.empty((count, self._sizes[name])) for name in self.report},
            self.diagram,
        )
        for start in range(0, count, self._batch):
            rows = slice(start, min(start + self._batch, count))
            batch = {name: _vehicles_last(values, rows) for name, values in given.items()}
            self._evaluate(batch, _vehicles_last(before, rows), result, rows)
        return result

    def _evaluate(self, evidence: dict[str, Floats], before: Floats, result: Assessment, rows: slice) -> None:
        count, joints = before.shape[1], []
        for part in self._parts:
            shape = [self._sizes[name] for name in part.carried]
            joint = part.plan([before[part.columns].reshape(*shape, count), *map(evidence.__getitem__, part.observed)])
            carried = joint.reshape(math.prod(shape), -1, count).sum(axis=1)
            total = carried.sum(axis=0)
            if not (total > 0).all():
                raise InputError(f"the evidence on {', '.join(part.observed)} is impossible in this diagram")
            result.belief[rows, part.columns] = (carried / total).T
            joints.append(joint / total)

        def answer(query: _Query) -> Floats:
            return query.plan([np.ones(count), *(joints[part] for part in query.parts)]).T

        result.utilities[rows] = sum(map(answer, self._utilities))
        for name, query in self._posteriors.items():
            result.posteriors[name][rows] = answer(query)

    def _likelihood(self, name: str, given: str | ArrayLike | None) -> Floats:
        states = self.diagram.states[name]
        if given is None:
            return np.ones((1, len(states)))
        values = np.asarray(given)
        if values.dtype.kind in "UO":
            matches = values.reshape(-1, 1) == np.array(states)
            for unknown in values.reshape(-1)[~matches.any(axis=1)][:1]:
                raise InputError(f"{name} has no state '{unknown}'. It has: {', '.join(states)}")
            values = matches
        values = np.atleast_2d(values).astype(float, copy=False)
        if values.shape[1:] != (len(states),) or not ((values >= 0) & (values < np.inf)).all():
            raise InputError(f"evidence on {name} needs a likelihood of 0 or more for each of {', '.join(states)}")
        return values

    def _independent_groups(self, filtered: Sequence[str]) -> list[list[str]]:
        group = {name: {name} for name in filtered}
        for linked in [*(self.diagram.tables[name].scope for name in filtered), *self.diagram.now_of.items()]:
            merged = set().union(*(group[name] for name in linked))
            group.update(dict.fromkeys(merged, merged))
        return [sorted(nodes) for name, nodes in group.items() if name == min(nodes)]

    def _part(self, nodes: list[str], read: set[str], first_column: int) -> _Part:
        diagram = self.diagram
        before = tuple(name for name in nodes if name in diagram.now_of)
        carried = tuple(diagram.now_of[name] for name in before)
        observed = [name for name in nodes if name in self.observed]
        scope = (*carried, *(name for name in nodes if name in read and name not in carried))
        tables = [diagram.tables[name] for name in nodes if name not in before]
        plan = Plan(tables, [before, *((name,) for name in observed)], scope, self._sizes)
        width = math.prod(self._sizes[name] for name in carried)
        return _Part(observed, carried, slice(first_column, first_column + width), scope, plan)

    def _prior(self, part: _Part) -> Floats:
        before = tuple(f"{name}0" for name in part.carried)
        return Plan([self.diagram.tables[name] for name in before], [()], before, self._sizes)([np.ones(1)]).ravel()

    def _query(self, extra: list[Table], keep: Scope, later: list[str]) -> _Query:
        diagram = self.diagram
        asked = [*keep, *(name for table in extra for name in table.scope)]
        tables = [diagram.tables[name] for name in diagram.ancestry(asked) if name in later and name in diagram.tables]
        read = {*asked, *(name for table in tables for name in table.scope)}
        parts = [number for number, part in enumerate(self._parts) if not read.isdisjoint(part.scope)]
        inputs = [(), *(self._parts[number].scope for number in parts)]
        return _Query(parts, Plan(tables + extra, inputs, keep, self._sizes))


def _vehicles_last(values: Floats, rows: slice) -> Floats:
    return np.ascontiguousarray(values[rows].T if len(values) > 1 else values.T.repeat(rows.stop - rows.start, axis=1))

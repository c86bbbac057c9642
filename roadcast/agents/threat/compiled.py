"""Exact filtering and expected utilities of a diagram, for a whole fleet at once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadcast.agents.threat.circuit import Circuit, Factor
from roadcast.agents.threat.diagram import Diagram, Scope, Table
from roadcast.base.arrays import Floats, Ints
from roadcast.base.errors import InputError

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
    before: Factor
    """The joint belief in the carried nodes, in the step before."""
    after: Factor
    joint: Factor
    """The belief in the carried nodes and in those that the rest of the diagram reads."""
    total: Factor
    """The likelihood of the evidence."""


class CompiledDiagram:
    """`observed` are the nodes that may get evidence, and `report` those whose posteriors are wanted."""

    def __init__(self, diagram: Diagram, observed: Iterable[str], report: Iterable[str] = ()) -> None:
        self.diagram, self.observed, self.report = diagram, tuple(dict.fromkeys(observed)), tuple(dict.fromkeys(report))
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
        self._sizes = {name: len(states) for name, states in diagram.states.items()}
        self._circuit = circuit = Circuit(self._sizes)
        self._tables = {name: Factor.constant(table) for name, table in diagram.tables.items()}
        self._evidence = {name: circuit.blank((name,)) for name in self.observed}
        self._parts = parts = [self._part(nodes, read) for nodes in self._independent_groups(filtered)]
        posteriors = [circuit.sum([self._query([], (name,), later)], (name,)) for name in self.report]
        # A utility may be the same for every action.
        anyway = Factor.constant(Table((diagram.decision,), np.ones(len(diagram.actions))))
        worth = [self._query([Factor.constant(table), anyway], anyway.scope, later) for table in diagram.utilities]
        self._inputs = _cells([*(part.before for part in parts), *self._evidence.values()])
        outputs = [_cells([part.after for part in parts]), _cells([part.total for part in parts])]
        outputs += [factor.cells for factor in (circuit.sum(worth, anyway.scope), *posteriors)]
        self._outputs, self._splits = np.concatenate(outputs), np.cumsum([len(cells) for cells in outputs[:-1]])
        self.prior: Floats = np.concatenate([np.empty(0), *(self._prior(part.before.scope) for part in parts)])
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
        inputs, row = np.empty((len(self._inputs), lengths.pop() if lengths else 1)), 0
        for values in (before, *given.values()):
            inputs[row : row + values.shape[1]] = values.T
            row += values.shape[1]
        if not (inputs.min(initial=0) >= 0 and inputs.max(initial=0) < np.inf):
            faulty = (name for name, values in given.items() if not ((values >= 0) & (values < np.inf)).all())
            raise InputError(f"{next(faulty, 'the belief')}: likelihoods must be finite, and 0 or more")
        outputs = self._circuit.run(self._inputs, inputs, self._outputs)
        after, totals, utilities, *posteriors = (values.T for values in np.split(outputs, self._splits))
        for part, possible in zip(self._parts, (totals > 0).all(axis=0), strict=True):
            if not possible:
                raise InputError(f"the evidence on {', '.join(part.observed)} is impossible in this diagram")
        return Assessment(after, utilities, dict(zip(self.report, posteriors, strict=True)), self.diagram)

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
        if values.shape[1:] != (len(states),):
            raise InputError(f"evidence on {name} needs a likelihood for each of {', '.join(states)}")
        return values

    def _independent_groups(self, filtered: Sequence[str]) -> list[list[str]]:
        group = {name: {name} for name in filtered}
        for linked in [*(self.diagram.tables[name].scope for name in filtered), *self.diagram.now_of.items()]:
            merged = set().union(*(group[name] for name in linked))
            group.update(dict.fromkeys(merged, merged))
        return [sorted(nodes) for name, nodes in group.items() if name == min(nodes)]

    def _part(self, nodes: list[str], read: set[str]) -> _Part:
        circuit, now_of = self._circuit, self.diagram.now_of
        before = circuit.blank(tuple(name for name in nodes if name in now_of))
        carried = tuple(now_of[name] for name in before.scope)
        observed = [name for name in nodes if name in self.observed]
        scope = (*carried, *(name for name in nodes if name in read and name not in carried))
        tables = [self._tables[name] for name in nodes if name not in before.scope]
        unscaled = circuit.marginal([before, *(self._evidence[name] for name in observed), *tables], scope)
        total = circuit.sum([unscaled], ())
        joint = circuit.sum([unscaled], scope, over=total)
        return _Part(observed, before, circuit.sum([joint], carried), joint, total)

    def _prior(self, before: Scope) -> Floats:
        tables = [self._tables[name] for name in before]
        return self._circuit.marginal(tables, before).along(before).weights.ravel() if tables else np.ones(1)

    def _query(self, extra: list[Factor], keep: Scope, later: list[str]) -> Factor:
        asked = [*keep, *(name for factor in extra for name in factor.scope)]
        tables = [self._tables[name] for name in self.diagram.ancestry(asked) if name in later and name in self._tables]
        read = {*asked, *(name for table in tables for name in table.scope)}
        joints = [part.joint for part in self._parts if not read.isdisjoint(part.joint.scope)]
        return self._circuit.marginal([*joints, *tables, *extra], keep)


def _cells(factors: Sequence[Factor]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *(factor.cells.ravel() for factor in factors)])

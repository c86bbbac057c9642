"""Variable elimination, planned once as a list of multiplications that one kernel then runs for many vehicles."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from roadcast.agents.threat.diagram import Scope, Table
from roadcast.base.arrays import Floats, Ints, kernel
from roadcast.base.errors import InputError

MOST_TERMS = 2**23
_ONE = 0  # the cell that always holds 1
_TERM = np.dtype([("weight", "f8"), ("target", "u4"), ("left", "u4"), ("right", "u4"), ("divides", "?")], align=True)
_LANES = 64  # so many vehicles at a time keep a small diagram's cells in the processor's cache
_CELLS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Factor:
    """A table with an axis for each variable. Each entry is a weight times a cell, which differs between vehicles."""

    scope: Scope
    weights: Floats
    cells: Ints

    @classmethod
    def constant(cls, table: Table) -> "Factor":
        return cls(table.scope, table.values, np.full(table.values.shape, _ONE))

    def along(self, scope: Scope) -> "Factor":
        """With these axes, which include its own. The others have length 1."""
        order = [self.scope.index(name) for name in scope if name in self.scope]
        added = tuple(axis for axis, name in enumerate(scope) if name not in self.scope)
        return Factor(
            scope,
            np.expand_dims(self.weights.transpose(order), added),
            np.expand_dims(self.cells.transpose(order), added),
        )


_UNIT = Factor.constant(Table((), np.ones(())))


class Circuit:
    """State all the work with the methods that return a factor, then call `run`. What is asked twice is done once."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._sizes, self._cells, self._work = sizes, _ONE + 1, 0
        self._terms = [np.empty(0, _TERM)]
        self._products: dict[tuple[Factor, Factor, Scope], Factor] = {}

    def blank(self, scope: Scope) -> Factor:
        """New cells, such as those of an input."""
        shape, first = [self._sizes[name] for name in scope], self._cells
        self._cells += math.prod(shape)
        return Factor(scope, np.ones(shape), np.arange(first, self._cells).reshape(shape))

    def marginal(self, factors: Sequence[Factor], keep: Scope) -> Factor:
        """The product of the factors, summed over all variables but `keep`."""
        live = list(factors)
        while hidden := sorted(set(_union(live)) - set(keep)):
            users = ([factor for factor in live if name in factor.scope] for name in hidden)
            chosen = min(users, key=lambda group: self._size(_union(group)))
            live = [factor for factor in live if factor not in chosen]
            live.append(self._multiply(chosen, {*keep, *_union(live)}))
        return self._multiply(live, set(keep))

    def sum(self, factors: Sequence[Factor], scope: Scope, over: Factor | None = None) -> Factor:
        """The sum of the factors in new cells, divided by `over`, which must be a result of this method."""
        result = self.blank(scope)
        for factor in factors:
            self._add_terms(result, factor, over or _UNIT, divides=over is not None)
        return result

    def run(self, input_cells: Ints, inputs: Floats, output_cells: Ints) -> Floats:
        """Inputs and the result have a row for each cell, and a column for each vehicle."""
        outputs = np.empty((len(output_cells), inputs.shape[1]))
        lanes = max(min(_CELLS_AT_ONCE // self._cells, _LANES, inputs.shape[1]), 1)
        _run(self._program, np.empty((self._cells, lanes)), input_cells, inputs, output_cells, outputs)
        return outputs

    @cached_property
    def _program(self) -> NDArray[np.void]:
        return np.concatenate(self._terms, dtype=_TERM)

    def _size(self, scope: Scope) -> int:
        return math.prod(self._sizes[name] for name in scope)

    def _multiply(self, factors: list[Factor], needed: set[str]) -> Factor:
        """Two at a time, the smallest first, summing out each variable as soon as nothing else needs it."""
        while len(factors) > 1 or not needed.issuperset(factors[0].scope):
            left, right, *factors = [*sorted(factors, key=lambda factor: self._size(factor.scope)), _UNIT]
            factors = factors[:-1]
            scope = tuple(name for name in _union([left, right]) if name in needed or name in _union(factors))
            if (left, right, scope) not in self._products:
                self._products[left, right, scope] = self._product(left, right, scope)
            factors.append(self._products[left, right, scope])
        return factors[0]

    def _product(self, left: Factor, right: Factor, scope: Scope) -> Factor:
        union = _union([left, right])
        self._work += self._size(union)
        if self._work > MOST_TERMS:
            raise InputError(f"the diagram is too dense: exact inference takes over {MOST_TERMS:,} multiplications")
        if (left.cells == _ONE).all() and (right.cells == _ONE).all():
            summed = tuple(axis for axis, name in enumerate(union) if name not in scope)
            weights = left.along(union).weights * right.along(union).weights
            return Factor.constant(Table(scope, np.asarray(weights.sum(axis=summed))))
        result = self.blank(scope)
        self._add_terms(result, left, right)
        return result

    def _add_terms(self, result: Factor, left: Factor, right: Factor, divides: bool = False) -> None:
        union = _union([result, left, right])
        result, left, right = result.along(union), left.along(union), right.along(union)
        terms = np.empty([self._sizes[name] for name in union], _TERM)
        terms["weight"], terms["divides"] = left.weights * right.weights, divides
        terms["target"], terms["left"], terms["right"] = result.cells, left.cells, right.cells
        self._terms.append(terms[terms["weight"] != 0])


def _union(factors: Sequence[Factor]) -> Scope:
    return tuple(dict.fromkeys(name for factor in factors for name in factor.scope))


@kernel
def _run(
    terms: NDArray[np.void], cells: Floats, input_cells: Ints, inputs: Floats, output_cells: Ints, outputs: Floats
) -> None:
    for first in range(0, inputs.shape[1], cells.shape[1]):
        # Unsigned, so that the loops over vehicles need no test for negative indices and are vectorised.
        start, lanes = np.uint64(first), np.uint64(min(cells.shape[1], inputs.shape[1] - first))
        cells[:] = 0.0
        cells[_ONE] = 1.0
        for row, cell in enumerate(input_cells):
            for lane in range(lanes):
                cells[cell, lane] = inputs[row, start + lane]
        for term in terms:
            weight, target, left, right = term["weight"], term["target"], term["left"], term["right"]
            if term["divides"]:
                for lane in range(lanes):
                    cells[target, lane] += weight * cells[left, lane] / cells[right, lane]
            else:
                for lane in range(lanes):
                    cells[target, lane] += weight * cells[left, lane] * cells[right, lane]
        for row, cell in enumerate(output_cells):
            for lane in range(lanes):
                outputs[row, start + lane] = cells[cell, lane]

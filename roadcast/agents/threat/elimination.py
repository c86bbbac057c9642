"""Variable elimination that is planned once, and then run for many vehicles at a time."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Floats
from roadcast.base.errors import InputError

MOST_CELLS = 2**20
VEHICLES = "\0vehicles"
"""The name of the last axis of every table that differs between vehicles."""

type Scope = tuple[str, ...]


class Table(NamedTuple):
    scope: Scope
    """A variable for each axis."""
    values: Floats


class _Product(NamedTuple):
    operands: list[tuple[int, list[int]]]
    """For each table, its place and einsum's labels of its axes."""
    result: list[int]
    place: int


class Plan:
    """The sum, over all variables but `keep`, of the product of constant tables and of inputs given at each call.

    Whatever involves constants alone is worked out here. Inputs and the result have the vehicles as their last axis.
    """

    def __init__(self, constants: Sequence[Table], inputs: Sequence[Scope], keep: Scope, sizes: Mapping[str, int]):
        self._sizes = {**sizes, VEHICLES: 1}
        self._values: dict[int, Floats] = {len(inputs) + i: table.values for i, table in enumerate(constants)}
        self._scopes = [(*scope, VEHICLES) for scope in inputs] + [table.scope for table in constants]
        self._products: list[_Product] = []
        self.widest = 1
        """The most cells that one vehicle needs in any table."""
        live = list(range(len(self._scopes)))
        while hidden := sorted({name for place in live for name in self._scopes[place]} - {*keep, VEHICLES}):
            users = {name: [place for place in live if name in self._scopes[place]] for name in hidden}
            chosen = min(users.values(), key=lambda places: self._cells(self._union(places)))
            live = [place for place in live if place not in chosen]
            live.append(self._multiply(chosen, {*keep, *self._union(live), VEHICLES}))
        self._last = self._multiply(live, {*keep, VEHICLES})
        self._order = [self._scopes[self._last].index(name) for name in (*keep, VEHICLES)]
        needed = {place for product in self._products for place, _ in product.operands}
        self._values = {place: values for place, values in self._values.items() if place in needed}

    def __call__(self, inputs: Sequence[Floats]) -> Floats:
        values = {**self._values, **dict(enumerate(inputs))}
        for operands, result, place in self._products:
            values[place] = _einsum([(values.pop(source), labels) for source, labels in operands], result)
        return values[self._last].transpose(self._order)

    def _union(self, places: Sequence[int]) -> Scope:
        names = dict.fromkeys(name for place in places for name in self._scopes[place])
        return tuple(sorted(names, key=lambda name: name == VEHICLES))

    def _cells(self, scope: Scope) -> int:
        return math.prod(self._sizes[name] for name in scope)

    def _multiply(self, places: list[int], needed: set[str]) -> int:
        """Two at a time, the smallest first, summing out each variable as soon as nothing else needs it."""
        while True:
            places = sorted(places, key=lambda place: self._cells(self._scopes[place]))
            pair, places = places[:2], places[2:]
            union = self._union(pair)
            if self._cells(union) > MOST_CELLS:
                raise InputError(f"the diagram is too dense for exact inference: a table has over {MOST_CELLS:,} cells")
            self.widest = max(self.widest, self._cells(union))
            scope = tuple(name for name in union if name in needed or name in self._union(places))
            operands = [(place, [union.index(name) for name in self._scopes[place]]) for place in pair]
            product = _Product(operands, [union.index(name) for name in scope], len(self._scopes))
            self._scopes.append(scope)
            if VEHICLES in scope:
                self._products.append(product)
            else:
                self._values[product.place] = _einsum([(self._values[p], axes) for p, axes in operands], product.result)
            if not places:
                return product.place
            places.append(product.place)


def _einsum(operands: Sequence[tuple[Floats, list[int]]], result: list[int]) -> Floats:
    product: Floats = np.einsum(*(part for operand in operands for part in operand), result)
    return product

"""Guess, without grounding, how many ground instances a literal or a body has.

The guesses only steer the passes: a bad one costs time, and never changes an answer.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import networkx as nx

from gdl.circuit.rewrite.program import call_graph
from gdl.rules import DOES, TRUE, Clause, Literal
from gdl.shapes import Shape, canonical, find_shapes, match
from gdl.terms import Signature, Term

_MAX_ROUNDS = 100
"""Steps of recursion that are followed when counting rows."""

_SETTLED = 1.01
"""A count that grows by less than this factor in a round is final."""

_HUGE = 1e30
"""A ceiling on counts, so that products of them stay finite."""

_Table = tuple[Signature, ...]
"""A relation, and for moves also their functor."""


class RelationSize(NamedTuple):
    """The number of ground instances, and of values that each variable takes in them."""

    rows: float
    values: dict[Term, float]

    def project(self, variables: Iterable[Term]) -> "RelationSize":
        values = {variable: self.values[variable] for variable in variables}
        return RelationSize(min(self.rows, math.prod(values.values())), values)


def join(sizes: Iterable[RelationSize]) -> RelationSize:
    """Return the size of a conjunction, taking its parts to be independent."""
    rows = 1.0
    values: dict[Term, float] = {}
    for size in sizes:
        rows *= size.rows
        for variable, count in size.values.items():
            if variable in values:
                rows /= max(count, values[variable], 1)
            values[variable] = min(count, values.get(variable, count))
        rows = min(rows, _HUGE)
    return RelationSize(rows, values)


class SizeEstimates:
    """Knows which values each argument can take, and what share of their combinations occurs."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        self._shapes = find_shapes(clauses)
        self._rows: dict[_Table, float] = {}
        self._counts: dict[Term, dict[Term, float] | None] = {}
        self._capacities: dict[_Table, float] = {}
        calls = call_graph(clauses)
        self.dynamic = {TRUE, DOES, *nx.ancestors(calls, TRUE), *nx.ancestors(calls, DOES)}
        """The relations that depend on the state or the moves."""
        # Callers come before the relations that they call, so backwards takes fewer rounds.
        self._count_rows(clauses[::-1])

    def of(self, literal: Literal) -> RelationSize:
        """Return the size of a literal. A test is taken to let everything through."""
        if not literal.binds:
            return RelationSize(1, {})
        atom = canonical(literal.atom)
        if atom not in self._counts:
            found = match([atom], self._shapes)
            self._counts[atom] = None if found is None else {v: _count(found[v]) for v in found}
        if (values := self._counts[atom]) is None:
            return RelationSize(0, dict.fromkeys(atom.variables(), 0))
        return RelationSize(min(_HUGE, self._density(atom) * math.prod(values.values())), values)

    def rows(self, relation: Signature) -> float:
        """Return the number of ground atoms of a relation other than GDL's own."""
        return self._rows[relation,]

    def values(self, body: Iterable[Literal]) -> dict[Term, set[Signature]] | None:
        """Return the functors that each variable can have, or None if the body never holds."""
        found = match([canonical(each.atom) for each in body if each.binds], self._shapes)
        return None if found is None else {name: set(shape) for name, shape in found.items()}

    def _density(self, atom: Term) -> float:
        table = _table(atom)
        if atom.signature == TRUE or table not in self._rows:
            return 1
        density = self._rows[table] / max(1, self._capacities[table])
        # Independence makes chains of conditions on the state seem rarer than they are, and too
        # low a guess costs far more than too high a one.
        return math.sqrt(density) if atom.signature in self.dynamic else density

    def _capacity(self, table: _Table) -> float:
        """Count the combinations of the values of a table's arguments."""
        columns = self._shapes.get(table[0], [{}])
        if len(table) > 1 and table[1] in columns[-1]:
            columns = [columns[0], *columns[-1][table[1]]]
        return min(_HUGE, math.prod(map(_count, columns)))

    def _count_rows(self, clauses: Sequence[Clause]) -> None:
        definitions = defaultdict(list)
        for clause in clauses:
            if (head := canonical(clause.head)).signature != TRUE:
                definitions[_table(head)].append(clause)
        self._rows = dict.fromkeys(definitions, 0)
        self._capacities = {table: self._capacity(table) for table in definitions}
        calls = {
            table: {canonical(each.atom).signature for clause in definition for each in clause.body}
            for table, definition in definitions.items()
        }
        stale = list(definitions)
        for _ in range(_MAX_ROUNDS):
            grown = set()
            for table in stale:
                rows = min(sum(map(self._heads, definitions[table])), self._capacities[table])
                if rows > _SETTLED * self._rows[table]:
                    grown.add(table[0])
                self._rows[table] = rows
            stale = [table for table in definitions if not grown.isdisjoint(calls[table])]

    def _heads(self, clause: Clause) -> float:
        return join(map(self.of, clause.body)).project(clause.head.variables()).rows


def sizes_of(clauses: Sequence[Clause]) -> SizeEstimates:
    """Most passes leave most games as they are, so the next pass gets the same `SizeEstimates`."""
    return _latest_sizes(tuple(clauses))


_latest_sizes = functools.lru_cache(maxsize=2)(SizeEstimates)


def _table(atom: Term) -> _Table:
    if atom.signature == DOES and not atom.args[1].is_variable:
        return DOES, atom.args[1].signature
    return (atom.signature,)


def _count(shape: Shape) -> float:
    return min(_HUGE, sum(math.prod(map(_count, args), start=1.0) for args in shape.values()))

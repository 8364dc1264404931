"""Guess, without grounding, how many ground instances a literal or a body has.

The guesses only steer the passes: a bad one costs time, and never changes an answer. The sets of
values behind them are no guesses: they may hold too much, but never too little.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import networkx as nx

from gdl.circuit.rewrite.program import call_graph
from gdl.rules import DOES, INIT, LEGAL, NEXT, TRUE, Clause, Literal
from gdl.terms import Signature, Term

_MAX_DEPTH = 4
"""Subterms nested deeper than this are not told apart, which keeps recursive terms finite."""

_MAX_ROUNDS = 100
"""Steps of recursion that are followed when counting rows."""

_SETTLED = 1.01
"""A count that grows by less than this factor in a round is final."""

_HUGE = 1e30
"""A ceiling on counts, so that products of them stay finite."""

_SAME_VALUES = {INIT: TRUE, NEXT: TRUE, LEGAL: DOES}

_Shape = dict[Signature, list["_Shape"]]
"""A set of terms: for each functor, what may stand in each argument, regardless of the others."""

_ANY_TERM: Signature = ("", 0)
"""In a shape, stands for whatever is nested too deep to be told apart."""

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
        self._shapes: _Shape = {}
        self._rows: dict[_Table, float] = {}
        self._counts: dict[Term, dict[Term, float] | None] = {}
        self._capacities: dict[_Table, float] = {}
        calls = call_graph(clauses)
        self.dynamic = {TRUE, DOES, *nx.ancestors(calls, TRUE), *nx.ancestors(calls, DOES)}
        """The relations that depend on the state or the moves."""
        # Callers come before the relations that they call, so backwards takes fewer rounds.
        self._find_shapes(clauses[::-1])
        self._count_rows(clauses[::-1])

    def of(self, literal: Literal) -> RelationSize:
        """Return the size of a literal. A test is taken to let everything through."""
        if not literal.binds:
            return RelationSize(1, {})
        atom = _canonical(literal.atom)
        if atom not in self._counts:
            found = _match([atom], self._shapes)
            self._counts[atom] = None if found is None else {v: _count(found[v]) for v in found}
        if (values := self._counts[atom]) is None:
            return RelationSize(0, dict.fromkeys(atom.variables(), 0))
        return RelationSize(min(_HUGE, self._density(atom) * math.prod(values.values())), values)

    def rows(self, relation: Signature) -> float:
        """Return the number of ground atoms of a relation other than GDL's own."""
        return self._rows[relation,]

    def values(self, body: Iterable[Literal]) -> dict[Term, set[Signature]] | None:
        """Return the functors that each variable can have, or None if the body never holds."""
        found = _match([_canonical(each.atom) for each in body if each.binds], self._shapes)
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

    def _find_shapes(self, clauses: Sequence[Clause]) -> None:
        rules = [
            (_canonical(head), [_canonical(each.atom) for each in body if each.binds])
            for head, body, _ in clauses
        ]
        growing = True
        while growing:
            growing = False
            for head, binders in rules:
                if (found := _match(binders, self._shapes)) is not None:
                    growing |= _add(self._shapes, _instances(head, found), _MAX_DEPTH)
            rules = [(head, binders) for head, binders in rules if binders]

    def _count_rows(self, clauses: Sequence[Clause]) -> None:
        definitions = defaultdict(list)
        for clause in clauses:
            if (head := _canonical(clause.head)).signature != TRUE:
                definitions[_table(head)].append(clause)
        self._rows = dict.fromkeys(definitions, 0)
        self._capacities = {table: self._capacity(table) for table in definitions}
        calls = {
            table: {
                _canonical(each.atom).signature for clause in definition for each in clause.body
            }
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


def _canonical(atom: Term) -> Term:
    relation = _SAME_VALUES.get(atom.signature)
    return Term(relation[0], atom.args) if relation else atom


def _table(atom: Term) -> _Table:
    if atom.signature == DOES and not atom.args[1].is_variable:
        return DOES, atom.args[1].signature
    return (atom.signature,)


def _count(shape: _Shape) -> float:
    return min(_HUGE, sum(math.prod(map(_count, args), start=1.0) for args in shape.values()))


def _match(atoms: Iterable[Term], shapes: _Shape) -> dict[Term, _Shape] | None:
    """Return what each variable can stand for, or None if some atom has no instance."""
    found: dict[Term, _Shape] = {}
    pending = [(atom, shapes) for atom in atoms]
    while pending:
        term, shape = pending.pop()
        if term.is_variable:
            known = found.get(term)
            if known is None or _ANY_TERM in known:
                found[term] = shape
            elif _ANY_TERM not in shape:
                found[term] = {each: known[each] for each in known if each in shape}
        elif _ANY_TERM in shape:
            pending += [(variable, {_ANY_TERM: []}) for variable in term.variables()]
        elif term.signature in shape:
            pending += zip(term.args, shape[term.signature], strict=True)
        else:
            return None
    return found


def _instances(term: Term, found: dict[Term, _Shape]) -> _Shape:
    if term.is_variable:
        return found[term]
    return {term.signature: [_instances(arg, found) for arg in term.args]}


def _add(shape: _Shape, more: _Shape, depth: int) -> bool:
    """Add `more` to `shape`, and say whether it grew."""
    grew = False
    for signature, args in list(more.items()):
        if signature not in shape:
            shape[signature] = [{} if depth else {_ANY_TERM: []} for _ in args]
            grew = True
        if args and depth:
            for own, other in zip(shape[signature], args, strict=True):
                grew |= _add(own, other, depth - 1)
    return grew

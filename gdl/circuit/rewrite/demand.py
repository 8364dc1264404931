"""Ground a large relation only for the arguments that it can be asked about.

Authors write for Prolog, so a relation may range over every four cells of the board and yet be
called with just two such sets. This is the magic-sets transformation, with one pattern of known
arguments for each relation. The added conditions are guards, and cost no gates.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdl.circuit.rewrite.program import Program
from gdl.circuit.rewrite.sizes import sizes_of
from gdl.circuit.rewrite.split import rows_when_split
from gdl.rules import KEYWORDS, Clause, Literal
from gdl.terms import Signature, Term

_LARGE_ROWS = 300_000
"""A relation with fewer ground instances is quicker to ground whole."""

_MAX_LOSS = 1.1
"""The guards have instances too, so the pass is undone if it promises this many times as many."""

_Known = dict[Signature, list[int]]
"""For each restricted relation, the positions of the arguments that every call supplies."""


class _Call(NamedTuple):
    """An atom in a body, and the literals that give values to its variables."""

    atom: Term
    binders: tuple[Literal, ...]
    line: int


def restrict_to_demand(clauses: Sequence[Clause], large_rows: float = _LARGE_ROWS) -> Program:
    """With `large_rows` at 0, the pass is made whether it pays or not."""
    known = _known_arguments(clauses, _large_relations(clauses, large_rows))
    restricted = [
        Clause(head, (*_demand(head, known), *body), line) for head, body, line in clauses
    ]
    demands = [
        Clause(demand.atom, call.binders, call.line)
        for call in _calls(clauses, known)
        for demand in _demand(call.atom, known)
    ]
    guards = dict.fromkeys(clause.head.signature for clause in demands)
    result = [*demands, *restricted]
    if known and large_rows and rows_when_split(result) > _MAX_LOSS * rows_when_split(clauses):
        return Program(list(clauses), guards=[], helpers=[])
    return Program(result, guards=list(guards), helpers=[])


def _large_relations(clauses: Sequence[Clause], large_rows: float) -> list[Signature]:
    """Static relations are left out: under a guard, clingo would no longer see them as facts."""
    sizes = sizes_of(clauses)
    candidates = dict.fromkeys(clause.head.signature for clause in clauses)
    return [
        relation
        for relation in candidates
        if relation in sizes.dynamic
        and relation not in KEYWORDS
        and sizes.rows(relation) >= large_rows
    ]


def _known_arguments(clauses: Sequence[Clause], relations: list[Signature]) -> _Known:
    """Start from all arguments, and drop those that some call leaves open, until none is."""
    known = {relation: list(range(relation[1])) for relation in relations}
    while True:
        narrowed = dict(known)
        for atom, binders, _ in _calls(clauses, known):
            bound = {variable for binder in binders for variable in binder.atom.variables()}
            # A compound with variables counts as open, or demands could grow without end.
            narrowed[atom.signature] = [
                position
                for position in narrowed[atom.signature]
                if atom.args[position].is_ground or atom.args[position] in bound
            ]
        if narrowed == known and all(known.values()):
            return known
        known = {relation: positions for relation, positions in narrowed.items() if positions}


def _calls(clauses: Sequence[Clause], known: _Known) -> Iterator[_Call]:
    """Yield the calls to restricted relations. Values pass from left to right, as in Prolog."""
    for head, body, line in clauses:
        for place, literal in enumerate(body):
            if literal.atom.signature in known:
                before = body[:place] if literal.binds else body
                binders = (*_demand(head, known), *(each for each in before if each.binds))
                yield _Call(literal.atom, binders, line)


def _demand(atom: Term, known: _Known) -> list[Literal]:
    """Return the guard of an atom, or nothing if its relation is not restricted."""
    if atom.signature not in known:
        return []
    arguments = [atom.args[position] for position in known[atom.signature]]
    return [Literal(Term(f";demand;{atom.functor};{len(atom.args)}", arguments))]

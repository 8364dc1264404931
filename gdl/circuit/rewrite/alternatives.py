"""Give a long rule back its `or`.

Multiplying out `or` leaves clauses that differ in one literal, and each has all the instances of
the rest. A relation that stands for the alternatives lets them share those instances.
"""

from collections import defaultdict
from collections.abc import Sequence

from gdl.circuit.rewrite.sizes import join, sizes_of
from gdl.rules import Clause, Literal
from gdl.terms import Term

_MANY_ROWS = 100_000
"""Clauses with fewer ground instances are left alone: `shrink` does better with them whole."""

_MIN_GAIN = 4
"""How many times more instances a body must have than the literal that is taken out of it."""

_Context = tuple[Term, tuple[Literal, ...], frozenset[Term], int]
"""A head, its body without one literal, the variables of that literal, and its place."""


def join_alternatives(clauses: Sequence[Clause], many_rows: float = _MANY_ROWS) -> list[Clause]:
    """Return clauses that prove the same atoms, and those of their new relations."""
    sizes = sizes_of(clauses)
    groups: dict[_Context, list[Clause]] = defaultdict(list)
    for clause in dict.fromkeys(clauses):
        head, body, _ = clause
        if len(body) < 2 or (rows := join(map(sizes.of, body)).rows) < many_rows:
            continue
        for place, literal in enumerate(body):
            if literal.binds and (not many_rows or _MIN_GAIN * sizes.of(literal).rows < rows):
                rest = body[:place] + body[place + 1 :]
                groups[head, rest, frozenset(literal.atom.variables()), place].append(clause)

    replacements: dict[Clause, list[Clause]] = {}
    for number, ((head, rest, variables, place), group) in enumerate(groups.items()):
        members = [clause for clause in group if clause not in replacements]
        if len(members) > 1:
            either = Term(f";either{number}", sorted(variables))
            joined = Clause(head, (*rest[:place], Literal(either), *rest[place:]), members[0].line)
            replacements |= {
                each: [Clause(either, (each.body[place],), each.line)] for each in members
            }
            replacements[members[0]].insert(0, joined)
    return [new for clause in clauses for new in replacements.get(clause, [clause])]

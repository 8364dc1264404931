"""Split long rule bodies, so that variables are projected away before they multiply.

    (<= (far ?x ?z) (near ?x ?a) (near ?a ?b) (near ?b ?z))

has a ground instance for every path. With a helper for the first two steps, it has one for every
pair of ends. This is variable elimination, in a greedy order, wherever `sizes` says that it pays.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gdl.circuit.rewrite.program import AUTOMATON, Program
from gdl.circuit.rewrite.sizes import RelationSize, SizeEstimates, join, sizes_of
from gdl.rules import Clause, Literal
from gdl.terms import Term

_FEW_ROWS = 10_000
"""A body with fewer ground instances is left alone: `shrink` does better with it whole."""

_MIN_GAIN = 1.5
"""How many times fewer instances a split must promise."""

_MANY_TIMES_FEW = 50
"""From this many times `_FEW_ROWS`, a body is also split where that promises no gain."""

_MAX_LOSS = 1.1
"""How many times more instances such a split may make."""

_MIN_SHARED_PARTS = 4
_MIN_SHARING = 8
"""A helper that only shares work needs this many parts, and this many users for each instance."""

_HELPER = ";helper"
_GUARD = ";guard"


class _Part(NamedTuple):
    """A body literal, with what is known of it."""

    literal: Literal
    variables: frozenset[Term]
    size: RelationSize


class _Cut(NamedTuple):
    """A way to move some of a body into a helper."""

    moved: list[_Part]
    guards: list[tuple[_Part, list[Term]]]
    """The parts that stay but bind variables of the moved tests, and those variables."""
    kept: list[_Part]
    moved_rows: float
    helper_size: RelationSize
    kept_rows: float


def split_bodies(program: Program, few_rows: float = _FEW_ROWS) -> Program:
    """Return a program that proves the same atoms, and those of its new helpers."""
    return _split(program, sizes_of(program.clauses), few_rows).result


def rows_when_split(clauses: Sequence[Clause], sizes: SizeEstimates | None = None) -> float:
    """Guess how many ground rules these clauses come to, so that rewritings can be compared."""
    program = Program(list(clauses), guards=[], helpers=[])
    return _split(program, sizes or sizes_of(clauses), _FEW_ROWS).rows


def _split(program: Program, sizes: SizeEstimates, few_rows: float) -> "_Splitter":
    splitter = _Splitter(Program([], list(program.guards), list(program.helpers)), few_rows)
    for head, body, line in program.clauses:
        splitter.add(head, [_part(literal, sizes.of(literal)) for literal in body], line)
    return splitter


class _Splitter:
    def __init__(self, result: Program, few_rows: float) -> None:
        self.result = result
        self.rows = 0.0
        self._few_rows = few_rows
        self._names: dict[tuple[Term, tuple[Literal, ...]], str] = {}

    def add(self, head: Term, body: list[_Part], line: int) -> None:
        # An automaton's rules are cut already, and the guesses of their sizes run far too high.
        while not head.name.startswith(AUTOMATON) and (
            cut := _best_cut(head, body, self._few_rows)
        ):
            guards = [
                self._define(_GUARD, binder.size.project(variables), [binder], line)
                for binder, variables in cut.guards
            ]
            body = [self._define(_HELPER, cut.helper_size, cut.moved + guards, line), *cut.kept]
        self.rows += join(part.size for part in body).rows
        self.result.clauses.append(Clause(head, tuple(part.literal for part in body), line))

    def _define(self, kind: str, size: RelationSize, body: list[_Part], line: int) -> _Part:
        """Return a call to a relation with this body. Equal definitions share one relation."""
        numbers: dict[Term, Term] = {}
        literals = tuple(
            Literal(_numbered(part.literal.atom, numbers), part.literal.positive) for part in body
        )
        definition = _numbered(Term(kind, size.values), numbers), literals
        is_new = definition not in self._names
        head = Term(self._names.setdefault(definition, f"{kind}{len(self._names)}"), size.values)
        if is_new:
            (self.result.guards if kind == _GUARD else self.result.helpers).append(head.signature)
            self.add(head, body, line)
        return _part(Literal(head), size)


def _part(literal: Literal, size: RelationSize) -> _Part:
    return _Part(literal, frozenset(literal.atom.variables()), size)


def _numbered(term: Term, numbers: dict[Term, Term]) -> Term:
    """Rename variables by their order of appearance."""
    if term.is_variable:
        return numbers.setdefault(term, Term(f"?{len(numbers)}"))
    return Term(term.name, [_numbered(arg, numbers) for arg in term.args])


def _variables(parts: Iterable[_Part]) -> frozenset[Term]:
    return frozenset().union(*(part.variables for part in parts))


def _best_cut(head: Term, body: list[_Part], few_rows: float) -> _Cut | None:
    """Of the cuts that pay, return the one with the cheapest helper."""
    rows = join(part.size for part in body).rows
    if rows < few_rows:
        return None
    cuts = list(_cuts(head, body))
    paying = [cut for cut in cuts if _MIN_GAIN * (cut.moved_rows + cut.kept_rows) < rows]
    if not paying and rows >= _MANY_TIMES_FEW * few_rows:
        # A variable that the others determine, as in a sum, saves no instances by going. But it
        # may free the next one, and the grounder no longer tries all its values.
        paying = [
            cut
            for cut in cuts
            if len(cut.moved) > 1
            and not cut.guards
            and cut.moved_rows + cut.kept_rows < _MAX_LOSS * rows
        ] or _shared_parts(head, body, rows)
    return min(paying, key=lambda cut: (cut.moved_rows, cut.kept_rows), default=None)


def _cuts(head: Term, body: list[_Part]) -> Iterator[_Cut]:
    """For each variable that the head lacks, yield the cut that eliminates it."""
    in_head = frozenset(head.variables())
    for variable in sorted(_variables(body) - in_head):
        scope = _variables(part for part in body if variable in part.variables)
        outside = in_head | _variables(part for part in body if not part.variables <= scope)
        local = scope - outside
        moved, kept = [], []
        for part in body:
            if part.variables & local or (part.variables <= scope and _is_selective(part)):
                moved.append(part)
            else:
                kept.append(part)
        if kept:
            yield _cut(moved, kept, outside)


def _shared_parts(head: Term, body: list[_Part], rows: float) -> list[_Cut]:
    """Return the cuts that take out the most parts which are the same for many instances.

    These eliminate no variable, but the AND of those parts is then worked out once.
    """
    cuts = []
    for variable in sorted(_variables(body)):
        kept = [part for part in body if variable in part.variables]
        moved = [part for part in body if variable not in part.variables]
        if len(moved) >= _MIN_SHARED_PARTS:
            cut = _cut(moved, kept, _variables(kept).union(head.variables()))
            if _MIN_SHARING * cut.moved_rows < rows:
                cuts.append(cut)
    most = max((len(cut.moved) for cut in cuts), default=0)
    return [cut for cut in cuts if len(cut.moved) == most]


def _is_selective(part: _Part) -> bool:
    """Say whether a part rules out most combinations of its variables' values."""
    return bool(part.size.values) and 2 * part.size.rows < math.prod(part.size.values.values())


def _cut(moved: list[_Part], kept: list[_Part], outside: frozenset[Term]) -> _Cut:
    guards = _guards(moved, kept)
    inner = join(
        [*(part.size for part in moved), *(part.size.project(bound) for part, bound in guards)]
    )
    helper = inner.project(variable for variable in inner.values if variable in outside)
    outer = join([helper, *(part.size for part in kept)])
    return _Cut(moved, guards, kept, inner.rows, helper, outer.rows)


def _guards(moved: list[_Part], kept: list[_Part]) -> list[tuple[_Part, list[Term]]]:
    """Bind the variables of moved tests, each time by the part that knows most of the helper's."""
    scope = _variables(moved)
    unbound = scope - _variables(part for part in moved if part.literal.binds)
    guards = []
    while unbound:
        binders = [part for part in kept if not unbound.isdisjoint(part.size.values)]
        binder = max(
            binders, key=lambda part: (len(part.variables & unbound), len(part.variables & scope))
        )
        guards.append((binder, [variable for variable in binder.size.values if variable in scope]))
        unbound -= binder.variables
    return guards

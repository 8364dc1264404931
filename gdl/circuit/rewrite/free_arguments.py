"""Take out of a large relation the arguments that a rule leaves free.

    (<= (apart ?x1 ?y1 ?x2 ?y2) (distinct ?x1 ?x2) (index ?x1) (index ?y1) (index ?x2) (index ?y2))

says nothing of ?y1 and ?y2 but their range, and yet has an instance for each pair of them. The rule
goes to a variant of `apart` without those arguments, and a call becomes one call to each variant.
The caller may then leave them free in turn. So "the line is clear, ignoring this cell" falls into
"the line is clear" and the few cases in which the cell is on the line.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gdl.circuit.rewrite.program import relevant_clauses
from gdl.circuit.rewrite.sizes import SizeEstimates, sizes_of
from gdl.circuit.rewrite.split import rows_when_split
from gdl.rules import KEYWORDS, Clause, Literal
from gdl.terms import Signature, Term, most_general

_LARGE_ROWS = 20_000
"""A relation with fewer ground instances is quicker to ground whole."""

_MAX_COPIES = 64
"""The most clauses that one may become, as each call multiplies it by its number of variants."""

_MAX_LOSS = 2
"""The pass is undone if it promises this many times the ground rules. Its guesses run high."""

_Variant = tuple[frozenset[str], ...]
"""For each argument, the unary relations that it ranges over if it is free, and otherwise none."""


def drop_free_arguments(clauses: Sequence[Clause], large_rows: float = _LARGE_ROWS) -> list[Clause]:
    """Return clauses that prove the same atoms of GDL's keywords.

    With `large_rows` at 0, the pass is made whether it pays or not.
    """
    sizes = sizes_of(clauses)
    relations = {
        head.signature
        for head, body, _ in clauses
        if len(head.args) > 1
        and head.signature not in KEYWORDS
        and (sizes.rows(head.signature) >= large_rows or _is_product(head, body, sizes))
    }
    if all(sizes.rows(relation) < large_rows for relation in relations):
        return list(clauses)
    while excess := (variants := _Variants(clauses, relations, sizes)).discover():
        relations.remove(excess)
    result = relevant_clauses(variants.rewritten())
    if large_rows and rows_when_split(result) > _MAX_LOSS * rows_when_split(clauses):
        return list(clauses)
    return result


def _is_range(literal: Literal, sizes: SizeEstimates) -> bool:
    atom = literal.atom
    return literal.positive and len(atom.args) == 1 and atom.signature not in sizes.dynamic


def _is_product(head: Term, body: Sequence[Literal], sizes: SizeEstimates) -> bool:
    """Small as it is, `cell` as a pair of `index` would hide the ranges from larger relations."""
    return bool(body) and all(_is_range(each, sizes) for each in body) and not head.is_ground


class _Variants:
    def __init__(
        self, clauses: Sequence[Clause], relations: set[Signature], sizes: SizeEstimates
    ) -> None:
        self._clauses = clauses
        self._sizes = sizes
        self._variants: dict[Signature, list[_Variant]] = {each: [] for each in relations}
        self._facts: dict[Signature, set[Signature]] = defaultdict(set)
        for head, body, _ in clauses:
            if not body and len(head.args) == 1 and not head.args[0].args:
                self._facts[head.signature].add(head.args[0].signature)

    def discover(self) -> Signature | None:
        """Find all variants, or else return a relation that has too many."""
        growing = True
        while growing:
            growing = False
            for clause in reversed(self._clauses):
                counts = [
                    (len(self._variants[each.atom.signature]), each.atom.signature)
                    for each in clause.body
                    if each.positive and each.atom.signature in self._variants
                ]
                if math.prod(count for count, _ in counts) > _MAX_COPIES:
                    return max(counts)[1]
                if (known := self._variants.get(clause.head.signature)) is not None:
                    for body in self._bodies(clause.body):
                        if (variant := self._variant(clause.head, body)) not in known:
                            known.append(variant)
                            growing = True
        # A relation that turns out to have no free argument keeps its rules and its name.
        self._variants = {
            relation: known for relation, known in self._variants.items() if any(map(any, known))
        }
        return None

    def rewritten(self) -> Iterator[Clause]:
        for head, written, line in self._clauses:
            values = self._sizes.values(written) or {}
            for body in self._bodies(written):
                new_head, ranges = (
                    self._parts(head, self._variant(head, body))
                    if head.signature in self._variants
                    else (head, [])
                )
                kept = (each for each in body if each not in ranges)
                literals = (part for each in kept for part in self._denials(each, values))
                yield Clause(new_head, tuple(literals), line)
        # A whole relation is still needed where `_denials` has to leave it.
        for relation, variants in sorted(self._variants.items()):
            whole = most_general(relation)
            yield from (Clause(whole, self._call(whole, each), 0) for each in variants)

    def _bodies(self, body: Sequence[Literal]) -> Iterator[list[Literal]]:
        """Yield the body once for each choice of variants for its positive calls."""
        ways = [
            [self._call(each.atom, variant) for variant in self._variants[each.atom.signature]]
            if each.positive and each.atom.signature in self._variants
            else [(each,)]
            for each in body
        ]
        for choice in itertools.product(*ways):
            yield list(dict.fromkeys(itertools.chain.from_iterable(choice)))

    def _variant(self, head: Term, body: Sequence[Literal]) -> _Variant:
        ranges = defaultdict(set)
        uses = Counter(head.variables())
        for literal in body:
            if _is_range(literal, self._sizes) and literal.atom.args[0].is_variable:
                ranges[literal.atom.args[0]].add(literal.atom.functor)
            else:
                uses.update(literal.atom.variables())
        return tuple(frozenset(ranges[arg] if uses[arg] == 1 else ()) for arg in head.args)

    def _parts(self, atom: Term, variant: _Variant) -> tuple[Term, list[Literal]]:
        """Return an atom as one of a variant, and the ranges of the arguments that this lacks."""
        number = self._variants[atom.signature].index(variant)
        arguments = list(zip(atom.args, variant, strict=True))
        kept = [arg for arg, names in arguments if not names]
        ranges = [Literal(Term(name, [arg])) for arg, names in arguments for name in sorted(names)]
        return Term(f";variant{number};{atom.functor};{len(atom.args)}", kept), ranges

    def _call(self, atom: Term, variant: _Variant) -> tuple[Literal, ...]:
        narrow, ranges = self._parts(atom, variant)
        return Literal(narrow), *ranges

    def _denials(self, literal: Literal, values: dict[Term, set[Signature]]) -> list[Literal]:
        """Deny each variant in place of the relation, if all arguments are sure to be in range."""
        atom = literal.atom
        if literal.positive or atom.signature not in self._variants:
            return [literal]
        parts = [self._parts(atom, variant) for variant in self._variants[atom.signature]]
        tests = (each.atom for _, ranges in parts for each in ranges)
        if all(
            values.get(test.args[0], {test.args[0].signature}) <= self._facts[test.signature]
            for test in tests
        ):
            return [Literal(narrow, positive=False) for narrow, _ in parts]
        return [literal]

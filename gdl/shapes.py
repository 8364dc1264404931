"""Which terms can stand in each argument of each relation, found without grounding.

The sets may hold too much, but never too little.
"""

import itertools
from collections.abc import Iterable, Sequence

from gdl.rules import DOES, INIT, LEGAL, NEXT, TRUE, Clause
from gdl.terms import Signature, Term

Shape = dict[Signature, list["Shape"]]
"""A set of terms: for each functor, what may stand in each argument, regardless of the others."""

ANY_TERM: Signature = ("", 0)
"""In a shape, stands for whatever is nested too deep to be told apart, or is not bound at all."""

_MAX_DEPTH = 4
"""Subterms nested deeper than this are not told apart, which keeps recursive terms finite."""

_SAME_VALUES = {INIT: TRUE, NEXT: TRUE, LEGAL: DOES}


def find_shapes(clauses: Sequence[Clause]) -> Shape:
    """Return the shape of all atoms that can hold, each in its `canonical` form."""
    shapes: Shape = {}
    # Callers come before the relations that they call, so backwards takes fewer rounds.
    rules = [
        (canonical(head), [canonical(each.atom) for each in body if each.binds])
        for head, body, _ in reversed(clauses)
    ]
    growing = True
    while growing:
        growing = False
        for head, binders in rules:
            if (found := match(binders, shapes)) is not None:
                growing |= _add(shapes, _instances(head, found), _MAX_DEPTH)
        rules = [(head, binders) for head, binders in rules if binders]
    return shapes


def canonical(atom: Term) -> Term:
    """What `init` and `next` make is what can be `true`, and a role `does` what is `legal`."""
    relation = _SAME_VALUES.get(atom.signature)
    return Term(relation[0], atom.args) if relation else atom


def match(atoms: Iterable[Term], shapes: Shape) -> dict[Term, Shape] | None:
    """Return what each variable can stand for, or None if some atom has no instance."""
    found: dict[Term, Shape] = {}
    pending = [(atom, shapes) for atom in atoms]
    while pending:
        term, shape = pending.pop()
        if term.is_variable:
            known = found.get(term)
            if known is None or ANY_TERM in known:
                found[term] = shape
            elif ANY_TERM not in shape:
                found[term] = {each: known[each] for each in known if each in shape}
        elif ANY_TERM in shape:
            pending += [(variable, {ANY_TERM: []}) for variable in term.variables()]
        elif term.signature in shape:
            pending += zip(term.args, shape[term.signature], strict=True)
        else:
            return None
    return found


def combinations(columns: Sequence[Shape], most: int) -> list[tuple[Term, ...]] | None:
    """List each way to take a term from every shape, or return None if there are over `most`."""
    choices = []
    for shape in columns:
        terms: list[Term] = []
        for (name, _), args in shape.items():
            if ANY_TERM in shape or (inner := combinations(args, most)) is None:
                return None
            terms += [Term(name, each) for each in inner]
        choices.append(sorted(terms))
    found = list(itertools.islice(itertools.product(*choices), most + 1))
    return found if len(found) <= most else None


def _instances(term: Term, found: dict[Term, Shape]) -> Shape:
    if term.is_variable:
        return found.get(term, {ANY_TERM: []})
    return {term.signature: [_instances(arg, found) for arg in term.args]}


def _add(shape: Shape, more: Shape, depth: int) -> bool:
    """Add `more` to `shape`, and say whether it grew."""
    grew = False
    for signature, args in list(more.items()):
        if signature not in shape:
            shape[signature] = [{} if depth else {ANY_TERM: []} for _ in args]
            grew = True
        if args and depth:
            for own, other in zip(shape[signature], args, strict=True):
                grew |= _add(own, other, depth - 1)
    return grew

"""Which fluents a game's rules can make, and which of them is nearest to a mistyped one."""

import difflib
from collections.abc import Iterable

from gdl import Rulesheet, Term
from gdl.language.kif import abbreviate
from gdl.language.writing import infix_term
from gdl.rules import INIT, KIF, NEXT, TRUE
from gdl.shapes import ANY_TERM, Shape, canonical, find_shapes, match
from gdl.terms import Signature, instantiated, integer, matched
from ggp_player.errors import UsageError


class Fluents:
    """It judges without grounding, so it may allow too much, but never too little."""

    def __init__(self, rulesheet: Rulesheet) -> None:
        self._rulesheet = rulesheet
        clauses = rulesheet.played.clauses
        self._shapes = find_shapes(clauses)
        self._makers = [each for each in clauses if each.head.signature in (INIT, NEXT)]
        self._shape: Shape = self._shapes.get(TRUE, [{}])[0]

    @property
    def kinds(self) -> set[Signature]:
        return self._shape.keys() - {ANY_TERM}

    @property
    def names(self) -> set[str]:
        """Of the relations, as the rules spell them."""
        return {self._rulesheet.spelling.get(name, name) for name, _ in self.kinds}

    def __contains__(self, fluent: Term) -> bool:
        """A rule that only keeps a fluent does not make it."""
        itself = Term(TRUE[0], [fluent])
        for head, body, _ in self._makers:
            if (binding := matched(head.args[0], fluent)) is not None:
                needs = [canonical(instantiated(each.atom, binding)) for each in body if each.binds]
                if itself not in needs and match(needs, self._shapes) is not None:
                    return True
        return False

    def is_fixed(self, kind: Signature) -> bool:
        """Whether the only rules for a relation keep it as it began."""
        rules = [
            (Term(TRUE[0], head.args), [each.atom for each in body])
            for head, body, _ in self._makers
            if head.signature == NEXT
            and (head.args[0].is_variable or head.args[0].signature == kind)
        ]
        return bool(rules) and all(body == [kept] for kept, body in rules)

    def check(self, fluents: Iterable[Term]) -> None:
        for fluent in fluents:
            if fluent.is_ground and fluent not in self:
                nearest = _nearest(fluent, self._shape)
                hint = f"; did you mean {self.written(nearest)}?" if nearest in self else ""
                raise UsageError(
                    f"the rules cannot make the fluent {abbreviate(self.written(fluent))}{hint}"
                )

    def written(self, fluent: Term) -> str:
        spelled = fluent.respelled(self._rulesheet.spelling)
        return str(spelled) if self._rulesheet.language == KIF else infix_term(spelled)


def _nearest(term: Term, shape: Shape) -> Term:
    if ANY_TERM in shape or not shape:
        return term

    def likeness(signature: Signature) -> tuple[float, bool]:
        name, arity = signature
        typed, known = integer(term), integer(Term(name))
        if typed is not None and known is not None:
            return 1 / (1 + abs(typed - known)), True
        return difflib.SequenceMatcher(None, term.functor, name).ratio(), arity == len(term.args)

    name, arity = max(sorted(shape), key=likeness)
    args = [*term.args, *[Term("")] * arity]
    return Term(name, map(_nearest, args, shape[name, arity]))

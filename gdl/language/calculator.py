"""A reasoner that works built-ins out, and so knows no limits of range."""

from collections.abc import Iterable, Iterator, Sequence

from gdl.language import arithmetic
from gdl.language.top_down import is_guard
from gdl.reasoner import Reasoner
from gdl.rules import Clause, Literal, Rulesheet
from gdl.terms import Move, Signature, Term


class Calculator(Reasoner):
    """It also takes guards for granted, since a person may ask what no rule does."""

    def __init__(
        self, rulesheet: Rulesheet, state: Iterable[Term], moves: Sequence[Move] | None, steps: int
    ) -> None:
        self._rulesheet, has_built_ins = rulesheet, arithmetic.has_built_ins(rulesheet)
        self.is_call = arithmetic.built_ins(rulesheet.rules) if has_built_ins else lambda _: False
        self.usual = arithmetic.usual_range(rulesheet.rules if has_built_ins else ())
        self.calculating: set[Signature] = set()
        """The relations that use a built-in, by themselves or through others."""
        super().__init__(rulesheet, state, moves, steps)
        rules = [each for each in rulesheet.rules if each.body and has_built_ins]
        uses = [(e.head.signature, e.atoms()) for e in rules if not is_guard(rulesheet, e.head)]
        while more := {
            relation
            for relation, atoms in uses
            if relation not in self.calculating and any(map(self.calculates, atoms))
        }:
            self.calculating |= more

    def calculates(self, atom: Term) -> bool:
        return atom.signature in self.calculating or self.is_call(atom)

    def in_order(self, clause: Clause, bound: Iterable[Term]) -> Iterator[Literal]:
        """Whatever calculates waits for the conditions that can give it its inputs."""
        known = set(bound)
        pending = list(super().in_order(clause, known))

        def rank(literal: Literal) -> int:
            atom = literal.atom
            if not literal.binds:
                return 0 if known >= set(atom.variables()) else 4
            if self.is_call(atom):
                return 0 if known >= set(Term("", arithmetic.inputs(atom)).variables()) else 3
            return 2 if atom.signature in self.calculating else 1

        while pending:
            literal = min(pending, key=rank) if clause.head.signature in self.calculating else None
            pending.remove(literal := literal or pending[0])
            known.update(literal.atom.variables())
            yield literal

    def _matching_facts(self, atom: Term) -> list[Term]:
        if self.is_call(atom):
            return list(arithmetic.solutions(atom, self.usual))
        is_granted = atom.is_ground and is_guard(self._rulesheet, atom)
        return [atom] if is_granted else super()._matching_facts(atom)

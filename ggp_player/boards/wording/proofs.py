"""What the truth of an atom rests on in one position, as the rules prove it."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gdl import EngineError, Move, Rulesheet, Term
from gdl.reasoner import Reasoner
from gdl.rules import DISTINCT, DOES, TRUE
from gdl.terms import instantiated

_STEPS = 60_000
"""For all of a prover's questions: about a second."""


class Proof(NamedTuple):
    fluents: frozenset[Term] = frozenset()
    """Those that had to be true."""
    moves: frozenset[Term] = frozenset()
    """Those that had to be made."""
    derived: tuple[Term, ...] = ()
    """The atoms that rules gave on the way, the outermost first."""
    denied: tuple[Term, ...] = ()
    """The atoms that had to be false."""


class Prover:
    """Once its steps are spent it answers None. Each thread needs a prover of its own."""

    def __init__(
        self, rulesheet: Rulesheet, state: Iterable[Term], moves: Sequence[Move] | None = None
    ) -> None:
        self._reasoner = Reasoner(rulesheet, state, moves, _STEPS)
        self._roles = rulesheet.roles

    def move_to(self, state: Iterable[Term], moves: Sequence[Move] | None = None) -> None:
        self._reasoner.move_to(state, moves)

    def answers(self, pattern: Term) -> list[Term] | None:
        with contextlib.suppress(EngineError, RecursionError):
            if pattern.is_ground:
                return [pattern] * self._reasoner.holds(pattern)
            return self._reasoner.answers(pattern)
        return None

    def proof(self, *atoms: Term) -> Proof:
        """Return one proof of those of the ground atoms that hold."""
        reached = [atom for atom in atoms if self.answers(atom)]
        seen, derived, denied = set(reached), list[Term](), list[Term]()
        for atom in reached:
            if (reason := self._reasoner.reasons.get(atom)) and reason.clause.body:
                derived.append(atom)
                for literal in reason.clause.body:
                    part = instantiated(literal.atom, reason.binding)
                    if part not in seen and part.signature != DISTINCT:
                        seen.add(part)
                        (reached if literal.positive else denied).append(part)
        fluents, moves = (
            frozenset(atom.args[-1] for atom in reached if atom.signature == given)
            for given in (TRUE, DOES)
        )
        return Proof(fluents, moves, tuple(derived), tuple(denied))

    def proof_of_goals(self, goals: Mapping[int, int]) -> Proof:
        """The goals are by seat."""
        return self.proof(*(Term("goal", [self._roles[s], Term(str(n))]) for s, n in goals.items()))


def fluents_read(rulesheet: Rulesheet, atom: Term) -> set[Term]:
    """Return the patterns of the fluents on which an atom's relation may depend."""
    needed = rulesheet.needed_by([atom.signature])
    bodies = (body for head, body, _ in rulesheet.clauses if head.signature in needed)
    atoms = [atom, *(literal.atom for body in bodies for literal in body)]
    return {each.args[0] for each in atoms if each.signature == TRUE}

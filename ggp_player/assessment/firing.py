"""Find which rules fire in a turn, by a second circuit in which each rule also sets a fluent."""

import contextlib
import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

import gdl
from gdl import JointMove, Rulesheet, State, Term
from gdl.circuit.engine import CircuitGame
from gdl.circuit.limits import DEFAULT_LIMITS
from gdl.language.kif import abbreviate
from gdl.language.writing import quoted
from gdl.rules import NO_LINE, TERMINAL, Rule

_FIRED = "rule_has_fired_"


class IdleRule(NamedTuple):
    line: int
    head: str
    is_proven: bool
    """It can never fire. Any other may only be rare."""


class Firing:
    def __init__(self, rulesheet: Rulesheet, seconds: float, any_moves: JointMove) -> None:
        """`any_moves` serve where a game has ended. `seconds` are the most for the build."""
        self._rulesheet, self._any_moves = rulesheet, any_moves
        written = (each for each in rulesheet.played.rules if each.body and each.line != NO_LINE)
        self._rules = {Term(_FIRED, [Term(str(n))]): each for n, each in enumerate(written)}
        probes = [Rule(Term("next", [mark]), e.body, e.line) for mark, e in self._rules.items()]
        probed = dataclasses.replace(rulesheet, rules=(*rulesheet.rules, *probes))
        self._marks, self._game = frozenset(self._rules), None
        limits = DEFAULT_LIMITS._replace(seconds=seconds)
        with contextlib.suppress(gdl.GdlError):  # Then `is_known` is false.
            self._game = gdl.load(probed, "circuit", limits=limits)

    @property
    def is_known(self) -> bool:
        return self._game is not None

    def ending(self, state: State) -> str:
        """Say which rules make a state terminal; or nothing, if that is not known."""
        fired = self._fired(state, self._any_moves)
        ends = (
            e for mark, e in self._rules.items() if mark in fired and e.head.signature == TERMINAL
        )
        return "; ".join(dict.fromkeys(map(self._conditions, ends)))

    def idle_rules(self, turns: Iterable[tuple[State, JointMove | None]]) -> list[IdleRule]:
        """Return the rules that fire on none of these turns."""
        if not isinstance(self._game, CircuitGame):
            return []
        each_turn = (self._fired(state, moves or self._any_moves) for state, moves in turns)
        fired, possible = frozenset().union(*each_turn), self._marks & {*self._game.circuit.fluents}
        # One sentence may have been read as several rules.
        places = {n: (e.line, quoted(self._rulesheet, e.head)) for n, e in self._rules.items()}
        idle = set(places.values()) - {places[mark] for mark in fired}
        may_fire = {places[mark] for mark in possible}
        return [IdleRule(*each, is_proven=each not in may_fire) for each in sorted(idle)]

    def _fired(self, state: State, moves: JointMove) -> frozenset[Term]:
        if self._game is None:
            return frozenset()
        return self._marks & self._game.unchecked_next_state(state, moves)

    def _conditions(self, rule: Rule) -> str:
        conditions = " ".join(quoted(self._rulesheet, each) for each in rule.body)
        return f"line {rule.line}: {abbreviate(conditions)}"

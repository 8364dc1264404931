"""A game whose rules run in SWI-Prolog, in a process of their own."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gdl.checks.rule_graph import RuleGraph
from gdl.game import Game, GoalValues, LegalMoves
from gdl.prolog.relations import Relations
from gdl.prolog.session import Session
from gdl.prolog.symbols import FIELD_SEPARATOR, MoveNumbers, Symbols, read_goals
from gdl.prolog.translation import load_game
from gdl.rules import Rulesheet
from gdl.terms import JointMove, State, Term

if TYPE_CHECKING:
    from gdl.simulator import Simulator

_BYTES_PER_FLUENT = 16
_MIN_FLUENTS = 64
"""Many games start from an empty board, so the initial state understates the later ones."""

# A rough fit to the benchmark games, for one turn of a playout.
_NANOSECONDS_PER_FLUENT = 1_000
_NANOSECONDS_PER_LITERAL = 400
_KEY = operator.attrgetter("key")
"""Terms sort by it anyway, but far more slowly."""


class PrologGame(Game):
    """Takes any valid rulesheet. Safe to call from several threads, which then take turns.

    Raises `PrologUnavailableError` without a working SWI-Prolog. A call that exhausts Prolog's
    memory, or loses its process, raises `EngineError`; the next call starts a new process.
    """

    engine = "prolog"

    def __init__(self, rulesheet: Rulesheet, graph: RuleGraph) -> None:
        super().__init__(rulesheet)
        self._last_legal: tuple[State, LegalMoves] | None = None
        self._symbols = Symbols(rulesheet.spelling)
        self._moves = MoveNumbers(self._symbols)
        load = functools.partial(load_game, Relations(rulesheet, graph), self.roles, self._symbols)
        self._session = Session(rulesheet.source, load)
        self.initial_state = frozenset(self._symbols.decode_all(self._session.ask("initial_state")))

    @property
    def state_bytes(self) -> int:
        return _BYTES_PER_FLUENT * max(2 * len(self.initial_state), _MIN_FLUENTS)

    def is_terminal(self, state: State) -> bool:
        return self._ask("is_terminal", state) == "true"

    def all_legal_moves(self, state: State) -> LegalMoves:
        last = self._last_legal
        if last is None or last[0] != state:
            by_role = self._ask("legal_moves", state).split(FIELD_SEPARATOR)
            legal = tuple(
                tuple(sorted(dict.fromkeys(self._moves.decode_all(moves)), key=_KEY))
                for moves in by_role
            )
            if not all(legal):
                self._range_check.check_dead_end(state)
            last = self._last_legal = state, legal
        return last[1]

    def goal_values(self, state: State) -> GoalValues:
        return read_goals(self._ask("goals", state), self._symbols)

    def simulator(self, capacity: int) -> Simulator:
        # Imported here so that following a match does not load numpy.
        from gdl.prolog.simulator import PrologSimulator

        literals = sum(len(rule.body) for rule in self.rulesheet.rules)
        fluents = len(self.initial_state)
        step_nanoseconds = _NANOSECONDS_PER_LITERAL * literals + _NANOSECONDS_PER_FLUENT * fluents
        return PrologSimulator(
            self._session, self._symbols, self._moves, self.roles, capacity, step_nanoseconds
        )

    def close(self) -> None:
        self._session.close()

    def _find_next_state(self, state: State, moves: JointMove) -> State:
        return frozenset(self._symbols.decode_all(self._ask("next_state", state, moves)))

    def _find_percepts(self, state: State, moves: JointMove) -> list[Iterable[Term]]:
        by_role = self._ask("percepts", state, moves).split(FIELD_SEPARATOR)
        return [self._symbols.decode_all(percepts) for percepts in by_role]

    def _ask(self, request: str, *lists: State | JointMove) -> str:
        arguments = ",".join(f"[{self._symbols.encode_all(terms)}]" for terms in lists)
        return self._session.ask(f"{request}({arguments})")

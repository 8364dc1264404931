"""The `auto` engine: Prolog at once, and the circuit as soon as it is built and agrees."""

import contextlib
import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from gdl.checks.rule_graph import RuleGraph
from gdl.circuit.build import CircuitBuild, Order, build_game, built_before
from gdl.errors import EngineError, UnreachableTermError
from gdl.game import Game, GoalValues, LegalMoves
from gdl.limits import BuildLimits
from gdl.prolog.engine import PrologGame
from gdl.prolog.installation import PrologUnavailableError
from gdl.rules import Rulesheet
from gdl.terms import JointMove, State

if TYPE_CHECKING:
    from gdl.simulator import Simulator

_logger = logging.getLogger(__name__)

_Answer = TypeVar("_Answer")


def load_auto(rulesheet: Rulesheet, graph: RuleGraph, limits: BuildLimits) -> Game:
    """Return an `AutoGame`, or the circuit alone where there is no Prolog to start on."""
    order = Order(rulesheet, limits, compare_with_prolog=True)
    if circuit := built_before(order):
        return AutoGame(circuit, None, start_prolog=lambda: PrologGame(rulesheet, graph))
    try:
        prolog = PrologGame(rulesheet, graph)
    except PrologUnavailableError as no_prolog:
        if not no_prolog.is_missing:
            _logger.warning("%s\nGoing on with the circuit alone.", no_prolog)
        try:
            return build_game(rulesheet, limits)
        except EngineError as no_circuit:
            raise EngineError(f"{no_circuit}. This game needs Prolog.\n{no_prolog}") from None
    return AutoGame(prolog, CircuitBuild(order))


class AutoGame(Game):
    """Passes each call to the best engine so far. States are terms, so they outlast the switch."""

    def __init__(
        self,
        first: Game,
        build: CircuitBuild | None,
        start_prolog: Callable[[], Game] | None = None,
    ) -> None:
        """A game seen before begins on its circuit, and starts Prolog only if that is needed."""
        super().__init__(first.rulesheet)
        self.initial_state = first.initial_state
        self._first = self._best = first
        self._build = build
        self._start_prolog = start_prolog
        self._lock = threading.Lock()

    def best_engine(self, wait_seconds: float = 0.0) -> Game:
        with self._lock:
            if self._build is not None:
                try:
                    if circuit := self._build.result(wait_seconds):
                        self._best, self._build = circuit, None
                except EngineError as error:
                    _logger.warning("%s. Staying on Prolog.", error)
                    self._build = None
            return self._best

    @property
    def engine(self) -> str:
        return self.best_engine().engine

    @property
    def state_bytes(self) -> int:
        return self.best_engine().state_bytes

    def is_terminal(self, state: State) -> bool:
        return self._ask(lambda game: game.is_terminal(state))

    def goal_values(self, state: State) -> GoalValues:
        return self._ask(lambda game: game.goal_values(state))

    def simulator(self, capacity: int) -> "Simulator":
        return self.best_engine().simulator(capacity)

    def close(self) -> None:
        if self._build is not None:
            self._build.cancel()
            self._build = None
        self._first.close()

    def _find_legal_moves(self, state: State) -> LegalMoves:
        return self._ask(lambda game: game.all_legal_moves(state))

    def _find_next_state(self, state: State, moves: JointMove) -> State:
        return self._ask(lambda game: game.unchecked_next_state(state, moves))

    def _ask(self, question: Callable[[Game], _Answer]) -> _Answer:
        """What Prolog could answer before the switch must still be answered after it."""
        try:
            return question(self.best_engine())
        except UnreachableTermError:
            with self._lock, contextlib.suppress(PrologUnavailableError):
                if self._start_prolog:
                    self._first, self._start_prolog = self._start_prolog(), None
            return question(self._first)

"""Choose and start an engine: `prolog`, `circuit`, or `auto`, which switches between them.

Engines are imported only when they are used, since they are slow to load.
"""

import contextlib
import functools
import logging
import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from gdl.circuit.limits import DEFAULT_LIMITS, BuildLimits
from gdl.errors import EngineError, UnreachableTermError
from gdl.game import Game, GoalValues, LegalMoves, Percepts
from gdl.language.parser import read
from gdl.prolog.installation import PrologUnavailableError
from gdl.rules import Rulesheet
from gdl.terms import JointMove, Move, State

ENGINES = ("auto", "prolog", "circuit")

if TYPE_CHECKING:
    from gdl.circuit.build import BuildRequest, CircuitBuild
    from gdl.simulator import Simulator

_logger = logging.getLogger(__name__)

_Answer = TypeVar("_Answer")


def load(
    rules: str | os.PathLike[str] | Rulesheet,
    engine: str = "auto",
    *,
    limits: BuildLimits = DEFAULT_LIMITS,
) -> Game:
    """Return the game that a rulesheet file, or parsed rules, define. Raises `GdlError`.

    An engine asked for by name is used or refused. `auto` answers on Prolog while the circuit is
    built within `limits`, and then switches.
    """
    if engine not in ENGINES:
        raise EngineError(f"there is no engine {engine!r}; choose from {', '.join(ENGINES)}")
    rulesheet = rules if isinstance(rules, Rulesheet) else read(rules)
    if engine == "prolog":
        return _on_prolog(rulesheet)
    from gdl.circuit.build import BuildRequest, build_game, built_before

    # Rules whose circuit is in the cache have been checked.
    request = BuildRequest(rulesheet, limits, compare_with_prolog=engine == "auto")
    if circuit := built_before(request):
        start_prolog = functools.partial(_on_prolog, rulesheet)
        return AutoGame(circuit, None, start_prolog) if engine == "auto" else circuit
    if engine == "auto":
        return _load_auto(request)
    from gdl.checks.analysis import analyse

    analyse(rulesheet)
    return build_game(rulesheet, limits)


def _on_prolog(rulesheet: Rulesheet) -> Game:
    from gdl.checks.analysis import analyse
    from gdl.prolog.engine import PrologGame

    return PrologGame(rulesheet, analyse(rulesheet))


def _load_auto(request: "BuildRequest") -> Game:
    """Return an `AutoGame`, or the circuit alone where there is no Prolog to start on."""
    from gdl.circuit.build import CircuitBuild, build_game

    rulesheet, limits, _ = request
    try:
        prolog = _on_prolog(rulesheet)
    except PrologUnavailableError as no_prolog:
        if not no_prolog.is_missing:
            _logger.warning("%s\nGoing on with the circuit alone.", no_prolog)
        try:
            return build_game(rulesheet, limits)
        except EngineError as no_circuit:
            raise EngineError(f"{no_circuit}. This game needs Prolog.\n{no_prolog}") from None
    return AutoGame(prolog, CircuitBuild(request))


class AutoGame(Game):
    """A game that answers on Prolog at once, and on the circuit as soon as that is built.

    States are sets of terms, so those from before the switch stay valid after it.
    """

    def __init__(
        self,
        first: Game,
        build: "CircuitBuild | None",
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
    def is_building(self) -> bool:
        return self._build is not None

    @property
    def state_bytes(self) -> int:
        return self.best_engine().state_bytes

    @property
    def move_count(self) -> int:
        return self.best_engine().move_count

    # The next three do what `_ask` does, without its two calls, which would be a tenth of a step.

    def is_terminal(self, state: State) -> bool:
        try:
            return (self.best_engine() if self._build else self._best).is_terminal(state)
        except UnreachableTermError:
            return self._prolog().is_terminal(state)

    def all_legal_moves(self, state: State) -> LegalMoves:
        try:
            return (self.best_engine() if self._build else self._best).all_legal_moves(state)
        except UnreachableTermError:
            return self._prolog().all_legal_moves(state)

    def next_state(self, state: State, moves: Sequence[Move | str]) -> State:
        try:
            return (self.best_engine() if self._build else self._best).next_state(state, moves)
        except UnreachableTermError:
            return self._prolog().next_state(state, moves)

    def goal_values(self, state: State) -> GoalValues:
        return self._ask(lambda game: game.goal_values(state))

    def simulator(self, capacity: int) -> "Simulator":
        return self.best_engine().simulator(capacity)

    def close(self) -> None:
        if self._build is not None:
            self._build.cancel()
            self._build = None
        self._first.close()

    def _find_next_state(self, state: State, moves: JointMove) -> State:
        return self._ask(lambda game: game.unchecked_next_state(state, moves))

    def _find_percepts(self, state: State, moves: JointMove) -> Percepts:
        return self._ask(lambda game: game.percepts(state, moves))

    def _ask(self, question: Callable[[Game], _Answer]) -> _Answer:
        """What Prolog could answer before the switch must still be answered after it."""
        try:
            return question(self.best_engine())
        except UnreachableTermError:
            return question(self._prolog())

    def _prolog(self) -> Game:
        with self._lock, contextlib.suppress(PrologUnavailableError):
            if self._start_prolog:
                self._first, self._start_prolog = self._start_prolog(), None
        return self._first

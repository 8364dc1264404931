"""Work at one position for as long as it takes, and then at the line that follows from it."""

import time
from collections.abc import Callable

import numpy as np

from gdl import Game, JointMove, State
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.search.alpha_beta.prover import Bounds, Prover
from ggp_player.search.value_net.trainer import NetTrainer

_TRAINING_SHARE = 0.25


class AlphaBeta:
    """A prover with a net of its own, which learns from games that begin at the position."""

    def __init__(self, engine: Game, state: State, seed: int, table_bytes: int) -> None:
        self._engine, self._state, self._simulator = engine, state, engine.simulator(1)
        self._simulator.store(0, state)
        self._root = np.zeros(1, np.int32)
        self._trainer = NetTrainer.at(engine, state, seed)
        self.prover = Prover(self._simulator, self._trainer.net, table_bytes)
        self.bounds = Bounds()

    @staticmethod
    def suits(engine: Game, memory_bytes: int) -> bool:
        is_duel = len(engine.roles) == 2 and engine.rulesheet.chance_role is None
        is_circuit = engine.engine == "circuit"
        return is_duel and is_circuit and NetTrainer.fits(engine.simulator(1), memory_bytes)

    @property
    def can_go_on(self) -> bool:
        return self.bounds.lower < self.bounds.upper and not self.prover.is_stuck

    @property
    def is_solved(self) -> bool:
        return self.prover.is_value(self.bounds)

    def run(self, deadline: float) -> None:
        """Each run starts from the top with a better net. The table has what was finished."""
        self._trainer.train_for(_TRAINING_SHARE * (deadline - time.monotonic()), lambda: True)
        self.narrow(lambda: time.monotonic() < deadline)

    def narrow(self, keep_going: Callable[[], bool]) -> None:
        self.bounds = self.prover.narrow(self._root, self.bounds, keep_going)

    def line(self, deadline: float) -> list[JointMove]:
        """Play the solution out, as far as time allows. No other method may be called after it."""
        line: list[JointMove] = []
        state, bounds, value = self._state, self.bounds, self.bounds.lower
        while bounds.lower == bounds.upper and len(line) < DEFAULT_STEP_LIMIT:
            line.append(bounds.best_moves)
            state = self._engine.next_state(state, bounds.best_moves)
            found = self._simulator.store(0, state)
            if not found.is_open[0]:
                break
            # The value is known. Only the chooser's half of it must be shown again, for its move.
            first_chooses = found.legal_counts[0, 1] == 1
            known = Bounds(upper=value) if first_chooses else Bounds(lower=value)
            bounds = self.prover.narrow(self._root, known, lambda: time.monotonic() < deadline)
        return line

"""`net` and `optimal`: players that make the move which a judge scores highest."""

import random

import numpy as np

from gdl import Game, State
from gdl.simulator import Simulator
from ggp_player.networks.choices import Judge, choices_at
from ggp_player.players.base import Clock, Decision, Player, Seat
from ggp_player.search.settings import MoveStatistics

_MOVES_SHOWN = 3
_TURNS_TO_A_CHOICE = 10


class JudgingPlayer(Player):
    """The judge is shown only the legal moves, so no other can be played."""

    def __init__(self, seat: Seat, judge: Judge) -> None:
        super().__init__(seat)
        self._judge = judge
        self._random = random.Random(seat.seed)
        self._simulators: dict[Game, Simulator] = {}

    def prepare(self, clock: Clock) -> None:
        """A judge's first answer may have much to load or work out, so ask for one now."""
        state, chooser = self.game.initial_state, random.Random(0)
        for _ in range(_TURNS_TO_A_CHOICE):
            legal = self.game.all_legal_moves(state)
            if self._decide(state) or self.game.is_terminal(state) or not all(legal):
                return
            state = self.game.next_state(state, list(map(chooser.choice, legal)))

    def choose(self, state: State, clock: Clock) -> Decision:
        legal = self.game.legal_moves(state, self.role)
        return self._decide(state) or Decision(self._random.choice(legal), self.game.engine)

    def _decide(self, state: State) -> Decision | None:
        engine, role = self.game.best_engine(), self.game.role_index(self.role)
        if engine not in self._simulators:
            self._simulators[engine] = engine.simulator(1)
        simulator = self._simulators[engine]
        expansion = simulator.store(0, state)
        if expansion.legal_counts[0, role] < 2 or role == engine.rulesheet.chance_role:
            return None
        choices = choices_at(
            simulator, np.zeros(1, np.int32), expansion, np.array([0]), np.array([role])
        )
        judgement = self._judge(choices)
        values = judgement.move_values
        best = tuple(
            MoveStatistics(
                simulator.move(int(choices.moves[place])),
                0,
                None if values is None else float(values[place]),
            )
            for place in np.argsort(-judgement.scores, kind="stable")[:_MOVES_SHOWN]
        )
        confidence = float(judgement.values[0, role])
        return Decision(best[0].move, engine.engine, confidence=confidence, best_moves=best)

"""The player that moves at random."""

import random

from gdl import State
from ggp_player.players.base import Clock, Decision, Player, Seat


class RandomPlayer(Player):
    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._random = random.Random(seat.seed)

    def choose(self, state: State, clock: Clock) -> Decision:
        move = self._random.choice(self.game.legal_moves(state, self.role))
        return Decision(move, self.game.engine)

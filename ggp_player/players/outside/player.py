"""What the players of all outside engines share: following the match, and checking a reply."""

import functools
import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from gdl import JointMove, Move, State
from gdl.language.kif import abbreviate
from ggp_player.players.base import Clock, Decision, Player, Seat
from ggp_player.players.outside.program import Program
from ggp_player.players.outside.turns import Turns

Options = Mapping[str, Any]

_PATIENCE_SECONDS, _PATIENCE_WITHOUT_A_CLOCK = 10.0, 120.0
_SECONDS_WITHOUT_A_BUDGET = 1.0


class OutsidePlayer(Player):
    """Holds the game as a start and the moves since, which is how engines take it."""

    def __init__(self, seat: Seat, options: Options) -> None:
        super().__init__(seat)
        self.options, self.turns = options, Turns(seat.game)
        self.side = self.turns.side_of(self.game.role_index(self.role))
        self.start = self._state = self.game.initial_state
        self.line: list[JointMove] = []
        if seat.state is not None:
            self._state = seat.state
            if seat.state == functools.reduce(
                self.game.unchecked_next_state, seat.line, self.start
            ):
                self.line = list(seat.line)
            else:
                self.start = seat.state

    @abstractmethod
    def think(self, legal: Sequence[Move], clock: Clock) -> Decision:
        """Ask the engine for its move after `line`."""

    def close(self) -> None:
        """End the engine now, rather than when the player is collected."""

    def observe(self, moves: JointMove) -> None:
        self.line.append(moves)
        self._state = self.game.unchecked_next_state(self._state, moves)

    def choose(self, state: State, clock: Clock) -> Move | Decision:
        if state != self._state:
            self.start, self._state, self.line = state, state, []
        legal = self.game.legal_moves(state, self.role)
        return legal[0] if len(legal) == 1 else self.think(legal, clock)

    def go_back_to_the_beginning(self) -> None:
        """For an engine that cannot have `start` set up."""
        self.line[:0], self.start = self.turns.line_to(self.start), self.game.initial_state

    def written(self, move: Move) -> str:
        return self.turns.written(move)


def legal_move(program: Program, reply: str, legal: Mapping[str, Move]) -> Move:
    if (move := legal.get(reply.lower())) is None:
        raise program.failure(
            f"played {abbreviate(reply)!r}, which is not legal here; does it know this game? "
            f"Legal moves: {abbreviate(', '.join(legal))}"
        )
    return move


def seconds_to_think(clock: Clock) -> float:
    """An engine that has neither a count nor a deadline must stop some time."""
    return clock.seconds_left if clock.deadline < math.inf else _SECONDS_WITHOUT_A_BUDGET


def patience(options: Options, clock: Clock | None = None) -> float:
    """Return the seconds after which an answer that is due is given up."""
    is_endless = clock and clock.deadline == math.inf
    return options["patience"] or (_PATIENCE_WITHOUT_A_CLOCK if is_endless else _PATIENCE_SECONDS)

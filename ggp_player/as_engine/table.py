"""A game as both protocols see it: black and white take turns, and a move has a short name."""

from collections.abc import Sequence

from gdl import Move, Rulesheet, State
from ggp_player.boards.notations.squares import plain_squares
from ggp_player.boards.presenter import presenter_of
from ggp_player.catalogue import load_at_once
from ggp_player.errors import UsageError
from ggp_player.players.outside.turns import Turns
from ggp_player.players.outside.vertices import Vertices
from ggp_player.thinking.answer import MoveAnswer


class Table:
    """Its game is not the player's, so that it can be used while the player thinks."""

    def __init__(self, rulesheet: Rulesheet) -> None:
        if len(rulesheet.roles) != 2 or rulesheet.is_hidden or rulesheet.chance_role is not None:
            raise UsageError(
                "GTP and UCI are for games of two players, without chance or hidden information"
            )
        self.game = load_at_once(rulesheet)
        self.turns, self.presenter = Turns(self.game), presenter_of(self.game)
        if not (board := self.presenter.board):
            raise UsageError("GTP and UCI are for games on a board, and these rules show none")
        self.board, self.vertices = board, Vertices(self.turns, board)

    @property
    def moves_pieces(self) -> bool:
        legal = self.game.all_legal_moves(self.game.initial_state)[self.turns.first_seat]
        return any(plain_squares(move, self.board) for move in legal)

    def seat_of(self, colour: str, first: str) -> int:
        """The role that begins has the colour `first`, unless it is named after the other."""
        seat = self.turns.first_seat
        name = self.game.roles[seat].key
        return seat if colour == (name if name in ("black", "white") else first) else 1 - seat

    def to_move(self, state: State) -> tuple[int, Sequence[Move]]:
        """Return the seat and its moves, which are none if the game is over."""
        seat = self.turns.seat_to_move(state) or 0
        return seat, () if self.game.is_terminal(state) else self.game.all_legal_moves(state)[seat]

    def after(self, state: State, seat: int, move: Move) -> State:
        moves = [own[0] for own in self.game.all_legal_moves(state)]
        moves[seat] = move
        return self.game.next_state(state, moves)

    def plies(self, answer: MoveAnswer) -> list[Move]:
        """Return a move and the best play after it, without the waiting."""
        waiting = self.turns.waiting
        later = (
            next((m for m in moves if m not in waiting), moves[0]) for moves in answer.line[1:]
        )
        return [answer.move, *later]

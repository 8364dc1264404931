"""Moves and squares as GTP names them, on both its sides: `a1`, `j10`, `pass`."""

import re
from dataclasses import replace
from string import ascii_lowercase

from gdl import Move
from ggp_player.boards.board import Board, Label
from ggp_player.players.outside.turns import PASS, Turns, coordinates, squares

SWAP = "swap-pieces"


class Vertices:
    def __init__(self, turns: Turns, board: Board) -> None:
        self._turns, self._board = turns, board
        self._is_hex = any(spot.shape == "hexagon" for spot in board.spots.values())
        # GTP has no column I, but the programs that play Hex do.
        self._letters = ascii_lowercase if self._is_hex else ascii_lowercase.replace("i", "")
        places = [own for own in map(coordinates, board.spots) if len(own) == 2]
        self._from_zero = [any(own[axis] == 0 for own in places) for axis in (0, 1)]
        columns, rows = ({key.split()[axis] for key in board.spots} for axis in (0, -1))
        self.size = len(columns), len(rows)

    def of_move(self, move: Move | None) -> str:
        if move is None or move in self._turns.waiting:
            return PASS
        return SWAP if move.key == "swap" else self.of_square(self._turns.written(move))

    def of_square(self, text: str) -> str:
        """A text that is not one square stays in the game's notation."""
        place = self._place(text)
        return f"{self._letters[place[0] - 1]}{place[1]}" if place else squares(text, self._letters)

    def relabelled(self) -> Board:
        """Return the board with A1 at the bottom left, unless its own names are vertices."""
        board = self._board
        places = {key: place for key in board.spots if (place := self._place(key))}
        is_named = all(self.of_square(key) == key.replace(" ", "") for key in places)
        if is_named or self._is_hex or len(places) < len(board.spots):
            return board
        spots = {key: board.spots[key]._replace(x=x, y=-y) for key, (x, y) in places.items()}
        labels = {Label(x, 0, self._letters[x - 1]) for x, _ in places.values()}
        labels |= {Label(0, -y, str(y)) for _, y in places.values()}
        return replace(board, spots=spots, labels=sorted(labels), clues=[])

    def _place(self, text: str) -> tuple[int, int] | None:
        """Return the column and the row, counted from 1."""
        if len(found := coordinates(text)) != 2 or re.search("[a-z]{2}", text.lower()):
            return None
        column, row = (each + shift for each, shift in zip(found, self._from_zero, strict=True))
        return (column, row) if 0 < column <= len(self._letters) else None

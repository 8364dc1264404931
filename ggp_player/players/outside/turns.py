"""A game as outside engines see one: two sides that take turns, and moves that name squares."""

import heapq
import itertools
import re
from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

from gdl import Game, JointMove, Move, State
from ggp_player.boards.presenter import presenter_of
from ggp_player.boards.samples import sample_steps, waiting_moves
from ggp_player.errors import UsageError

PASS = "pass"
_TURNS_TO_SEE_WAITING = 4
_MOST_STATES_TRIED = 20_000
_COORDINATE = re.compile(r"\d+|(?<![a-z])[a-z](?![a-z])")


class Ply(NamedTuple):
    side: int
    """0 for the role that moves first in the game, and 1 for the other."""
    move: Move | None
    """None where both roles only wait, which is how some rules pass."""


class Turns:
    def __init__(self, game: Game) -> None:
        steps = sample_steps(game, _TURNS_TO_SEE_WAITING)
        if any(min(map(len, step.legal)) > 1 for step in steps):
            raise UsageError("an outside engine cannot play a game in which roles move at once")
        self._game = game
        self.waiting = waiting_moves(step.legal for step in steps)
        self.first_seat = self.seat_to_move(game.initial_state) or 0

    def seat_to_move(self, state: State) -> int | None:
        legal = self._game.all_legal_moves(state)
        return next((seat for seat, own in enumerate(legal) if set(own) - self.waiting), None)

    def side_of(self, seat: int) -> int:
        return int(seat != self.first_seat)

    def written(self, move: Move) -> str:
        """Return a move in the game's notation, or without one as its arguments."""
        text = presenter_of(self._game).presentation.notation.write(move)
        return arguments(move) if text == str(move) else text

    def plies(self, line: Sequence[JointMove]) -> list[Ply]:
        plies: list[Ply] = []
        for moves in line:
            made = [Ply(self.side_of(n), m) for n, m in enumerate(moves) if m not in self.waiting]
            plies += made or [Ply(1 - plies[-1].side if plies else 0, None)]
        return plies

    def line_to(self, target: State) -> list[JointMove]:
        """Find moves that lead to a position, by trying first the states that are most like it."""
        game, start, order = self._game, self._game.initial_state, itertools.count()
        expected, seen = target | start, {start}
        queue: list[tuple[int, int, int, State, list[JointMove]]] = [(0, 0, 0, start, [])]
        while queue and len(seen) < _MOST_STATES_TRIED:
            *_, state, line = heapq.heappop(queue)
            if state == target:
                return line
            if game.is_terminal(state):
                continue
            for moves in itertools.product(*game.all_legal_moves(state)):
                if (after := game.next_state(state, moves)) not in seen:
                    seen.add(after)
                    # A fluent of one argument is a turn or a counter, which comes right by itself.
                    astray = sum(len(fluent.args) > 1 for fluent in after - expected)
                    rank = astray, len(target - after), next(order)
                    heapq.heappush(queue, (*rank, after, [*line, moves]))
        raise UsageError(
            "this engine can be given a position only as the moves that led to it, and none "
            "were found; give the moves"
        )


def coordinates(text: str) -> tuple[int, ...]:
    """Return the numbers and the lone letters of a text, with `a` as 1."""
    found = _COORDINATE.findall(text.lower())
    return tuple(int(each) if each.isdecimal() else ord(each) - ord("a") + 1 for each in found)


def arguments(move: Move) -> str:
    return " ".join(each.key for each in move.subterms() if not each.args)


def squares(text: str, columns: str = ascii_lowercase) -> str:
    """Write `2 1 3 3` as `b1c3`. Any other text only loses its separators."""
    words = re.split(r"[\s,;-]+", text.lower())
    pairs = list(zip(words[::2], words[1::2], strict=False))
    are_numbers = len(words) % 2 == 0 and all(map(str.isdecimal, words))
    if are_numbers and all(0 < int(x) <= len(columns) for x, _ in pairs):
        return "".join(columns[int(x) - 1] + y for x, y in pairs)
    return "".join(words)

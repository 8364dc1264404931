"""Read Othello's notations: the GGF of the Generic Game Server, and WTHOR's base as PGN.

Both write a move as its square, such as `f5`. That is the move whose arguments are `f 5` or `6 5`.
The first role is black.
"""

import math
import re
import string

import numpy as np
from numpy.typing import NDArray

from gdl import Term
from ggp_player.errors import UsageError
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.records.transcripts import NO_MOVE, Transcript

_PASSES = frozenset(("pa", "pass", "ps", "--"))
GGF_GAME = re.compile(r"\(;.*?(?=\(;|\Z)", re.DOTALL)
_GGF_TAG = re.compile(r"([A-Za-z]+)\[([^\]]*)\]")
PGN_GAME = re.compile(
    r"""[ \t]*\[.*\n (?:\s*\[(?!Event\b).*\n)* (?:(?![ \t]*\[).*\n)*  # Tags, and then moves;
    | (?:(?![ \t]*\[).*\n)+  # or moves alone.""",
    re.VERBOSE,
)
_PGN_TAG = re.compile(r'^[ \t]*\[(\w+)\s+"(.*)"\s*\]', re.MULTILINE)
_PGN_NOISE = re.compile(r"^[ \t]*[\[%].*|\{[^}]*\}|;.*|\d+\.+|[\d/]+-[\d/]+|\*", re.MULTILINE)
_BLACK, _WHITE, _EMPTY = "*", "O", "-"


class OthelloReader:
    def __init__(self, batched: BatchedGame, source: str) -> None:
        self._batched = batched
        self._moves: dict[str, list[int]] = {}
        """By square: each role's number for the move."""
        self._columns: dict[str, Term] = {}
        for number, move in enumerate(batched.game.circuit.moves):
            if len(batched.game.roles) == 2 and (square := _square_of(move)):
                by_role = self._moves.setdefault(square, [NO_MOVE, NO_MOVE])
                by_role[batched.vocabulary.move_roles[number]] = number
                self._columns[square[0]] = move.args[0]
        if not self._moves:
            raise UsageError(
                f"{source} is in Othello's notation, but {batched.rulesheet.source} is not a game "
                "for two whose moves name a square"
            )

    def read_pgn(self, name: str, text: str) -> Transcript:
        tags = {tag.lower(): value for tag, value in _PGN_TAG.findall(text)}
        if "fen" in tags:
            raise UsageError("it starts from a FEN position, which cannot be read")
        words = [word for word in _PGN_NOISE.sub(" ", text).lower().split() if word not in _PASSES]
        black, _, white = tags.get("result", "").partition("-")
        ratings = _number(tags.get("blackelo")), _number(tags.get("whiteelo"))
        result = _goals(_number(black) - _number(white))
        return Transcript(name, self._turns(words), self._batched.starts[0], True, result, ratings)

    def read_ggf(self, name: str, text: str) -> Transcript:
        if ";)" not in text:
            raise UsageError("the game breaks off before its `;)`")
        pairs = [(tag.upper(), value.strip()) for tag, value in _GGF_TAG.findall(text)]
        tags = dict(pairs)
        if tags.get("GM", "othello").lower() not in ("othello", "reversi"):
            raise UsageError(f"it is a game of {tags['GM']}")
        if "a" in tags.get("TY", "").lower():
            raise UsageError("it is of the variant in which fewer discs win")
        start = self._start(tags["BO"]) if "BO" in tags else self._batched.starts[0]
        moves = ((tag, value.partition("/")[0].strip().lower()) for tag, value in pairs)
        made = [(tag, move) for tag, move in moves if tag in ("B", "W") and move not in _PASSES]
        turns = self._turns([square for _, square in made])
        turns[np.arange(len(made)), [int(tag == "B") for tag, _ in made]] = NO_MOVE
        result = _goals(_number(tags.get("RE", "").partition(":")[0]))
        ratings = _number(tags.get("RB")), _number(tags.get("RW"))
        return Transcript(name, turns, start, True, result, ratings)

    def _turns(self, squares: list[str]) -> NDArray[np.int32]:
        if not squares:
            raise UsageError("it has no moves")
        for number, square in enumerate(squares, 1):
            if square not in self._moves:
                raise UsageError(f"move {number}, {square!r:.20}, is no square that can be played")
        return np.array([self._moves[square] for square in squares], np.int32)

    def _start(self, board: str) -> NDArray[np.bool_]:
        """Read `BO`: the size, the rows from the first, and who moves. Discs go as in `init`."""
        size, _, rest = board.partition(" ")
        marks, side = "".join(rest.upper().split()), max(int(square[1:]) for square in self._moves)
        if size != str(side):
            raise UsageError(f"its board is {size} by {size}, not {side} by {side}")
        if len(marks) != side**2 + 1 or not set(marks) <= {_BLACK, _WHITE, _EMPTY}:
            raise UsageError(f"its board is not {side**2} of `-`, `*` and `O`, and who moves")
        initial, roles = self._batched.game.initial_state, self._batched.game.roles
        discs = [each for each in initial if len(each.args) == 3 and each.args[2] in roles]
        if not discs:
            raise UsageError("the rules do not hold a disc as (cell COLUMN ROW ROLE)")
        owners, state = {_BLACK: roles[0], _WHITE: roles[1]}, []
        for place, mark in enumerate(marks[:-1]):
            if mark != _EMPTY:
                column = self._columns[string.ascii_lowercase[place % side]]
                row = Term(str(place // side + 1))
                state.append(Term(discs[0].name, (column, row, owners[mark])))
        mover = owners.get(marks[-1], roles[0])
        for fluent in initial.difference(discs):
            args = [mover if arg == roles[0] else arg for arg in fluent.args]
            state.append(Term(fluent.name, args))
        return self._batched.flags_of(state)


def _square_of(move: Term) -> str | None:
    arguments = " ".join(arg.key for arg in move.args)
    found = re.fullmatch(r"(?:([a-z])|([1-9]|1[0-9])) ([1-9][0-9]?)", arguments)
    return found and (found[1] or string.ascii_lowercase[int(found[2]) - 1]) + found[3]


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        return math.nan


def _goals(blacks_lead: float) -> tuple[float, float] | None:
    if math.isnan(blacks_lead):
        return None
    black = 50.0 + 50.0 * ((blacks_lead > 0) - (blacks_lead < 0))
    return black, 100.0 - black

"""Positions as FEN, by the fluents that a board file gives for its fields.

`presenter_of(game).fen` is a game's `Fen`, or None: `.write(state)`, and `.read(game, text)`.
"""

import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import gdl
from gdl import Game, State, Term
from gdl.language.kif import abbreviate
from gdl.terms import integer
from ggp_player.boards.board import Layer
from ggp_player.boards.notations.fluents import Fluents
from ggp_player.errors import UsageError, unknown

Letters = dict[str, str]
"""FEN's letter for each square that has a piece, such as `{"e1": "K"}`."""

_KEYS = ("style", "letters", "turn", "castling", "en_passant", "clock")
_OPTIONAL_FIELDS = ["-", "-", "0"]
_LONGEST_RAY = 26
_STRAIGHT = [(0, 1), (0, -1), (1, 0), (-1, 0)]
_DIAGONAL = list(itertools.product((1, -1), repeat=2))
_JUMPS = [(x, y) for x, y in itertools.product((1, -1, 2, -2), repeat=2) if abs(x) != abs(y)]
_CAPTURES: dict[str, Sequence[tuple[int, ...]]] = {
    **{"P": [(1, 1), (-1, 1)], "p": [(1, -1), (-1, -1)]},
    **dict.fromkeys("Nn", _JUMPS),
    **dict.fromkeys("Bb", _DIAGONAL),
    **dict.fromkeys("Rr", _STRAIGHT),
    **dict.fromkeys("QqKk", _STRAIGHT + _DIAGONAL),
}


class Fen:
    def __init__(self, fields: Mapping[str, Any], board: dict[str, Any] | None, source: str):
        """`fields` are a board file's `notation`, and `board` is its checked `board`."""
        for key in fields.keys() - _KEYS:
            raise UsageError(f"{source}: {unknown('key of `notation`', key, _KEYS)}")
        board = board or {}
        self._columns: list[str] = board.get("columns", [""])
        self._rows: list[str] = board.get("rows", [""])
        squares = map("".join, itertools.product(self._columns, self._rows))
        if not all(re.fullmatch("[a-z][0-9]{1,2}", square) for square in squares):
            raise UsageError(
                f"{source}: algebraic notation needs a `board` whose columns are letters "
                "and whose rows are numbers"
            )
        self._layer = Layer(board["fluent"], (board.get("x", 0), board.get("y", 1)))
        self.pieces = _texts(fields, "letters", "[a-zA-Z]", source)
        """The piece that each letter stands for."""
        self._letters = {piece: letter for letter, piece in self.pieces.items()}
        self._turn = _terms(fields, "turn", "[wb]", source)
        self._castling = _terms(fields, "castling", "[KQkq]", source)
        if len(self._turn) != 2 or not self.pieces:
            raise UsageError(f"{source}: `notation` needs `letters`, and a `turn` with w and b")
        self._en_passant = str(fields.get("en_passant", "")).lower()
        self._clock = str(fields.get("clock", "")).lower()

    def write(self, state: State, move_number: int = 1) -> str:
        """A state does not know how many moves have been made."""
        letters, side = self.letters(state), self.side(state)
        rows = ("".join(letters.get(x + y, ".") for x in self._columns) for y in self._rows)
        placement = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(rows))
        rights = "".join(right for right in "KQkq" if self._castling.get(right) in state)
        column = _argument(state, self._en_passant)
        passed = column and column + self._double_step(side)[1]
        clock = _argument(state, self._clock)
        return f"{placement} {side} {rights or '-'} {passed or '-'} {clock or 0} {move_number}"

    def read(self, game: Game, text: str) -> State:
        """The fields after the side to move may be left out, or followed by more, as in EPD."""
        try:
            fluents = self._fluents(game, text.replace(";", " ").split())
        except UsageError as error:
            raise UsageError(f"the FEN {abbreviate(text.strip())}: {error}") from None
        return game.state(fluents)

    def letters(self, state: State) -> Letters:
        own = (self._layer.read(each) for each in state if each.functor == self._layer.relation)
        return {
            key.replace(" ", ""): self._letters[piece]
            for key, piece in filter(None, own)
            if piece in self._letters
        }

    def side(self, state: State) -> str:
        """Return who is to move: `w` or `b`."""
        return "b" if self._turn["b"] in state else "w"

    def with_clock_reset(self, game: Game, state: State) -> State:
        clock = [Term(self._clock, [Term("0")])] if self._clock else []
        return game.state([*(each for each in state if each.functor != self._clock), *clock])

    def _fluents(self, game: Game, fields: list[str]) -> list[Term]:
        if len(fields) < 2 or fields[1].lower() not in self._turn:
            raise UsageError("the board must be followed by the side to move, w or b")
        placement, side, rights, passed, clock = (fields + _OPTIONAL_FIELDS[len(fields) - 2 :])[:5]
        letters, side = self._placed(placement), side.lower()
        self._check_possible(letters, side)
        fluents = [self._fluent(square, letter) for square, letter in letters.items()]
        fluents += [self._turn[side], *self._rights(rights, letters)]
        fluents += self._passing(passed.lower(), side, letters)
        possible = Fluents(game.rulesheet)
        if self._clock:
            fluents.append(self._counter(clock, possible))
        possible.check(fluents)
        return fluents

    def _placed(self, placement: str) -> Letters:
        rows, letters = placement.split("/"), Letters()
        if len(rows) != len(self._rows):
            raise UsageError(f"it has {len(rows)} rows, not {len(self._rows)}")
        for y, row in zip(self._rows, rows, strict=True):
            if strange := [each for each in re.sub("[0-9]", "", row) if each not in self.pieces]:
                raise UsageError(f"{strange[0]!r} in row {y} is none of {''.join(self.pieces)}")
            marks = re.sub("[0-9]{1,2}", lambda gap: "." * int(gap[0]), row)
            if len(marks) != len(self._columns):
                raise UsageError(f"row {y} has {len(marks)} squares, not {len(self._columns)}")
            letters |= {x + y: m for x, m in zip(self._columns, marks, strict=True) if m != "."}
        return letters

    def _check_possible(self, letters: Letters, side: str) -> None:
        for king in self.pieces.keys() & "Kk":
            if (count := list(letters.values()).count(king)) != 1:
                raise UsageError(f"it needs one {self.pieces[king]}, and has {count}")
        for square, letter in letters.items():
            if letter in "Pp" and square[1:] in (self._rows[0], self._rows[-1]):
                raise UsageError(f"a pawn cannot stand on {square}")
        if is_in_check(letters, "b" if side == "w" else "w"):
            raise UsageError("the side that is not to move is in check")

    def _fluent(self, square: str, letter: str) -> Term:
        words = self.pieces[letter].split()
        for place, word in sorted(zip(self._layer.places, (square[0], square[1:]), strict=True)):
            words.insert(place, word)
        return Term(self._layer.relation, map(Term, words))

    def _rights(self, rights: str, letters: Letters) -> list[Term]:
        """A right counts only while its king is in the middle, and its rook in the corner."""
        if not re.fullmatch("-|[KQkq]+", rights):
            raise UsageError(f"the rights to castle must be among KQkq, or -, not {rights!r:.20}")
        fluents, middle = [], self._columns[len(self._columns) // 2]
        for right in self._castling.keys() & rights:
            king, rook, row = ("K", "R", -1) if right.isupper() else ("k", "r", 0)
            corner = self._columns[-1 if right in "Kk" else 0] + self._rows[row]
            if (letters.get(middle + self._rows[row]), letters.get(corner)) == (king, rook):
                fluents.append(self._castling[right])
        return fluents

    def _passing(self, square: str, side: str, letters: Letters) -> list[Term]:
        _, passed, reached = self._double_step(side)
        if square == "-" or not self._en_passant:
            return []
        if square[0] not in self._columns or square[1:] != passed:
            raise UsageError(f"en passant needs a square of row {passed}, or -, not {square!r:.20}")
        has_passed = letters.get(square[0] + reached) == ("p" if side == "w" else "P")
        is_open = has_passed and square not in letters
        return [Term(self._en_passant, [Term(square[0])])] if is_open else []

    def _double_step(self, side: str) -> list[str]:
        """Return the three rows of the double step that the side to move may have just seen."""
        return (self._rows if side == "w" else self._rows[::-1])[1:4] + [""] * (4 - len(self._rows))

    def _counter(self, field: str, possible: Fluents) -> Term:
        """A count beyond the rules' last is that last. In EPD, an operation stands in its place."""
        if not re.fullmatch("[0-9]{1,4}|[a-zA-Z].*", field):
            raise UsageError(f"the halfmove clock must be a count, not {field!r:.20}")
        counts = range(integer(Term(field.lstrip("0") or "0")) or 0, -1, -1)
        fluents = [Term(self._clock, [Term(str(count))]) for count in counts]
        return next((each for each in fluents if each in possible), fluents[0])


def is_in_check(letters: Letters, side: str) -> bool:
    """By the usual moves of the pieces, which is what `+` means in SAN."""
    board = {(ord(square[0]), int(square[1:])): letter for square, letter in letters.items()}
    king = "K" if side == "w" else "k"
    for (x, y), letter in board.items():
        for dx, dy in _CAPTURES.get(letter, ()) if letter.isupper() != king.isupper() else ():
            reach = range(1, _LONGEST_RAY if letter in "QRBqrb" else 2)
            met = (board.get((x + n * dx, y + n * dy)) for n in reach)
            if next(filter(None, met), None) == king:
                return True
    return False


def _argument(state: State, name: str) -> str:
    return next((each.args[0].key for each in state if each.signature == (name, 1)), "")


def _texts(fields: Mapping[str, Any], key: str, letter: str, source: str) -> dict[str, str]:
    table = fields.get(key, {})
    if not isinstance(table, dict) or not all(
        re.fullmatch(letter, each) and isinstance(text, str) for each, text in table.items()
    ):
        raise UsageError(f"{source}: `{key}` must be an object that gives text for {letter}")
    return {each: text.lower() for each, text in table.items()}


def _terms(fields: Mapping[str, Any], key: str, letter: str, source: str) -> dict[str, Term]:
    texts = _texts(fields, key, letter, source)
    try:
        return {each: gdl.parse_term(text) for each, text in texts.items()}
    except gdl.GdlError as error:
        raise UsageError(f"{source}: `{key}` must give fluents: {error}") from None

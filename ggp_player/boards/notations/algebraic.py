"""The notation of chess, for a game whose board file asks for it.

`presenter.write(move, state)` gives SAN, such as `Nf3`, and `presenter.write(move)` gives plain
squares, such as `g1f3`. `lines.read_line` reads both.
"""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import gdl
from gdl import Game, Move, State
from gdl.game import LegalMoves
from ggp_player.boards.notations.fen import Fen, is_in_check
from ggp_player.boards.notations.notation import SEPARATORS, Notation, Outcome
from ggp_player.boards.notations.squares import plain_squares
from ggp_player.errors import UsageError

_END = rf"(?: ?e\.p\.)?[+#]*[!?]*(?![^\s,;]){SEPARATORS}"
_PLAIN = re.compile(rf"\s*([a-z]\d+)[-x]?([a-z]\d+)=?([a-z]?){_END}", re.IGNORECASE)
_CASTLING = re.compile(rf"\s*[Oo0]-?[Oo0](-?[Oo0])?{_END}")
_SAN = re.compile(rf"\s*([A-Z]?)([a-wyz]?)(\d*)[-x:]?([a-z]\d+)=?([A-Za-z]?){_END}")


class Algebraic(Notation):
    def __init__(self, fields: Mapping[str, Any], board: dict[str, Any] | None, source: str):
        super().__init__()
        if fields["style"] != "algebraic":
            raise UsageError(f"{source}: the only `style` of `notation` is algebraic")
        self.fen = Fen(fields, board, source)
        words = {(w, each.lower()) for each, name in self.fen.pieces.items() for w in name.split()}
        uses = Counter(word for word, _ in words)
        self._promotions = {word: letter for word, letter in words if uses[word] == 1}
        self._written: dict[Move, str] = {}

    def __bool__(self) -> bool:
        return True

    def at(self, game: Game, state: State) -> Notation:
        legal = game.all_legal_moves(state)

        def after(move: Move) -> tuple[State, tuple[int, ...] | None]:
            reached = game.next_state(state, [move if move in own else own[0] for own in legal])
            return reached, game.scores(reached) if game.is_terminal(reached) else None

        return self.among(state, legal, after)

    def among(self, state: State, legal: LegalMoves, after: Outcome | None = None) -> Notation:
        return _San(self, state, legal, after)

    def write(self, move: Move) -> str:
        if move not in self._written:
            self._written[move] = plain_squares(move, letters=self._promotions) or str(move)
        return self._written[move]

    def read(self, text: str, legal: Iterable[Move]) -> tuple[Move, str] | None:
        if found := _PLAIN.match(text):
            for move in legal:
                if self.write(move) == "".join(found.groups()).lower():
                    return move, text[found.end() :]
        return _read_waiting(text, legal)


class _Parts(NamedTuple):
    piece: str
    source: str
    target: str
    promotion: str

    @property
    def castling(self) -> str:
        columns = ord(self.target[0]) - ord(self.source[0])
        return "" if self.piece != "K" or abs(columns) < 2 else "O-O" if columns > 0 else "O-O-O"


class _San(Notation):
    """Standard algebraic notation, for the moves of one position."""

    def __init__(self, plain: Algebraic, state: State, legal: LegalMoves, after: Outcome | None):
        super().__init__()
        self._plain, self._legal, self._after = plain, legal, after
        self._letters = plain.fen.letters(state)

    def __bool__(self) -> bool:
        return True

    def write(self, move: Move) -> str:
        if not (parts := self._parts.get(move)):
            return self._plain.write(move)
        return (parts.castling or self._shortest(parts)) + self._check_mark(move)

    def read(self, text: str, legal: Iterable[Move]) -> tuple[Move, str] | None:
        """Raises `IllegalMoveError` if the text fits several moves."""
        legal = list(legal)
        own = {move: self._parts[move] for move in legal if move in self._parts}
        if found := _CASTLING.match(text):
            fitting = [m for m in own if own[m].castling == ("O-O-O" if found[1] else "O-O")]
        elif found := _SAN.match(text):
            fitting = [move for move in own if _fits(own[move], *found.groups())]
        else:
            return self._plain.read(text, legal)
        if len(fitting) > 1:
            choices = " or ".join(map(self.write, fitting))
            raise gdl.IllegalMoveError(f"{found[0].strip()} could be {choices}")
        return (fitting[0], text[found.end() :]) if fitting else self._plain.read(text, legal)

    @functools.cached_property
    def _parts(self) -> dict[Move, _Parts]:
        parts = {}
        for move in itertools.chain(*self._legal):
            if (plain := _PLAIN.match(self._plain.write(move))) and plain[1] in self._letters:
                piece = self._letters[plain[1]].upper()
                parts[move] = _Parts(piece, plain[1], plain[2], plain[3].upper())
        return parts

    def _shortest(self, parts: _Parts) -> str:
        piece, source, target, promotion = parts
        if piece == "P":
            capture = f"{source[0]}x" if source[0] != target[0] else ""
            return capture + target + (promotion and f"={promotion}")
        rivals = [
            each.source
            for each in self._parts.values()
            if (each.piece, each.target) == (piece, target) and each.source != source
        ]
        hints = ("", source[0], source[1:], source)
        hint = next(hint for hint in hints if not any(_is_from(each, hint) for each in rivals))
        return piece + hint + "x" * (target in self._letters) + target

    def _check_mark(self, move: Move) -> str:
        if not self._after:
            return ""
        (state, goals), fen = self._after(move), self._plain.fen
        if not is_in_check(fen.letters(state), fen.side(state)):
            return ""
        return "#" if goals and len(set(goals)) > 1 else "+"


def _is_from(source: str, hint: str) -> bool:
    return hint in ("", source[0], source[1:], source)


def _fits(parts: _Parts, piece: str, column: str, row: str, target: str, promotion: str) -> bool:
    """A pawn that is given no column goes straight ahead."""
    piece = piece or "P"
    return (
        (parts.piece, parts.target) == (piece, target)
        and _is_from(parts.source, (column or target[0] * (piece == "P")) + row)
        and promotion.upper() in ("", parts.promotion)
    )


def _read_waiting(text: str, legal: Iterable[Move]) -> tuple[Move, str] | None:
    word, _, rest = text.strip().partition(" ")
    return next(((move, rest) for move in legal if move.key == word.lower()), None)

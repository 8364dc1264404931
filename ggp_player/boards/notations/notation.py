"""Moves as players write them, such as `f5` for `(place f 5)`."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import gdl
from gdl import Game, Move, State, Term
from gdl.game import LegalMoves
from gdl.language.kif import abbreviate
from gdl.terms import Binding, matched
from ggp_player.errors import UsageError

SEPARATORS = r"[\s,;-]*"
"""They may be left out when a move is typed, or put between moves."""

SQUARES = re.compile(r"(?:\d+\.+)?(?:[a-z]\d+[,;-]*)+", re.IGNORECASE)
"""A word that is one or more squares, perhaps after the number of a move."""

Outcome = Callable[[Move], tuple[State, tuple[int, ...] | None]]
"""Gives the state after a move, and the goals if the game ends there."""

_LETTER_FIRST = re.compile(r"(?<!\S)([a-z]) ?(\d+)(?!\S)")
_NUMBER_FIRST = re.compile(r"(?<!\S)(\d+) ([a-z])(?!\S)")
_FIELD = re.compile(r"\{([^{}]*)\}")


class Notation:
    """Each pattern of moves has a form, in which `{x}` stands for its `?x`. The first wins."""

    def __init__(self, forms: Mapping[str, Any] | None = None, source: str = "") -> None:
        self._forms: list[tuple[Term, str]] = []
        for text, form in (forms or {}).items():
            try:
                pattern = gdl.parse_term(text)
            except gdl.GdlError as error:
                raise UsageError(f"{source}: {text!r} is not a move: {error}") from None
            names = {variable.key[1:] for variable in pattern.variables()}
            if not isinstance(form, str) or not re.sub(SEPARATORS, "", form):
                raise UsageError(f"{source}: the notation of {text} must be some text")
            if {name.lower() for name in _FIELD.findall(form)} != names:
                wanted = ", ".join(f"{{{name}}}" for name in sorted(names)) or "no {field}"
                raise UsageError(f"{source}: the notation of {text} must hold {wanted}")
            self._forms.append((pattern, form))

    def __bool__(self) -> bool:
        return bool(self._forms)

    def at(self, game: Game, state: State) -> "Notation":
        """Return the notation of a position's moves. It may be shorter, and use the engine."""
        return self

    def among(self, state: State, legal: LegalMoves, after: Outcome | None = None) -> "Notation":
        """Like `at`, without an engine. Checks are marked only with the help of `after`."""
        return self

    def write(self, move: Move) -> str:
        """A move without a form is written as KIF."""
        for pattern, form in self._forms:
            if (binding := matched(pattern, move)) is not None:
                return _filled(form, binding)
        return str(move)

    def read(self, text: str, legal: Iterable[Move]) -> tuple[Move, str] | None:
        """Return the legal move with the longest form that begins a text, and the rest of it."""
        found = []
        for move in legal:
            parts = re.split(r"[\s,;-]+", self.write(move))
            form = SEPARATORS.join(["", *map(re.escape, parts), ""])
            if start := re.match(form, text, re.IGNORECASE):
                found.append((move, text[start.end() :]))
        return min(found, key=lambda each: len(each[1]), default=None)


class SquareNotation(Notation):
    """For a game that declares none: a move is typed as its squares, such as `b2` or `b2-b3`."""

    def __bool__(self) -> bool:
        return True

    def write(self, move: Move) -> str:
        return "-".join(squares_in(move)) or str(move)

    def read(self, text: str, legal: Iterable[Move]) -> tuple[Move, str] | None:
        """Raises `IllegalMoveError` if several moves have those squares."""
        legal = list(legal)
        if not (found := super().read(text, legal)):
            return None
        form = self.write(found[0])
        if len(alike := [move for move in legal if self.write(move) == form]) > 1:
            if own := [move for move in alike if str(move) == form]:
                return own[0], found[1]
            raise gdl.IllegalMoveError(
                f"{form} could be {abbreviate(' or '.join(map(str, alike)))}"
            )
        return found


def squares_in(move: Move) -> list[str]:
    """A square is a letter and a number, in one argument or in two that are side by side."""
    words = " ".join(each.key for each in move.subterms() if not each.args)
    usual = [letter + number for letter, number in _LETTER_FIRST.findall(words)]
    turned = [letter + number for number, letter in _NUMBER_FIRST.findall(words)]
    return max(usual, turned, key=len) if move.args else []


def _filled(form: str, binding: Binding) -> str:
    return _FIELD.sub(lambda field: str(binding[Term(f"?{field[1]}")]), form)

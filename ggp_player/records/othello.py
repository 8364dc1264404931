"""What Othello's notations have in common."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from ggp_player.errors import UsageError

_MOVE = re.compile(r"\d+\.|pass|pa|ps|([a-z]\d{1,2}|[^\W_]+)")
"""Numbers of moves and passes match outside the group."""
_THOUSANDS = re.compile(r"(?<=^[1-9])[,.'](?=\d{3}([,.]\d*)?$)")
"""No rating is as low as 1.900."""
_WINNERS = {"black": 1, "b": 1, "x": 1, "white": -1, "w": -1, "o": -1, "draw": 0, "tie": 0}
_WINNER = re.compile(rf"({'|'.join(_WINNERS)})(\+.*| wins?| won)?")
_UNKNOWN = ("", "?", "*", "-", "nan", "na", "n/a", "#n/a", "null", "unknown", "void")

_Game = TypeVar("_Game")

BLACK, WHITE, EMPTY = "*", "O", "-"
PASSES = ("pa", "pass", "ps", "--")


class OthelloGame(NamedTuple):
    """A game as it is written."""

    squares: list[str]
    """Without the passes."""
    blacks_lead: float = math.nan
    ratings: tuple[float, float] = (math.nan, math.nan)
    is_black: list[bool] | None = None
    """For each square, where the notation says who played it."""
    size: int | None = None
    board: str | None = None
    """The marks of the start, row by row, and then the mark of who moves."""


ReadGames = Iterator[tuple[int, OthelloGame | UsageError]]
"""Each game of a file with its place, or else what is wrong with it."""


def attempted(read: Callable[..., _Game], *written: object) -> _Game | UsageError:
    try:
        return read(*written)
    except UsageError as error:
        return error


def squares_in(moves: str) -> list[str]:
    """Split `f5d6`, `F5, D6` or `1. f5 d6`. A word that is no square is kept, to be refused."""
    return list(filter(None, _MOVE.findall(moves.lower())))


def number_in(text: str | None) -> float:
    """Read a number as any country writes it, or as accounts do -1: `(1)`. Else return NaN."""
    plain = _plain(text).replace(" ", "").replace(",", ".")
    try:
        return float(re.sub(r"^\((.*)\)$|^([\d.]+)-$", r"-\1\2", plain))
    except ValueError:
        return math.nan


def rating_in(text: str | None) -> float:
    return number_in(_THOUSANDS.sub("", _plain(text)))


def lead_in(result: str) -> float:
    """Return black's lead in `33-31`, `1/2-1/2`, `+2`, `W+28` or `white`, and NaN if none is given.

    Where only the winner is given, only the sign is right.
    """
    plain = _plain(result)
    if plain in _UNKNOWN:
        return math.nan
    if winner := _WINNER.fullmatch(plain):
        return _WINNERS[winner[1]]
    black, _, white = plain.replace(":", "-").replace("1/2", "0").partition("-")
    for lead in (number_in(plain), number_in(black) - number_in(white)):
        if math.isfinite(lead):
            return lead
    raise UsageError(f"the result, {result!r:.30}, is none such as 33-31, +2, black or draw")


def _plain(text: str | None) -> str:
    plain = unicodedata.normalize("NFKC", text or "").strip().removeprefix("'").lower()
    return re.sub("[\N{MINUS SIGN}\N{EN DASH}]", "-", plain).replace("\N{FRACTION SLASH}", "/")

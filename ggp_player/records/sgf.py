"""SGF, the Smart Game Format: `(;FF[4]GM[2]SZ[8];B[f5];W[d6])`, or with squares such as `fe`."""

import itertools
import re
import string
from collections.abc import Iterator

from ggp_player.errors import UsageError
from ggp_player.records.othello import (
    BLACK,
    EMPTY,
    PASSES,
    WHITE,
    OthelloGame,
    attempted,
    lead_in,
    rating_in,
)
from ggp_player.records.stones import PASS, SWAP, StonesGame

HEX = 11

SIGN = re.compile(r"(?:\(\s*;|\])\s*(?:FF\s*\[\d|GM\s*\[\d)|\]\s*\(?\s*;\s*[BW]\s*\[")
"""GGF looks much the same, but names its game in words and puts nothing between the moves."""
_VALUE = re.compile(r"\[((?:[^\\\]]|\\.)*)\]", re.DOTALL)
_PART = re.compile(rf"[()]|\b([A-Za-z]+)((?:\s*{_VALUE.pattern})+)", re.DOTALL)
_START = re.compile(r"\(\s*;")
_OTHELLO = "2"
_NO_MOVE = (*PASSES, "", "tt", "resign")
_ENDINGS = ("resign", "forfeit")
_WORDS = {"": PASS, "tt": PASS, "swap-pieces": SWAP}
_SETUP = {"AB": BLACK, "AW": WHITE, "AE": EMPTY}
_LETTERS = string.ascii_lowercase

_Properties = list[tuple[str, str]]


def games(text: str) -> Iterator[tuple[int, OthelloGame | StonesGame | UsageError]]:
    line, counted, end = 1, 0, 0
    while found := _START.search(text, end):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        properties, end = _main_line(text, found.start())
        if not end:
            yield line, UsageError("the game breaks off before its `)`")
            return
        yield line, attempted(_game, properties)


def _main_line(text: str, start: int) -> tuple[_Properties, int]:
    """Return it with the end of its tree, or 0. It takes the first branch of each fork."""
    properties: _Properties = []
    depth, has_ended = 0, False
    for part in _PART.finditer(text, start):
        depth += (part[0] == "(") - (part[0] == ")")
        has_ended = has_ended or part[0] == ")"
        if not depth:
            return properties, part.end()
        if part[1] and not has_ended:
            properties += [(part[1].upper(), value.strip()) for value in _VALUE.findall(part[2])]
    return properties, 0


def _game(properties: _Properties) -> OthelloGame | StonesGame:
    tags = dict(properties)
    is_othello = tags.get("GM", _OTHELLO).lower() in (_OTHELLO, "othello", "reversi")
    if not is_othello and not re.fullmatch("[0-9]{1,3}", tags["GM"]):
        raise UsageError(f"it is of the game {tags['GM']!r:.20}, and Othello is GM[2]")
    if not re.fullmatch(r"1?[0-9]", tags.get("SZ", "8")):
        raise UsageError(f"its size, {tags['SZ']!r:.20}, is not that of a square board")
    side = int(tags.get("SZ", "8" if is_othello else "19"))
    placed: dict[str, str] = {}
    made: list[tuple[bool, str]] = []
    for tag, value in properties:
        if tag in _SETUP:
            if made:
                raise UsageError(f"it sets up discs after move {len(made)}")
            placed |= dict.fromkeys(_squares(value.lower(), side), _SETUP[tag])
        elif tag in ("B", "W") and value.lower() not in (_NO_MOVE if is_othello else _ENDINGS):
            made.append((tag == "B", _WORDS.get(value.lower()) or _square(value.lower())))
    mover = {"B": 0, "W": 1}.get(tags.get("PL", "").upper())
    if not is_othello:
        stones = {each: int(mark == WHITE) for each, mark in placed.items() if mark != EMPTY}
        moves = [(int(not by_black), word) for by_black, word in made]
        return StonesGame(int(tags["GM"]), side if "SZ" in tags else None, stones, mover, moves)
    is_black = [by_black for by_black, _ in made]
    black_begins = all(is_black[:1]) if mover is None else mover == 0
    return OthelloGame(
        squares=[square for _, square in made],
        blacks_lead=lead_in(tags.get("RE", "")),
        ratings=(rating_in(tags.get("BR")), rating_in(tags.get("WR"))),
        is_black=is_black,
        size=side if "SZ" in tags else None,
        board=_board(placed, side) + (BLACK if black_begins else WHITE) if placed else None,
    )


def _square(point: str) -> str:
    is_letters = re.fullmatch(r"[a-z]{2}", point)
    return f"{point[0]}{_LETTERS.index(point[1]) + 1}" if is_letters else point


def _squares(points: str, side: int) -> Iterator[str]:
    """`aa:cb` is a rectangle."""
    corners = [_square(point) for point in points.split(":")]
    if not set(corners) <= set(_all_squares(side)):
        raise UsageError(f"it sets up a disc on {points!r:.20}, which is no square")
    columns, rows = [each[0] for each in corners], [int(each[1:]) for each in corners]
    for square in _all_squares(side):
        if min(columns) <= square[0] <= max(columns) and min(rows) <= int(square[1:]) <= max(rows):
            yield square


def _all_squares(side: int) -> list[str]:
    return [f"{x}{y + 1}" for y, x in itertools.product(range(side), _LETTERS[:side])]


def _board(placed: dict[str, str], side: int) -> str:
    """A handicap names only its extra discs, so the usual four are there unless it says not."""
    middle = itertools.product((side // 2 - 1, side // 2), repeat=2)
    usual = {f"{_LETTERS[x]}{y + 1}": WHITE if x == y else BLACK for x, y in middle}
    return "".join((usual | placed).get(square, EMPTY) for square in _all_squares(side))

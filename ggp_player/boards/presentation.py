"""How a game is shown to people, from the `GAME.board.json` beside its rulesheet.

Nothing here reaches an engine or a search.
"""

import contextlib
import functools
import json
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gdl
from gdl import Rulesheet, Term
from gdl.rules import INIT
from ggp_player.boards.board import STYLES
from ggp_player.boards.notations.algebraic import Algebraic
from ggp_player.boards.notations.notation import Notation
from ggp_player.boards.weights import Weights
from ggp_player.catalogue import games_folder
from ggp_player.errors import UsageError, unknown
from ggp_player.plumbing.files import json_object, read_bytes

_logger = logging.getLogger(__name__)

SUFFIX = ".board.json"


_SHAPES = ("disc", "tile", "ring", "cross", "pawn", "knight", "bishop", "rook", "queen", "king")
_COLOUR = re.compile(r"#[0-9a-fA-F]{3,8}|[a-zA-Z]{3,20}|(rgb|hsl)a?\([0-9a-z.,%/ ]*\)")
_MOST_SPOTS, _MOST_CHIPS = 10_000, 1_000_000


class About(NamedTuple):
    """A game in plain words. Any may be empty."""

    title: str = ""
    summary: str = ""
    rules: str = ""
    win: str = ""
    """Why a game was won. It may hold {winner}, {loser}, and their scores {high} and {low}."""
    draw: str = ""
    ends: Sequence[tuple[Term, str]] = ()
    """Fluents that can end the game, such as a counter at its limit, and what is said then."""


class Stakes(NamedTuple):
    """The chips that each player has put in, for rules that keep no count of them."""

    ante: int
    bets: Weights


class Presentation(NamedTuple):
    board: dict[str, Any] | None = None
    score: Weights | None = None
    notation: Notation = Notation()
    about: About = About()
    text: str = ""
    """Of the file, as one line."""
    stakes: Stakes | None = None

    def scores(self, rulesheet: Rulesheet, state: Iterable[Term]) -> list[float] | None:
        """Return each role's score, in a game that keeps one besides its goals."""
        return self.score.of_state(state, rulesheet.roles) if self.score else None


def presentation_of(rulesheet: Rulesheet) -> Presentation:
    """For rules that were read from a file: look beside it, and then among the bundled games."""
    return presentation_from(file_beside(rulesheet), rulesheet)


def file_beside(rulesheet: Rulesheet) -> Path | None:
    with contextlib.suppress(OSError, ValueError):
        source = Path(rulesheet.source)
        if source.is_file() and (beside := source.with_suffix(SUFFIX)).is_file():
            return beside
    return None


def presentation_from(path: Path | None, rulesheet: Rulesheet) -> Presentation:
    """Without a file at `path`, use that of the bundled game that differs only in facts."""
    path = path if path and path.is_file() else _bundled_boards().get(_without_facts(rulesheet))
    return parse_presentation(read_bytes(path), str(path), rulesheet) if path else Presentation()


@functools.cache
def _bundled_boards() -> dict[frozenset[str], Path]:
    boards = games_folder().glob(f"*{SUFFIX}")
    return {
        _without_facts(gdl.read(str(path).removesuffix(SUFFIX) + ".kif")): path for path in boards
    }


def _without_facts(rulesheet: Rulesheet) -> frozenset[str]:
    rules = (rule for rule in rulesheet.rules if rule.body and rule.head.signature != INIT)
    return frozenset(str(rule).lower() for rule in rules)


def parse_presentation(
    content: bytes, source: str, rulesheet: Rulesheet, warn: Callable[[str], None] = _logger.warning
) -> Presentation:
    fields = json_object(content, source)
    board, score, forms, about = map(fields.get, ("board", "score", "notation", "about"))
    if not all(isinstance(part, dict | None) for part in (board, score, forms, about)):
        raise UsageError(
            f"{source}: `board`, `score`, `notation` and `about` must each be an object"
        )
    if board:
        _check_board(board, source)
    if board and "script" not in board and board["fluent"] not in rulesheet.spelling:
        warn(f"{source}: the rules have no fluent {board['fluent']!r}, so this board is not used")
        board = None
    if weights := Weights(score, source) if score else None:
        weights.warn_of_strange_names(rulesheet)
    words = _about(about or {}, source)
    is_styled = forms and "style" in forms
    notation = Algebraic(forms or {}, board, source) if is_styled else Notation(forms, source)
    stakes = _stakes(fields["stakes"], source, rulesheet) if "stakes" in fields else None
    return Presentation(board, weights, notation, words, json.dumps(fields), stakes)


def _about(fields: dict[str, Any], source: str) -> About:
    for key, words in fields.items():
        if key not in About._fields:
            raise UsageError(f"{source}: {unknown('key of `about`', key, About._fields)}")
        if key != "ends" and not isinstance(words, str):
            raise UsageError(f"{source}: `{key}` must be text")
    ends = fields.get("ends", {})
    with contextlib.suppress(gdl.GdlError):
        if isinstance(ends, dict) and all(isinstance(each, str) for each in ends.values()):
            return About(**fields)._replace(ends=[(gdl.parse_term(k), ends[k]) for k in ends])
    example = '{"(step 50)": "Time is up"}'
    raise UsageError(f"{source}: `ends` must give fluents their words, as in {example}")


def _stakes(fields: Any, source: str, rulesheet: Rulesheet) -> Stakes:
    if not isinstance(fields, dict):
        raise UsageError(f"{source}: `stakes` must be an object, with `ante` and `bets`")
    for key in fields.keys() - Stakes._fields:
        raise UsageError(f"{source}: {unknown('key of `stakes`', key, Stakes._fields)}")
    ante, bets = fields.get("ante", 0), fields.get("bets", {})
    if type(ante) is not int or not 0 <= ante <= _MOST_CHIPS:
        raise UsageError(f"{source}: `ante` must be a whole number from 0 to {_MOST_CHIPS:,}")
    if not isinstance(bets, dict):
        raise UsageError(f'{source}: `bets` must be an object, such as {{"(said ?role bet)": 1}}')
    weights = Weights(bets, source)
    weights.warn_of_strange_names(rulesheet)
    return Stakes(ante, weights)


def _check_board(board: dict[str, Any], path: str) -> None:
    if "script" in board:
        if board["script"] not in [script.name for script in games_folder().glob("*.js")]:
            raise UsageError(f"{path}: `script` must name a bundled one, such as abalone.js")
        return
    if not isinstance(board.get("fluent"), str):
        raise UsageError(f"{path}: `fluent` must name the relation that holds the pieces")
    for key in ("columns", "rows"):
        if not isinstance(board.get(key), list) or not board[key]:
            raise UsageError(f"{path}: `{key}` must be a list of names")
        board[key] = [str(name).lower() for name in board[key]]
    board["fluent"] = board["fluent"].lower()
    if len(board["columns"]) * len(board["rows"]) > _MOST_SPOTS:
        raise UsageError(f"{path}: a board may have at most {_MOST_SPOTS:,} squares")
    if not all(
        type(place) is int and place >= 0 for place in (board.get("x", 0), board.get("y", 1))
    ):
        raise UsageError(f"{path}: `x` and `y` must be the numbers of arguments, from 0")
    if board.get("style", STYLES[0]) not in STYLES:
        raise UsageError(f"{path}: `style` must be one of {', '.join(STYLES)}")
    if board.get("grid", "squares") not in ("squares", "hexagons"):
        raise UsageError(f"{path}: `grid` must be squares or hexagons")
    if not isinstance(board.get("spots", ""), str):
        raise UsageError(f"{path}: `spots` must name the relation that lists them")
    edges = board.get("edges", ["", ""])
    if not isinstance(edges, list) or list(map(type, edges)) != [str, str]:
        raise UsageError(f"{path}: `edges` must be a list of two pieces")
    pieces = board.get("pieces") or {}
    for name, look in pieces.items() if isinstance(pieces, dict) else [("each piece", None)]:
        is_sound = (
            isinstance(look, dict)
            and look.get("shape", "disc") in _SHAPES
            and isinstance(colour := look.get("colour", "grey"), str)
            and _COLOUR.fullmatch(colour)
        )
        if not is_sound:
            raise UsageError(
                f"{path}: {name} needs a `colour` such as #1b1d21, "
                f"and a `shape` from {', '.join(_SHAPES)}"
            )

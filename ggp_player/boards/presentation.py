"""How a game is shown to people, from the `GAME.board.json` beside its rulesheet.

Nothing here reaches an engine or a search.
"""

import contextlib
import functools
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import gdl
from gdl import Rulesheet, Term
from ggp_player.catalogue import games_folder
from ggp_player.errors import UsageError
from ggp_player.files import json_object, read_bytes
from ggp_player.weights import Weights

_logger = logging.getLogger(__name__)

SUFFIX = ".board.json"


class Presentation(NamedTuple):
    board: dict[str, Any] | None = None
    score: Weights | None = None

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
    """Without a file at `path`, use that of the bundled game with the same rules, if any."""
    path = path if path and path.is_file() else _bundled_boards().get(rulesheet.family)
    return _read(path, rulesheet) if path else Presentation()


@functools.cache
def _bundled_boards() -> dict[str, Path]:
    boards = games_folder().glob(f"*{SUFFIX}")
    return {gdl.read(str(path).removesuffix(SUFFIX) + ".kif").family: path for path in boards}


def _read(path: Path, rulesheet: Rulesheet) -> Presentation:
    fields = json_object(read_bytes(path), str(path))
    board, score = fields.get("board"), fields.get("score")
    if not all(isinstance(part, dict | None) for part in (board, score)):
        raise UsageError(f"{path}: `board` and `score` must each be an object")
    if board:
        _check_board(board, path)
    if board and "script" not in board and board["fluent"] not in rulesheet.spelling:
        _logger.warning(
            "%s: the rules have no fluent %r, so this board is not used", path, board["fluent"]
        )
        board = None
    if weights := Weights(score, str(path)) if score else None:
        weights.warn_of_strange_names(rulesheet)
    return Presentation(board, weights)


def _check_board(board: dict[str, Any], path: Path) -> None:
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

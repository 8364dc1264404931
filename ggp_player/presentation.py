"""How a game is shown to people, from the `GAME.board.json` beside its rulesheet.

Nothing here reaches an engine or a search.
"""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import gdl
from gdl import Rulesheet, Term
from ggp_player.catalogue import games_folder
from ggp_player.errors import UsageError
from ggp_player.weights import Weights, json_object

_SUFFIX = ".board.json"


class Presentation(NamedTuple):
    board: dict[str, Any] | None = None
    score: Weights | None = None

    def scores(self, rulesheet: Rulesheet, state: Iterable[Term]) -> list[float] | None:
        """Return each role's score, in a game that keeps one besides its goals."""
        return self.score.of_state(state, rulesheet.roles) if self.score else None


def presentation_of(rulesheet: Rulesheet) -> Presentation:
    """Look beside the rulesheet's file, and then among bundled games with the same rules."""
    source = Path(rulesheet.source)
    if source.is_file() and (beside := source.with_suffix(_SUFFIX)).is_file():
        return _read(beside)
    bundled = _bundled_boards().get(rulesheet.family)
    return _read(bundled) if bundled else Presentation()


@functools.cache
def _bundled_boards() -> dict[str, Path]:
    boards = games_folder().glob(f"*{_SUFFIX}")
    return {gdl.read(str(path).removesuffix(_SUFFIX) + ".kif").family: path for path in boards}


def _read(path: Path) -> Presentation:
    try:
        fields = json_object(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    board, score = fields.get("board"), fields.get("score")
    if not all(isinstance(part, dict | None) for part in (board, score)):
        raise UsageError(f"{path}: `board` and `score` must each be an object")
    return Presentation(board, Weights(score, str(path)) if score else None)

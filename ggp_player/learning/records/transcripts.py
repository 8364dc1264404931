"""What every format of record is read into."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_MOVE = -1


class Transcript(NamedTuple):
    name: str
    """The file and the line."""
    turns: NDArray[np.int32]
    """[turns, roles] The circuit's numbers of the moves."""
    start: NDArray[np.bool_]
    is_terse: bool = False
    """Whether a turn has only the move of whoever can make it, and passes are left out."""
    result: tuple[float, ...] | None = None
    """The goals that the record claims, which count only if its moves do not end the game."""
    ratings: tuple[float, ...] | None = None
    unchosen: tuple[tuple[int, int], ...] = ()
    """The turns and roles for which the game master moved."""


class SkippedRecord(NamedTuple):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


class UnusableRecordError(ValueError):
    """One record cannot be used. The rest of its file can."""

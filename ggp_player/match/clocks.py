"""A match's clocks, and how much of one is kept back so that an answer arrives in time."""

import time
from typing import NamedTuple

DEFAULT_START_CLOCK = 5.0
DEFAULT_PLAY_CLOCK = 1.0

NETWORK_MARGIN_SECONDS = 0.5
"""Kept back for the way to a game master and back, since its clock includes the network."""

_LOCAL_MARGIN_SECONDS = 0.03
"""Kept back for the way from a player's process to its parent."""

PLAY_GRACE_SECONDS = 1.0
"""What ggp-base allows a remote player beyond the play clock. It allows nothing on START."""

_DELAY_FACTOR = 2.0
_DELAY_MEMORY = 0.95
"""The share of the worst delay that is still feared one reply later."""

_OVERRULED_SECONDS = 0.125


class Clocks(NamedTuple):
    """The seconds that a player has to start, and to make each move."""

    start: float
    play: float


class SafetyMargin:
    """The time that a server keeps back: a fixed part, plus twice the worst recent delay."""

    def __init__(self, least: float = NETWORK_MARGIN_SECONDS) -> None:
        self._least = least
        self._delay = 0.0

    @property
    def seconds(self) -> float:
        return self._least + _DELAY_FACTOR * self._delay

    def deadline(self, received: float, clock: float) -> float:
        """Return when a reply must leave. At least half of a short clock is left for thinking."""
        return received + clock - min(self.seconds, clock / 2)

    def note_delay(self, seconds: float) -> None:
        """Take how long after its deadline a reply left, plus the round trip to the master."""
        self._delay = max(seconds, self._delay * _DELAY_MEMORY)

    def note_overruled(self) -> None:
        """The master replaced a legal move that used its clock, so it probably came too late."""
        self._delay += _OVERRULED_SECONDS


def thinking_deadline(reply_by: float) -> float:
    """Return when a player should stop thinking, so that its final move reaches the reply."""
    return reply_by - min(_LOCAL_MARGIN_SECONDS, (reply_by - time.monotonic()) / 4)

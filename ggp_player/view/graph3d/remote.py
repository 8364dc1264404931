"""What passes between a replay and the controls on the page."""

import math
import threading
import time
from typing import Any, NamedTuple

from ggp_player.view.graph3d.attributes import one_line

_SILENCE_SECONDS = 3.0
"""A replay that has not called for this long has gone."""


class Status(NamedTuple):
    title: str
    move: int
    moves: int
    paused: bool
    rate: float
    """Events a second; 0 is unpaced."""


class Remote:
    def __init__(self) -> None:
        self.title = ""
        """That of the last replay, which outlasts it."""
        self._status: Status | None = None
        self._heard_at = -math.inf
        self._wishes: dict[str, Any] = {}
        self._lock = threading.Lock()

    def sync(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Note where the replay is, and return what has been asked for since its last call."""
        status = Status(
            one_line(str(fields["title"])),
            int(fields["move"]),
            int(fields["moves"]),
            bool(fields["paused"]),
            float(fields["rate"]),
        )
        if not all(0 <= number < 2**31 for number in (status.move, status.moves, status.rate)):
            raise ValueError(f"{status} is out of range")
        with self._lock:
            wishes, self._wishes = self._wishes, {}
            self._status, self._heard_at = status._replace(**wishes), time.monotonic()
            self.title = status.title
        return wishes

    def ask(self, **wishes: bool | int | float) -> None:
        with self._lock:
            self._wishes |= wishes

    def status(self) -> Status | None:
        """Return where the replay is, or is about to be; None if none is calling."""
        with self._lock:
            if self._status is None or time.monotonic() - self._heard_at > _SILENCE_SECONDS:
                return None
            return self._status._replace(**self._wishes)

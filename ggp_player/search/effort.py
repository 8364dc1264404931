"""When a search stops."""

import math
import time
from collections.abc import Callable


class Effort:
    """The playouts and the time of one `Search.run`."""

    def __init__(
        self, playouts: int | None, deadline: float, keep_going: Callable[[int], bool]
    ) -> None:
        self.playouts = playouts
        self.deadline = deadline
        self.begun = 0
        """Playouts, some of which may still be under way on another thread."""
        self.round_seconds = 0.0
        self._keep_going = keep_going
        self._is_called_off = False
        self._started = time.monotonic()

    @property
    def playouts_left(self) -> float:
        return math.inf if self.playouts is None else self.playouts - self.begun

    @property
    def progress(self) -> float:
        """The share that has been spent."""
        if self.playouts:
            return self.begun / self.playouts
        return (time.monotonic() - self._started) / (self.deadline - self._started)

    def allows_a_round(self, *, asking: bool) -> bool:
        """Say whether there is time for a round, and if `asking`, whether one is still wanted."""
        if self._is_called_off or self.playouts_left <= 0:
            return False
        if time.monotonic() + self.round_seconds >= self.deadline:
            return False
        self._is_called_off = asking and not self._keep_going(self.begun)
        return not self._is_called_off

    def call_off(self) -> None:
        self._is_called_off = True

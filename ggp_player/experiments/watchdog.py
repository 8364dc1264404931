"""Notice that a user's code does not return, in a search that has a count and no clock.

Such a search runs in the job's own process, and may rightly take any time. What may not is a
single call of the user's code. So the job sends a `Pulse` while its calls come back, and is ended
when the pulses stop. That works even if compiled code keeps every other thread from running.
"""

import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from types import FrameType
from typing import NamedTuple

from ggp_player.players import PlayerSpec
from ggp_player.players.user_code import is_users, place_of

_LOOK_SECONDS = 0.5
_IDLE_SHARE = 0.02
"""A process that uses less of a core than this is waiting, not spinning."""


class Pulse(NamedTuple):
    seat: int | None
    """The role that was asked last, if it runs a user's code in the job."""
    place: str = "its compiled code"


class Glimpse(NamedTuple):
    """The position of a match in play, which a job sends if somebody is looking on."""

    turns: int
    states: list[str]
    """The last two, in KIF. At the start there is only one."""
    moves: list[str]
    """The joint move between them."""


class Watchdog(AbstractContextManager["Watchdog"]):
    """Watches the thread that makes it, for one match."""

    def __init__(self, specs: Sequence[PlayerSpec], send: Callable[[Pulse], None]) -> None:
        self._seats = {n for n, spec in enumerate(specs) if spec.code_hashes and not spec.is_timed}
        self._send, self._watched = send, threading.get_ident()
        self._seat: int | None = None
        self._lock, self._has_ended = threading.Lock(), threading.Event()
        if self._seats:
            threading.Thread(target=self._watch, daemon=True).start()

    def on_asked(self, seat: int) -> None:
        if self._seats and threading.get_ident() == self._watched:
            with self._lock:
                self._seat = seat if seat in self._seats else None
                self._send(Pulse(self._seat))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._has_ended.set()

    def _watch(self) -> None:
        last_call, last_used = None, time.process_time()
        while not self._has_ended.wait(_LOOK_SECONDS):
            stack = list(traceback.walk_stack(sys._current_frames()[self._watched]))
            own = [(frame, line) for frame, line in stack if is_users(frame)]
            is_busy = time.process_time() - last_used > _IDLE_SHARE * _LOOK_SECONDS
            call = own[-1][0] if own else _kernel_caller(stack[0][0]) if is_busy else None
            with self._lock:
                if (call is None or call is not last_call) and not self._has_ended.is_set():
                    self._send(Pulse(self._seat, place_of(*own[0])) if own else Pulse(self._seat))
            last_call, last_used = call, time.process_time()


def _kernel_caller(innermost: FrameType) -> FrameType | None:
    """Compiled code has no frame. It shows as one of the search's that stays innermost."""
    is_search = innermost.f_globals.get("__name__", "").startswith("ggp_player.search.")
    return innermost if is_search else None

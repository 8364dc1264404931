"""One thinker process, seen from outside. Only `close` blocks, whatever the thinker does."""

import contextlib
import math
import queue
import threading
import time
from collections.abc import Callable

import psutil

from gdl.process import Child, ChildGoneError
from ggp_player.match.workers import orders


class ThinkerLink:
    """Keeps the latest of what a thinker has said, and calls `on_news` whenever it speaks."""

    def __init__(self, on_news: Callable[[], None]) -> None:
        self.is_warm = False
        self.is_prepared = False
        self.has_left = True
        self.positions: list[orders.Position] = []
        """One on joining a match, and one for each joint move since."""
        self.offer: orders.Offer | None = None
        self.failure: str | None = None
        """Why the thinker has dropped out of the match."""
        self.is_lost = False
        """Whether the process is beyond use, and not just its player."""
        self.overdue_since = math.inf
        """When an answer was due that has not come yet."""
        self._last_heard = time.monotonic()
        self._on_news = on_news
        self._child = Child("ggp_player.match.workers.thinker")
        self._outbox: queue.SimpleQueue[orders.Order | None] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._write, self._read)
        ]
        for thread in self._threads:
            thread.start()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def engine(self) -> str | None:
        """None until the thinker has joined the match."""
        positions = self.positions
        return positions[-1].engine if positions else None

    @property
    def seconds_silent(self) -> float:
        """For how long an answer has been overdue, with no other word either."""
        return max(0.0, time.monotonic() - max(self.overdue_since, self._last_heard))

    def send(self, order: orders.Order) -> None:
        if isinstance(order, orders.Assignment):
            self.is_prepared, self.has_left, self.positions, self.offer = False, False, [], None
            self.overdue_since = math.inf
        self._outbox.put(order)

    def give_up(self, reason: str) -> None:
        self.is_lost = True
        self.failure = self.failure or reason

    def offer_for(self, request: int) -> orders.Offer | None:
        offer = self.offer
        return offer if offer and offer.request == request else None

    def has_answered(self, request: int) -> bool:
        offer = self.offer_for(request)
        return bool(self.failure or (offer and offer.is_final))

    def examine(self) -> int:
        """Give up on the thinker if any of its processes is stopped. Returns their memory."""
        memory_bytes = 0
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                memory_bytes += process.memory_info().rss
                if process.status() == psutil.STATUS_STOPPED:
                    self.give_up("one of its processes was stopped")
        return memory_bytes

    def close(self) -> None:
        self._outbox.put(None)
        # Its children would follow it by themselves, unless they are frozen.
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        for thread in self._threads:
            thread.join()
        self._child.close()

    def _family(self) -> list[psutil.Process]:
        """Return the thinker, its Prolog worker and its circuit builder."""
        with contextlib.suppress(psutil.Error):
            if self._child.is_running:
                thinker = psutil.Process(self.pid)
                return [thinker, *thinker.children(recursive=True)]
        return []

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            while (order := self._outbox.get()) is not None:
                self._child.connection.send(order)

    def _read(self) -> None:
        try:
            while True:
                self._note(self._child.receive())
                self._on_news()
        except ChildGoneError as error:
            self.give_up(str(error))
            self._on_news()

    def _note(self, report: orders.Report) -> None:
        self._last_heard = time.monotonic()
        match report:
            case orders.Warm():
                self.is_warm = True
            case orders.Position():
                self.positions.append(report)
            case orders.Prepared():
                self.is_prepared, self.overdue_since = True, math.inf
            case orders.Offer():
                self.offer = report
                if report.is_final:
                    self.overdue_since = math.inf
            case orders.Left():
                self.has_left = True
            case orders.Failed(reason):
                self.failure = reason

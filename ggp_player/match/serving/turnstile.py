"""Lets threads through one at a time, in order of arrival."""

import contextlib
import threading
from collections.abc import Callable, Iterator


class Turnstile:
    """Calls `on_queue` when a thread arrives, and `on_clear` when one enters with none behind."""

    def __init__(self, on_queue: Callable[[], None], on_clear: Callable[[], None]) -> None:
        self._on_queue, self._on_clear = on_queue, on_clear
        self._condition = threading.Condition()
        self._tickets_given = self._tickets_served = 0

    @contextlib.contextmanager
    def enter(self, *, only_if_free: bool = False) -> Iterator[bool]:
        """Yield whether the caller is in, which it always is unless `only_if_free`."""
        with self._condition:
            ticket = self._tickets_given
            is_in = ticket == self._tickets_served or not only_if_free
            if is_in:
                self._tickets_given += 1
                self._on_queue()
                self._condition.wait_for(lambda: self._tickets_served == ticket)
                if self._tickets_given == ticket + 1:
                    self._on_clear()
        try:
            yield is_in
        finally:
            with self._condition:
                self._tickets_served += is_in
                self._condition.notify_all()

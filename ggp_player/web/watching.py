"""The 3D view of a table's search. It starts when first asked for, and shows one log at a time."""

import contextlib
import threading
from pathlib import Path

from ggp_player.view.launcher import Viewer, start_viewer
from ggp_player.view.live import live_view


class SearchWindow:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._viewer: Viewer | None = None
        self._log: Path | None = None
        self._running, self._showing = contextlib.ExitStack(), contextlib.ExitStack()

    def show(self, log: Path) -> str:
        """Return the address of the page."""
        with self._lock:
            if self._viewer is None:
                self._viewer = self._running.enter_context(start_viewer(browser=False))
            if log != self._log:
                self._showing.close()
                self._showing.enter_context(live_view(log, self._viewer.client))
                self._log = log
            return str(self._viewer.page)

    def close(self) -> None:
        self._showing.close()
        self._running.close()

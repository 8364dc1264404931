"""Have `uct` learn a game while the page looks on, as `ggp train` does."""

import threading
from typing import Any

import gdl
from gdl import Rulesheet
from ggp_player.boards.drawing.curve import strength_svg
from ggp_player.errors import UsageError
from ggp_player.learning.settings import Training
from ggp_player.web.preparation import load_kernels

_CLOSE_SECONDS = 3.0


class Study:
    """One game at a time, since it takes all the cores."""

    def __init__(self) -> None:
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._name = self._activity = self._error = ""
        self._progress = 0.0

    def begin(self, name: str, rulesheet: Rulesheet, minutes: float) -> None:
        settings = Training(minutes=minutes)
        with self._lock:
            if self._thread and self._thread.is_alive():
                raise UsageError(f"the player is studying {self._name}; stop that first")
            self._stop.clear()
            self._name, self._activity, self._error, self._progress = name, "Preparing", "", 0.0
            self._thread = threading.Thread(
                target=self._run, args=(rulesheet, settings), daemon=True
            )
            self._thread.start()

    def stop(self) -> None:
        """What was learned is measured and kept."""
        self._stop.set()

    def close(self) -> None:
        self.stop()
        if self._thread:
            self._thread.join(_CLOSE_SECONDS)

    def report(self, name: str, rulesheet: Rulesheet) -> dict[str, Any]:
        from ggp_player.thinking.kept_nets import kept_net

        is_running = name == self._name and bool(self._thread and self._thread.is_alive())
        summary = net.summary() if (net := kept_net(rulesheet)) else {}
        return {
            "isRunning": is_running,
            "activity": self._activity if is_running else "",
            "progress": self._progress if is_running else None,
            "failure": self._error if name == self._name else "",
            "seconds": summary.get("seconds", 0),
            "curve": summary.get("curve", []),
            "svg": strength_svg(net.curve) if net and net.curve else "",
            "beatsPlayouts": summary.get("beats_playouts"),
        }

    def _run(self, rulesheet: Rulesheet, settings: Training) -> None:
        from ggp_player.learning.value_nets import train_value_net

        def on_progress(task: str, done: float, total: float, remark: str) -> None:
            self._progress = min(done / total, 1.0)
            is_ending = done >= total or self._stop.is_set()
            self._activity = "Testing what it has learned" if is_ending else "Playing itself"

        try:
            load_kernels(lambda progress: setattr(self, "_activity", progress))
            train_value_net(rulesheet, settings, on_progress=on_progress, enough=self._stop.is_set)
        except (UsageError, gdl.GdlError) as error:
            self._error = str(error)

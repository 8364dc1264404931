"""The files that a server leaves for each match, written so that no reply waits on a disk."""

import logging
import queue
import re
import threading
from datetime import datetime
from pathlib import Path

_logger = logging.getLogger(__name__)

_LONGEST_NAME = 80
_MOST_WAITING = 1000
_CLOSE_SECONDS = 2.0


def file_stem(match_id: str) -> str:
    """A match id is a stranger's text, so it must not be able to choose a path."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", match_id)[:_LONGEST_NAME]
    return f"{datetime.now().strftime('%Y%m%d-%H%M%S-%f')[:-3]}-{name}"


class Archive:
    """With no folder, it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._waiting: queue.SimpleQueue[tuple[Path, str] | None] = queue.SimpleQueue()
        self._last_failure: Path | None = None
        self._thread = threading.Thread(target=self._write_all, daemon=True)
        self._thread.start()

    def append(self, name: str, text: str) -> None:
        if self._folder and self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put((self._folder / name, text))

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join(_CLOSE_SECONDS)

    def _write_all(self) -> None:
        while work := self._waiting.get():
            path, text = work
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("a", encoding="utf-8", errors="replace") as file:
                    file.write(text)
            except OSError as error:
                if path != self._last_failure:
                    _logger.warning("Cannot write %s: %s", path, error.strerror)
                self._last_failure = path

"""Get the search ready while a person is still choosing a game."""

import threading
from collections.abc import Callable

Report = Callable[[str], None]


def load_kernels(report: Report) -> None:
    from ggp_player.search.warm_up import FOR_A_CLOCK, FOR_PLAIN, compile_kernels, warm_up

    parts = tuple(dict.fromkeys([*FOR_A_CLOCK, *FOR_PLAIN]))  # The lower levels are `plain`.
    compile_kernels(parts, report)
    warm_up(parts)


class Preparation:
    """Work that goes on in the background, and that the page can ask about."""

    def __init__(self, work: Callable[[Report], None] = load_kernels) -> None:
        self._thread = threading.Thread(target=work, args=(self._report,), daemon=True)
        self._progress = ""

    def start(self) -> None:
        self._thread.start()

    @property
    def progress(self) -> str | None:
        """The work's last report, which may be empty; or None once it is over."""
        return self._progress if self._thread.is_alive() else None

    def _report(self, progress: str) -> None:
        self._progress = progress

"""Find or start a viewer, and show a log in it while the log is being written.

Our own viewer is started as a subprocess, so that a replay does not have to load numba.
"""

import contextlib
import logging
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ggp_player.errors import UsageError
from ggp_player.view.replay import Replay, ReplayOptions
from ggp_player.view.ubigraph import DEFAULT_PORT, DEFAULT_URL, Ubigraph, ViewerGoneError

_logger = logging.getLogger(__name__)


class Viewer(NamedTuple):
    client: Ubigraph
    page: str | None
    """The address to browse to, if the viewer was started here."""


@contextlib.contextmanager
def open_viewer(url: str | None, *, browser: bool = True) -> Iterator[Viewer]:
    """Use the viewer at `url`; with none given, that on the default port, or else a new one."""
    with contextlib.ExitStack() as stack:
        try:
            viewer = Viewer(Ubigraph(url or DEFAULT_URL), None)
        except ViewerGoneError:
            if url:
                raise
            viewer = stack.enter_context(start_viewer(DEFAULT_PORT, browser=browser))
        yield viewer


@contextlib.contextmanager
def start_viewer(port: int = 0, *, browser: bool = True) -> Iterator[Viewer]:
    """Run `ggp view` until the block ends. Port 0 takes any that is free."""
    command = [sys.executable, "-m", "ggp_player", "view", f"--port={port}", "--exit-with-parent"]
    with subprocess.Popen(
        [*command, "--web-port=0", *([] if browser else ["--no-browser"])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout is not None
            url, page = (process.stdout.readline().partition(": ")[2].strip() for _ in range(2))
            if not page:
                raise UsageError("the viewer did not start; `ggp view` shows why")
            yield Viewer(Ubigraph(url), page)
        finally:
            process.kill()


@contextlib.contextmanager
def live_view(log: Path, viewer: Ubigraph) -> Iterator[None]:
    """Replay a growing log in the background, so that a slow viewer cannot hold the search up."""
    options = ReplayOptions(rate=0, follow=True, linger=True)
    replay = Replay(log, viewer, options, lambda *problem: _logger.warning("line %d: %s", *problem))

    def run() -> None:
        try:
            replay.run()
        except UsageError as error:
            _logger.warning("The view has stopped: %s", error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        replay.stop()
        thread.join(timeout=1.0)

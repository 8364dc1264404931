"""The loop that keeps the layout and the page in step with the graph."""

import threading
import time

from ggp_player.view.graph3d.graph import Graph
from ggp_player.view.graph3d.layout import Layout
from ggp_player.view.graph3d.page import Page
from ggp_player.view.graph3d.snapshot import take_snapshot

_FRAME_SECONDS = 1 / 30
_IDLE_SECONDS = 0.1
_VERTICES_A_SECOND = 100_000
"""The most that a browser is sent; a larger graph gets fewer frames."""

_REST_SHARE = 0.5
"""After each frame the loop rests for this share of its work, to leave time for calls."""


def animate(graph: Graph, page: Page, stopping: threading.Event) -> None:
    layout, snapshot = Layout(), take_snapshot(graph)
    layout.follow(snapshot)
    shown_at, has_changed = time.monotonic(), True
    while not stopping.is_set():
        started = time.monotonic()
        if graph.version != snapshot.version:
            snapshot, has_changed = take_snapshot(graph), True
            layout.follow(snapshot)
        if not layout.is_settled:
            layout.step()
            has_changed = True
        is_busy = has_changed
        if started - shown_at >= len(snapshot.vertices) / _VERTICES_A_SECOND:
            is_busy = page.show(snapshot, layout, started - shown_at, has_changed=has_changed)
            shown_at, has_changed = started, False
        work = time.monotonic() - started
        rest = max(_FRAME_SECONDS - work, _REST_SHARE * work) if is_busy else _IDLE_SECONDS
        time.sleep(min(rest, _IDLE_SECONDS))

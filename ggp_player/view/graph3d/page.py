"""The page: one picture and one panel, shared by every browser that is looking."""

import queue
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import viser

from ggp_player.view.graph3d import captions
from ggp_player.view.graph3d.framing import FIELD_OF_VIEW, HOME, Eye, Framing, subject
from ggp_player.view.graph3d.graph import Graph, Vertex
from ggp_player.view.graph3d.labels import Labeller
from ggp_player.view.graph3d.layout import Layout
from ggp_player.view.graph3d.palettes import needs_legend
from ggp_player.view.graph3d.panel import Panel, set_value
from ggp_player.view.graph3d.remote import Remote
from ggp_player.view.graph3d.scene import Scene, vertex_radii
from ggp_player.view.graph3d.snapshot import Floats, Snapshot, take_snapshot

_CLICK_PIXELS = 12
"""How far outside a vertex a click may land."""

_LEAST_RADIUS = 0.006
"""In the scene's units, about a pixel from home: a vertex of a huge graph must not vanish."""


class Page:
    """viser calls back from its own threads, so what the person does is queued for `show`."""

    def __init__(self, server: viser.ViserServer, remote: Remote) -> None:
        self._server, self._remote = server, remote
        self._scene, self._panel = Scene(server.scene), Panel(server.gui, remote)
        self._framing, self._labeller = Framing(), Labeller()
        self._eye = Eye()
        """The camera that moved last, for which labels are placed."""
        self._graph = take_snapshot(Graph())
        self._points: Floats = np.zeros((0, 3))
        self._radii: Floats = np.zeros(0)
        self._selected: Vertex | None = None
        self._is_easing = True
        self._actions: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()

        self._set_first_view(self._eye)
        server.initial_camera.fov = FIELD_OF_VIEW
        server.on_client_connect(self._queued(self._on_connect))
        server.scene.on_click()(self._queued(self._on_click))
        self._panel.mode.on_update(self._queued(self._on_mode))
        self._panel.save.on_click(self._queued(self._on_save))
        self._panel.palette.on_update(self._queued(lambda _: None))
        self._panel.has_labels.on_update(self._queued(lambda _: None))

    def show(self, graph: Snapshot, layout: Layout, seconds: float, *, has_changed: bool) -> bool:
        """Bring the page up to date, `seconds` after the last call. Return whether it was stale."""
        while not self._actions.empty():
            self._actions.get()()
            has_changed = True
        self._panel.replay.refresh()
        self._panel.heading.content = captions.heading(self._remote.title, graph)
        if (mode := self._panel.mode.value) != "Free" and (has_changed or self._is_easing):
            framed = layout.positions[subject(graph, layout.forest, mode)]
            aspect = self._eye.width / self._eye.height
            self._is_easing = self._framing.ease(
                framed, aspect, seconds, is_patient=layout.is_changing
            )
            has_changed |= self._is_easing
        if has_changed:
            self._graph, self._points = graph, self._framing.apply(layout.positions)
            self._radii = np.maximum(vertex_radii(graph) * self._framing.scale, _LEAST_RADIUS)
            with self._server.atomic():
                self._draw()
        return has_changed

    def _draw(self) -> None:
        graph, points, radii, panel = self._graph, self._points, self._radii, self._panel
        self._scene.draw(graph, points, radii, panel.palette.value)
        panel.legend.content = captions.legend(panel.palette.value) if needs_legend(graph) else ""
        if self._selected and self._selected in graph.vertex_items:
            row = graph.vertex_items.index(self._selected)
            self._scene.draw_halo(points[row], radii[row])
            panel.details.content = captions.details(self._selected.id, self._selected.attributes())
        else:
            row = None
            self._scene.draw_halo(None)
            panel.details.content = captions.hint()
        labels = self._labeller.choose(graph, points, radii, self._eye, row)
        self._scene.draw_labels(labels if panel.has_labels.value else [])

    def _queued(self, handler: Callable[[Any], None]) -> Callable[[Any], None]:
        return lambda event: self._actions.put(partial(handler, event))

    def _on_connect(self, client: viser.ClientHandle) -> None:
        self._eye = _eye_of(client.camera)
        client.camera.on_update(self._queued(self._on_camera))

    def _on_camera(self, camera: viser.CameraHandle) -> None:
        was_home, self._eye = self._eye.is_home, _eye_of(camera)
        if was_home and not self._eye.is_home and self._panel.mode.value == "Whole graph":
            set_value(self._panel.mode, "Free")

    def _on_mode(self, _: viser.GuiEvent[Any]) -> None:
        if self._panel.mode.value != "Free":
            for client in self._server.get_clients().values():
                with client.atomic():
                    client.camera.position, client.camera.look_at = HOME, np.zeros(3)

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        """Select the nearest vertex under the pointer, or failing that, one close beside it."""
        eye = _eye_of(event.client.camera)
        pixels, zooms = eye.project(self._points)
        pointer = np.multiply(event.screen_pos, (eye.width, eye.height))
        misses = (np.linalg.norm(pixels - pointer, axis=1) - self._radii * zooms).clip(min=0)
        is_shown = (zooms > 0) & (self._graph.vertices["visible"] > 0)
        near = np.flatnonzero(is_shown & (misses < _CLICK_PIXELS))
        row = min(near, key=lambda row: (misses[row], -zooms[row]), default=None)
        self._selected = None if row is None else self._graph.vertex_items[row]

    def _on_save(self, event: viser.GuiEvent[Any]) -> None:
        if event.client:
            self._set_first_view(_eye_of(event.client.camera))
            document = self._server.scene.as_html()
            self._set_first_view(Eye())
            caption = self._panel.heading.content + self._panel.legend.content
            content = captions.with_caption(document, caption).encode()
            event.client.send_file_download("search.html", content, save_immediately=True)

    def _set_first_view(self, eye: Eye) -> None:
        self._server.initial_camera.position = eye.position
        self._server.initial_camera.look_at = eye.look_at


def _eye_of(camera: viser.CameraHandle) -> Eye:
    width, height = max(camera.image_width, 1), max(camera.image_height, 1)
    return Eye(camera.position, camera.look_at, width, height)

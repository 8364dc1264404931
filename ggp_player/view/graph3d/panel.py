"""The controls and captions beside the picture.

All the HTML that we write is here. Text from outside is escaped, and never goes into markdown.
"""

import math
import time
from html import escape
from typing import Any

import numpy as np
import viser

from ggp_player.view.graph3d.camera import MODES
from ggp_player.view.graph3d.graph import Vertex
from ggp_player.view.graph3d.palettes import (
    PALETTES,
    Palette,
    confidence_colours,
    css,
    needs_legend,
    path_colours,
)
from ggp_player.view.graph3d.rpc import ReplayChannel
from ggp_player.view.graph3d.snapshot import Snapshot

_RATES = (10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10000.0, 0.0)
_HANDS_OFF_SECONDS = 1.0
"""How long the slider is left alone after the person has moved it."""

_BLOCK = "padding:4px 12px 8px;font:13px/1.5 Inter,system-ui,sans-serif;overflow-wrap:anywhere"
_MUTED = "color:#6b7280"
_SPREAD = "display:flex;justify-content:space-between;gap:12px"
_CORNER = "position:fixed;left:12px;bottom:12px;width:260px;z-index:10;background:#fffd;color:#000"
_HINT = (
    f'<span style="{_MUTED}">'
    "Drag to orbit, scroll to zoom, and click a node for its details.</span>"
)


class Panel:
    def __init__(self, gui: viser.GuiApi, channel: ReplayChannel) -> None:
        self._channel = channel
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(150, 40, 170))
        gui.main_panel.dock_right()
        self._heading = gui.add_html("")
        self._replay = ReplayControls(gui, channel)
        with gui.add_folder("View"):
            self.mode = gui.add_dropdown("Camera", MODES)
            self.palette = gui.add_dropdown("Palette", PALETTES)
            self.has_labels = gui.add_checkbox("Labels", True)
            self._legend = gui.add_html("")
        with gui.add_folder("Node"):
            self._details = gui.add_html(_block(_HINT))
        self.save = gui.add_button("Save as HTML", icon=viser.Icon.DOWNLOAD)

    def refresh(self, graph: Snapshot) -> None:
        self._replay.refresh()
        title = f"<b>{escape(self._channel.title)}</b>"
        counts = f"{len(graph.vertices):,} nodes, {len(graph.edges):,} edges"
        self._heading.content = _block(f'{title}<div style="{_MUTED}">{counts}</div>')

    def explain(self, graph: Snapshot, selected: Vertex | None) -> None:
        self._legend.content = _block(_legend(self.palette.value)) if needs_legend(graph) else ""
        self._details.content = _block(_details(selected) if selected else _HINT)

    def caption(self) -> str:
        """Return the heading and the legend, for a corner of a saved page, which has no panel."""
        return f'<div style="{_CORNER}">{self._heading.content}{self._legend.content}</div>'


class ReplayControls:
    """The handlers are coroutines because viser runs those in the order of their events."""

    def __init__(self, gui: viser.GuiApi, channel: ReplayChannel) -> None:
        self._channel = channel
        self._rates = {_rate_name(rate): rate for rate in _RATES}
        self._slid_at = -math.inf
        self._folder = gui.add_folder("Replay", visible=False)
        with self._folder:
            self._pause = gui.add_button("Pause")
            self._speed = gui.add_dropdown("Speed", list(self._rates))
            self._move = gui.add_slider("Move", 0, 1, 1, 0)
        self._pause.on_click(self._on_pause)
        self._speed.on_update(self._on_speed)
        self._move.on_update(self._on_move)

    def refresh(self) -> None:
        status = self._channel.status()
        self._folder.visible = status is not None
        if status is None:
            return
        self._pause.label = "Play" if status.paused else "Pause"
        if (speed := _rate_name(status.rate)) not in self._rates:
            self._rates[speed] = status.rate
            self._speed.options = sorted(self._rates, key=lambda n: self._rates[n] or math.inf)
        set_value(self._speed, speed)
        self._move.max = max(status.moves, status.move, 1)
        if time.monotonic() > self._slid_at + _HANDS_OFF_SECONDS:
            set_value(self._move, status.move)

    async def _on_pause(self, _: viser.GuiEvent[Any]) -> None:
        if status := self._channel.status():
            self._channel.ask(paused=not status.paused)

    async def _on_speed(self, event: viser.GuiEvent[Any]) -> None:
        if event.client and self._speed.value in self._rates:
            self._channel.ask(rate=self._rates[self._speed.value])

    async def _on_move(self, event: viser.GuiEvent[Any]) -> None:
        if event.client:
            self._slid_at = time.monotonic()
            self._channel.ask(move=max(int(self._move.value), 0))


def set_value(control: Any, value: object) -> None:
    """viser would send even a value that has not changed, and call the handlers."""
    if control.value != value:
        control.value = value


def _rate_name(rate: float) -> str:
    return f"{rate:,g} events a second" if rate else "Unpaced"


def _legend(palette: Palette) -> str:
    ramp = ",".join(map(css, confidence_colours(np.linspace(0, 100, 5), palette)))
    dots = "".join(
        '<span style="display:inline-block;width:11px;height:11px;margin-right:3px;'
        f'border-radius:50%;border:1px solid #0003;background:{css(colour)}"></span>'
        for colour in path_colours(palette)
    )
    return (
        f'<div style="{_SPREAD}"><span>Win confidence</span><span>{dots} Played</span></div>'
        '<div style="height:10px;margin-top:4px;border-radius:5px;'
        f'background:linear-gradient(to right,{ramp})"></div>'
        f'<div style="{_SPREAD};{_MUTED}"><span>0</span><span>50</span><span>100</span></div>'
    )


def _details(vertex: Vertex) -> str:
    rows, attributes = {"Vertex": str(vertex.id)}, vertex.attributes()
    for name, attribute, form in (
        ("Turn", "ggp.path", ".0f"),
        ("Move", "ggp.move", ""),
        ("Visits", "ggp.visits", ",.0f"),
        ("Confidence", "ggp.value", ".2f"),
        ("Label", "label", ""),
    ):
        if attribute in attributes:
            rows[name] = format(attributes[attribute], form)
    if rows.get("Label") == rows.get("Confidence"):
        rows.pop("Label", None)
    return "".join(
        f'<div style="{_SPREAD}"><span style="{_MUTED};flex:none">{name}</span>'
        f"<span>{escape(text)}</span></div>"
        for name, text in rows.items()
    )


def _block(content: str) -> str:
    return f'<div style="{_BLOCK}">{content}</div>'

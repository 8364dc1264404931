"""The controls beside the picture."""

import math
import time
from typing import Any

import viser

from ggp_player.view.graph3d import captions
from ggp_player.view.graph3d.framing import MODES
from ggp_player.view.graph3d.palettes import PALETTES
from ggp_player.view.graph3d.remote import Remote

_RATES = (10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0, 10000.0, 0.0)
_HANDS_OFF_SECONDS = 1.0
"""How long the slider is left alone after the person has moved it."""


class Panel:
    def __init__(self, gui: viser.GuiApi, remote: Remote) -> None:
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=(150, 40, 170))
        gui.main_panel.dock_right()
        self.heading = gui.add_html("")
        self.replay = ReplayControls(gui, remote)
        with gui.add_folder("View"):
            self.mode = gui.add_dropdown("Camera", MODES)
            self.palette = gui.add_dropdown("Palette", PALETTES)
            self.has_labels = gui.add_checkbox("Labels", True)
            self.legend = gui.add_html("")
        with gui.add_folder("Node"):
            self.details = gui.add_html(captions.hint())
        self.save = gui.add_button("Save as HTML", icon=viser.Icon.DOWNLOAD)


class ReplayControls:
    """The handlers are coroutines because viser runs those in the order of their events."""

    def __init__(self, gui: viser.GuiApi, remote: Remote) -> None:
        self._remote = remote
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
        status = self._remote.status()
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
        if status := self._remote.status():
            self._remote.ask(paused=not status.paused)

    async def _on_speed(self, event: viser.GuiEvent[Any]) -> None:
        if event.client and self._speed.value in self._rates:
            self._remote.ask(rate=self._rates[self._speed.value])

    async def _on_move(self, event: viser.GuiEvent[Any]) -> None:
        if event.client:
            self._slid_at = time.monotonic()
            self._remote.ask(move=max(int(self._move.value), 0))


def set_value(control: Any, value: object) -> None:
    """viser would send even a value that has not changed, and call the handlers."""
    if control.value != value:
        control.value = value


def _rate_name(rate: float) -> str:
    return f"{rate:,g} events a second" if rate else "Unpaced"

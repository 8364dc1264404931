"""The pictures of games on the front page. Each takes about a second, so they are cached."""

import functools
import hashlib
import threading
from pathlib import Path

from gdl.cache_folder import CacheFolder
from ggp_player import boards
from ggp_player.boards.presenter import Presenter
from ggp_player.boards.samples import sample_steps
from ggp_player.catalogue import load_at_once
from ggp_player.web.shelf import OwnGame

_KEPT = CacheFolder("thumbnails", ".thumbnail", most_bytes=32 * 2**20)
_TURNS_PLAYED = 14
_DRAWN_AT_FIRST = 8
"""A game that starts with so many pieces is pictured at its start."""
_NO_PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>'

_one_at_a_time = threading.Lock()


def thumbnail(game: OwnGame) -> bytes:
    """Return the SVG of a board with some play on it."""
    identity = repr((game, _drawing_code()))
    if not (svg := _KEPT.find(identity)):
        with _one_at_a_time:
            _KEPT.keep(identity, svg := (_drawn(game) or _NO_PICTURE).encode())
    return svg


def _drawn(game: OwnGame) -> str:
    rulesheet = game.rulesheet()
    with load_at_once(rulesheet) as loaded:
        presenter, state = Presenter(loaded, game.presentation(rulesheet)), loaded.initial_state
        for step in sample_steps(loaded, _TURNS_PLAYED) if len(state) < _DRAWN_AT_FIRST else ():
            if loaded.is_terminal(step.after):
                break
            state = step.after
        return presenter.svg(state)


@functools.cache
def _drawing_code() -> str:
    sources = sorted(Path(boards.__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()

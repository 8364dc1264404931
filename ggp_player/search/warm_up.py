"""Compile the kernels, or load them from the cache, before a clock is running.

numba compiles on one thread, so what the cache lacks is compiled in child processes, side by side.
Each *part* below calls some kernels on a tiny game, and needs as few of the others as it can.
"""

import contextlib
import functools
import logging
import threading
from collections.abc import Callable, Sequence

import numpy as np

import gdl
from gdl import loops
from gdl.circuit.build import build_trusted
from gdl.circuit.engine import CircuitGame
from gdl.jit import Receipt
from gdl.process import ChildGoneError, ChildPool, connect_to_parent
from ggp_player.plumbing.cores import available_cores
from ggp_player.search.evaluation import Leaves
from ggp_player.search.events import Watcher
from ggp_player.search.phases.attachment import open_handles
from ggp_player.search.puzzles import guesses
from ggp_player.search.puzzles.visited import Visited
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.base import Round
from ggp_player.search.techniques.table import TECHNIQUES
from ggp_player.search.tree import index
from ggp_player.search.uct import Search
from ggp_player.search.workers import Capacity, SharedTree

_logger = logging.getLogger(__name__)

_MODULE = "ggp_player.search.warm_up"
_MOST_PROCESSES = 4
"""Each takes about 400 MB."""
_POLL_SECONDS = 0.5
_compiling = threading.Lock()
_tried: set[str] = set()
"""Where the disk is full, a second try would fare no better."""

_TWO_STEPS = """
    (role walker) (init start) (legal walker left) (legal walker right) (goal walker 100)
    (<= (next middle) (true start)) (<= (next end) (true middle)) (<= terminal (true end))
"""
_SETTINGS = SearchSettings(nodes=16)
_START = np.zeros(1, np.int32)


@functools.cache
def _game() -> CircuitGame:
    return build_trusted(gdl.parse(_TWO_STEPS))


def _empty_tree() -> SharedTree:
    return SharedTree(_game(), 0, _SETTINGS, Capacity(16, 64, 1), lambda: 0)


def _descent() -> None:
    shared = _empty_tree()
    shared.select(shared.workers[0], np.zeros(0, np.int64), 1, 1)


def _back_up() -> None:
    shared = _empty_tree()
    shared.back_up(shared.workers[0], 0, 0, 1, np.zeros((0, 1)), {})


def _playouts() -> None:
    _game().simulator(1).play_out(_START, 1, seed=0)


def _growth() -> None:
    search = Search(_game(), "walker", _SETTINGS)
    open_handles(_START, search.shared.simulator.describe(_START))
    search.advance(["left"])
    index.grow(search.tree)


def _one_by_one() -> None:
    Search(_game(), "walker", SearchSettings(nodes=16, batch=1, leaf_playouts=1)).run(1)


def _techniques(*names: str) -> None:
    shared = _empty_tree()
    shared.simulator.store(0, _game().initial_state)
    empty = Round(shared.tree, shared.workers[0].batch, 0, 0, 1)
    for row in TECHNIQUES:
        if row.name in names if names else not row.needs_memory:
            row.load()().warm_up(empty, Leaves(shared.simulator, _START, 1, 0, 0.0, _START))


def _extras() -> None:
    _techniques()
    search = Search(_game(), "walker", _SETTINGS, watcher=Watcher(lambda events: None))
    search.run(64)
    Search(_game(), "walker", SearchSettings(nodes=16, mast=None)).run(64)
    guesses.Novelty()(search.shared.simulator, _START, _START)
    Visited().add(np.ones(1, np.uint64))
    search.shared.simulator.standing_goals(_START)


def _large_builds() -> None:
    from gdl.circuit.codegen.guards import warm_up_guards
    from gdl.circuit.compiler import compile_rules

    with loops.compiled():
        compile_rules(_game().rulesheet)
        warm_up_guards()


_PARTS: dict[str, Callable[[], None]] = {
    "descent": _descent,
    "growth": _growth,
    "playouts": _playouts,
    "back-up": _back_up,
    "one by one": _one_by_one,
    "value net": functools.partial(_techniques, "value_net"),
    "alpha-beta": functools.partial(_techniques, "alpha_beta"),
    "extras": _extras,
    "large builds": _large_builds,
}
FOR_A_COUNT = ("descent", "growth", "playouts", "back-up")
"""What every search needs. With a count of playouts, any other kernel can wait until it is used."""
FOR_PLAIN = ("one by one", "growth")
FOR_A_PROOF = (*FOR_A_COUNT, "value net", "alpha-beta")
FOR_A_CLOCK = (*FOR_A_PROOF, "extras")
FOR_A_TOURNAMENT = (*FOR_A_CLOCK, "large builds")
EVERY_PART = tuple(_PARTS)


def _log(message: str) -> None:
    _logger.info("%s", message)


def compile_kernels(parts: Sequence[str], report: Callable[[str], None] = _log) -> None:
    """See that the cache has these parts. `report` is told how far that is, if it takes work."""
    told = None

    def tell() -> None:
        nonlocal told
        if told != (missing := len(_missing(parts))):
            told, done = missing, len(parts) - missing
            report(f"Compiling the kernels, which happens only once: {done} of {len(parts)}")

    while not _compiling.acquire(timeout=_POLL_SECONDS):  # Another thread is at it.
        tell()
    try:
        if missing := _missing(parts):
            _compile_in_children([*missing], tell)
            _tried.update(missing)
    finally:
        _compiling.release()


def _missing(parts: Sequence[str]) -> list[str]:
    return [part for part in parts if part not in _tried and not Receipt(part, _MODULE).is_good()]


def _compile_in_children(parts: list[str], on_progress: Callable[[], None]) -> None:
    """Whatever they leave undone is compiled where it is needed, and fails there if it must."""
    on_progress()
    with contextlib.closing(ChildPool(_MODULE)) as children, contextlib.suppress(ChildGoneError):
        for _ in children.answers(parts, min(available_cores(), _MOST_PROCESSES)):
            on_progress()


@functools.cache
def warm_up(parts: tuple[str, ...] = FOR_A_CLOCK) -> None:
    """Load these parts into this process."""
    compile_kernels(parts)
    for part in parts:
        _PARTS[part]()


def main() -> None:
    parent = connect_to_parent()
    while True:
        _PARTS[part := parent.recv()]()
        Receipt(part, _MODULE).write()
        parent.send(part)


if __name__ == "__main__":
    main()

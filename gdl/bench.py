"""Measure uniformly random playouts from a game's initial state."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from gdl.game import Game
from gdl.simulator import FINISHED, NO_SINGLE_GOAL, Playouts, Simulator

_START = np.zeros(1, np.int32)
_SECONDS_PER_CALL = 0.2
"""Calls grow to about this long. At the end of each, lanes stand idle."""


class Measurement(NamedTuple):
    playouts: int
    seconds: float
    mean_length: float
    mean_goals: list[float]
    """Over the playouts that reached a terminal state."""
    unfinished: int
    """Playouts that were cut off, or left a role without a move."""

    @property
    def playouts_per_second(self) -> float:
        return self.playouts / self.seconds


def measure_playouts(game: Game, seconds: float, *, threads: int = 1, seed: int = 0) -> Measurement:
    """Play for at least `seconds`. No playout is dropped, which would favour the short ones."""
    simulators = [game.simulator(capacity=1) for _ in range(threads)]
    for simulator in simulators:
        simulator.store(0, game.initial_state)
        simulator.play_out(_START, 1, seed=0, step_limit=1)  # Compiles the kernels.
    generators = np.random.default_rng(seed).spawn(threads)
    call_seconds = min(_SECONDS_PER_CALL, seconds / 4)
    started = time.monotonic()
    stop = threading.Event()
    with ThreadPoolExecutor(threads) as pool:
        runs = pool.map(_play, simulators, generators, [stop] * threads, [call_seconds] * threads)
        try:
            stop.wait(min(seconds, threading.TIMEOUT_MAX))
        finally:
            stop.set()
        calls = [call for run in runs for call in run]
    elapsed = time.monotonic() - started
    goal_sums, length_sum, endings = (np.sum(part, axis=0)[0] for part in zip(*calls, strict=True))
    playouts, ended = int(endings.sum()), int(endings[FINISHED] + endings[NO_SINGLE_GOAL])
    mean_goals = (goal_sums / max(ended, 1)).tolist()
    return Measurement(playouts, elapsed, int(length_sum) / playouts, mean_goals, playouts - ended)


def _play(
    simulator: Simulator, generator: np.random.Generator, stop: threading.Event, call_seconds: float
) -> list[Playouts]:
    calls: list[Playouts] = []
    repeats = simulator.lanes
    while not (calls and stop.is_set()):
        now = time.monotonic()
        calls.append(simulator.play_out(_START, repeats, seed=int(generator.integers(2**63))))
        spare = call_seconds / max(time.monotonic() - now, 1e-6)
        repeats *= int(min(max(spare, 1), 64))
    return calls

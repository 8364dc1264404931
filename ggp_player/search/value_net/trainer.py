"""A net with its games of self-play, and the pace at which it learns."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.runtime.positions import position_words
from gdl.simulator import Simulator
from ggp_player.search.evaluation import Leaves
from ggp_player.search.value_net import training
from ggp_player.search.value_net.gradient import Lesson, Rates, new_lesson
from ggp_player.search.value_net.net import Net, Values, copy_of, flat_net, grown
from ggp_player.search.value_net.training import LABELLED, Pace, SelfPlay

_FIRST_RATE, _LAST_RATE = 0.02, 0.001
_RATE_SHARES = Rates(outputs=0.25, units=6.0, squares=0.1, shared=0.5)
"""Small outputs and quick units let it tell apart goals that differ by only a point or two."""
_REPLAYS, _REPLAYS_WITH_A_POLICY = 2.0, 4.0
"""Where a game needs a policy, a new position costs more, and has more to teach."""
_DECAY, _MOVES_PER_RANDOM_MOVE = 0.9, 100
_TOLERANCE = 0.2
_STEP_NANOSECONDS = 2e6
"""About how long a kernel works without looking at the clock."""
_STEPS_APART = 8
"""Threads learn on copies of the net, and pool them after so many steps."""
_NANOSECONDS_PER_WORD, _NANOSECONDS_PER_SQUARE = 20.0, 6.0
_BYTES_PER_WORD = 2**18
"""Of a position: for the net, the games under way and a search's batch."""


def positions_in_a_step(simulator: Simulator, net: Net) -> int:
    """Return how many positions can be worked out and evaluated between two looks at the clock."""
    units, channels = net.weights.groups
    cost = simulator.step_nanoseconds + _NANOSECONDS_PER_SQUARE * channels * len(
        net.shape.neighbours
    )
    cost += _NANOSECONDS_PER_WORD * units * position_words(simulator.stepper)
    return math.ceil(_STEP_NANOSECONDS / cost)


class _Thread(NamedTuple):
    simulator: Simulator
    """It owns the native code that its stepper calls."""
    games: SelfPlay
    net: Net
    lesson: Lesson


class NetTrainer:
    def __init__(self, root: Leaves, net: Net | None = None, threads: int = 1) -> None:
        """The `net` is by default a new and flat one."""
        self._chance_role, self._seed = root.chance_role, root.seed
        self.begin_games_at(root)
        self.net = net or flat_net(root.simulator.stepper, root.seed)
        siblings = filter(None, (root.simulator.sibling() for _ in range(threads - 1)))
        self._games = [
            (each, training.new_self_play(self.net, each.stepper, self._start, root.seed + number))
            for number, each in enumerate([root.simulator, *siblings])
        ]
        self.evaluations, self.seconds = 0, 0.0
        self._share_out()

    @staticmethod
    def threads_within(simulator: Simulator, memory_bytes: float) -> int:
        words = position_words(simulator.stepper)
        return int(memory_bytes // (_BYTES_PER_WORD * words + training.REPLAY_BYTES))

    @property
    def threads(self) -> int:
        return len(self._threads)

    @property
    def positions(self) -> int:
        """How many it has labelled."""
        return sum(int(games.counters[LABELLED]) for _, games in self._games)

    def latest_positions(self) -> tuple[NDArray[np.bool_], Values]:
        """Return the inputs [positions, inputs] and the labels of those that it learns from now."""
        games, inputs = self._games[0][1], len(self.net.shape.input_kinds)
        rows = slice(games.counters[LABELLED])
        packed = games.replay.inputs[rows].view(np.uint8)
        flags = np.unpackbits(packed, axis=1, count=inputs, bitorder="little")
        return flags.view(np.bool_), games.replay.values[rows]

    def begin_games_at(self, root: Leaves) -> None:
        self._start = root.simulator.positions(root.handles)

    def grow(self, unit_groups: int, channel_groups: int) -> None:
        """Give the net at least so many groups."""
        units, channels = had = self.net.weights.groups
        if (groups := (max(units, unit_groups), max(channels, channel_groups))) != had:
            self.net = grown(self.net, *groups, self._seed)
            self._share_out()

    def train_for(self, seconds: float, keep_going: Callable[[], bool]) -> None:
        origin, total = time.monotonic() - self.seconds, self.seconds + seconds
        first, *others = self._threads
        steps = _STEPS_APART if others else 1
        with ThreadPoolExecutor(len(others) or 1) as pool:
            while self.seconds < total and keep_going():
                task = self.seconds / total, steps * self._step
                helpers = [pool.submit(self._take_step, each, *task) for each in others]
                self.evaluations += self._take_step(first, *task)
                self.evaluations += sum(each.result() for each in helpers)
                self._pool_weights()
                self.seconds = time.monotonic() - origin

    def train_on(self, evaluations: int, keep_going: Callable[[], bool]) -> None:
        """Count and not time decides, so this takes one thread."""
        total = self.evaluations + evaluations
        while self.evaluations < total and keep_going():
            count = min(self._step, total - self.evaluations)
            self.evaluations += self._take_step(self._threads[0], self.evaluations / total, count)

    def _share_out(self) -> None:
        nets = [self.net, *(copy_of(self.net) for _ in self._games[1:])]
        self._threads = [
            _Thread(*own, net, new_lesson(net)) for own, net in zip(self._games, nets, strict=True)
        ]
        self._step = positions_in_a_step(self._games[0][0], self.net)

    def _pool_weights(self) -> None:
        first, *others = (each.net.weights.whole for each in self._threads)
        for weights in others:
            first += weights
        if others:
            first /= np.float32(len(self._threads))
        for weights in others:
            weights[:] = first

    def _take_step(self, thread: _Thread, progress: float, evaluations: int) -> int:
        """The rate falls with the `progress` through all the training that is in sight."""
        rate = (_FIRST_RATE + progress * (_LAST_RATE - _FIRST_RATE)) * math.sqrt(self.threads)
        rates = Rates(*(rate * share for share in _RATE_SHARES))
        replays = _REPLAYS_WITH_A_POLICY if self.net.shape.candidates[0] else _REPLAYS
        pace = Pace(rates, replays, _DECAY, _MOVES_PER_RANDOM_MOVE, _TOLERANCE)
        simulator, games, net, lesson = thread
        return training.play_and_learn(
            net, simulator.stepper, self._start, games, lesson, self._chance_role, pace, evaluations
        )

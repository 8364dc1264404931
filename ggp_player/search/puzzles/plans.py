"""What every method of puzzle search is given, and where it reports."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdl import Game, Move, State
from gdl.policy import FORCED
from gdl.simulator import Simulator

_DESCRIBING_DIVISOR = 4

Steps = Iterator[int]
"""A method at work. After each batch it yields how many states or playouts that had."""


class Plan(NamedTuple):
    goal: int
    moves: tuple[Move, ...]


@dataclass
class Puzzle:
    engine: Game
    state: State
    generator: np.random.Generator
    memory_bytes: int
    """For each method."""
    lanes: int = 1
    best_goal: int = 100
    """The highest that the rules allow."""
    plan: Plan | None = None
    is_exhausted: bool = False
    """Every state has been seen, so no plan is better."""
    deadline: float = math.inf
    """A batch of playouts is cut off at this time."""

    def affordable(self, states: int) -> int:
        """Return how many of so many states can be described at once, with their legal moves."""
        return min(states, self.engine.rows_within(self.memory_bytes // _DESCRIBING_DIVISOR))

    @property
    def is_solved(self) -> bool:
        return self.plan is not None and (self.is_exhausted or self.plan.goal >= self.best_goal)

    def would_take(self, goal: float) -> bool:
        return self.plan is None or goal > self.plan.goal

    def offer(self, simulator: Simulator, numbers: Sequence[int]) -> None:
        """Like `offer_moves`, with a simulator's numbers for them."""
        self.offer_moves(None if each == FORCED else simulator.move(each) for each in numbers)

    def offer_moves(self, line: Iterable[Move | None]) -> None:
        """Play a line through the rules, and keep it if it is the best. None is a forced move."""
        state, moves = self.state, []
        for move in line:
            if self.engine.is_terminal(state):
                break
            moves.append(self.engine.all_legal_moves(state)[0][0] if move is None else move)
            state = self.engine.next_state(state, moves[-1:])
        if self.engine.is_terminal(state) and self.would_take(goal := self.engine.scores(state)[0]):
            self.plan = Plan(goal, tuple(moves))

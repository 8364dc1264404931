"""The batch operations through which a search sees a game."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.errors import EngineError
from gdl.policy import Notes, Policy, Survey
from gdl.rules import CHANCE_ROLE
from gdl.terms import Move, Role, State, Term

if TYPE_CHECKING:
    from gdl.circuit.runtime.positions import Stepper

Handles = NDArray[np.int32]
"""Places in a simulator's store of states, from 0 to its capacity. The caller picks them."""

# How a playout ended: the columns of `Playouts.endings`.
FINISHED = 0
CUT_OFF = 1
NO_LEGAL_MOVE = 2
NO_SINGLE_GOAL = 3
ENDINGS = 4

NEUTRAL_GOAL, BEST_GOAL = 50.0, 100.0

DEFAULT_STEP_LIMIT = 5_000
"""Turns after which a playout is taken never to end; well above any public game's length."""


def unfinished_goal(roles: Sequence[Role]) -> float:
    """Return what a game is worth that never ends, or that leaves a role without a move.

    The rules do not say. Among rivals it favours nobody, and a puzzle is not solved.
    """
    return NEUTRAL_GOAL if sum(role != CHANCE_ROLE for role in roles) > 1 else 0.0


class Expansion(NamedTuple):
    """What a search needs to know of n states."""

    hashes: NDArray[np.uint64]
    """[n] Equal states have equal hashes, within one game object."""
    terminal: NDArray[np.bool_]
    """[n]"""
    goals: NDArray[np.int32]
    """[n, roles] As `Game.scores` in a terminal state; 0 elsewhere."""
    legal_counts: NDArray[np.int32]
    """[n, roles] 0 in a terminal state."""
    legal_moves: NDArray[np.int32]
    """[sum of legal_counts] Move numbers by state, then role, then lower-case KIF."""

    @property
    def is_open(self) -> NDArray[np.bool_]:
        """[n] Whether play goes on: the state is not terminal, and every role has a move."""
        return np.asarray(self.legal_counts.all(axis=1))


class Playouts(NamedTuple):
    """Totals over the playouts from each of n states."""

    goal_sums: NDArray[np.float64]
    """[n, roles] `Game.scores`, summed over the playouts that reached a terminal state."""
    length_sums: NDArray[np.int64]
    """[n] Turns played, however the playouts ended."""
    endings: NDArray[np.int64]
    """[n, ENDINGS] How many playouts ended in each way."""


class Simulator(ABC):
    """Holds states in an engine's own form, and works on many at once. For one thread.

    Writing to a handle replaces the state that it held, so nothing needs to be released.
    """

    lanes: int
    """The number of playouts in one call at which the engine works best."""

    step_nanoseconds: float
    """The rough cost of one turn of one playout. It comes from counts, never from a clock."""

    survey: Survey | None = None
    """None on an engine whose playouts can only be uniform."""

    def __init__(self, unfinished_goal: float = NEUTRAL_GOAL) -> None:
        self.unfinished_goal = unfinished_goal
        self._fluent_numbers: dict[Term, int] = {}
        self._numbered_fluents: list[Term] = []

    @abstractmethod
    def store(self, handle: int, state: State) -> Expansion:
        """Put a state at a handle, and describe it."""

    @abstractmethod
    def state(self, handle: int) -> State:
        """Return the state at a handle."""

    @abstractmethod
    def move(self, number: int) -> Move:
        """Return the move that a number from `Expansion.legal_moves` stands for."""

    @abstractmethod
    def expand(
        self, parents: Handles, joint_moves: NDArray[np.int32], children: Handles
    ) -> Expansion:
        """Apply legal `joint_moves` [n, roles] to `parents`; store and describe the results.

        A child's handle may be that of its own parent, but not that of another row's.
        """

    def perceive(
        self, parents: Handles, joint_moves: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return how many percepts each row of `expand` would bring, and their numbers."""
        raise EngineError("this engine knows no percepts")

    def percept(self, number: int) -> tuple[int, Term]:
        """Return the role's index and the term that a number from `perceive` stands for."""
        raise EngineError("this engine knows no percepts")

    @abstractmethod
    def play_out(
        self,
        handles: Handles,
        repeats: int,
        *,
        seed: int,
        step_limit: int = DEFAULT_STEP_LIMIT,
        deadline: float = math.inf,
    ) -> Playouts:
        """Play `repeats` uniformly random games from each state.

        A playout is cut off after `step_limit` turns, or once `time.monotonic()` has passed
        `deadline`. Without a deadline the result depends on the arguments alone, whatever the
        simulator did before. `seed` is below 2**63.
        """

    def play_by(
        self,
        policy: Policy,
        handles: Handles,
        repeats: int,
        *,
        seed: int,
        step_limit: int = DEFAULT_STEP_LIMIT,
        deadline: float = math.inf,
    ) -> tuple[Playouts, Notes]:
        """Like `play_out`, with a policy. Only a simulator with a `survey` can."""
        raise EngineError("only the circuit can play out by a policy")

    def progress(self, handles: Handles) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return a puzzle's goal as each state stands, and how much of its best goal holds.

        Both are 0 on an engine that cannot tell.
        """
        return np.zeros(len(handles), np.int64), np.zeros(len(handles), np.int64)

    def standing_goals(self, handles: Handles) -> NDArray[np.float64] | None:
        """Return each role's lowest goal [n, roles] in states that need not be terminal.

        NaN stands for no goal. An engine that has no quick way to tell returns None.
        """
        return None

    def sibling(self) -> "Simulator | None":
        """Return a simulator with which another thread can work on the same store, if any can."""
        return None

    @property
    def stepper(self) -> "Stepper":
        """What a kernel needs to step `positions`. Only a simulator with a `survey` has one."""
        raise EngineError("only the circuit can be stepped from a kernel")

    def positions(self, handles: Handles) -> NDArray[np.uint64]:
        """Return stored states as `gdl.circuit.runtime.positions` packs them, for the `stepper`."""
        raise EngineError("only the circuit can be stepped from a kernel")

    def proves_shared_prize(self, prize: int) -> bool:
        """Say whether it can be shown that two roles never get more than `prize` together."""
        return False

    def describe(self, handles: Handles) -> Expansion:
        """Describe one or more stored states again."""
        rows = [self.store(handle, self.state(handle)) for handle in handles.tolist()]
        return Expansion(*map(np.concatenate, zip(*rows, strict=True)))

    def fluent_numbers(self, handles: Handles) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return how many fluents each state has, and their numbers by state, then KIF."""
        states = [sorted(self.state(handle)) for handle in handles.tolist()]
        numbers = [self._number(fluent) for state in states for fluent in state]
        return np.array(list(map(len, states)), np.int32), np.array(numbers, np.int32)

    def fluent(self, number: int) -> Term:
        """Return the fluent that a number from `fluent_numbers` stands for."""
        return self._numbered_fluents[number]

    def _number(self, fluent: Term) -> int:
        if fluent not in self._fluent_numbers:
            self._fluent_numbers[fluent] = len(self._numbered_fluents)
            self._numbered_fluents.append(fluent)
        return self._fluent_numbers[fluent]

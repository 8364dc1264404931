"""Whole playouts on the circuit, with a user's numba policy called from within a kernel.

The kernel is given the policy's address. Given the function itself, it could not be cached.
"""

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.positions import (
    NOBODY,
    Children,
    Stepper,
    find_chooser,
    is_terminal,
    lowest_bit,
    new_children,
    score,
    state_words,
    work_out,
)
from gdl.circuit.runtime.vector import call
from gdl.jit import inlined, kernel, random_below
from gdl.simulator import DEFAULT_STEP_LIMIT, Simulator
from ggp_player.hooks import TERM_WIDTH, Rows, encode_all
from ggp_player.search.evaluation import Leaves

CompiledPolicy = Callable[[Rows, int, Rows], int]

_ROLE, _FLUENTS, _MOVES, _ANSWER = range(4)
"""The first row of a question. The rows of so many fluents follow it, and then those of moves."""

_FAILED = -1
_GAMES = 512
_TURNS_PER_CLOCK_CHECK = 25
_ONE = np.uint64(1)


@by_reference
class _Asking(NamedTuple):
    """What a kernel needs to ask the policy."""

    address: int
    fluents: Rows
    moves: Rows
    question: Rows
    chance_role: int
    """It moves uniformly: a policy has no say over chance."""
    random_state: NDArray[np.uint64]


class CompiledPlayouts:
    """For one simulator, which must have a `stepper`."""

    def __init__(self, policy: CompiledPolicy, simulator: Simulator, chance_role: int) -> None:
        assert simulator.survey
        self.simulator, self._policy, self._stepper = simulator, policy, simulator.stepper
        fluents = encode_all(map(simulator.fluent, range(simulator.survey.fluent_count)))
        moves = encode_all(map(simulator.move, range(len(simulator.survey.move_roles))))
        question = np.zeros((1 + len(fluents) + len(moves), TERM_WIDTH), np.int64)
        address, random_state = _callback(policy).address, np.zeros(1, np.uint64)
        self._asking = _Asking(address, fluents, moves, question, chance_role, random_state)
        children = new_children(self._stepper, _GAMES)
        self._games = children._replace(winners=children.winners[:0])

    def __call__(self, leaves: Leaves) -> NDArray[np.float64]:
        starts = self.simulator.positions(leaves.handles).repeat(leaves.playouts_each, axis=0)
        roles = self._stepper.machine.role_count
        goals = np.full((len(starts), roles), float(self.simulator.unfinished_goal))
        self._asking.random_state[0] = leaves.seed
        for first in range(0, len(starts), _GAMES):
            batch = slice(first, first + _GAMES)
            self._play(starts[batch], goals[batch], leaves.deadline)
        return np.asarray(goals.reshape(-1, leaves.playouts_each, roles).mean(axis=1))

    def _play(self, starts: NDArray[np.uint64], goals: NDArray[np.float64], until: float) -> None:
        games, numbers = self._games, np.arange(len(starts))
        games.used[0], games.positions[: len(starts)] = len(starts), starts
        for _ in range(DEFAULT_STEP_LIMIT // _TURNS_PER_CLOCK_CHECK):
            if not games.used[0] or time.monotonic() > until:
                break
            if not _play_turns(self._stepper, self._asking, games, numbers, goals):
                # No exception can pass through the kernel, so give it a chance to be raised again.
                self._policy(*_arguments(self._asking.question))
                raise no_index_error(self._policy)


def no_index_error(policy: CompiledPolicy) -> ValueError:
    return ValueError(f"{policy.__name__} did not return the index of a move")


def _arguments(question: Rows) -> tuple[Rows, int, Rows]:
    first_move = 1 + question[0, _FLUENTS]
    moves = question[first_move : first_move + question[0, _MOVES]]
    return question[1:first_move], question[0, _ROLE], moves


@functools.cache
def _callback(policy: CompiledPolicy) -> Any:
    arguments, numbers = numba.njit(_arguments), numba.types.CPointer(numba.int64)

    def answer(head: Any, _: Any) -> None:
        question = numba.carray(head, (1 + head[_FLUENTS] + head[_MOVES], TERM_WIDTH))
        fluents, role, moves = arguments(question)
        try:
            head[_ANSWER] = policy(fluents, role, moves)
        except Exception:
            head[_ANSWER] = _FAILED

    return numba.cfunc(numba.void(numbers, numbers))(answer)


@kernel
def _play_turns(
    stepper: Stepper,
    asking: _Asking,
    games: Children,
    numbers: NDArray[np.int64],
    goals: NDArray[np.float64],
) -> bool:
    """Step the games in place, and drop those that are over. Return False if the policy fails.

    `numbers` has each game's row of `goals`.
    """
    for _ in range(_TURNS_PER_CLOCK_CHECK):
        going = 0
        for row in range(games.used[0]):
            if is_terminal(stepper, games.positions, row):
                for role in range(goals.shape[1]):
                    goals[numbers[row], role] = score(stepper, games.positions, row, role)
            elif find_chooser(stepper, games.positions, row, games) != NOBODY:
                if not _choose(stepper, asking, games, row, games.joint_moves[going]):
                    return False
                games.parents[going], numbers[going] = row, numbers[row]
                going += 1
        games.used[0] = going
        work_out(stepper, games.positions, games)
    return True


@inlined
def _write_fluents(stepper: Stepper, asking: _Asking, position: NDArray[np.uint64]) -> None:
    count = 0
    for word in range(state_words(stepper)):
        bits = position[word]
        while bits:
            count += 1
            _copy(asking.fluents[lowest_bit(word, bits)], asking.question[count])
            bits &= bits - _ONE
    asking.question[0, _FLUENTS] = count


@inlined
def _choose(
    stepper: Stepper, asking: _Asking, games: Children, row: int, joint_move: NDArray[np.int32]
) -> bool:
    """Fill `joint_move` from the legal moves that `find_chooser` has listed."""
    head, first = asking.question[0], 0
    for role in range(len(joint_move)):
        count, index = games.legal_counts[role], 0
        if role == asking.chance_role:
            index = random_below(count, asking.random_state)
        elif count > 1:
            _write_fluents(stepper, asking, games.positions[row])
            for place in range(count):
                move = asking.moves[games.legal_moves[first + place]]
                _copy(move, asking.question[1 + head[_FLUENTS] + place])
            head[_ROLE], head[_MOVES] = role, count
            call(asking.address, head, 0)
            index = head[_ANSWER]
        if not 0 <= index < count:
            return False
        joint_move[role] = games.legal_moves[first + index]
        first += count
    return True


@inlined
def _copy(term: NDArray[np.int64], row: NDArray[np.int64]) -> None:
    for column in range(TERM_WIDTH):
        row[column] = term[column]

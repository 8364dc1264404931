"""The kernels of `VectorEnv`. They hold each game as a position of the circuit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.machine import FIRST_LEGAL, WORD_BITS, Machine
from gdl.circuit.runtime.positions import Children, Positions, Stepper, is_terminal, score, work_out
from gdl.circuit.runtime.vector import count_ones, trailing_zeros
from gdl.circuit.runtime.wires import Words
from gdl.jit import inlined, quick_kernel, random_below

ALL_LEGAL = -1
OPEN, FINISHED, UNFINISHED, WAITING = range(4)
"""An unfinished game has passed the turn limit, or left a role without a move. One that is waiting
sits a step out."""

_SKIPS_AT_ONCE = 8
"""So many legal moves are passed over without a branch, which the processor would guess wrong."""
_ONE = np.uint64(1)
_BITS_AS_BYTES = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(np.uint64)


class Games(NamedTuple):
    positions: Positions
    """[games, words]"""
    turns: NDArray[np.int32]
    """[games]"""
    status: NDArray[np.int8]
    """[games]"""


@inlined
def _bits(rows: Words, row: int, first: int, count: int) -> np.uint64:
    """Return the `count` bits of a row from bit `first` on, or 64 if there are more."""
    word, shift = first >> 6, np.uint64(first & 63)
    bits = rows[row, word] >> shift
    if shift and word + 1 < rows.shape[1]:
        bits |= rows[row, word + 1] << (np.uint64(WORD_BITS) - shift)
    return np.uint64(bits if count >= WORD_BITS else bits & (_ONE << np.uint64(count)) - _ONE)


@inlined
def _legal_bits(machine: Machine, role: int) -> tuple[int, int]:
    """Return where in a position a role's legal moves begin, and how many bits they take."""
    first = machine.first_moves[role]
    return machine.first_input + FIRST_LEGAL + first, machine.first_moves[role + 1] - first


@inlined
def _count_legal(positions: Positions, game: int, first: int, moves: int) -> int:
    count, offset = count_ones(_bits(positions, game, first, moves)), WORD_BITS
    while offset < moves:
        count += count_ones(_bits(positions, game, first + offset, moves - offset))
        offset += WORD_BITS
    return count


@quick_kernel
def draw_actions(
    machine: Machine, games: Games, role: int, random_states: Words, actions: NDArray[np.int64]
) -> None:
    """Fill a role's column of `actions` with uniformly random legal ones, or 0 in a game not open.

    Each game draws from its own entry of `random_states` [games], and only while it is open.
    """
    first, moves = _legal_bits(machine, role)
    for game in range(len(actions)):
        if games.status[game] != OPEN:
            actions[game, role] = 0
            continue
        count = _count_legal(games.positions, game, first, moves)
        skipped = random_below(count, random_states[game:])
        offset, bits = 0, _bits(games.positions, game, first, moves)
        while skipped >= count_ones(bits) and offset + WORD_BITS < moves:
            skipped, offset = skipped - count_ones(bits), offset + WORD_BITS
            bits = _bits(games.positions, game, first + offset, moves - offset)
        while skipped >= _SKIPS_AT_ONCE:
            bits, skipped = bits & bits - _ONE, skipped - 1
        for place in range(_SKIPS_AT_ONCE):
            bits &= bits - np.uint64(place < skipped)
        actions[game, role] = offset + np.int64(trailing_zeros(bits)) if bits else 0


@quick_kernel
def number_moves(
    machine: Machine, games: Games, actions: NDArray[np.int64], joint_moves: NDArray[np.int32]
) -> int:
    """Fill `joint_moves`. Return the flat index of the first illegal action, or ALL_LEGAL."""
    for role in range(actions.shape[1]):
        first, moves = _legal_bits(machine, role)
        first_move = machine.first_moves[role]
        for game in range(len(actions)):
            action = 0
            if games.status[game] == OPEN:
                action = actions[game, role]
                if not (0 <= action < moves and _bits(games.positions, game, first + action, 1)):
                    return int(game * actions.shape[1] + role)
            joint_moves[game, role] = first_move + action
    return ALL_LEGAL


@quick_kernel
def advance(stepper: Stepper, games: Games, children: Children) -> None:
    """Make `children.joint_moves` in the games that are open."""
    work_out(stepper, games.positions, children)
    for game in range(len(games.positions)):
        if games.status[game] == OPEN:
            games.turns[game] += 1
            for word in range(games.positions.shape[1]):
                games.positions[game, word] = children.positions[game, word]


@quick_kernel
def judge(
    stepper: Stepper,
    games: Games,
    turn_limit: int,
    goals: NDArray[np.int32],
    done: NDArray[np.bool_],
    unfinished: NDArray[np.bool_],
) -> bool:
    """Set each game's status, and fill those fields of a `Step`. Return whether any is over."""
    any_done = False
    for game in range(len(games.positions)):
        games.status[game] = OPEN if games.turns[game] < turn_limit else UNFINISHED
    for role in range(goals.shape[1]):
        first, moves = _legal_bits(stepper.machine, role)
        for game in range(len(games.positions)):
            has_move = _count_legal(games.positions, game, first, moves) > 0
            games.status[game] = games.status[game] if has_move else UNFINISHED
    for game in range(len(games.positions)):
        if is_terminal(stepper, games.positions, game):
            games.status[game] = FINISHED
            for role in range(goals.shape[1]):
                goals[game, role] = score(stepper, games.positions, game, role)
        elif games.status[game] == UNFINISHED:
            goals[game, :] = stepper.unfinished_goal
        done[game], unfinished[game] = games.status[game] != OPEN, games.status[game] == UNFINISHED
        any_done |= done[game]
    return any_done


@quick_kernel
def restart(games: Games, chosen: NDArray[np.bool_], start: Words) -> None:
    for game in range(len(chosen)):
        if chosen[game]:
            games.turns[game], games.status[game] = 0, OPEN
            for word in range(len(start)):
                games.positions[game, word] = start[word]


@quick_kernel
def unpack(rows: Words, firsts: NDArray[np.int64], counts: NDArray[np.int64], flags: Words) -> None:
    """Spread runs of each row's bits out into bytes. `flags` is [rows, runs, bytes / 8]."""
    for run in range(len(firsts)):
        first, count = firsts[run], counts[run]
        for place in range(0, flags.shape[2], 8):
            offset, width = 8 * place, min(8, flags.shape[2] - place)
            for row in range(len(rows)):
                bits = np.uint64(0)
                if offset < count:
                    bits = _bits(rows, row, first + offset, count - offset)
                for part in range(width):
                    flags[row, run, place + part] = _BITS_AS_BYTES[bits & np.uint64(255)]
                    bits >>= np.uint64(8)

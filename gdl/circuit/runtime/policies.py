"""Kernels that steer playouts by a `Policy`, and note down what they did."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.codegen.machine import FIRST_LEGAL, WORD_BITS, Machine
from gdl.circuit.runtime.lanes import ENDED, LIVE, STOPPED, Lanes, PlayoutQueue, goal_slot
from gdl.circuit.runtime.loss_avoidance import Takebacks, new_takebacks
from gdl.circuit.runtime.vector import VECTOR_WORDS, Vector, aligned_zeros, splat, trailing_zeros
from gdl.circuit.runtime.wires import Words, randomise, read, write
from gdl.jit import inlined, subkernel
from gdl.policy import FORCED, NO_ROW, Notes, Policy

_COINS = 16
"""Random wires that the moves of a step share. Moves that far apart in rank seldom both matter."""
_ONE = np.uint64(1)


@by_reference
class PolicyBuffers(NamedTuple):
    """A playout policy, with the arrays that it works in during one call."""

    policy: Policy
    notes: Notes
    made: Words
    """A slot for each move: the lanes that have made it in their present playout."""
    values: NDArray[np.float64]
    """[64, roles] The goals of one word of lanes."""
    takebacks: Takebacks


def new_buffers(machine: Machine, policy: Policy, handles: int, step_limit: int) -> PolicyBuffers:
    roles, moves = machine.role_count, len(machine.move_roles)
    if len(policy.ranking) not in (0, moves):
        raise ValueError(f"{len(policy.ranking)} moves are ranked, but the game has {moves}")
    if not NO_ROW <= policy.traced_row < handles:
        raise ValueError(f"row {policy.traced_row} is traced, but there are {handles}")
    noted = moves * policy.notes_moves
    notes = Notes(
        move_counts=np.zeros(noted),
        move_goal_sums=np.zeros(noted),
        made=np.zeros((handles * policy.lists_moves, -(-moves // WORD_BITS)), np.uint64),
        line=np.zeros(step_limit * (policy.traced_row != NO_ROW), np.int32),
        line_length=np.zeros(1, np.int64),
    )
    made, values = aligned_zeros(noted * VECTOR_WORDS), np.zeros((WORD_BITS, roles))
    return PolicyBuffers(
        policy, notes, made, values, new_takebacks(machine, needed=policy.avoids_losses)
    )


@subkernel
def favour_ranked_moves(machine: Machine, lanes: Lanes, policy: Policy, turn: int) -> None:
    """In three lanes out of four, leave only the best few of the legal moves by `policy.ranking`.

    The moves are kept from the best down, and after each a coin decides whether to drop the rest.
    """
    wires, coins, moves = lanes.wires, lanes.draws, machine.first_output + FIRST_LEGAL
    randomise(lanes.generator, coins, 0, (_COINS + 2) * VECTOR_WORDS)
    greedy = read(coins, _COINS) | read(coins, _COINS + 1)
    for role in range(machine.role_count):
        if role == policy.chance_role:
            continue
        stopped, rank = splat(0), 0
        for move in policy.ranking[machine.first_moves[role] : machine.first_moves[role + 1]]:
            if machine.turns.has_wire[turn, move]:
                legal = read(wires, moves + move) & ~stopped
                write(wires, moves + move, legal)
                stopped = stopped | legal & greedy & read(coins, rank % _COINS)
                rank += 1


@subkernel
def note_moves(machine: Machine, lanes: Lanes, made: Words, turn: int, moving: Words) -> None:
    lanes_that_move = read(moving, 0)
    for move in range(len(machine.move_roles)):
        if machine.turns.has_wire[turn, move]:
            chosen = read(lanes.wires, machine.first_output + FIRST_LEGAL + move)
            write(made, move, read(made, move) | chosen & lanes_that_move)


@subkernel
def trace(
    machine: Machine,
    lanes: Lanes,
    queue: PlayoutQueue,
    buffers: PolicyBuffers,
    turn: int,
    moving: Words,
) -> None:
    """If the traced playout has just moved, add the first role's move to its line."""
    notes = buffers.notes
    for word in range(VECTOR_WORDS):
        lane = moving[word] & queue.shares[buffers.policy.traced_row, word]
        if lane and notes.line_length[0] < len(notes.line):
            notes.line[notes.line_length[0]] = FORCED
            for move in range(machine.first_moves[1]):
                slot = machine.first_output + FIRST_LEGAL + move
                if (
                    machine.turns.has_wire[turn, move]
                    and lane & lanes.wires[slot * VECTOR_WORDS + word]
                ):
                    notes.line[notes.line_length[0]] = move
            notes.line_length[0] += 1


@inlined
def record_moves(
    machine: Machine,
    lanes: Lanes,
    queue: PlayoutQueue,
    buffers: PolicyBuffers,
    turn: int,
    moving: Vector,
) -> None:
    """Note what the `moving` lanes have chosen."""
    write(lanes.draws, 0, moving)
    if buffers.policy.notes_moves:
        note_moves(machine, lanes, buffers.made, turn, lanes.draws)
    if buffers.policy.traced_row != NO_ROW:
        trace(machine, lanes, queue, buffers, turn, lanes.draws)


@subkernel
def record_results(
    machine: Machine, lanes: Lanes, queue: PlayoutQueue, buffers: PolicyBuffers
) -> None:
    """Credit the moves that were made. The SCORE tape has just run."""
    marks = lanes.marks
    # An eighth of the playouts says enough about the moves, and costs an eighth.
    buffers.values[:] = 0
    _read_goals(machine, lanes, buffers, marks[ENDED * VECTOR_WORDS])
    _credit_moves(machine, buffers, marks[ENDED * VECTOR_WORDS])
    for word in range(VECTOR_WORDS if len(buffers.notes.made) else 0):
        _list_moves(lanes, buffers, word, marks[STOPPED * VECTOR_WORDS + word])
    for move in range(len(machine.move_roles)):
        write(buffers.made, move, read(buffers.made, move) & read(marks, LIVE))


@inlined
def _read_goals(machine: Machine, lanes: Lanes, buffers: PolicyBuffers, ended: np.uint64) -> None:
    for goal in range(len(machine.goal_roles)):
        scored = ended & lanes.wires[goal_slot(machine, goal) * VECTOR_WORDS]
        while scored:
            value = machine.goal_values[goal]
            buffers.values[trailing_zeros(scored), machine.goal_roles[goal]] = value
            scored &= scored - _ONE


@inlined
def _credit_moves(machine: Machine, buffers: PolicyBuffers, valued: np.uint64) -> None:
    for move in range(len(machine.move_roles)):
        makers = buffers.made[move * VECTOR_WORDS] & valued
        while makers:
            buffers.notes.move_counts[move] += 1
            goal = buffers.values[trailing_zeros(makers), machine.move_roles[move]]
            buffers.notes.move_goal_sums[move] += goal
            makers &= makers - _ONE


@inlined
def _list_moves(lanes: Lanes, buffers: PolicyBuffers, word: int, stopped: np.uint64) -> None:
    for move in range(len(buffers.made) // VECTOR_WORDS):
        makers = buffers.made[move * VECTOR_WORDS + word] & stopped
        while makers:
            row = lanes.owners[word * WORD_BITS + np.int64(trailing_zeros(makers))]
            buffers.notes.made[row, move // WORD_BITS] |= _ONE << np.uint64(move % WORD_BITS)
            makers &= makers - _ONE

"""Kernels that step given states by given moves, and describe the results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.machine import (
    FIRST_LEGAL,
    FIRST_TURN,
    GOALS,
    IS_MOVING,
    IS_TERMINAL,
    LOOK,
    MOVE,
    PERCEPTS,
    PROGRESS,
    WORD_BITS,
    Machine,
)
from gdl.circuit.runtime.vector import (
    ALL_LANES,
    VECTOR_LANES,
    VECTOR_WORDS,
    count_lanes,
    count_ones,
    splat,
    trailing_zeros,
)
from gdl.circuit.runtime.wires import Words, packed_word, read, run, transpose, write
from gdl.jit import GOLDEN_GAMMA, allocating_kernel, inlined, kernel, scramble, subkernel
from gdl.simulator import Expansion, Handles

_ONE = np.uint64(1)


@subkernel
def load_states(states: Words, handles: Handles, wires: Words) -> None:
    """Fill the state slots, with a lane for each handle."""
    for lane in range(len(handles)):
        for block in range(states.shape[1]):
            wires[packed_word(0, block, lane)] = states[handles[lane], block]
    transpose(wires, 0, states.shape[1])


@kernel
def advance(
    machine: Machine,
    wires: Words,
    states: Words,
    parents: Handles,
    joint_moves: NDArray[np.int32],
    children: Handles,
) -> None:
    """Write the successor of each parent to `states` [capacity, words] at its child's handle."""
    for first in range(0, len(parents), VECTOR_LANES):
        lanes = min(VECTOR_LANES, len(parents) - first)
        load_states(states, parents[first : first + lanes], wires)
        make_moves(machine, wires, joint_moves[first : first + lanes])
        transpose(wires, 0, states.shape[1])
        for lane in range(lanes):
            for block in range(states.shape[1]):
                states[children[first + lane], block] = wires[packed_word(0, block, lane)]


@subkernel
def make_moves(machine: Machine, wires: Words, joint_moves: NDArray[np.int32]) -> None:
    """Turn the state in each lane into its successor by that row of `joint_moves`."""
    _set_moves(machine, wires, joint_moves)
    write(wires, machine.first_input + IS_MOVING, splat(ALL_LANES))
    run(machine, FIRST_TURN + MOVE, wires, words_for(len(joint_moves)))


@inlined
def _set_moves(machine: Machine, wires: Words, joint_moves: NDArray[np.int32]) -> None:
    first_move = machine.first_output + FIRST_LEGAL
    clear(wires, first_move, first_move + len(machine.move_roles))
    for lane in range(len(joint_moves)):
        for role in range(machine.role_count):
            word = (first_move + joint_moves[lane, role]) * VECTOR_WORDS
            wires[word + lane // WORD_BITS] |= _ONE << np.uint64(lane % WORD_BITS)


@allocating_kernel
def perceive(
    machine: Machine,
    wires: Words,
    states: Words,
    parents: Handles,
    joint_moves: NDArray[np.int32],
    percepts: int,
) -> Words:
    """Return the outputs of the PERCEPTS tape for each state and joint move, as packed rows."""
    outputs = FIRST_LEGAL + len(machine.move_roles) + len(machine.goal_roles)
    start, blocks = machine.first_output + words_for(outputs) * WORD_BITS, words_for(percepts)
    seen = np.empty((len(parents), blocks), np.uint64)
    for first in range(0, len(parents), VECTOR_LANES):
        lanes = min(VECTOR_LANES, len(parents) - first)
        load_states(states, parents[first : first + lanes], wires)
        _set_moves(machine, wires, joint_moves[first : first + lanes])
        run(machine, PERCEPTS, wires, words_for(lanes))
        clear(wires, start + percepts, start + blocks * WORD_BITS)
        _read_rows(wires, start, seen[first : first + lanes])
    return seen


@subkernel
def _read_rows(wires: Words, first_slot: int, rows: Words) -> None:
    """Fill a packed row for each lane from the slots, which are spoilt."""
    transpose(wires, first_slot, rows.shape[1])
    for lane in range(len(rows)):
        for block in range(rows.shape[1]):
            rows[lane, block] = wires[packed_word(first_slot, block, lane)]


@inlined
def clear(wires: Words, first_slot: int, end_slot: int) -> None:
    for slot in range(first_slot, end_slot):
        write(wires, slot, splat(0))


@inlined
def words_for(bits: int) -> int:
    return -(-bits // WORD_BITS)


@allocating_kernel
def observe(
    machine: Machine, wires: Words, states: Words, handles: Handles, wants_all_goals: bool
) -> Words:
    """Return the outputs of the LOOK and GOALS tapes for each state, as packed rows.

    Unless it `wants_all_goals`, those of a state that is not terminal may be left out.
    """
    outputs = FIRST_LEGAL + len(machine.move_roles) + len(machine.goal_roles)
    blocks, first_output = words_for(outputs), machine.first_output
    facts = np.empty((len(handles), blocks), np.uint64)
    for first in range(0, len(handles), VECTOR_LANES):
        lanes = min(VECTOR_LANES, len(handles) - first)
        load_states(states, handles[first : first + lanes], wires)
        run(machine, FIRST_TURN + LOOK, wires, words_for(lanes))
        filled = FIRST_LEGAL + len(machine.move_roles)
        if wants_all_goals or count_lanes(read(wires, first_output + IS_TERMINAL)):
            run(machine, GOALS, wires, words_for(lanes))
            filled = outputs
        clear(wires, first_output + filled, first_output + blocks * WORD_BITS)
        _read_rows(wires, first_output, facts[first : first + lanes])
    return facts


@allocating_kernel
def measure_progress(machine: Machine, wires: Words, states: Words, handles: Handles) -> Words:
    """Return the outputs of the PROGRESS tape for each state, as one word."""
    measures = np.empty(len(handles), np.uint64)
    for first in range(0, len(handles), VECTOR_LANES):
        lanes = min(VECTOR_LANES, len(handles) - first)
        load_states(states, handles[first : first + lanes], wires)
        clear(wires, machine.first_output, machine.first_output + WORD_BITS)
        run(machine, PROGRESS, wires, words_for(lanes))
        transpose(wires, machine.first_output, 1)
        for lane in range(lanes):
            measures[first + lane] = wires[packed_word(machine.first_output, 0, lane)]
    return measures


@allocating_kernel
def list_fluents(states: Words, handles: Handles) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    counts = np.zeros(len(handles), np.int32)
    for row in range(len(handles)):
        for block in range(states.shape[1]):
            counts[row] += count_ones(states[handles[row], block])
    numbers, listed = np.empty(counts.sum(), np.int32), 0
    for handle in handles:
        for block in range(states.shape[1]):
            bits = states[handle, block]
            while bits:
                numbers[listed] = block * WORD_BITS + np.int64(trailing_zeros(bits))
                listed += 1
                bits &= bits - _ONE
    return counts, numbers


@allocating_kernel
def describe(machine: Machine, wires: Words, states: Words, handles: Handles) -> Expansion:
    no: Any = np.bool_(False)  # For a literal, numba would compile `observe` a second time.
    facts = observe(machine, wires, states, handles, no)
    facts_on = 0
    for word in facts.ravel():
        facts_on += count_ones(word)
    expansion = Expansion(
        np.zeros(len(handles), np.uint64),
        np.zeros(len(handles), np.bool_),
        np.zeros((len(handles), machine.role_count), np.int32),
        np.zeros((len(handles), machine.role_count), np.int32),
        np.empty(facts_on, np.int32),
    )
    moves = 0
    for row in range(len(handles)):
        for word in states[handles[row]]:
            expansion.hashes[row] = scramble((expansion.hashes[row] + GOLDEN_GAMMA) ^ word)
        moves = unpack_facts(machine, facts[row], expansion, row, moves)
    hashes, terminal, goals, legal_counts, legal_moves = expansion
    return Expansion(hashes, terminal, goals, legal_counts, legal_moves[:moves])


@inlined
def unpack_facts(machine: Machine, facts: Words, expansion: Expansion, row: int, moves: int) -> int:
    """Fill one row of `expansion`, which has `moves` legal moves so far. Returns the new count."""
    terminal = (facts[0] >> np.uint64(IS_TERMINAL)) & _ONE != 0
    expansion.terminal[row] = terminal
    scored_role = -1
    for block in range(len(facts)):
        bits = facts[block]
        while bits:
            move = block * WORD_BITS + np.int64(trailing_zeros(bits)) - FIRST_LEGAL
            goal = move - len(machine.move_roles)
            bits &= bits - _ONE
            if not terminal and goal < 0:
                expansion.legal_moves[moves] = move
                expansion.legal_counts[row, machine.move_roles[move]] += 1
                moves += 1
            elif terminal and goal >= 0 and machine.goal_roles[goal] != scored_role:
                scored_role = machine.goal_roles[goal]
                expansion.goals[row, scored_role] = machine.goal_values[goal]
    return moves

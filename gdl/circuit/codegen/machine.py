"""A compiled game: the tapes that the kernels run, and the terms that their wires stand for.

A tape is a list of instructions, with no branch but that some blocks may be skipped. A slot holds
one wire of the circuit for 512 games at once. All tapes share one layout of slots:

    the state | the flags | random inputs | outputs | percepts | sums | scratch
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.tape import Tape
from gdl.terms import Move, State, Term

WORD_BITS = 64
ROW_MOVES = 64

# The flags, from `Machine.first_input` on.
NEVER = 0
"""The constant."""
WANTS_MOVE = 1
HAS_MOVES = 2
IS_MOVING = 3
CAN_WIN = 4
FIRST_RANDOM = 5

# The outputs of a LOOK tape. Those of the GOALS tape follow the moves.
IS_TERMINAL = 0
FIRST_LEGAL = 1
# An output of the SCORE tape.
IS_FAULTY = 0
# The outputs of the PROGRESS tape.
GOAL_BITS = 7

# Tapes, by number.
GOALS = 0
"""state -> each goal wire"""
SCORE = 1
"""goal wires -> some role has no single goal; in their place, only each role's lowest"""
PROGRESS = 2
"""state -> in binary: the goal now, then how many conditions of the best goal hold"""
PERCEPTS = 3
"""state, moves -> each percept"""
FIRST_TURN = 4

# The tapes of one turn.
LOOK = 0
"""state -> terminal, each legal move"""
TAKE_WINS = 1
"""state, legal moves -> in their place, only those that win at once, where any does; CAN_WIN"""
CHOOSE = 2
"""legal moves, WANTS_MOVE, random inputs -> the chosen moves in their place, HAS_MOVES, IS_MOVING

Where this tape is empty, a kernel does its work."""
MOVE = 3
"""state, chosen moves, IS_MOVING -> the next state in its place"""
TAPES_PER_TURN = 4

GENERAL = 0
"""The turn that holds for any state. Each of the others holds in one stage of play."""


class Turns(NamedTuple):
    """Facts about each set of turn tapes: the general one, then one for each stage of play."""

    stage_slots: NDArray[np.int32]
    """[fluents that tell the stages apart]"""
    stage_flips: NDArray[np.uint64]
    """[turns, those fluents] All ones where the fluent must be false."""
    random_counts: NDArray[np.int32]
    """[turns]"""
    costs: NDArray[np.float64]
    """[turns] In gates, as is the next."""
    win_check_costs: NDArray[np.float64]
    has_wire: NDArray[np.bool_]
    """[turns, moves] False for a move that is impossible or forced in that stage."""
    choosers: NDArray[np.int32]
    """[turns] The one role that has a choice, or NO_ROLE."""
    rows: NDArray[np.int32]
    """[rows, ROW_MOVES] The slots of the moves that a kernel chooses among, padded with NEVER."""
    row_starts: NDArray[np.int64]
    """[turns, roles + 1] A role whose move is forced has no row."""


class Machine(NamedTuple):
    """The part of a compiled game that kernels read: arrays and numbers only."""

    instructions: Tape
    """All tapes, end to end."""
    tape_starts: NDArray[np.int64]
    """[tapes + 1]"""
    addresses: NDArray[np.int64]
    """[tapes] Of each tape's native code once that is loaded, or 0."""
    turns: Turns
    restart_cost: float
    """Of scoring the finished lanes and clearing them, in gates."""
    role_count: int
    fluent_count: int
    first_input: int
    first_output: int
    slot_count: int
    move_roles: NDArray[np.int32]
    """[moves] The role that makes each move. Moves are in order of role, then lower-case KIF."""
    first_moves: NDArray[np.int32]
    """[roles + 1] Where each role's moves begin."""
    goal_roles: NDArray[np.int32]
    """[goal wires] In order of role, then value."""
    goal_values: NDArray[np.int32]
    """[goal wires]"""


class Circuit(NamedTuple):
    machine: Machine
    initial_state: State
    fluents: list[Term]
    moves: list[Move]
    native_code: bytes = b""
    """The tapes as machine code for this processor, if it is one that `native` knows."""
    percepts: tuple[tuple[int, Term], ...] = ()
    """In a game of hidden information: a role's index, and a term that it may see."""


def gates_a_step(machine: Machine) -> float:
    """Return the mean cost of the turns that playouts mostly take."""
    general, *staged = machine.turns.costs.tolist()
    return float(min(general, np.mean(staged or general)))

"""The circuit's batch operations. A state is a row of bits, one for each fluent."""

import copy
import math
import time
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.codegen.machine import (
    FIRST_LEGAL,
    GOAL_BITS,
    WORD_BITS,
    Circuit,
    Machine,
    gates_a_step,
)
from gdl.circuit.codegen.native import Library
from gdl.circuit.runtime import expansion, playouts, positions
from gdl.circuit.runtime.lanes import new_lanes, new_queue, new_totals
from gdl.circuit.runtime.policies import new_buffers
from gdl.circuit.runtime.vector import VECTOR_LANES
from gdl.circuit.runtime.wires import Words
from gdl.errors import UnreachableTermError
from gdl.language.kif import abbreviate
from gdl.memory import lazy_zeros
from gdl.policy import Notes, Policy, Survey
from gdl.simulator import DEFAULT_STEP_LIMIT, Expansion, Handles, Playouts, Simulator
from gdl.terms import Move, State, Term

_GATE_NANOSECONDS = 0.5
"""About what one gate costs for 512 lanes."""

_GATES_PER_CLOCK_CHECK = 4e6
_UNIFORM = Policy()


class CircuitSimulator(Simulator):
    def __init__(self, circuit: Circuit, capacity: int, unfinished_goal: float) -> None:
        super().__init__(unfinished_goal)
        self._circuit = circuit
        self._machine = machine = circuit.machine
        if circuit.native_code:
            self._library = Library(circuit.native_code)
            addresses = map(self._library.address, range(len(machine.addresses)))
            self._machine = machine._replace(addresses=np.fromiter(addresses, np.int64))
        self._fluent_bits = {fluent.key: bit for bit, fluent in enumerate(circuit.fluents)}
        self.states = np.zeros((capacity, machine.first_input // WORD_BITS), np.uint64)
        self._lanes = new_lanes(machine)
        self.survey = _survey(machine)
        self.lanes = VECTOR_LANES
        self.step_nanoseconds = gates_a_step(machine) * _GATE_NANOSECONDS / VECTOR_LANES

    def sibling(self) -> Self:
        other = copy.copy(self)
        other._lanes = new_lanes(self._machine)
        return other

    def with_new_store(self, capacity: int) -> Self:
        """Return a simulator of the same circuit, without loading its native code again."""
        other = self.sibling()
        other.states = lazy_zeros((capacity, self.states.shape[1]), np.uint64)
        return other

    @property
    def stepper(self) -> positions.Stepper:
        return positions.Stepper(self._machine, self._lanes.wires, self.unfinished_goal)

    def positions(self, handles: Handles) -> Words:
        return positions.from_states(self.stepper, self.states[handles])

    def proves_shared_prize(self, prize: int) -> bool:
        from gdl.circuit.codegen.formulas import proves_shared_prize

        return proves_shared_prize(self._machine, prize)

    def store(self, handle: int, state: State) -> Expansion:
        self.states[handle] = self.packed(state)
        return self.describe(np.array([handle], np.int32))

    def packed(self, state: State) -> Words:
        bits = np.zeros(self._machine.first_input, np.uint8)
        try:
            bits[[self._fluent_bits[fluent.key] for fluent in state]] = 1
        except KeyError:
            unknown = next(each for each in state if each.key not in self._fluent_bits)
            raise UnreachableTermError(
                f"{abbreviate(unknown)} can never be true in this game, so the circuit has "
                "no wire for it; the prolog engine takes any state"
            ) from None
        return np.packbits(bits, bitorder="little").view(np.uint64)

    def state(self, handle: int) -> State:
        return frozenset(self._circuit.fluents[bit] for bit in _bits_on(self.states[handle]))

    def flags(self, handles: Handles) -> NDArray[np.bool_]:
        """Return whether each of the circuit's fluents holds in each state [n, fluents]."""
        packed, count = self.states[handles].view(np.uint8), self._machine.fluent_count
        return np.unpackbits(packed, axis=1, count=count, bitorder="little").view(np.bool_)

    def store_flags(self, handles: Handles, flags: NDArray[np.bool_]) -> Expansion:
        """Like `store`, for many states in the form that `flags` gives."""
        packed = np.packbits(flags, axis=1, bitorder="little")
        self.states.view(np.uint8)[handles, : packed.shape[1]] = packed
        self.states.view(np.uint8)[handles, packed.shape[1] :] = 0
        return self.describe(handles)

    def move(self, number: int) -> Move:
        return self._circuit.moves[number]

    def expand(
        self, parents: Handles, joint_moves: NDArray[np.int32], children: Handles
    ) -> Expansion:
        if joint_moves.shape != (len(parents), self._machine.role_count):
            raise ValueError(f"{len(parents)} parents, but moves of shape {joint_moves.shape}")
        if children.shape != parents.shape:
            raise ValueError(f"{len(parents)} parents, but {len(children)} children")
        parents, joint_moves, children = map(_for_kernel, (parents, joint_moves, children))
        expansion.advance(
            self._machine, self._lanes.wires, self.states, parents, joint_moves, children
        )
        return self.describe(children)

    def perceive(
        self, parents: Handles, joint_moves: NDArray[np.int32]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        rows = self.percept_rows(self.states, parents, joint_moves)
        return expansion.list_fluents(rows, np.arange(len(rows), dtype=np.int32))

    def percept_rows(
        self, states: Words, parents: Handles, joint_moves: NDArray[np.int32]
    ) -> Words:
        """Return a bit for each percept, from rows of bits for fluents."""
        parents, joint_moves = _for_kernel(parents), _for_kernel(joint_moves)
        wires, percepts = self._lanes.wires, len(self._circuit.percepts)
        return expansion.perceive(self._machine, wires, states, parents, joint_moves, percepts)

    def percept(self, number: int) -> tuple[int, Term]:
        return self._circuit.percepts[number]

    def describe(self, handles: Handles) -> Expansion:
        return expansion.describe(
            self._machine, self._lanes.wires, self.states, _for_kernel(handles)
        )

    def fluent_numbers(self, handles: Handles) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        return expansion.list_fluents(self.states, _for_kernel(handles))

    def progress(self, handles: Handles) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        measures = expansion.measure_progress(
            self._machine, self._lanes.wires, self.states, _for_kernel(handles)
        ).view(np.int64)
        return measures & (2**GOAL_BITS - 1), measures >> GOAL_BITS

    def standing_goals(self, handles: Handles) -> NDArray[np.float64]:
        machine, wires = self._machine, self._lanes.wires
        outputs = expansion.observe(machine, wires, self.states, _for_kernel(handles), True)
        first_word, first_bit = divmod(FIRST_LEGAL + len(machine.move_roles), WORD_BITS)
        words = np.ascontiguousarray(outputs[:, first_word:])
        holds = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little")[:, first_bit:]
        values = np.where(holds[:, : len(machine.goal_roles)], machine.goal_values, np.nan)
        own = (values[:, machine.goal_roles == role] for role in range(machine.role_count))
        return np.stack([np.fmin.reduce(each, axis=1, initial=np.nan) for each in own], axis=1)

    def fluent(self, number: int) -> Term:
        return self._circuit.fluents[number]

    def play_out(
        self,
        handles: Handles,
        repeats: int,
        *,
        seed: int,
        step_limit: int = DEFAULT_STEP_LIMIT,
        deadline: float = math.inf,
    ) -> Playouts:
        return self.play_by(
            _UNIFORM, handles, repeats, seed=seed, step_limit=step_limit, deadline=deadline
        )[0]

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
        handles = _for_kernel(handles)
        totals = new_totals(self._machine, len(handles))
        buffers = new_buffers(self._machine, policy, len(handles), step_limit)
        if len(handles) and repeats > 0:
            queue = new_queue(self.states, handles, repeats, step_limit)
            playouts.reset(self._lanes, seed)
            is_complete = False
            while not is_complete:
                is_late = time.monotonic() > deadline
                is_complete = playouts.play(
                    self._machine,
                    self._lanes,
                    queue,
                    buffers,
                    totals,
                    _GATES_PER_CLOCK_CHECK,
                    is_late,
                )
        return totals, buffers.notes


def _survey(machine: Machine) -> Survey:
    goals = [machine.goal_values[machine.goal_roles == role] for role in range(machine.role_count)]
    checks = machine.turns.win_check_costs
    busy_turns = max(len(checks) - 1, 1)
    return Survey(
        machine.move_roles,
        machine.fluent_count,
        [int(own.max(initial=0)) for own in goals],
        float(checks.sum() / busy_turns / gates_a_step(machine)) or None,
    )


def _for_kernel(numbers: NDArray[np.int32]) -> NDArray[np.int32]:
    """Any other type or layout would make numba compile again."""
    return np.ascontiguousarray(numbers, np.int32)


def _bits_on(words: Words) -> list[int]:
    return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist()

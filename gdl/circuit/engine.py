"""A `Game` on a compiled circuit."""

import threading
from collections import defaultdict

import numpy as np

from gdl.circuit.codegen.machine import FIRST_LEGAL, IS_TERMINAL, Circuit
from gdl.circuit.runtime.simulator import CircuitSimulator
from gdl.errors import UnreachableTermError
from gdl.game import Game, GoalValues
from gdl.rules import Rulesheet
from gdl.simulator import unfinished_goal
from gdl.terms import JointMove, Move, State, Term

_HANDLE = 0


class CircuitGame(Game):
    """Answers for single states by running the same tapes as a search does, in one lane."""

    engine = "circuit"

    def __init__(self, rulesheet: Rulesheet, circuit: Circuit) -> None:
        super().__init__(rulesheet)
        self.circuit = circuit
        self.initial_state = circuit.initial_state
        self._move_roles: list[int] = circuit.machine.move_roles.tolist()
        role_moves = zip(self._move_roles, circuit.moves, strict=True)
        self._move_numbers = {role_move: number for number, role_move in enumerate(role_moves)}
        self._simulator = CircuitSimulator(circuit, 1, unfinished_goal(self.roles))
        self._lock = threading.Lock()
        self._last_outputs: tuple[State, list[int]] | None = None

    @property
    def state_bytes(self) -> int:
        return self.circuit.machine.first_input // 8

    @property
    def move_count(self) -> int:
        return len(self.circuit.moves)

    def simulator(self, capacity: int) -> CircuitSimulator:
        return self._simulator.with_new_store(capacity)

    def is_terminal(self, state: State) -> bool:
        return IS_TERMINAL in self._outputs_on(state)

    def goal_values(self, state: State) -> GoalValues:
        machine = self.circuit.machine
        values = defaultdict(list)
        for output in self._outputs_on(state):
            if (goal := output - FIRST_LEGAL - len(self._move_roles)) >= 0:
                values[int(machine.goal_roles[goal])].append(int(machine.goal_values[goal]))
        return tuple(tuple(values[role]) for role in range(len(self.roles)))

    def _find_legal_moves(self, state: State) -> list[list[Move]]:
        legal: list[list[Move]] = [[] for _ in self.roles]
        for output in self._outputs_on(state):
            if 0 <= (move := output - FIRST_LEGAL) < len(self._move_roles):
                legal[self._move_roles[move]].append(self.circuit.moves[move])
        return legal

    def _find_next_state(self, state: State, moves: JointMove) -> State:
        for role, move in enumerate(moves):
            if (role, move) not in self._move_numbers:
                raise UnreachableTermError(
                    f"{move} can never be legal, so the circuit has no wire for it"
                )
        numbers = np.array([[self._move_numbers[each] for each in enumerate(moves)]], np.int32)
        handles = np.array([_HANDLE], np.int32)
        with self._lock:
            self._simulator.store(_HANDLE, state)
            self._simulator.expand(handles, numbers, handles)
            return self._simulator.state(_HANDLE)

    def _find_percepts(self, state: State, moves: JointMove) -> list[list[Term]]:
        numbers = np.array([[self._move_numbers[each] for each in enumerate(moves)]], np.int32)
        with self._lock:
            self._simulator.store(_HANDLE, state)
            _, percepts = self._simulator.perceive(np.array([_HANDLE], np.int32), numbers)
        seen = [self.circuit.percepts[number] for number in percepts]
        return [[term for own, term in seen if own == role] for role in range(len(self.roles))]

    def _outputs_on(self, state: State) -> list[int]:
        with self._lock:
            if self._last_outputs is None or self._last_outputs[0] != state:
                self._simulator.store(_HANDLE, state)
                self._last_outputs = state, self._simulator.outputs_on(_HANDLE)
            return self._last_outputs[1]

"""A `Game` on a compiled circuit."""

import functools
import itertools
import operator
import struct
import threading
import weakref
from collections.abc import Callable, Sequence

import numpy as np

from gdl.circuit.codegen.machine import FIRST_LEGAL, IS_TERMINAL, Circuit
from gdl.circuit.runtime import single
from gdl.circuit.runtime.simulator import CircuitSimulator
from gdl.errors import IllegalMoveError, UnreachableTermError
from gdl.game import Game, GoalValues, LegalMoves, StateOfGame
from gdl.rules import Rulesheet
from gdl.simulator import unfinished_goal
from gdl.terms import JointMove, Move, State, Term

_HANDLE = 0
_LISTS_KEPT = 2048
_NUMBER = struct.Struct("i")
_APPLY_IF_LEGAL = _NUMBER.pack(single.APPLY_IF_LEGAL)


class _KnownState(StateOfGame):
    """It carries what the circuit found when it made it, so that no question costs a pass."""

    __slots__ = ("legal", "position")
    legal: LegalMoves
    position: bytes


class CircuitGame(Game):
    """Answers for single states by running the same tapes as a search does, in one lane.

    Users' players make millions of these calls, so each line on their way counts.
    """

    engine = "circuit"

    def __init__(self, rulesheet: Rulesheet, circuit: Circuit) -> None:
        super().__init__(rulesheet)
        self.circuit, machine = circuit, circuit.machine
        self.initial_state = circuit.initial_state
        self._move_codes = [
            {circuit.moves[number].key: _NUMBER.pack(number) for number in range(first, end)}
            for first, end in itertools.pairwise(machine.first_moves.tolist())
        ]
        self._simulator = CircuitSimulator(circuit, 1, unfinished_goal(self.roles))
        desk, (loaded, wires, _) = single.new_desk(machine), self._simulator.stepper
        lean = loaded._replace(turns=None)  # type: ignore[arg-type]  # Each array slows a call.
        self._step = functools.partial(single.step, lean, wires, desk, desk.order[None, 1:])
        self._request = desk.whole[: desk.position.nbytes + desk.order.nbytes].data
        self._position, self._listing = desk.position.data, desk.listing.data
        self._read_changes, self._read_moves = _readers(circuit)
        self._first_output_byte = machine.first_input // 8
        members = {"__slots__": (), "game": weakref.ref(self)}
        self._own_type: type[_KnownState] = type("State", (_KnownState,), members)
        self._last_known: _KnownState | None = None
        self._lock = threading.Lock()

    @property
    def state_bytes(self) -> int:
        return self.circuit.machine.first_input // 8

    @property
    def move_count(self) -> int:
        return len(self.circuit.moves)

    def simulator(self, capacity: int) -> CircuitSimulator:
        return self._simulator.with_new_store(capacity)

    def is_terminal(self, state: State) -> bool:
        known = state if type(state) is self._own_type else self._known(state)
        return known.position[self._first_output_byte] >> IS_TERMINAL & 1 == 1

    def all_legal_moves(self, state: State) -> LegalMoves:
        known = state if type(state) is self._own_type else self._known(state)
        if not all(known.legal):
            self._range_check.check_dead_end(state)
        return known.legal

    def goal_values(self, state: State) -> GoalValues:
        known, machine = self._known(state), self.circuit.machine
        if not self.is_terminal(known):
            known = self._looked_at(state, known.position, single.LOOK_FOR_GOALS)
        bits = int.from_bytes(known.position, "little")
        bits >>= machine.first_input + FIRST_LEGAL + len(self.circuit.moves)
        values: list[list[int]] = [[] for _ in self.roles]
        while bits:
            goal, bits = (bits & -bits).bit_length() - 1, bits & bits - 1
            values[machine.goal_roles.item(goal)].append(machine.goal_values.item(goal))
        return tuple(map(tuple, values))

    def next_state(self, state: State, moves: Sequence[Move | str]) -> State:
        known = state if type(state) is self._own_type else self._known(state)
        request = known.position + _APPLY_IF_LEGAL
        if len(moves) == len(self._move_codes):
            try:
                for role, move in enumerate(moves):
                    request += self._move_codes[role][move.key]  # type: ignore[union-attr]
                return self._answer(known, request)
            except (AttributeError, KeyError, IllegalMoveError):
                pass  # It may be text; and otherwise `joint_move` says what is wrong.
        return self._find_next_state(known, self.joint_move(known, moves))

    def _find_next_state(self, state: State, moves: JointMove) -> State:
        order = _NUMBER.pack(single.APPLY) + self._codes(moves)
        return self._answer(state, self._known(state).position + order)

    def _find_percepts(self, state: State, moves: JointMove) -> list[list[Term]]:
        numbers = np.frombuffer(bytearray(self._codes(moves)), np.int32)[None]
        with self._lock:
            self._simulator.store(_HANDLE, state)
            _, percepts = self._simulator.perceive(np.array([_HANDLE], np.int32), numbers)
        seen = [self.circuit.percepts[number] for number in percepts]
        return [[term for own, term in seen if own == role] for role in range(len(self.roles))]

    def _codes(self, moves: JointMove) -> bytes:
        pairs = zip(self._move_codes, moves, strict=True)
        try:
            return b"".join(own[move.key] for own, move in pairs)
        except KeyError as error:
            raise UnreachableTermError(
                f"{error.args[0]} can never be legal, so the circuit has no wire for it"
            ) from None

    def _known(self, state: State) -> _KnownState:
        if type(state) is self._own_type:
            return state
        if (known := self._last_known) is None or known != state:
            position = self._simulator.packed(state).tobytes()
            known = self._last_known = self._looked_at(state, position, single.LOOK_ONLY)
        return known

    def _looked_at(self, state: State, position: bytes, what: int) -> _KnownState:
        request = position.ljust(self._position.nbytes, b"\0") + _NUMBER.pack(what)
        return self._answer(state, request.ljust(len(self._request), b"\0"))

    def _answer(self, state: State, request: bytes) -> _KnownState:
        with self._lock:
            self._request[:] = request
            changes, end = self._step()
            if changes == single.ILLEGAL:
                raise IllegalMoveError
            after = self._own_type(self._read_changes(self._listing[:changes].tobytes()) ^ state)
            after.position = self._position.tobytes()
            after.legal = self._read_moves(self._listing[changes:end].tobytes())
        return after


def _readers(circuit: Circuit) -> tuple[Callable[[bytes], State], Callable[[bytes], LegalMoves]]:
    """Return what turns a desk's listing into terms. Small games repeat the same few listings."""
    fluents, moves, roles = circuit.fluents, circuit.moves, circuit.machine.role_count

    def read_changes(listed: bytes) -> State:
        return frozenset([fluents[number] for number in memoryview(listed).cast("i")])

    def read_moves(listed: bytes) -> LegalMoves:
        numbers, legal, first = memoryview(listed).cast("i").tolist(), [], roles
        for count in numbers[:roles]:
            if count > 1:
                legal.append(operator.itemgetter(*numbers[first : first + count])(moves))
            else:
                legal.append((moves[numbers[first]],) if count else ())
            first += count
        return tuple(legal)

    remember = functools.lru_cache(_LISTS_KEPT)
    return remember(read_changes), remember(read_moves)

"""From a ground program to the gates of `legal`, `next`, `terminal` and `goal`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

from gdl.circuit.gates.cycles import Equation, components, solve
from gdl.circuit.gates.graph import OFF, ON, Gates, Signal, invert
from gdl.circuit.gates.shrink import Body, MoveMerger, factor
from gdl.circuit.ground import ALWAYS, GroundProgram
from gdl.game import goal_value
from gdl.rules import DOES, GOAL, INIT, LEGAL, NEXT, SEES, TERMINAL, TRUE
from gdl.terms import Move, Role, State, Term

_MAX_INLINED_BODIES = 2000
"""The most bodies that an atom may get back from its helpers; more would undo the splitting."""

_UNSET: Signal = -1

_KIF = attrgetter("key")
"""Sorts terms in their own order, but without a call into Python for each comparison."""


@dataclass
class Netlist:
    """A game as gates. The lists for fluents run in parallel, as do each role's for moves."""

    gates: Gates
    initial_state: State
    fluents: list[Term]
    true: list[Signal]
    next: list[Signal]
    moves: list[list[Move]]
    """For each role, sorted by lower-case KIF."""
    does: list[list[Signal]]
    legal: list[list[Signal]]
    terminal: Signal
    goals: list[list[tuple[int, Signal]]]
    """For each role, its goal values in ascending order and when each holds."""
    percepts: dict[tuple[int, Term], Signal] = field(default_factory=dict)
    """When a role, by its index, sees a term."""


def build_netlist(program: GroundProgram, roles: Sequence[Role]) -> Netlist:
    gates = Gates()
    atoms = program.atoms
    fluents = sorted(fluent for (fluent,) in atoms[TRUE])
    moves = [
        sorted((move for mover, move in atoms[DOES] if mover == role), key=_KIF) for role in roles
    ]
    inputs = {atoms[TRUE][fluent,]: gates.new_input() for fluent in fluents}
    true = list(inputs.values())
    does = []
    for role, own_moves in zip(roles, moves, strict=True):
        own_inputs = {atoms[DOES][role, move]: gates.new_input() for move in own_moves}
        inputs.update(own_inputs)
        does.append(list(own_inputs.values()))

    wiring = _Wiring(program, gates, inputs, MoveMerger(gates, does))
    outputs = (LEGAL, NEXT, GOAL, TERMINAL, SEES)
    wiring.connect(atom for each in outputs for atom in atoms[each].values())
    percepts = {
        (roles.index(role), percept): wiring.signal(atom)
        for (role, percept), atom in atoms[SEES].items()
        if role in roles
    }
    goals: dict[Role, dict[int, Signal]] = {role: {} for role in roles}
    for (role, term), atom in atoms[GOAL].items():
        value = goal_value(term)
        if role in goals and value is not None:
            goals[role][value] = gates.either(goals[role].get(value, OFF), wiring.signal(atom))
    return Netlist(
        gates=gates,
        initial_state=_initial_state(program, wiring),
        fluents=fluents,
        true=true,
        next=[wiring.signal(atoms[NEXT].get((fluent,))) for fluent in fluents],
        moves=moves,
        does=does,
        legal=[
            [wiring.signal(atoms[LEGAL][role, move]) for move in own_moves]
            for role, own_moves in zip(roles, moves, strict=True)
        ],
        terminal=wiring.signal(atoms[TERMINAL].get(())),
        goals=[sorted(goals[role].items()) for role in roles],
        percepts={each: signal for each, signal in sorted(percepts.items()) if signal != OFF},
    )


def _initial_state(program: GroundProgram, wiring: "_Wiring") -> State:
    # Where `init` goes through negation, clingo may leave it to the gates to fold.
    candidates = program.atoms[INIT]
    wiring.connect(candidates.values())
    return frozenset(fluent for (fluent,), atom in candidates.items() if wiring.signal(atom) == ON)


def _highest_atom(program: GroundProgram) -> int:
    literals = chain.from_iterable(chain.from_iterable(program.bodies.values()))
    keywords = chain.from_iterable(atoms.values() for atoms in program.atoms.values())
    return max(chain([ALWAYS], program.bodies, keywords, map(abs, literals)))


class _Wiring:
    """Gives each ground atom its signal."""

    def __init__(
        self, program: GroundProgram, gates: Gates, inputs: dict[int, Signal], merger: MoveMerger
    ) -> None:
        self._bodies = program.bodies
        self._helpers = program.helpers
        self._move_helpers: dict[Signal, set[Body]] = {}
        self._gates = gates
        self._merger = merger
        self._signals = [_UNSET] * (2 * _highest_atom(program) + 1)
        """By literal: a negated atom counts from the end."""
        self._signals[ALWAYS] = ON
        for atom, signal in inputs.items():
            self._set(atom, signal)

    def signal(self, atom: int | None) -> Signal:
        return OFF if atom is None else self._signals[atom]

    def connect(self, outputs: Iterable[int]) -> None:
        """Build the gates of these atoms, and of all that they need."""
        for atoms, is_cyclic in components(outputs, self._needs):
            if is_cyclic:
                self._close(sorted(atoms))
            elif self._signals[atoms[0]] == _UNSET:
                self._set(atoms[0], self._derive(atoms[0]))

    def _needs(self, atom: int) -> list[int]:
        """Return the atoms that this one waits for."""
        signals = self._signals
        if signals[atom] != _UNSET:
            return []
        literals = chain.from_iterable(self._bodies.get(atom, ()))
        return [abs(literal) for literal in literals if signals[literal] == _UNSET]

    def _close(self, cycle: list[int]) -> None:
        members = frozenset(cycle)
        if any(len(members.intersection(b)) > 1 for atom in cycle for b in self._bodies[atom]):
            self._unroll(cycle)
            return
        equations = {atom: self._equation(atom, members) for atom in cycle}
        for atom, signal in solve(self._gates, equations).items():
            self._set(atom, signal)

    def _equation(self, atom: int, cycle: frozenset[int]) -> Equation:
        bodies_with = defaultdict(list)
        for body in self._bodies[atom]:
            (member,) = cycle.intersection(body) or (ALWAYS,)
            bodies_with[member].append([literal for literal in body if literal != member])
        base = self._any_body(bodies_with.pop(ALWAYS, []))
        return Equation(base, {other: self._any_body(rest) for other, rest in bodies_with.items()})

    def _unroll(self, cycle: list[int]) -> None:
        """Find the least fixpoint: from all false, each round proves an atom or none ever will."""
        for atom in cycle:
            self._set(atom, OFF)
        for _ in cycle:
            before = [self._signals[atom] for atom in cycle]
            for atom in cycle:
                self._set(atom, self._derive(atom))
            if before == [self._signals[atom] for atom in cycle]:
                break

    def _derive(self, atom: int) -> Signal:
        bodies = self._merged(self._bodies.get(atom, ()))
        signal = factor(self._gates, bodies)
        if (
            atom in self._helpers
            and len(bodies) > 1
            and all(map(self._merger.needs_a_move, bodies))
        ):
            self._move_helpers[signal] = bodies
        return signal

    def _any_body(self, bodies: Sequence[Sequence[int]]) -> Signal:
        return factor(self._gates, self._merged(bodies))

    def _merged(self, bodies: Sequence[Sequence[int]]) -> set[Body]:
        lookup = self._signals.__getitem__
        possible = {body - {ON} for each in bodies if OFF not in (body := Body(map(lookup, each)))}
        return self._merger.merge(self._inlined(possible))

    def _inlined(self, bodies: set[Body]) -> set[Body]:
        """Put back the helpers that test moves, so that the moves of several rules can merge."""
        helpers = self._move_helpers
        if len(bodies) < 2 or not helpers:
            return bodies
        calls = {
            body: min(body & helpers.keys())
            for body in bodies
            if not helpers.keys().isdisjoint(body)
        }
        if len(calls) < 2 or sum(len(helpers[h]) for h in calls.values()) > _MAX_INLINED_BODIES:
            return bodies
        inlined = {(body - {h}) | way for body, h in calls.items() for way in helpers[h]}
        return inlined | bodies.difference(calls)

    def _set(self, atom: int, signal: Signal) -> None:
        self._signals[atom] = signal
        self._signals[-atom] = invert(signal)

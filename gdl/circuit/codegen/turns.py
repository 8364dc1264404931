"""The tapes of a turn, for any state or for one stage of play."""

from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

import numpy as np

from gdl.circuit.codegen.guards import with_guarded_terms
from gdl.circuit.codegen.machine import (
    CAN_WIN,
    FIRST_LEGAL,
    FIRST_RANDOM,
    HAS_MOVES,
    IS_MOVING,
    IS_TERMINAL,
    NEVER,
    ROW_MOVES,
    WANTS_MOVE,
    WORD_BITS,
)
from gdl.circuit.codegen.ordering import move_order
from gdl.circuit.codegen.plan import plan_of
from gdl.circuit.codegen.sparsity import MOST_MOMENTS, Moments, quiet_shares
from gdl.circuit.codegen.tape import Tape, gate_count, lay_out
from gdl.circuit.codegen.updates import with_updates_in_place
from gdl.circuit.gates.choice import MOST_TRIES, SPARE_RANDOM_BITS, UniformChoice, cheapest_tries
from gdl.circuit.gates.graph import OFF, ON, Gates, Signal
from gdl.circuit.gates.stages import Sample, Stage
from gdl.circuit.gates.wins import only_wins, winning_moves
from gdl.circuit.gates.wiring import Netlist
from gdl.policy import NO_ROLE

_MOST_STAGED_SHARE = 0.85
_GATES_PER_MOVE = 9
_VISITS_PER_GATE = 12
"""Foreseeing wins may take this much work for each gate of a turn."""
_MOST_MOVES_IN_GATES = 500
"""Among more, a kernel chooses."""
_KERNEL_GATES_PER_MOVE, _KERNEL_GATES = 4, 3000
"""What that kernel costs, in the time of a gate."""
_MOST_RANDOM_BITS_PER_DIGIT = MOST_TRIES
_SUM_SLOTS = 8192
_FEWEST_GUARDED_ROWS, _MOST_GUARDED_ROWS = 1000, 150_000
_MOST_GUARDED_SHARE = 0.7
"""Blocks must save much, as they spoil the order of the rest. Long tapes suffer most."""


class SlotLayout(NamedTuple):
    """Where each group of slots begins. The state comes first, from slot 0."""

    first_input: int
    first_output: int
    first_percept: int
    first_sum: int
    first_scratch: int

    @classmethod
    def of(cls, netlist: Netlist, *, has_blocks: bool) -> "SlotLayout":
        # The state and the outputs are transposed a word at a time, so leave them whole words.
        first_input = _whole_words(len(netlist.true))
        digits = [len(moves).bit_length() for moves in netlist.moves]
        randoms = sum(_MOST_RANDOM_BITS_PER_DIGIT * each + SPARE_RANDOM_BITS for each in digits)
        first_output = first_input + FIRST_RANDOM + randoms
        outputs = FIRST_LEGAL + sum(map(len, netlist.moves)) + sum(map(len, netlist.goals))
        first_percept = first_output + _whole_words(outputs)
        percept_slots = _whole_words(len(netlist.percepts)) if netlist.percepts else 0
        first_sum = first_percept + percept_slots
        sums = _SUM_SLOTS * has_blocks
        return cls(first_input, first_output, first_percept, first_sum, first_sum + sums)


class TurnTapes(NamedTuple):
    """The LOOK, TAKE_WINS, CHOOSE and MOVE tapes of a turn, and its row of `machine.Turns`."""

    tapes: tuple[Tape, Tape, Tape, Tape]
    random_count: int
    cost: float
    has_wire: list[bool]
    chooser: int
    rows: list[list[list[int]]]
    """For each role."""


class _Folded(NamedTuple):
    """The rules, with what a stage settles folded into them."""

    terminal: Signal
    legal: dict[Signal, Signal]
    """When each open move can be made."""
    fixed: dict[Signal, Signal]
    """Whether each other move is made."""
    following: list[Signal]
    stage: Stage


class TurnBuilder:
    def __init__(self, netlist: Netlist, layout: SlotLayout, sample: Sample | None) -> None:
        """With a `sample` of games, what is seldom on in them is put in blocks."""
        self._netlist, self._sample = netlist, sample
        self._layout = layout
        self._state_slots = {signal: slot for slot, signal in enumerate(netlist.true)}
        first_move = layout.first_output + FIRST_LEGAL
        self._move_slots = {
            move: slot for slot, move in enumerate(chain(*netlist.does), first_move)
        }
        self._in_order = list(self._move_slots)
        if key := move_order(netlist):
            pairs = map(zip, netlist.moves, netlist.does)
            self._in_order = [
                does for own in pairs for _, does in sorted(own, key=lambda pair: key(pair[0]))
            ]

    def general(self, *, sees_wins: bool) -> TurnTapes:
        """Return the turn that has a wire for every move, so that a search can supply its own."""
        return self._turn(self._unfolded(), sees_wins=sees_wins, steps_lost=1)

    def staged(self, stages: Sequence[Stage]) -> list[TurnTapes]:
        """Return a turn for each stage; or none at all, if they would save too little."""
        folded = list(map(self._folded, stages))
        if not stages or fmean(map(self._size, folded)) > _MOST_STAGED_SHARE * self._size(
            self._unfolded()
        ):
            return []
        return [self._turn(each, sees_wins=True, steps_lost=len(stages)) for each in folded]

    def percepts(self) -> Tape:
        signals = self._netlist.percepts.values()
        return self.tape(self._move_slots, dict(enumerate(signals, self._layout.first_percept)))

    def _size(self, folded: _Folded) -> int:
        cone = self._netlist.gates.cone(
            [folded.terminal, *folded.legal.values(), *folded.following]
        )
        return len(cone) + _GATES_PER_MOVE * len(folded.legal)

    def _unfolded(self) -> _Folded:
        netlist = self._netlist
        legal = dict(zip(chain(*netlist.does), chain(*netlist.legal), strict=True))
        return _Folded(netlist.terminal, legal, {}, netlist.next, {})

    def _folded(self, stage: Stage) -> _Folded:
        netlist, gates = self._netlist, self._netlist.gates
        known = {netlist.true[fluent]: ON if holds else OFF for fluent, holds in stage.items()}
        terminal, *folded = gates.substitute([netlist.terminal, *chain(*netlist.legal)], known)
        legal = dict(zip(chain(*netlist.does), folded, strict=True))
        fixed = {move: OFF for move, signal in legal.items() if signal == OFF}
        for moves in netlist.does:
            possible = [move for move in moves if move not in fixed]
            if len(possible) == 1 and legal[possible[0]] == ON:
                fixed[possible[0]] = ON
        following = gates.substitute(netlist.next, known | fixed)
        legal = {move: signal for move, signal in legal.items() if move not in fixed}
        return _Folded(terminal, legal, fixed, following, stage)

    def tape(
        self,
        inputs: Mapping[Signal, int],
        outputs: Mapping[int, Signal],
        stage: Stage | None = None,
    ) -> Tape:
        """Return a tape that reads the state and `inputs`, and writes `outputs` to their slots.

        Given the `stage` in which it runs, it may have blocks.
        """
        layout = self._layout
        slots = {**self._state_slots, **inputs, OFF: layout.first_input + NEVER}
        plan = plan_of(self._netlist.gates, slots, list(outputs.values()), list(outputs))
        tape = lay_out(plan, layout.first_scratch)
        is_worth_a_try = _FEWEST_GUARDED_ROWS < len(tape) < _MOST_GUARDED_ROWS
        if stage is None or not is_worth_a_try or not (moments := self._moments(stage)):
            return tape
        quiet = quiet_shares(plan.nodes, moments)
        plan = with_updates_in_place(plan, quiet)
        plan = with_guarded_terms(plan, quiet, range(layout.first_sum, layout.first_scratch))
        guarded = lay_out(plan, layout.first_scratch)
        return guarded if gate_count(guarded) < _MOST_GUARDED_SHARE * gate_count(tape) else tape

    def _moments(self, stage: Stage) -> Moments | None:
        if self._sample is None:
            return None
        states, playing, moves = self._sample
        for fluent, holds in stage.items():
            playing = playing & (states[:, fluent] if holds else ~states[:, fluent])
        turns = np.flatnonzero(playing)
        turns = turns[:: -(-len(turns) // MOST_MOMENTS) or 1]
        slots = np.zeros((len(turns), self._layout.first_percept), np.int64)
        slots[:, : states.shape[1]] = states[turns]
        slots[:, list(self._move_slots.values())] = moves[turns]
        slots[:, self._layout.first_input + IS_MOVING] = playing[turns]
        return Moments(slots, playing[turns]) if len(turns) else None

    def _turn(self, folded: _Folded, *, sees_wins: bool, steps_lost: int) -> TurnTapes:
        terminal, legal, fixed, following, stage = folded
        outputs = {self._move_slots[move]: legal[move] for move in self._in_order if move in legal}
        look = self.tape({}, outputs | {self._layout.first_output + IS_TERMINAL: terminal}, stage)
        move = self._move(following, list(legal), stage)
        choosers = {
            role: [each for each in moves if each in legal]
            for role, moves in enumerate(self._netlist.does)
            if ON not in map(fixed.get, moves)
        }
        cost = gate_count(look) + gate_count(move)
        with_choice = cost + _GATES_PER_MOVE * len(legal)
        take_wins = self._take_wins(folded, choosers if sees_wins else {}, with_choice)
        rows: list[list[list[int]]] = [[] for _ in self._netlist.does]
        if len(legal) <= _MOST_MOVES_IN_GATES:
            tries = cheapest_tries(list(map(len, choosers.values())), with_choice, steps_lost)
            choose, random_count = self._choose(list(choosers.values()), tries)
            cost += gate_count(choose)
        else:
            choose, random_count = self.tape({}, {}), 0
            cost += _KERNEL_GATES + _KERNEL_GATES_PER_MOVE * len(legal)
            for role, moves in choosers.items():
                rows[role] = self._in_rows(moves)
        has_wire = [each in legal for each in self._move_slots]
        chooser = next(iter(choosers)) if len(choosers) == 1 else NO_ROLE
        tapes = look, take_wins, choose, move
        return TurnTapes(tapes, random_count, cost, has_wire, chooser, rows)

    def _in_rows(self, moves: list[Signal]) -> list[list[int]]:
        slots = [self._move_slots[move] for move in moves]
        slots += [self._layout.first_input + NEVER] * (ROW_MOVES - 1 + (not moves))
        return [slots[at : at + ROW_MOVES] for at in range(0, max(len(moves), 1), ROW_MOVES)]

    def _take_wins(
        self, folded: _Folded, choosers: dict[int, list[Signal]], turn_gates: int
    ) -> Tape:
        """The tape is empty unless one of several roles chooses, and its wins are cheap to see."""
        netlist, gates = self._netlist, self._netlist.gates
        if len(choosers) == 1 < len(netlist.moves):
            ((role, moves),) = choosers.items()
            best_goal = netlist.goals[role][-1][1] if netlist.goals[role] else OFF
            following = dict(zip(netlist.true, folded.following, strict=True))
            won = gates.both(netlist.terminal, best_goal)
            wins = winning_moves(
                gates, won, folded.terminal, following, moves, _VISITS_PER_GATE * turn_gates
            )
            if wins and set(wins) != {OFF} and len(gates.cone(wins)) < 2 * turn_gates:
                can_win, kept = only_wins(gates, moves, wins)
                left = zip(moves, kept, strict=True)
                outputs = {self._move_slots[move]: each for move, each in left if each != move}
                outputs[self._layout.first_input + CAN_WIN] = can_win
                return self.tape(self._move_slots, outputs)
        return self.tape({}, {})

    def _choose(self, choosers: list[list[Signal]], tries: int | None) -> tuple[Tape, int]:
        """A move's input stands for its slot, which holds whether it is legal until it is set."""
        gates, flags = self._netlist.gates, self._layout.first_input
        choices = [UniformChoice(gates, moves, tries) for moves in choosers]
        wants_move = gates.new_input()
        moving = gates.all_of([wants_move, *(choice.drawn for choice in choices)])
        outputs = {
            flags + HAS_MOVES: gates.all_of(choice.any_legal for choice in choices),
            flags + IS_MOVING: moving,
        }
        for moves, choice in zip(choosers, choices, strict=True):
            outputs |= zip(
                map(self._move_slots.__getitem__, moves), choice.chosen(moving), strict=True
            )
        randoms = [signal for choice in choices for signal in choice.random_inputs]
        inputs = {signal: slot for slot, signal in enumerate(randoms, flags + FIRST_RANDOM)}
        inputs |= {wants_move: flags + WANTS_MOVE} | self._move_slots
        return self.tape(inputs, outputs), len(randoms)

    def _move(self, following: list[Signal], open_moves: list[Signal], stage: Stage) -> Tape:
        gates, true = self._netlist.gates, self._netlist.true
        moving = gates.new_input()
        held = hold_idle_lanes(gates, true, following, open_moves, moving)
        outputs = {slot: signal for slot, signal in enumerate(held) if signal != true[slot]}
        inputs = {moving: self._layout.first_input + IS_MOVING} | self._move_slots
        return self.tape(inputs, outputs, stage)


def hold_idle_lanes(
    gates: Gates,
    true: Sequence[Signal],
    following: Sequence[Signal],
    moves: Sequence[Signal],
    moving: Signal,
) -> list[Signal]:
    """Return the next state in the `moving` lanes, and the same state in the others.

    Those others make none of the `moves`, which is enough to keep most fluents as they are.
    """
    unmoved = gates.substitute(following, dict.fromkeys(moves, OFF))
    return [
        then if idle == now else gates.select(moving, then, now)
        for now, then, idle in zip(true, following, unmoved, strict=True)
    ]


def _whole_words(bits: int) -> int:
    return -(-max(bits, 1) // WORD_BITS) * WORD_BITS

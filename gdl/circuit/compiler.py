"""The steps from valid rules to a `Circuit`."""

from itertools import chain
from statistics import fmean

import numpy as np

from gdl import loops
from gdl.circuit.codegen import native
from gdl.circuit.codegen.machine import (
    FIRST_LEGAL,
    GENERAL,
    GOAL_BITS,
    IS_FAULTY,
    ROW_MOVES,
    TAKE_WINS,
    Circuit,
    Machine,
    Turns,
)
from gdl.circuit.codegen.tape import Tape, gate_count, guarded_gate_count, slots_needed
from gdl.circuit.codegen.turns import SlotLayout, TurnBuilder, TurnTapes
from gdl.circuit.gates import goals
from gdl.circuit.gates.stages import MOST_STAGES, Sample, Stage, find_stages, sample_games
from gdl.circuit.gates.wiring import Netlist, build_netlist
from gdl.circuit.ground import ground, static_atoms
from gdl.circuit.rewrite.alternatives import join_alternatives
from gdl.circuit.rewrite.automata import replace_wide_tests
from gdl.circuit.rewrite.demand import restrict_to_demand
from gdl.circuit.rewrite.free_arguments import drop_free_arguments
from gdl.circuit.rewrite.program import relevant_clauses
from gdl.circuit.rewrite.split import split_bodies
from gdl.circuit.rewrite.unfold import unfold_calls
from gdl.rules import CHANCE_ROLE, Rulesheet

_MOST_GATES_IN_PYTHON = 25_000
_GATES_PER_MOVE = 10
"""Up to here, the loops that lay a circuit out take less time than loading numba would."""

_MOST_STAGED_GATES = 1_600_000
"""The gates of a game times its stages. More would take too long to build."""

_MOST_MOVES_FOR_WINS = 20_000
_OUT_OF_STEP_TURNS = 4

_GENERAL_TURN_PENALTY = 4
"""Beside stages, the general turn's code is not in the caches, and it brings no lanes into step."""


def compile_rules(rulesheet: Rulesheet) -> Circuit:
    """Compile in this process, under no cap. `build.CircuitBuild` is the safe way."""
    clauses = replace_wide_tests(relevant_clauses(rulesheet.clauses), static_atoms)
    clauses = unfold_calls(join_alternatives(drop_free_arguments(clauses)))
    rules = split_bodies(restrict_to_demand(clauses))
    program = ground(rules, rulesheet.spelling)
    netlist = build_netlist(program, rulesheet.roles)
    del program
    size = len(netlist.gates.nodes) + _GATES_PER_MOVE * sum(map(len, netlist.moves))
    with loops.compiled(size > _MOST_GATES_IN_PYTHON):
        return compile_netlist(netlist, [role != CHANCE_ROLE for role in rulesheet.roles])


def compile_netlist(netlist: Netlist, needs_goal: list[bool]) -> Circuit:
    sample, has_blocks = sample_games(netlist), loops.are_compiled()
    layout = SlotLayout.of(netlist, has_blocks=has_blocks)
    builder = TurnBuilder(netlist, layout, sample if has_blocks else None)
    stages = _stages(netlist, sample)
    staged = builder.staged(stages)
    stages = stages if staged else []
    moves = [*chain(*netlist.moves)]
    sees_wins = len(moves) <= _MOST_MOVES_FOR_WINS and not stages
    turns = [builder.general(sees_wins=sees_wins), *staged]

    goal_wires = [(role, *goal) for role, own in enumerate(netlist.goals) for goal in own]
    first_goal = layout.first_output + FIRST_LEGAL + len(moves)
    goal_outputs = dict(enumerate((holds for *_, holds in goal_wires), first_goal))
    goal_tape = builder.tape({}, goal_outputs, stage={})
    score = _score_tape(builder, netlist, needs_goal, layout.first_output, first_goal)
    measures = goals.progress(netlist, GOAL_BITS)
    progress = builder.tape({}, dict(enumerate(measures, layout.first_output)))
    tapes = [goal_tape, score, progress, builder.percepts(), *chain(*(t.tapes for t in turns))]
    # Lanes that begin at different times are out of step, and then fewer blocks are skipped.
    guarded = fmean(sum(map(guarded_gate_count, turn.tapes)) for turn in staged or turns)
    restart_cost: float = gate_count(goal_tape) + gate_count(score) + 2 * len(netlist.true)
    restart_cost += _OUT_OF_STEP_TURNS * guarded
    processor = native.this_processor()
    code, slots = b"", max(layout.first_scratch, *map(slots_needed, tapes))
    if processor:
        code, slots = native.assemble(tapes, layout.first_scratch, processor)
    machine = Machine(
        instructions=np.concatenate(tapes),
        tape_starts=np.cumsum([0, *map(len, tapes)], dtype=np.int64),
        addresses=np.zeros(len(tapes), np.int64),
        turns=_describe_turns(turns, stages),
        restart_cost=restart_cost,
        role_count=len(netlist.moves),
        fluent_count=len(netlist.fluents),
        first_input=layout.first_input,
        first_output=layout.first_output,
        slot_count=slots,
        move_roles=np.array([r for r, own in enumerate(netlist.moves) for _ in own], np.int32),
        first_moves=np.cumsum([0, *map(len, netlist.moves)], dtype=np.int32),
        goal_roles=np.array([role for role, _, _ in goal_wires], np.int32),
        goal_values=np.array([value for _, value, _ in goal_wires], np.int32),
    )
    percepts = tuple(netlist.percepts)
    return Circuit(machine, netlist.initial_state, netlist.fluents, moves, code, percepts)


def _score_tape(
    builder: TurnBuilder,
    netlist: Netlist,
    needs_goal: list[bool],
    first_output: int,
    first_goal: int,
) -> Tape:
    wires = [[netlist.gates.new_input() for _ in own] for own in netlist.goals]
    slots = {wire: slot for slot, wire in enumerate(chain(*wires), first_goal)}
    is_faulty, lowest = goals.scores(netlist.gates, wires, needs_goal)
    outputs = {slots[wire]: each for wire, each in zip(slots, lowest, strict=True) if each != wire}
    return builder.tape(slots, outputs | {first_output + IS_FAULTY: is_faulty})


def _stages(netlist: Netlist, sample: Sample) -> list[Stage]:
    size = len(netlist.gates.cone([*chain(*netlist.legal), *netlist.next]))
    moves = sum(map(len, netlist.moves))
    most = min(_MOST_STAGED_GATES // (1 + size + 4 * moves), MOST_STAGES)
    return find_stages(sample, most) if most > 1 else []


def _describe_turns(turns: list[TurnTapes], stages: list[Stage]) -> Turns:
    fluents = list(stages[0]) if stages else []
    holds = np.array([[True] * len(fluents), *(list(stage.values()) for stage in stages)], bool)
    costs = np.array([turn.cost for turn in turns], np.float64)
    costs[GENERAL] *= _GENERAL_TURN_PENALTY if stages else 1
    rows = [own for turn in turns for own in turn.rows]
    starts, roles = np.cumsum([0, *map(len, rows)]), len(turns[0].rows)
    return Turns(
        stage_slots=np.array(fluents, np.int32),
        stage_flips=np.where(holds, np.uint64(0), ~np.uint64(0)),
        random_counts=np.array([turn.random_count for turn in turns], np.int32),
        costs=costs,
        win_check_costs=np.array([gate_count(turn.tapes[TAKE_WINS]) for turn in turns], np.float64),
        has_wire=np.array([turn.has_wire for turn in turns], np.bool_),
        choosers=np.array([turn.chooser for turn in turns], np.int32),
        rows=np.array([*chain(*rows)], np.int32).reshape(-1, ROW_MOVES),
        row_starts=starts[roles * np.arange(len(turns))[:, None] + np.arange(roles + 1)],
    )

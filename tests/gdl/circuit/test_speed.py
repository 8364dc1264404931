"""The passes that make a circuit fast, each alone. None may change an answer."""

import ctypes
import itertools
import random
import zlib
from collections import Counter
from unittest import mock

import numpy as np
import pytest
from generated_rules import evaluate, rulesheets
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import bundled, from_text

import gdl
from gdl.checks.comparison import first_difference
from gdl.circuit import compiler
from gdl.circuit.codegen import native, turns
from gdl.circuit.codegen.tape import emit, slots_needed
from gdl.circuit.engine import CircuitGame
from gdl.circuit.gates import arithmetic
from gdl.circuit.gates.choice import UniformChoice
from gdl.circuit.gates.graph import OFF, ON, Gates
from gdl.circuit.gates.stages import Wires, share_in_step
from gdl.circuit.runtime.vector import aligned_zeros
from gdl.circuit.runtime.wires import interpret
from gdl.simulator import FINISHED, NO_SINGLE_GOAL
from ggp_player.catalogue import read_game
from ggp_player.search.signature import signature_of

INPUTS = 24


def compiled(rulesheet):
    return CircuitGame(rulesheet, compiler.compile_rules(rulesheet))


def constant(number, bits):
    return [ON if number >> bit & 1 else OFF for bit in range(bits)]


def value_of(number):
    return sum(bit << place for place, bit in enumerate(number))


@given(st.integers(0, 31), st.integers(0, 31))
def test_arithmetic_in_gates(one, other):
    gates, left, right = Gates(), constant(one, 5), constant(other, 5)
    assert value_of(arithmetic.add(gates, left, right)) == one + other
    assert value_of(arithmetic.scale(gates, left, right)) == one * other >> 5
    assert arithmetic.is_less(gates, left, right) == (one < other)
    difference, fits = arithmetic.subtract(gates, left, right)
    assert (value_of(difference), fits) == ((one - other) % 32, one >= other)
    assert value_of(arithmetic.count_on(gates, left + right)) == (one << 5 | other).bit_count()


@settings(max_examples=25)
@given(st.lists(st.booleans(), max_size=70))
def test_every_legal_move_is_drawn_by_as_many_random_inputs(legal):
    gates = Gates()
    choice = UniformChoice(gates, [ON if each else OFF for each in legal], tries=1)
    outputs, inputs = [choice.drawn, *choice.chosen(choice.drawn)], choice.random_inputs
    drawn = Counter()
    for bits in itertools.product((False, True), repeat=len(inputs)):
        found, *chosen = evaluate(gates, outputs, inputs, [*itertools.compress(inputs, bits)])
        assert sum(chosen) == found
        drawn.update(itertools.compress(range(len(legal)), chosen))
    assert set(drawn) == set(itertools.compress(range(len(legal)), legal))
    assert len(set(drawn.values())) <= 1


def test_without_rejection_every_lane_with_a_move_makes_one():
    gates = Gates()
    choice = UniformChoice(gates, [OFF, ON, ON, OFF, ON])
    chosen, highest = choice.chosen(choice.drawn), choice.random_inputs
    assert evaluate(gates, chosen, highest, on=highest) == [OFF, OFF, OFF, OFF, ON]
    assert evaluate(gates, chosen, highest, on=[]) == [OFF, ON, OFF, OFF, OFF]


def random_circuit(seed):
    chooser, gates = random.Random(seed), Gates()
    inputs = [gates.new_input() for _ in range(INPUTS)]
    signals = list(inputs)
    for _ in range(400):
        left, right = (each ^ chooser.getrandbits(1) for each in chooser.sample(signals, 2))
        signals.append(chooser.choice([gates.both, gates.differ])(left, right))
    made = [each for each in signals if each >> 1 > INPUTS]
    return gates, inputs, [ON, OFF, *chooser.sample(made, 40)]


@pytest.mark.parametrize("processor", [None, native.AVX2, native.AVX512])
@pytest.mark.parametrize("seed", range(5))
def test_a_tape_that_overwrites_its_inputs_does_what_its_gates_do(seed, processor):
    gates, inputs, outputs = random_circuit(seed)
    targets, first_scratch = random.Random(seed).sample(range(1, 60), len(outputs)), 60
    slots = {signal: slot for slot, signal in enumerate([OFF, *inputs])}
    tape = emit(gates, slots, outputs, first_scratch, targets)
    wires = aligned_zeros(8 * (slots_needed(tape) + native.SPARE_SLOTS)).reshape(-1, 8)
    wires[1 : 1 + INPUTS] = np.random.default_rng(seed).integers(2**32, size=(INPUTS, 1))
    expected = Wires(gates)
    expected.set(inputs, wires[1 : 1 + INPUTS, 0].tolist())
    expected.work_out(gates.cone(outputs))
    if processor is None:
        interpret(tape, wires.ravel())
    else:
        run_natively(native.assemble({0: tape}, first_scratch, processor), processor, wires)
    for word in range(8):
        assert (wires[targets, word] % 2**32).tolist() == expected.get(outputs)


def run_natively(code, processor, wires):
    widest = native.this_processor()
    if widest is None or widest.words < processor.words:
        pytest.skip(f"it assembles, but this processor lacks {processor.feature}")
    library = native.Library(code)
    function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(library.address(0))
    for word in range(0, 8, processor.words):
        function(wires.ctypes.data + 8 * word)


def test_idle_lanes_cost_gates_only_where_no_move_would_change_a_fluent():
    gates = Gates()
    marked, lit, move, moving = (gates.new_input() for _ in range(4))
    following = [gates.either(marked, move), lit ^ 1]
    held = turns.hold_idle_lanes(gates, [marked, lit], following, [move], moving)
    assert held[0] == following[0]
    assert gates.substitute(held, {moving: OFF, move: OFF}) == [marked, lit]
    assert gates.substitute(held, {moving: ON}) == following


@pytest.mark.parametrize(("name", "stages"), [("connect_four", 2), ("three_in_line", 3)])
def test_each_side_gets_a_stage_with_fewer_gates(name, stages):
    general, *staged = bundled(name).circuit.machine.turns.costs
    assert len(staged) == stages
    assert max(staged) < 0.8 * general


def test_lanes_keep_in_step_on_whose_move_it_is_but_not_on_a_coin():
    alternating = (np.arange(50)[:, None] + np.arange(32)) % 2
    assert share_in_step(alternating) > 0.97
    assert share_in_step(np.random.default_rng(1).integers(2, size=(50, 32))) < 0.7


def test_native_code_and_the_interpreter_give_one_signature(monkeypatch):
    signature = signature_of(bundled("connect_four"))
    assert signature != signature_of(bundled("connect_four"), seed=1)
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    interpreted = compiled(read_game("connect_four"))
    assert not interpreted.circuit.native_code
    assert signature_of(interpreted) == signature


@pytest.mark.parametrize("most_moves_in_gates", [0, 1000])
def test_many_moves_are_equally_likely_in_gates_and_in_the_kernel(most_moves_in_gates):
    doors = random.Random(1).sample(range(101), 37)
    rules = " ".join(f"(init (open {door}))" for door in doors) + " ".join(
        f"(<= (next (open {door})) (does a (enter {door})))" for door in range(101)
    )
    rules += """(role a) (<= (legal a (enter ?d)) (true (open ?d))) (<= (next over) (does a ?m))
        (<= (next (open ?d)) (true over) (goal a ?d)) (<= terminal (true over))
        (<= (goal a ?d) (true (open ?d)))"""
    rules += " ".join(f"(<= (next (open {door})) (true over))" for door in range(101))
    with mock.patch.object(compiler, "_MOST_MOVES_IN_GATES", most_moves_in_gates):
        game = compiled(gdl.parse(rules))
    simulator = game.simulator(1)
    simulator.store(0, game.initial_state)
    counts = Counter(simulator.play_out(np.zeros(20_000, np.int32), 1, seed=1).goal_sums[:, 0])
    assert set(counts) == set(doors)
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_state_in_no_known_stage_is_played_out_too():
    game = bundled("tictactoe")
    both_to_move = game.state([*game.initial_state, "(control oplayer)"])
    simulator = game.simulator(2)
    simulator.store(0, game.initial_state)
    simulator.store(1, both_to_move)
    totals = simulator.play_out(np.array([0, 1], np.int32), 2000, seed=1)
    assert totals.endings.sum(axis=1).tolist() == [2000, 2000]
    assert totals.length_sums[1] < 0.8 * totals.length_sums[0]


TURN_TAKING = """
(init (turn a)) (<= (next (turn b)) (true (turn a))) (<= (next (turn a)) (true (turn b)))
(<= (goal ?r 30) (role ?r) (true (on 1 1)))
"""


def exact_mean_goal(game, state, known):
    if state not in known:
        joint_moves = list(itertools.product(*game.all_legal_moves(state)))
        if game.is_terminal(state):
            known[state] = game.scores(state)[0]
        else:
            following = [game.next_state(state, moves) for moves in joint_moves]
            known[state] = np.mean([exact_mean_goal(game, each, known) for each in following])
    return known[state]


@settings(max_examples=10)
@given(rulesheets())
def test_optimised_playouts_have_the_odds_that_prolog_gives(text):
    text = text.replace("(go ?x ?y)) (role ?r)", "(go ?x ?y)) (true (turn ?r))") + TURN_TAKING
    text = text.replace("terminal (true (step 5))", "terminal (true (step 4))")
    game = compiled(gdl.parse(text))
    simulator = game.simulator(1)
    simulator.store(0, game.initial_state)
    totals = simulator.play_out(np.zeros(1, np.int32), 400_000, seed=zlib.crc32(text.encode()))
    with from_text(text, "prolog") as reference:
        assert first_difference(reference, game, playouts=2) is None
        expected = exact_mean_goal(reference, reference.initial_state, {})
    assert totals.goal_sums[0, 0] / 400_000 == pytest.approx(expected, abs=0.4)
    assert totals.length_sums[0] == 3 * 400_000
    assert totals.endings[0, FINISHED] + totals.endings[0, NO_SINGLE_GOAL] == 400_000

"""Tapes and native code must do what their gates do."""

import ctypes
import random

import numpy as np
import pytest
from support import bundled, compiled

import gdl
from gdl import loops
from gdl.bench import measure_playouts
from gdl.circuit.codegen import guards, native, turns
from gdl.circuit.codegen.guards import with_guarded_terms
from gdl.circuit.codegen.plan import plan_of
from gdl.circuit.codegen.tape import guarded_gate_count, lay_out, slots_needed
from gdl.circuit.codegen.updates import with_updates_in_place
from gdl.circuit.gates.graph import OFF, ON, Gates
from gdl.circuit.gates.stages import Wires
from gdl.circuit.runtime.vector import aligned_zeros
from gdl.circuit.runtime.wires import interpret
from ggp_player.catalogue import read_game
from ggp_player.thinking.signature import signature_of

INPUTS = 24


def random_circuit(seed):
    chooser, gates = random.Random(seed), Gates()
    inputs = [gates.new_input() for _ in range(INPUTS)]
    signals = list(inputs)
    for _ in range(400):
        pair = chooser.choice(signals), chooser.choice(signals[-3:] if seed % 3 else signals)
        left, right = (each ^ chooser.getrandbits(1) for each in pair)
        signals.append(chooser.choice([gates.both, gates.differ])(left, right))
    made = [each for each in signals if each >> 1 > INPUTS]
    return gates, inputs, [ON, OFF, *chooser.sample(made, 40)]


@pytest.mark.parametrize("processor", [None, native.AVX2, native.AVX512])
@pytest.mark.parametrize("seed", range(12))
def test_a_tape_that_overwrites_its_inputs_does_what_its_gates_do(seed, processor):
    with loops.compiled(bool(seed % 2)):
        assert_tape_does_what_its_gates_do(seed, processor)


def assert_tape_does_what_its_gates_do(seed, processor):
    gates, inputs, outputs = random_circuit(seed)
    spread = [1, 1, 9, 200][seed % 4]  # Far slots need longer addresses.
    targets = [spread * slot for slot in random.Random(seed).sample(range(1, 60), len(outputs))]
    slots = {signal: spread * slot for slot, signal in enumerate([OFF, *inputs])}
    first_scratch, filled = 60 * spread, list(slots.values())[1:]
    tape = lay_out(plan_of(gates, slots, outputs, targets), first_scratch)
    values = np.random.default_rng(seed).integers(2**32, size=INPUTS).tolist()
    wires = carried_out(tape, first_scratch, processor, dict(zip(filled, values, strict=True)))
    assert_holds(wires[targets], gates, inputs, values, outputs)


def carried_out(tape, first_scratch, processor, values_by_slot):
    code, needed = native.assemble([tape], first_scratch, processor) if processor else (b"", 0)
    wires = aligned_zeros(8 * max(needed, first_scratch, slots_needed(tape))).reshape(-1, 8)
    wires[1:] = 0xA5A5A5A5  # What a skipped block leaves behind must not matter.
    wires[list(values_by_slot)] = np.array(list(values_by_slot.values()))[:, None]
    if processor is None:
        interpret(tape, wires.ravel())
    else:
        run_natively(code, processor, wires)
    return wires


def assert_holds(wires, gates, inputs, values, outputs):
    expected = Wires(gates)
    expected.set(inputs, values)
    expected.work_out(gates.cone(outputs))
    for word in range(8):
        assert (wires[:, word] % 2**32).tolist() == expected.get(outputs)


def sparse_circuit(seed):
    """Return layers of sums of products, and then a next value for each of the inputs."""
    chooser, gates = random.Random(seed), Gates()
    inputs = [gates.new_input() for _ in range(64)]
    signals, guards = list(inputs), inputs[:4]

    def anything():
        return chooser.choice(signals) ^ chooser.getrandbits(1)

    for _ in range(3):
        terms = [gates.all_of([chooser.choice(guards), anything(), anything()]) for _ in range(150)]
        sums = [gates.any_of(chooser.sample(terms, chooser.choice([1, 3, 6]))) for _ in range(25)]
        signals, guards = signals + sums, [*guards, gates.both(guards[0], sums[0]), sums[1]]
    following = [gates.differ(anything(), signals[-1 - place]) for place in range(8)]
    for fluent in inputs[8:]:
        kept = gates.both(fluent, chooser.choice([ON, guards[4] ^ 1, guards[1] ^ 1]))
        following.append(gates.either(kept, gates.both(chooser.choice(guards[2:4]), anything())))
    return gates, inputs, following


@pytest.mark.parametrize("processor", [None, native.AVX2, native.AVX512])
@pytest.mark.parametrize("seed", range(8))
def test_blocks_change_no_result_whether_they_are_skipped_or_not(seed, processor):
    gates, inputs, outputs = sparse_circuit(seed)
    slots, generator = range(1, 65), np.random.default_rng(seed)
    plan = plan_of(gates, {OFF: 0} | dict(zip(inputs, slots, strict=True)), outputs, slots)
    quiet = generator.choice([0.0, 0.7, 1.0], 2 * len(plan.nodes.kinds))
    quiet[2:10] = 1, 0, 1, 0, 1, 0, 1, 0
    with loops.compiled(bool(seed % 2)):
        updating = with_updates_in_place(plan, quiet)
        guarded = with_guarded_terms(updating, quiet, range(70, 400))
        tape = lay_out(guarded, 400)
        assert 0 < updating.writes.blocks.max() < guarded.writes.blocks.max()
        for _ in range(4):
            values = generator.integers(2**32, size=64)
            values[:4] *= generator.integers(2, size=4)
            wires = carried_out(tape, 400, processor, dict(zip(slots, values, strict=True)))
            assert_holds(wires[1:65], gates, inputs, values.tolist(), outputs)


@pytest.mark.parametrize("processor", [None, native.AVX2, native.AVX512])
def test_an_or_that_its_terms_leave_as_a_bare_input_keeps_the_old_value(processor, monkeypatch):
    for cost in ("_TEST_COST", "_WRONG_GUESS_COST", "_SUM_COST"):
        monkeypatch.setattr(guards, cost, 0)
    gates = Gates()
    kept, _, guard, a, b, c, d = inputs = [gates.new_input() for _ in range(7)]
    first, second, third = (gates.both(guard, each) for each in (a, b, c))
    twice = gates.either(gates.either(kept, second), gates.either(kept, third))
    outputs = [gates.differ(a, b), gates.either(twice, gates.either(d, first))]
    plan = plan_of(gates, {OFF: 0} | dict(zip(inputs, range(1, 8), strict=True)), outputs, [1, 2])
    quiet = (np.arange(2 * len(plan.nodes.kinds)) == guard).astype(float)
    tape, values = lay_out(with_guarded_terms(plan, quiet, range(20, 30)), 30), [1, *[0] * 6]
    wires = carried_out(tape, 30, processor, dict(enumerate(values, 1)))
    assert_holds(wires[1:3], gates, inputs, values, outputs)


@pytest.mark.slow
def test_hex_has_blocks_and_keeps_its_published_means(shared):
    game = compiled(gdl.read(shared / "corpus" / "hex.kif"))
    found = measure_playouts(game, 0.3)
    assert guarded_gate_count(game.circuit.machine.instructions) > 100_000
    assert found.mean_length == pytest.approx(71.0, abs=0.5)
    assert found.mean_goals[0] == pytest.approx(52.1, abs=3)


def run_natively(code, processor, wires):
    widest = native.this_processor()
    if widest is None or widest.registers < processor.registers:
        pytest.skip(f"it assembles, but this processor lacks {processor.feature}")
    library = native.Library(code)
    function = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(library.address(0))
    function(wires.ctypes.data, wires.ctypes.data + 64)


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


def test_native_code_and_the_interpreter_give_one_signature(monkeypatch):
    signature = signature_of(bundled("connect_four"))
    assert signature != signature_of(bundled("connect_four"), seed=1)
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    interpreted = compiled(read_game("connect_four"))
    assert not interpreted.circuit.native_code
    assert signature_of(interpreted) == signature

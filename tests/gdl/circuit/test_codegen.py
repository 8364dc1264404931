"""Tapes and native code must do what their gates do."""

import ctypes
import random

import numpy as np
import pytest
from support import bundled, compiled

from gdl import loops
from gdl.circuit.codegen import native, turns
from gdl.circuit.codegen.tape import emit, slots_needed
from gdl.circuit.gates.graph import OFF, ON, Gates
from gdl.circuit.gates.stages import Wires
from gdl.circuit.runtime.vector import aligned_zeros
from gdl.circuit.runtime.wires import interpret
from ggp_player.catalogue import read_game
from ggp_player.search.signature import signature_of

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
    tape = emit(gates, slots, outputs, first_scratch, targets)
    code, needed = native.assemble([tape], first_scratch, processor) if processor else (b"", 0)
    wires = aligned_zeros(8 * (needed or slots_needed(tape))).reshape(-1, 8)
    wires[filled] = np.random.default_rng(seed).integers(2**32, size=(INPUTS, 1))
    expected = Wires(gates)
    expected.set(inputs, wires[filled, 0].tolist())
    expected.work_out(gates.cone(outputs))
    if processor is None:
        interpret(tape, wires.ravel())
    else:
        run_natively(code, processor, wires)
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


def test_native_code_and_the_interpreter_give_one_signature(monkeypatch):
    signature = signature_of(bundled("connect_four"))
    assert signature != signature_of(bundled("connect_four"), seed=1)
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    interpreted = compiled(read_game("connect_four"))
    assert not interpreted.circuit.native_code
    assert signature_of(interpreted) == signature

"""The parts that turn ground rules into gates, each alone."""

import itertools
from collections import Counter

import networkx as nx
import numpy as np
from generated_rules import evaluate
from hypothesis import given, settings
from hypothesis import strategies as st

from gdl.circuit.gates import arithmetic
from gdl.circuit.gates.choice import UniformChoice
from gdl.circuit.gates.cycles import Equation, components, solve
from gdl.circuit.gates.graph import OFF, ON, Gates, invert
from gdl.circuit.gates.shrink import Body, MoveMerger, factor
from gdl.circuit.gates.stages import share_in_step

edge_lists = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=14, unique=True)


@given(edge_lists)
def test_components_come_after_all_that_they_lead_to(edges):
    graph = nx.DiGraph(edges)
    found = list(components(graph, lambda node: list(graph[node])))
    expected = nx.strongly_connected_components(graph)
    assert sorted(sorted(members) for members, _ in found) == sorted(map(sorted, expected))
    place = {node: number for number, (members, _) in enumerate(found) for node in members}
    assert all(place[source] >= place[target] for source, target in edges)
    for members, is_cyclic in found:
        assert is_cyclic == bool(graph.subgraph(members).edges)


@given(edge_lists, st.sets(st.integers(0, 13)))
def test_elimination_finds_what_is_reachable(edges, cut):
    gates = Gates()
    links = {edge: gates.new_input() for edge in edges}
    equations = {node: Equation(OFF if node else ON, {}) for node in range(6)}
    for (source, target), link in links.items():
        equations[target].links[source] = link
    signals = solve(gates, equations)
    standing = [edge for number, edge in enumerate(edges) if number not in cut]
    reached = {0, *nx.descendants(nx.DiGraph([(0, 0), *standing]), 0)}
    values = evaluate(gates, [*signals.values()], links.values(), [links[e] for e in standing])
    assert values == [ON if node in reached else OFF for node in signals]


@given(st.lists(st.frozensets(st.integers(2, 9), max_size=4), max_size=6))
def test_factoring_keeps_the_function(bodies):
    gates = Gates()
    inputs = [gates.new_input() for _ in range(4)]
    factored = factor(gates, set(bodies))
    flat = gates.any_of(map(gates.all_of, bodies))
    for values in itertools.product((False, True), repeat=len(inputs)):
        one, other = evaluate(
            gates, [factored, flat], inputs, [*itertools.compress(inputs, values)]
        )
        assert one == other


def test_any_move_but_one_is_its_negation_and_sets_of_moves_merge_again():
    gates = Gates()
    moves = [gates.new_input() for _ in range(9)]
    merger = MoveMerger(gates, [moves])
    assert merger.merge([Body([move]) for move in moves[1:]]) == {Body([invert(moves[0])])}
    first, second, third = (
        merger.merge([Body([move]) for move in moves[start : start + 3]]).pop()
        for start in (0, 3, 6)
    )
    assert merger.merge([first, second]) == {Body(map(invert, third))}
    assert merger.merge([first | second]) == set()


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


def test_lanes_keep_in_step_on_whose_move_it_is_but_not_on_a_coin():
    alternating = (np.arange(50)[:, None] + np.arange(32)) % 2
    assert share_in_step(alternating) > 0.97
    assert share_in_step(np.random.default_rng(1).integers(2, size=(50, 32))) < 0.7

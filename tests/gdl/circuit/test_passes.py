"""Each pass of the circuit compiler alone, and all of them against Prolog."""

import itertools
from functools import partial
from unittest import mock

import networkx as nx
from generated_rules import evaluate, rulesheets
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from gdl.checks.comparison import first_difference
from gdl.circuit import compiler
from gdl.circuit.engine import CircuitGame
from gdl.circuit.gates.cycles import Equation, components, solve
from gdl.circuit.gates.graph import OFF, ON, Gates, invert
from gdl.circuit.gates.shrink import Body, MoveMerger, factor
from gdl.circuit.ground.grounding import ground
from gdl.circuit.rewrite.demand import restrict_to_demand
from gdl.circuit.rewrite.program import Program, relevant_clauses
from gdl.circuit.rewrite.sizes import SizeEstimates
from gdl.circuit.rewrite.split import split_bodies
from gdl.language.kif import parse_term
from gdl.language.parser import parse
from gdl.rules import DOES, Literal

BOARD = "(role a) (<= (init (on ?x ?y)) (index ?x) (index ?y))" + "".join(
    f"(index {n}) (succ {n} {n + 1})" for n in range(10)
)

edge_lists = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=14, unique=True)


def clauses_of(text):
    return relevant_clauses(parse(text).clauses)


def plain(text):
    return Program(clauses_of(text), guards=[], helpers=[])


def rule_count(program):
    return sum(map(len, ground(program, {}).bodies.values()))


def test_relations_with_no_bearing_on_play_are_dropped():
    heads = {clause.head.functor for clause in clauses_of(BOARD + "(base (on 1 1))")}
    assert heads == {"role", "init", "index"}


def test_a_move_that_is_never_legal_is_not_an_input():
    rules = """(role a) (init p) (<= (legal a go) (true p)) (<= (legal a rest) (true q))
        (<= (next p) (not (does a rest)))"""
    assert [str(move) for _, move in ground(plain(rules), {}).atoms[DOES]] == ["go"]


def test_sizes_count_facts_and_follow_recursion():
    sizes = SizeEstimates(
        clauses_of(
            BOARD
            + """(<= (less ?x ?y) (succ ?x ?y)) (<= (less ?x ?z) (succ ?x ?y) (less ?y ?z))
            (<= terminal (less 1 2))"""
        )
    )

    def rows(text):
        return sizes.of(Literal(parse_term(text))).rows

    assert rows("(succ ?x ?y)") == 10
    assert rows("(true (on 1 ?y))") == 10
    assert rows("(true (off ?x))") == 0
    assert 55 / 2 < rows("(less ?x ?y)") < 55 * 2


def test_sizes_end_on_terms_that_grow_for_ever():
    sizes = SizeEstimates(clauses_of("(role a) (init (n 0)) (<= (next (n (s ?x))) (true (n ?x)))"))
    assert sizes.of(Literal(parse_term("(true (n ?x))"))).rows > 1


def test_a_long_chain_is_split():
    rules = "(<= (goal a ?v) (true (on ?v ?w)) (true (on ?w ?x)) (true (on ?x ?y)))"
    program = plain(BOARD + rules)
    assert rule_count(split_bodies(program, few_rows=0)) < rule_count(program) / 10


def test_a_small_body_is_left_whole():
    program = plain(BOARD + "(<= terminal (true (on 1 ?x)) (true (on ?x ?y)))")
    assert split_bodies(program) == program


def test_a_moved_test_gets_a_guard_for_its_variable():
    rules = "(<= (next (on ?x ?y)) (true (on ?x ?y)) (true (on ?u ?v)) (distinct ?u ?x))"
    program = split_bodies(plain(BOARD + rules), few_rows=0)
    assert program.guards
    for head, body, _ in program.clauses:
        bound = {variable for each in body if each.binds for variable in each.atom.variables()}
        assert {*head.variables(), *(v for each in body for v in each.atom.variables())} <= bound


def test_a_relation_is_grounded_only_where_it_is_asked_about():
    rules = """(<= (pair ?u ?v ?x ?y) (true (on ?u ?v)) (true (on ?x ?y)))
        (<= terminal (pair 1 1 2 ?y))"""
    program = plain(BOARD + rules)
    restricted = restrict_to_demand(program.clauses, large_rows=0)
    assert rule_count(restricted) < rule_count(program) / 50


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


@settings(max_examples=15)
@given(rulesheets())
def test_the_circuit_agrees_with_prolog(text):
    rulesheet = parse(text)
    # These rules are so small that neither pass would touch them.
    with mock.patch.multiple(
        compiler,
        restrict_to_demand=partial(restrict_to_demand, large_rows=0),
        split_bodies=partial(split_bodies, few_rows=0),
    ):
        circuit = CircuitGame(rulesheet, compiler.compile_rules(rulesheet))
    with gdl.load(rulesheet, engine="prolog") as reference:
        assert first_difference(reference, circuit, playouts=4) is None

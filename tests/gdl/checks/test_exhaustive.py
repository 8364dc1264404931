import random

import networkx as nx
import pytest
from support import NEVER_GROUNDS, bundled, compiled, from_text, ggp_json

import gdl
from gdl.checks.exhaustive import check_exhaustively


def test_tictactoe_has_5478_states_and_either_side_can_win():
    verdict = ggp_json("check", "tictactoe", "--exhaustive")["verdict"]
    assert verdict == {
        "playable": True,
        "terminates": True,
        "winnable": [True, True],
        "states": 5478,
    }


def random_game(seed):
    """Return rules that walk a random graph, with the graph, its ends and their winners."""
    dice = random.Random(seed)
    nodes = range(dice.randint(2, 9))
    ends = {n: dice.choice("ab-") for n in nodes[1:] if dice.random() < 0.35}
    graph = nx.empty_graph(nodes, nx.DiGraph)
    for n in (n for n in nodes if n not in ends):
        onward = [m for m in nodes if dice.random() < (0.45 if m > n else 0.06)]
        graph.add_edges_from((n, m) for m in onward)
    rules = """(role a) (role b) (init (at 0)) (legal b wait) (edge x x) (end x x)
        (<= (legal a (go ?to)) (true (at ?n)) (edge ?n ?to))
        (<= (next (at ?to)) (does a (go ?to)))
        (<= terminal (true (at ?n)) (end ?n ?winner))
        (<= (goal ?r 100) (role ?r) (true (at ?n)) (end ?n ?r))
        (<= (goal ?r 0) (role ?r) (not (goal ?r 100)))"""
    rules += "".join(f"(edge {n} {m})" for n, m in graph.edges)
    rules += "".join(f"(end {n} {winner})" for n, winner in ends.items())
    return rules, graph.subgraph({0, *nx.descendants(graph, 0)}), ends


@pytest.mark.parametrize("seed", range(60))
def test_it_agrees_with_a_plain_search_of_the_graph(seed):
    rules, graph, ends = random_game(seed)
    game = compiled(gdl.parse(rules)) if seed % 10 else from_text(rules, "prolog")
    verdict, depth = check_exhaustively(game), nx.shortest_path_length(graph, 0)
    stuck = [depth[n] for n in graph if n not in ends and not graph.out_degree(n)]
    rounds = [min(map(depth.get, cycle)) + len(cycle) for cycle in nx.simple_cycles(graph)]
    winners = [any(ends.get(n) == role for n in graph) for role in "ab"]
    assert verdict[:4] == (not stuck, not rounds, winners, len(graph))
    for fault, lengths in (("no legal move", stuck), ("may never end", rounds)):
        shown = [each.message.count("(go ") for each in verdict.problems if fault in each.message]
        assert shown == ([min(lengths)] if lengths else [])


def test_running_out_of_time_is_said_and_settles_only_what_was_seen():
    verdict = check_exhaustively(bundled("connect_four"), seconds=0.5)
    assert verdict[:3] == (None, None, [True, True])
    assert "ran out after" in verdict.note
    endless = NEVER_GROUNDS.replace("(s (s zero))", "never")
    assert check_exhaustively(from_text(endless, "prolog"), seconds=0.01).terminates is None

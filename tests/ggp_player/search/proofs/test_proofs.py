"""Every proof in the tree, against backward induction. `GENERATED_GAMES` asks for a longer run."""

import math
import os
import random

import pytest
from graph_games import random_graph_game
from support import compiled

import gdl
from ggp_player.analysis.solving import solve
from ggp_player.search.settings import SearchSettings
from ggp_player.search.tree import INNER
from ggp_player.thinking.schedule import ANALYSE, COMPARE, MOVE, Limits
from ggp_player.thinking.thinker import Thinker

GAMES = int(os.environ.get("GENERATED_GAMES", 120))
SEEDS_A_TEST = 20


def node_of(state):
    (fluent,) = state
    return int(fluent.args[0].key)


def assert_proofs_hold(search, graph, values):
    tree = search.tree
    for node in tree.pool[: search.node_count].tolist():
        if tree.status[node] != INNER:
            truth = values[node_of(search.shared.simulator.state(node))]
            assert tree.proven_goals[node, graph.players] == pytest.approx(truth, abs=1e-6)


def assert_answer_holds(answer, graph, values, node):
    if node not in values:
        return
    for seat, truth in zip(graph.players, values[node], strict=True):
        assert answer.prospects[seat].low - 1e-6 <= truth <= answer.prospects[seat].high + 1e-6
    if graph.roles.index(str(answer.role)) == graph.movers[node]:
        for move in answer.moves:
            if set(outcomes := graph.options(node)[int(move.move.key)]) <= values.keys():
                place = graph.players.index(graph.movers[node])
                truth = sum(values[each][place] for each in outcomes) / len(outcomes)
                assert move.low - 1e-6 <= truth <= move.high + 1e-6


def check_a_match(graph, game, chooser):
    searcher = chooser.choice(graph.players)
    values, nodes = graph.values(searcher), chooser.choice([24, 2000, 2000])
    chosen = SearchSettings(
        solver=True,
        alpha_beta=chooser.random() < 0.5,
        playouts_per_move=200,
        nodes=nodes,
        batch=chooser.choice([1, 4, 64]),
        transpositions=chooser.random() < 0.8,
    )
    thinker = Thinker(game, game.roles[searcher], chosen, seed=chooser.getrandbits(32))
    search = thinker.search
    for _ in range(3):
        answer = thinker.think(Limits(chooser.choice([MOVE, ANALYSE, COMPARE])))
        assert_proofs_hold(search, graph, values)
        assert_answer_holds(answer, graph, values, node_of(search.state))
        thinker.advance(list(map(chooser.choice, game.all_legal_moves(search.state))))
        if game.is_terminal(search.state) or not all(game.all_legal_moves(search.state)):
            break


def check_the_verdict(graph, game):
    asker = graph.movers[0] if len(graph.options(0)) > 1 else graph.players[0]
    verdict, truth = solve(game, 60), graph.values(asker)[0]
    assert verdict.solved
    assert [verdict.values[seat] for seat in graph.players] == pytest.approx(truth, abs=1e-6)
    if verdict.quickest is not None:
        winner = graph.players[truth.index(max(truth))]
        turns = graph.turns_to_force(winner, truth)[0]
        assert verdict.quickest == (turns < math.inf)
        assert not verdict.quickest or len(verdict.line) == turns
    state = game.initial_state
    for moves in verdict.line:
        state = game.next_state(state, moves)
    if "random" not in graph.roles:
        assert graph.values(asker)[node_of(state)] == truth
        assert not graph.ways.get(node_of(state))


@pytest.mark.slow
@pytest.mark.parametrize("first_seed", range(0, GAMES, SEEDS_A_TEST))
def test_no_proof_is_wrong_and_every_game_without_cycles_is_solved(first_seed):
    for seed in range(first_seed, first_seed + SEEDS_A_TEST):
        print("seed", seed)
        graph = random_graph_game(seed)
        game = compiled(gdl.parse(graph.rules))
        check_a_match(graph, game, random.Random(seed))
        if not graph.has_cycles:
            check_the_verdict(graph, game)


def test_a_proof_that_needs_a_bad_move_below_chance_is_finished():
    graph = random_graph_game(239)
    check_the_verdict(graph, compiled(gdl.parse(graph.rules)))

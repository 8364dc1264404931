"""`plain` makes its leaves ahead of need. Its trees must still be those of the textbook."""

import math
import random
from collections import Counter

import pytest
from scipy import stats
from support import bundled

from ggp_player.players import Seat, parse_spec
from ggp_player.search.events import Watcher
from ggp_player.search.tree import edges_of

C = 40
SEARCHES = 300


class Node:
    def __init__(self, game, state):
        self.state, self.visits, self.children = state, 0, {}
        self.legal = () if game.is_terminal(state) else game.all_legal_moves(state)
        self.counts, self.sums = ([Counter() for _ in self.legal] for _ in range(2))


def ucb1(node, role, dice):
    def score(move):
        if not (count := node.counts[role][move]):
            return math.inf
        return node.sums[role][move] / count + C * math.sqrt(math.log(node.visits) / count)

    return max(node.legal[role], key=lambda move: (score(move), dice.random()))


def iterate(game, node, dice):
    """One iteration of UCT as a textbook has it, with a bandit for each role."""
    if not node.legal:
        return game.scores(node.state)
    moves = tuple(ucb1(node, role, dice) for role in range(len(node.legal)))
    if moves in node.children:
        goals = iterate(game, node.children[moves], dice)
    else:
        state = game.next_state(node.state, moves)
        node.children[moves] = Node(game, state)
        node.children[moves].visits = 1
        while not game.is_terminal(state):
            state = game.next_state(state, list(map(dice.choice, game.all_legal_moves(state))))
        goals = game.scores(state)
    node.visits += 1
    for role, move in enumerate(moves):
        node.counts[role][move] += 1
        node.sums[role][move] += goals[role]
    return goals


def depths(node, children_of, depth=0):
    return [depth, *(d for each in children_of(node) for d in depths(each, children_of, depth + 1))]


def by_the_textbook(game, iterations, seed):
    root, dice = Node(game, game.initial_state), random.Random(seed)
    for _ in range(iterations):
        iterate(game, root, dice)
    visits = [root.counts[0][move] for move in root.legal[0]]
    return visits, depths(root, lambda node: node.children.values())


def plain_search(game, spec, seed, **seat):
    return parse_spec(spec).create(Seat(game, game.roles[0], seed=seed, **seat)).thinker.search


def by_plain(game, iterations, seed):
    search = plain_search(game, f"plain:iterations={iterations}", seed)
    search.run(iterations)
    tree, visits = search.tree, {move: count for move, count, _ in search.moves()}
    found = depths(search.root, lambda node: tree.edge_child[edges_of(tree, node)])
    return [visits[move] for move in game.all_legal_moves(game.initial_state)[0]], found


@pytest.mark.slow
@pytest.mark.parametrize(("name", "iterations"), [("tictactoe", 80), ("goofspiel", 25)])
def test_its_trees_and_moves_have_the_distribution_of_a_simple_reference(name, iterations):
    game, samples = bundled(name), []
    for search in (by_the_textbook, by_plain):
        trees = [search(game, iterations, seed) for seed in range(SEARCHES)]
        samples.append(
            [(*visits, max(visits), len(own), sum(own), max(own)) for visits, own in trees]
        )
    columns = list(zip(*(zip(*each, strict=True) for each in samples), strict=True))
    for theirs, ours in columns:
        if len({*theirs, *ours}) > 1:
            assert stats.mannwhitneyu(theirs, ours).pvalue > 0.01 / len(columns)


def test_untried_moves_are_taken_in_a_uniformly_random_order():
    game, tried = bundled("tictactoe"), Counter()
    search = plain_search(game, "plain:iterations=3", 1)
    for _ in range(600):
        search.go_to(game.initial_state)
        search.run(3)
        tried.update(move for move, visits, _ in search.moves() if visits)
    assert len(tried) == 9
    assert stats.chisquare(list(tried.values())).pvalue > 0.001


@pytest.mark.parametrize("keys", ["", ",nodes=300", ",solver=true,transpositions=true"])
def test_a_watcher_changes_nothing_though_it_sees_every_iteration(keys):
    game, results = bundled("connect_four"), []
    for watcher in (None, Watcher(lambda events: None)):
        search = plain_search(game, f"plain:iterations=2000{keys}", 1, watcher=watcher)
        search.run(2000)
        results.append((search.moves(), search.node_count))
    assert results[0] == results[1]
    assert sum(visits for _, visits, _ in results[0][0]) == 2000


def test_with_little_memory_the_stock_is_thrown_away_and_the_best_move_is_still_found():
    game = bundled("connect_four")
    search = plain_search(game, "plain:iterations=100000", 1, memory_bytes=2**20)
    search.run(100_000)
    assert str(search.moves()[0].move) == "(drop 4)"

"""The value net: what it learns from the rules alone, and the search that uses it."""

import math
import time

import numpy as np
import pytest
from graph_games import random_graph_game
from support import bundled, compiled

import gdl
from ggp_player import Training, analyse, evaluate
from ggp_player.learning.value_nets import train_value_net
from ggp_player.players import Clock, Seat, parse_spec
from ggp_player.search.settings import SearchSettings
from ggp_player.thinking.graph import to_networkx
from ggp_player.thinking.kept_nets import TrialResult, keep_net
from ggp_player.thinking.schedule import Limits
from ggp_player.thinking.thinker import Thinker
from ggp_player.thinking.trial import Trial

# Whoever takes the last stick wins, so a multiple of 4 is lost. Random play cannot tell from afar.
STICKS = f"""
    (role a) (role b) (other a b) (other b a) (init (left 39)) (init (turn a))
    {" ".join(f"(less {n} {k} {n - k})" for n in range(40) for k in (1, 2, 3) if k <= n)}
    (<= (legal ?r (take ?k)) (true (turn ?r)) (true (left ?n)) (less ?n ?k ?m))
    (<= (legal ?r wait) (other ?r ?o) (true (turn ?o)))
    (<= (next (left ?m)) (does ?r (take ?k)) (true (left ?n)) (less ?n ?k ?m))
    (<= (next (turn ?o)) (true (turn ?r)) (other ?r ?o))
    (<= terminal (true (left 0)))
    (<= (goal ?r 0) (true (turn ?r))) (<= (goal ?r 100) (other ?r ?o) (true (turn ?o)))
"""


def searched(game, playouts, role=0, seed=1, **settings):
    chosen = SearchSettings(value_net=True, playouts_per_move=playouts, **settings)
    thinker = Thinker(game, game.roles[role], chosen, seed=seed)
    thinker.think(Limits())
    return thinker.search


@pytest.mark.slow
def test_self_play_finds_what_lies_far_beyond_the_tree():
    search = searched(compiled(gdl.parse(STICKS)), 20_000, nodes=16)
    best, *others = search.moves()
    assert str(best.move) == "(take 3)"
    assert best.value > 75
    assert all(other.value is None or other.value < 50 for other in others)


def test_its_values_are_those_of_backward_induction_with_chance_and_three_roles():
    kinds = set()
    for graph in map(random_graph_game, range(60)):
        # Ties would leave open which of several values is meant.
        if graph.has_cycles or not all(graph.ways.values()) or _has_joint_choices(graph):
            continue
        spread = np.random.default_rng(1).permutation(101).tolist()
        graph.goals = {node: tuple(spread.pop() for _ in graph.players) for node in graph.goals}
        role = graph.players[0]
        search = searched(compiled(gdl.parse(graph.rules)), 300, role)
        value = to_networkx(search).nodes[search.root]["value"]
        assert value == pytest.approx(float(graph.values(role)[0][0]), abs=3)
        kinds.add((len(graph.players), "random" in graph.roles))
    assert {players for players, _ in kinds} == {1, 2, 3}


def _has_joint_choices(graph):
    return any(
        len(graph.options(node)) > 1 and len(graph.options(node)[0]) > 1 for node in graph.ways
    )


def test_a_seeded_search_repeats_and_has_a_confidence_at_every_node():
    first, again, other = (searched(bundled("othello"), 400, seed=seed) for seed in (1, 1, 2))
    assert first.moves() == again.moves() != other.moves()
    assert sum(move.visits for move in first.moves()) == 400
    values = [value for _, value in to_networkx(first, fewest_visits=1).nodes(data="value")]
    assert len(values) > 100
    assert all(0 <= value <= 100 for value in values)


@pytest.mark.parametrize("spec", ["reuse=false", "nodes=64", "transpositions=false"])
def test_it_never_loses_tictactoe_to_random_moves(spec):
    game, generator = bundled("tictactoe"), np.random.default_rng(1)
    for seed in range(4):
        seat = Seat(game, game.roles[1], seed=seed)
        player = parse_spec(f"uct:value_net=true,solver=false,iterations=600,{spec}").create(seat)
        state = game.initial_state
        while not game.is_terminal(state):
            theirs = game.all_legal_moves(state)[0]
            moves = theirs[generator.integers(len(theirs))], player.choose(state, Clock()).move
            player.observe(moves)
            state = game.next_state(state, moves)
        assert game.goals(state)[1] >= 50


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spec", "seconds", "is_used"),
    [("uct", 8, True), ("uct", 1, False), ("uct:mast=true", 4, False)],
)
def test_the_trial_needs_time_and_gives_way_to_what_was_asked_for(spec, seconds, is_used, kernels):
    game = compiled(gdl.parse(STICKS))
    player = parse_spec(f"{spec}{',' if ':' in spec else ':'}solver=false,nodes=16").create(
        Seat(game, game.roles[0], seed=1)
    )
    player.prepare(Clock(time.monotonic() + seconds))
    assert player.thinker.search.tuned_settings.value_net == is_used


def test_the_small_search_of_a_trial_has_the_net_that_it_is_to_try():
    game = bundled("othello")
    thinker = parse_spec("uct").create(Seat(game, game.roles[0], seed=1)).thinker
    search, learner = thinker.search, thinker.learner
    search.get_ready(math.inf)
    learner.trainer_at(search)
    trial = Trial(search, learner, 10, trains=False)
    assert trial._small_search(uses_net=True).uses("value_net")


@pytest.mark.slow
def test_without_a_start_clock_the_trial_takes_a_share_of_the_first_moves(kernels):
    game = compiled(gdl.parse(STICKS))
    player = parse_spec("uct:solver=false,nodes=16").create(Seat(game, game.roles[0], seed=1))
    activities = [
        player.choose(game.initial_state, Clock(time.monotonic() + 2)).activity for _ in range(3)
    ]
    assert activities[0] == "playing out"
    assert activities[-1] == "searching by its net"


@pytest.mark.slow
def test_a_net_that_was_trained_beforehand_is_used_under_any_clock(kernels):
    game = compiled(gdl.parse(STICKS))
    net = train_value_net(game.rulesheet, Training(minutes=0.01), restart=True)
    keep_net(net._replace(result=TrialResult(True, net.seconds)), game.rulesheet)
    for keeps, activity in [(True, "searching by its net"), (False, "playing out")]:
        player = parse_spec("uct:solver=false").create(Seat(game, game.roles[0], keeps=keeps))
        assert player.choose(game.initial_state, Clock(time.monotonic() + 0.1)).activity == activity
    assert analyse(game, player="uct:solver=false", seconds=0.1).activity == "searching by its net"


@pytest.mark.slow
def test_among_three_the_net_wins_its_trial_too(kernels):
    game = compiled(gdl.parse(STICKS + "(role c) (legal c wait) (goal c 0)"))
    player = parse_spec("uct:solver=false,nodes=16").create(Seat(game, game.roles[0], seed=1))
    player.prepare(Clock(time.monotonic() + 4))
    assert player.thinker.search.tuned_settings.value_net


def test_where_roles_move_at_once_the_net_sees_beyond_the_tree():
    # Each has a pile of its own. Only threes empty it in the 12 turns.
    rules = f"""
        (role a) (role b) (<= (init (left ?r 36)) (role ?r)) (init (turns 12))
        {" ".join(f"(less {n} {k} {n - k})" for n in range(37) for k in (1, 2, 3) if k <= n)}
        {" ".join(f"(worth {n} {100 - 4 * n})" for n in range(25))}
        (<= (legal ?r (take ?k)) (true (left ?r ?n)) (less ?n ?k ?m))
        (<= (next (left ?r ?m)) (does ?r (take ?k)) (true (left ?r ?n)) (less ?n ?k ?m))
        (<= (next (turns ?m)) (true (turns ?n)) (less ?n 1 ?m))
        (<= terminal (true (turns 0)))
        (<= (goal ?r ?goal) (true (left ?r ?n)) (worth ?n ?goal))
    """
    best, *_ = searched(compiled(gdl.parse(rules)), 2000, nodes=16).moves()
    assert str(best.move) == "(take 3)"
    assert best.value > 80  # Random play makes 56.


@pytest.mark.slow
def test_it_learns_through_long_runs_of_dice(tmp_path):
    game = bundled("yahtzee")
    thinker = Thinker(game, game.roles[0], SearchSettings(value_net=True), seed=1)
    thinker.search.get_ready(math.inf)
    thinker.learner.trainer_at(thinker.search).train_on(12_000_000, lambda: True)
    (model := tmp_path / "net.safetensors").write_bytes(thinker.learner.saved.to_bytes())
    # Always taking the most points at once, with the best rerolls for that, makes about 170.
    assert evaluate("yahtzee", f"net:model={model}", games=200, seed=1).goal.mean > 180 / 5

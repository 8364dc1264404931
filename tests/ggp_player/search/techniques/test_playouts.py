"""Playouts that follow a policy, and the techniques built on them."""

import functools
import itertools
import math

import numpy as np
import pytest
from support import FOUR_STEPS, bundled, from_text

from gdl.policy import FORCED, Policy
from gdl.simulator import CUT_OFF
from ggp_player.players import Clock, Seat, parse_spec
from ggp_player.search.fluent_values import learn_fluent_values, sample_positions
from ggp_player.search.guided import MoveAverages
from ggp_player.search.settings import SearchSettings
from ggp_player.search.uct import Search

START = np.zeros(1, np.int32)

# Only whether `(pick 7)` was made, at whatever turn, decides the goal.
ONE_GOOD_MOVE = f"""(role a) {FOUR_STEPS} {" ".join(f"(option {n})" for n in range(40))}
    (<= (legal a (pick ?n)) (option ?n)) (<= (next won) (does a (pick 7)))
    (<= (next won) (true won)) (<= (goal a 100) (true won)) (<= (goal a 0) (not (true won)))"""


def simulator_at(game, state=None, capacity=1):
    simulator = game.simulator(capacity)
    simulator.store(0, state or game.initial_state)
    return simulator


def test_playouts_that_take_wins_have_the_odds_that_a_calculation_gives():
    game = bundled("tictactoe")

    @functools.cache
    def mean_goal(state):
        if game.is_terminal(state):
            return game.goals(state)[0]
        crosses, noughts = game.all_legal_moves(state)
        after = [game.next_state(state, (x, o)) for x in crosses for o in noughts]
        mover = 0 if "(control xplayer)" in map(str, state) else 1
        wins = [each for each in after if game.is_terminal(each) and game.goals(each)[mover] == 100]
        return np.mean([mean_goal(each) for each in wins or after])

    totals, _ = simulator_at(game).play_by(Policy(takes_wins=True), START, 1_000_000, seed=1)
    assert totals.goal_sums[0, 0] / 1_000_000 == pytest.approx(
        mean_goal(game.initial_state), abs=0.2
    )


@pytest.mark.parametrize("name", ["connect_four", "breakthrough", "three_in_line"])
def test_a_win_is_seen_in_just_the_positions_that_have_one(name):
    game, generator = bundled(name), np.random.default_rng(1)
    found = 0
    for _ in range(8):
        state = game.initial_state
        while not game.is_terminal(state):
            legal = game.all_legal_moves(state)
            mover = int(np.argmax(list(map(len, legal))))
            others = [moves[0] for moves in legal]
            after = [
                game.next_state(state, [*others[:mover], m, *others[mover + 1 :]])
                for m in legal[mover]
            ]
            has_win = any(
                game.is_terminal(each) and game.goals(each)[mover] == 100 for each in after
            )
            totals, _ = simulator_at(game, state).play_by(
                Policy(takes_wins=True), START, 64, seed=1, step_limit=1
            )
            assert (totals.goal_sums[0, mover] == 6400) == has_win
            found += has_win
            state = after[generator.integers(len(after))]
    assert found


def test_mast_finds_the_good_move_and_then_favours_it():
    simulator = simulator_at(from_text(ONE_GOOD_MOVE, "circuit"))
    averages = MoveAverages(simulator.survey.move_roles)
    uniform, notes = simulator.play_by(Policy(notes_moves=True), START, 50_000, seed=1)
    assert uniform.goal_sums[0, 0] / 50_000 == pytest.approx(100 * (1 - (39 / 40) ** 4), abs=0.5)
    averages.add(notes.move_counts, notes.move_goal_sums)
    ranking = averages.ranking(seed=1)
    assert str(simulator.move(ranking[0])) == "(pick 7)"
    assert notes.move_goal_sums[ranking[0]] == 100 * notes.move_counts[ranking[0]]
    # Three lanes in four are greedy, and those choose evenly among the best k, with odds 2^-k.
    each_turn = 0.75 * math.log(2) + 0.25 / 40
    guided, _ = simulator.play_by(Policy(ranking=ranking), START, 50_000, seed=1)
    expected = 100 * (1 - (1 - each_turn) ** 4)
    assert guided.goal_sums[0, 0] / 50_000 == pytest.approx(expected, abs=1.5)


def test_a_traced_playout_is_the_one_that_was_scored_and_listed():
    game = from_text(ONE_GOOD_MOVE, "circuit")
    simulator, starts = simulator_at(game), np.zeros(1500, np.int32)
    policy = Policy(notes_moves=True, lists_moves=True)
    totals, listed = simulator.play_by(policy, starts, 1, seed=1)
    for row in range(0, 1500, 37):
        _, notes = simulator.play_by(policy._replace(traced_row=row), starts, 1, seed=1)
        line = notes.line[: notes.line_length[0]].tolist()
        assert FORCED not in line
        end = functools.reduce(
            game.next_state, ([simulator.move(n)] for n in line), game.initial_state
        )
        assert game.goals(end) == (totals.goal_sums[row, 0],)
        assert int(listed.made[row, 0]) == sum(1 << number for number in set(line))


@pytest.mark.parametrize("reference", [0, 100])
def test_grave_finds_the_good_move_in_fewer_playouts(reference):
    game = from_text(ONE_GOOD_MOVE, "circuit")

    def share_of_wins(grave):
        chosen = SearchSettings(grave=grave, grave_reference=reference, batch=1, nodes=1000)
        searches = [Search(game, "a", chosen, seed=seed) for seed in range(20)]
        for search in searches:
            search.run(40)
        return np.mean([search.tree.goal_sums[search.root, 0] / 40 for search in searches])

    assert share_of_wins(grave=True) > 1.5 * share_of_wins(grave=False)


def test_a_playout_that_is_cut_off_is_worth_its_fluents_weights():
    game = bundled("tictactoe")
    simulator = simulator_at(game)
    fluents = map(simulator.fluent, range(simulator.survey.fluent_count))
    weights = np.array([[10.0 * str(each).endswith(" x)"), -90.0] for each in fluents] + [[5, 0]])
    totals, notes = simulator.play_by(Policy(weights=weights), START, 700, seed=1, step_limit=3)
    assert totals.endings[0, CUT_OFF] == 700
    assert notes.estimate_sums.tolist() == [[700 * 25, 0]]


def test_the_worth_of_a_kind_of_fluent_is_learned():
    game = from_text(
        f"""(role a) {FOUR_STEPS} (ore gold) (ore lead) (plot 1) (plot 2) (plot 3)
        (<= (legal a (dig ?p ?o)) (plot ?p) (ore ?o) (true (step 0)))
        (<= (legal a wait) (not (true (step 0))))
        (<= (next (mine ?p ?o)) (does a (dig ?p ?o))) (<= (next (mine ?p ?o)) (true (mine ?p ?o)))
        (<= (goal a 90) (true (mine ?p gold))) (<= (goal a 20) (true (mine ?p lead)))""",
        "circuit",
    )
    simulator, scratch = game.simulator(256), np.arange(256, dtype=np.int32)
    weights = learn_fluent_values(simulator, game.initial_state, scratch, 1, 20_000, math.inf)
    worth = {str(simulator.fluent(n)): row[0] for n, row in enumerate(weights[:-1])}
    for plot in "123":
        assert worth[f"(mine {plot} gold)"] - worth[f"(mine {plot} lead)"] == pytest.approx(
            70, abs=1
        )
    states, _ = sample_positions(simulator, game.initial_state, scratch, 2, 200, math.inf)
    handles = np.arange(50, dtype=np.int32)
    for handle in handles:
        simulator.store(handle, frozenset(map(simulator.fluent, states[[handle]].indices)))
    truth = simulator.play_out(handles, 2000, seed=1).goal_sums[:, 0] / 2000
    errors = states[:50] @ weights[:-1, 0] + weights[-1, 0] - truth
    assert np.mean(errors**2) < 0.05 * truth.var()


@pytest.mark.parametrize("engine", ["circuit", "prolog"])
def test_every_technique_at_once_repeats_itself_under_a_seed(engine):
    game = bundled("connect_four", engine)
    spec = parse_spec("uct:iterations=300,take_wins=true,mast=true,grave=true,cutoff=5")
    one, other = (
        spec.create(Seat(game, game.roles[0], seed=1)).choose(game.initial_state, Clock())
        for _ in range(2)
    )
    assert one == other
    assert one.playouts == 300


def test_playouts_that_avoid_losses_have_the_odds_that_a_calculation_gives():
    game = bundled("tictactoe")

    def successors(state):
        joint_moves = itertools.product(*game.all_legal_moves(state))
        return [game.next_state(state, moves) for moves in joint_moves]

    @functools.cache
    def wins(state):
        after = [] if game.is_terminal(state) else successors(state)
        return [each for each in after if game.is_terminal(each) and 100 in game.goals(each)]

    @functools.cache
    def mean_goal(state):
        if game.is_terminal(state):
            return game.goals(state)[0]
        after = successors(state)
        safe = [each for each in after if not wins(each)]
        return np.mean([mean_goal(each) for each in wins(state) or safe or after])

    totals, _ = simulator_at(game).play_by(Policy(avoids_losses=True), START, 1_000_000, seed=1)
    assert totals.goal_sums[0, 0] / 1e6 == pytest.approx(mean_goal(game.initial_state), abs=0.15)

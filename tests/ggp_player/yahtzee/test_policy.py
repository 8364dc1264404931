"""The exact policy, against the published value and against the rulesheet."""

import random

import pytest
from support import bundled, ggp, ggp_json

from ggp_player.boards.presentation import presentation_of
from ggp_player.players import Clock, Seat, parse_spec
from ggp_player.yahtzee.policy import expected_score

BEST_MEAN_SCORE = 254.5877


@pytest.mark.slow
def test_solve_gives_the_published_value():
    found = ggp_json("solve", "yahtzee")
    assert found["solved"]
    assert found["score"] == pytest.approx(BEST_MEAN_SCORE, abs=5e-5)


@pytest.mark.parametrize(("seed", "repeats"), [(0, 0.0), (1, 0.8), (2, 0.95), (3, 0.95), (4, 1.0)])
@pytest.mark.slow
def test_each_value_follows_from_the_rulesheets_successors(seed, repeats):
    """Loaded dice bring jokers and bonuses, which fair ones seldom do."""
    game, chooser = bundled("yahtzee"), random.Random(seed)
    optimal = parse_spec("optimal").create(Seat(game, game.roles[0]))
    state, last_roll = game.initial_state, None
    while not game.is_terminal(state):
        moves, rolls = game.all_legal_moves(state)
        after = {(m, r): game.next_state(state, (m, r)) for m in moves for r in rolls}
        values = {joint: expected_score(each) for joint, each in after.items()}
        if len(rolls) > 1:
            assert expected_score(state) == pytest.approx(sum(values.values()) / 6)
            is_loaded = last_roll and chooser.random() < repeats
            last_roll = last_roll if is_loaded else chooser.choice(rolls)
            state = after[moves[0], last_roll]
            continue
        best = max(values.values())
        assert expected_score(state) == pytest.approx(best)
        assert values[optimal.choose(state, Clock()).move, rolls[0]] == pytest.approx(best)
        fills = [move for move in moves if move.name == "fill"]
        state = after[chooser.choice(fills if chooser.random() < 0.6 else moves), rolls[0]]
    assert expected_score(state) == presentation_of(game.rulesheet).scores(game.rulesheet, state)[0]


@pytest.mark.slow
def test_its_games_average_what_it_promises():
    found = ggp_json("evaluate", "yahtzee", "--player", "optimal", "--games", 500)
    low, high = found["mean_score_interval"]
    assert low < BEST_MEAN_SCORE < high < low + 12


def test_it_refuses_another_game():
    result = ggp("match", "tictactoe", "--player", "optimal", "--player", "random")
    assert (result.returncode, "only the bundled yahtzee" in result.stderr) == (1, True)

import time

import pytest
from support import bundled

import gdl
from ggp_player import analyse, review, solve, state_after
from ggp_player.errors import UsageError
from ggp_player.search.settings import SearchSettings
from ggp_player.thinking.schedule import MOVE, PREPARE, Limits
from ggp_player.thinking.thinker import Thinker

DIGITS = " ".join(f"(digit {each})" for each in range(6))
STEPS = " ".join(f"(succ {each} {each + 1})" for each in range(14))
# Both first moves give `a` 100. The one that leaves `b` nothing is too deep to be proven.
A_TIE_THAT_IS_HARD_TO_SEE = f"""
    (role a) (role b) (init start) (init (step 0)) {DIGITS} {STEPS} (legal b noop)
    (<= (legal a share) (true start)) (<= (legal a dig) (true start))
    (<= (legal a (put ?d)) (true deep) (digit ?d))
    (<= (next (step ?y)) (true (step ?x)) (succ ?x ?y))
    (<= (next shared) (does a share)) (<= (next deep) (or (does a dig) (true deep)))
    (<= (next (at ?x ?d)) (does a (put ?d)) (true (step ?x)))
    (<= (next (at ?x ?d)) (true (at ?x ?d)))
    (<= terminal (or (true shared) (true (step 14))))
    (goal a 100) (<= (goal b 100) (true shared)) (<= (goal b 0) (not (true shared)))"""
MATCHING_PENNIES = """
    (role a) (role b) (init start) (side heads) (side tails)
    (<= (legal ?r ?s) (role ?r) (side ?s)) (<= (next same) (does a ?s) (does b ?s))
    (<= terminal (not (true start)))
    (<= (goal a 100) (true same)) (<= (goal a 0) (not (true same)))
    (<= (goal b 0) (true same)) (<= (goal b 100) (not (true same)))"""


def test_a_move_that_may_tie_leaves_the_other_role_unproven(kernels):
    game = gdl.load(gdl.parse(A_TIE_THAT_IS_HARD_TO_SEE), "circuit")
    found = analyse(game, seconds=0.3)
    assert (str(found.moves[0].move), found.low) == ("share", 100)
    assert found.prospects[1].low == 0
    verdict = solve(game, seconds=0.3)
    assert not verdict.solved or verdict.goals == (100, 0)


@pytest.mark.parametrize("role", ["a", "b"])
def test_moves_made_at_once_are_valued_against_the_others_chances(role, kernels):
    game = gdl.load(gdl.parse(MATCHING_PENNIES), "circuit")
    found = analyse(game, player="uct:iterations=5000", role=role, seed=1)
    values = [each.value for each in (found, *found.moves, *found.prospects)]
    assert values == pytest.approx([50] * 5, abs=1)


@pytest.mark.parametrize("seed", range(6))
def test_a_review_does_not_blame_the_loser_of_a_toss(seed, kernels):
    game = gdl.load(gdl.parse(MATCHING_PENNIES), "circuit")
    found = review(game, "heads tails", "uct:iterations=5000", seed=seed)
    assert max(each.loss for each in found.turns) < 1


def test_chance_is_not_analysed_as_a_player():
    with pytest.raises(UsageError, match="random is chance"):
        analyse(bundled("yahtzee"), role="random")


class Bystander:
    def __call__(self, *_):
        pass

    def __getattr__(self, name):
        return self


def test_a_watched_player_keeps_its_plan(kernels):
    game, settings = bundled("eight_puzzle"), SearchSettings(solver=True)
    thinker = Thinker(game, game.roles[0], settings, plans=True, watcher=Bystander(), seed=1)
    assert thinker.think(Limits(PREPARE, time.monotonic() + 60)).proven
    for _ in range(3):
        thinker.advance([thinker.think(Limits(MOVE, time.monotonic() + 0.2)).moves[0].move])
        assert thinker.answer().proven


@pytest.mark.slow
def test_by_default_a_game_with_an_exact_solver_is_analysed_by_it():
    game = bundled("yahtzee")
    found = analyse(game, state_after(game, "roll 1 roll 2 roll 3 roll 4 roll 5"))
    assert found.proven
    assert str(found.moves[0].move) in ("(fill large_straight)", "(keep 1 2 3 4 5)")

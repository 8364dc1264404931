import pytest
from support import compiled
from techniques import setup_for

import gdl


def countdown(turns, second_goal):
    """Every game lasts `turns` turns, and gives the first role 100."""
    steps = " ".join(f"(succ {n} {n + 1})" for n in range(turns))
    rules = f"""(role a) (role b) (legal a go) (legal a hop) (legal b wait) (init (step 0)) {steps}
        (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m)) (<= terminal (true (step {turns})))
        (goal a 100) (goal b {second_goal})"""
    return compiled(gdl.parse(rules))


@pytest.mark.parametrize(
    ("turns", "second_goal", "is_contest"),
    [(4, 0, True), (4, 100, False), (250, 0, False), (250, 100, False)],
    ids=["one prize", "two prizes", "one prize, out of sight", "two prizes, out of sight"],
)
def test_a_game_is_a_contest_only_if_a_probe_finished_and_showed_it(turns, second_goal, is_contest):
    assert setup_for(countdown(turns, second_goal)).traits.is_contest == is_contest

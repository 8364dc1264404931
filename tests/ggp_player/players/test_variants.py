"""A user's variant of UCT, and `plain` with techniques switched on."""

import logging

import pytest
from support import bundled

import ggp_player as ggp
from ggp_player.players import parse_spec

VARIANTS = """
import numpy as np
import ggp_player as ggp

class Counts(ggp.Variant):
    statistics = {"count": 7.0, "sum": 0.0}

    def select(self, node, c):
        assert (node["count"] == node.visits + 7).all()
        assert np.allclose(node["sum"], node.goal_sums)
        taken = [above.moves[move] for above, move in node.path]
        assert len({*taken, *node.moves}) == len(taken) + len(node.moves) == 9
        assert node.role == len(taken) % 2
        return int(node.visits.argmin())

    def back_up(self, path, goals):
        for node, move in path:
            node["count"][move] += 1
            node["sum"][move] += goals[node.role]

class Prefers(ggp.Variant):
    def __init__(self, square=0):
        self.square = square

    def select(self, node, c):
        return min(self.square, len(node.visits) - 1)

class Loses(ggp.Variant):
    def back_up(self, path, goals):
        for node, move in path:
            node.goal_sums[move] += 100 - 2 * goals[node.role]
"""


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    (path := tmp_path_factory.mktemp("variants") / "my.py").write_text(VARIANTS)
    return path


def analysed(spec, moves=""):
    game = bundled("tictactoe")
    return ggp.analyse(game, ggp.state_after(game, moves), spec, seed=1).moves


def test_a_variant_sees_the_path_and_keeps_its_own_statistics(code):
    moves = analysed(f"plain:iterations=900,variant={code}:Counts")
    assert {each.visits for each in moves} == {100}


@pytest.mark.parametrize("kind", ["plain", "uct"])
def test_new_keys_go_to_the_variant(code, kind):
    best = analysed(f"{kind}:iterations=50,variant={code}:Prefers,square=5")[0]
    assert str(best.move) == "(mark 2 3)"


def test_a_back_up_rule_can_replace_the_goals(code):
    moves = "(mark 1 1) (mark 2 1) (mark 1 2) (mark 2 2)"
    assert str(analysed("plain:iterations=300", moves)[0].move) == "(mark 1 3)"
    assert str(analysed(f"plain:iterations=300,variant={code}:Loses", moves)[-1].move) == (
        "(mark 1 3)"
    )


def test_a_key_that_the_variant_lacks_is_refused(code):
    with pytest.raises(ggp.UsageError, match="sqare"):
        parse_spec(f"plain:variant={code}:Prefers,sqare=5").check_code()


def test_plain_proves_only_when_its_solver_is_switched_on():
    game = bundled("tictactoe")
    state = ggp.state_after(game, "(mark 1 1) (mark 2 1) (mark 1 2) (mark 2 2)")
    players = (parse_spec(f"plain:iterations=200,solver={on}") for on in ("false", "true"))
    seat = ggp.Seat(game, game.roles[0], seed=1, state=state)
    proven = [each.create(seat).choose(state, ggp.Clock()).is_proven for each in players]
    assert proven == [False, True]


@pytest.mark.parametrize("kind", ["plain", "uct"])
@pytest.mark.parametrize("key", ["ponder=true", "threads=2", "puzzle=true"])
def test_what_iterations_switch_off_is_warned_of(caplog, kind, key):
    with caplog.at_level(logging.WARNING):
        parse_spec(f"{kind}:iterations=11,reuse=true,{key}").check_code()
    assert f"`iterations` switches off `{key.partition('=')[0]}`" in caplog.text

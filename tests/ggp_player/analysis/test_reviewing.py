import pytest
from support import bundled, ggp, ggp_json

from ggp_player import play_match, review

# After a corner only the centre draws. X then throws the win away, and O lets it back.
MOVES = "1,1 2,1 3,1 3,3 1,2 2,2 1,3"


@pytest.mark.parametrize("player", ["uct", "uct:iterations=50000"])
def test_losses_in_tictactoe_are_exact(player, kernels):
    found = review(bundled("tictactoe"), MOVES, player, seconds=5)
    assert found.values[:4] == [50, 50, 100, 50]
    assert [each.loss for each in found.turns[:3]] == [0, 50, 50]
    assert str(found.turns[1].best) == "(mark 2 2)"
    assert all(each.proven for each in found.turns)
    assert all(each.best == each.move for each in found.turns if not each.loss)
    assert [each.turn for each in found.turning_points][:2] == [2, 3]


def test_simultaneous_moves_are_reviewed_for_each_role(kernels):
    found = review(bundled("goofspiel"), "1 2 2 1", "uct:iterations=2000")
    assert [(each.turn, str(each.role)) for each in found.turns][:2] == [(1, "north"), (1, "south")]
    assert not any(each.proven for each in found.turns)


@pytest.mark.slow
def test_the_command_takes_a_record_or_moves(tmp_path, kernels):
    players = ["--player", "random", "--player", "random", "--seed", 3]
    record = ggp_json("match", "tictactoe", *players, "--record", tmp_path / "match.json")
    turns = ggp_json("review", "tictactoe", "--record", tmp_path / "match.json")["turns"]
    assert [each["move"] for each in turns] == [min(moves) for moves in record["moves"]]
    assert (
        "Turn 2: oplayer played 2,1 and lost 50; 2,2"
        in ggp("review", "tictactoe", "--moves", MOVES).stdout
    )


@pytest.mark.slow
def test_it_finds_the_move_that_turned_a_proven_win_into_a_proven_loss(kernels):
    """By an outside solver, turn 13 is the last to change the result, and it loses 100."""
    found = review(bundled("connect_four"), "44444333374137117137115555557722", seconds=0.7)
    assert (found.turns[12].loss, found.turns[12].proven) == (100, True)
    assert found.turns[12] in found.turning_points
    assert not any(each.loss for each in found.turns[13:])


def test_where_proofs_stop_it_blames_no_move_for_what_the_estimates_missed():
    """By an outside solver, the game was lost in turn 9, far beyond the sight of this search."""
    player = "uct:iterations=300,alpha_beta=true"
    found = review(bundled("connect_four"), "4333337614741177161616", player)
    assert 9 < found.lost_by.turn <= found.proven_from
    assert f"red lost at or before turn {found.lost_by.turn}" in found.conclusion()
    assert not any(each.loss for each in found.turns if each.turn >= found.proven_from)


def test_a_position_that_was_not_searched_has_no_value_and_costs_nothing(tmp_path):
    (tmp_path / "my.py").write_text(
        "import ggp_player as ggp\nclass First(ggp.Player):\n"
        "    def choose(self, state, clock): return self.game.legal_moves(state, self.role)[0]\n"
    )
    found = review(bundled("tictactoe"), MOVES, f"{tmp_path}/my.py:First")
    assert found.values[:-1] == [None] * 7
    assert not any(each.loss for each in found.turns)


@pytest.mark.slow
def test_yahtzee_loses_points_that_add_up_to_what_the_dice_did_not_do(kernels):
    record = play_match("yahtzee", ["random"], seed=1)
    found = review(bundled("yahtzee"), record.moves)
    assert found.unit == "points" and found.turning_points
    assert all(each.proven for each in found.turns)
    assert 5 * found.values[0] == pytest.approx(254.5877, abs=1e-3)
    for each in found.turns:
        before, after = found.values[each.turn - 1 : each.turn + 1]
        assert each.loss == pytest.approx(5 * (before - after), abs=0.01)

import json

import networkx as nx
import pytest
from support import CASES, bundled, compiled, ggp, ggp_json

import gdl
from ggp_player import review, solve
from ggp_player.analysis.analysing import analyse
from ggp_player.boards.notations.lines import state_after
from ggp_player.boards.notations.states import read_state
from ggp_player.errors import UsageError
from ggp_player.match.master import MatchSettings, play_match


@pytest.mark.parametrize(
    "moves",
    [
        "(mark 1 1) (mark 2 2)",
        "((MARK 1 1) noop) (noop (mark 2 2))",
        "(mark 1 1) noop noop (mark 2 2)",
    ],
)
def test_ways_to_give_a_position(moves):
    game = bundled("tictactoe")
    fluents = "(cell 1 1 x) (true (cell 2 2 o)) (control xplayer)"
    assert state_after(game, moves) == read_state(game, fluents) == read_state(game, f"({fluents})")


def test_an_illegal_move_is_named_with_its_turn():
    with pytest.raises(UsageError, match=r"turn 2: \(mark 1 1\) is not legal for oplayer"):
        state_after(bundled("tictactoe"), "(mark 1 1) (mark 1 1)")


def test_a_win_in_two_is_found_with_its_line_and_graph():
    game = bundled("connect_four")
    state = state_after(game, "(drop 3) (drop 3) (drop 4) (drop 4)")
    found = analyse(game, state, "uct:iterations=20000", seed=1)
    assert str(found.moves[0].move) in ("(drop 2)", "(drop 5)")
    assert sum(move.visits for move in found.moves) == found.playouts == 20000
    for moves in found.main_line:
        state = game.next_state(state, moves)
    assert game.goals(state) == (100, 0)
    graph = found.graph()
    assert len(graph) == found.nodes
    assert nx.is_directed_acyclic_graph(graph)
    assert graph.nodes[graph.graph["root"]]["visits"] == 20000


@pytest.mark.slow
def test_a_turn_of_a_record(tmp_path):
    record = play_match("tictactoe", ["random", "random"], MatchSettings(seed=1))
    record.save(path := tmp_path / "match.json")
    options = ["--record", path, "--turn", 3, "--player", "plain:iterations=60,engine=prolog"]
    found = ggp_json("analyse", "tictactoe", *options, "--log", tmp_path / "log")
    assert (found["role"], len(found["moves"]), found["playouts"]) == ("oplayer", 6, 60)
    assert "\nC 2 1\n" in (tmp_path / "log").read_text()
    assert "other rules" in ggp("analyse", "othello", *options).stderr


def values_of(found):
    return {str(each.move): each.value for each in found.moves}


def test_every_move_of_a_small_game_is_proven(kernels):
    game = bundled("tictactoe")
    found = analyse(game, state_after(game, "1,1"), seconds=60)
    assert all(each.proven for each in found.moves) and found.value == 50
    assert {move for move, value in values_of(found).items() if value} == {"(mark 2 2)"}


@pytest.mark.slow
def test_late_positions_agree_with_an_outside_solver_move_by_move(shared, kernels):
    game = bundled("connect_four")
    rows = map(json.loads, (shared / "positions/connect_four.jsonl").read_text().splitlines())
    for row in [row for row in rows if "late" in row["band"]][:5]:
        found = analyse(game, state_after(game, row["moves"]), seconds=60)
        assert all(each.proven for each in found.moves) and found.value == row["value"]
        best = [move for move, value in values_of(found).items() if value == found.value]
        assert sorted(best) == sorted(row["best"]) and str(found.moves[0].move) in best


def test_moves_that_are_the_same_by_symmetry_have_one_value():
    values = values_of(analyse(bundled("connect_four"), player="uct:iterations=3000", seed=1))
    assert [values[f"(drop {n})"] for n in (1, 2, 3)] == [values[f"(drop {n})"] for n in (7, 6, 5)]
    assert len(set(values.values())) == 4


def test_an_even_search_gives_each_move_the_same_effort_and_ranks_by_value():
    found = analyse(bundled("connect_four"), player="uct:iterations=7000", seed=1, even=True)
    assert {each.visits for each in found.moves} == {1000}
    assert (values := list(values_of(found).values())) == sorted(values, reverse=True)


def test_a_network_shows_its_policy_and_a_value_for_each_move():
    game = bundled("othello")
    found = analyse(game, state_after(game, "f5d6"), "net")
    assert sum(each.chance for each in found.moves) == pytest.approx(1)
    assert found.moves[0].chance == max(each.chance for each in found.moves)
    assert all(0 < each.value < 100 and not each.proven for each in found.moves)


@pytest.mark.slow
def test_a_puzzle_gets_its_plan(kernels):
    game = bundled("eight_puzzle")
    found, state = analyse(game, seconds=8), game.initial_state
    for moves in found.main_line:
        state = game.next_state(state, moves)
    assert game.goals(state)[0] == found.low > 0


@pytest.mark.parametrize("player", ["uct", "uct:iterations=500", "plain:iterations=2000"])
def test_all_commands_break_a_tie_among_three_alike(player, kernels):
    """After `right`, b gains nothing by either move, and may leave c with 0. `left` gets 60."""
    game = compiled(gdl.read(CASES / "as_written/three_way_tie.kif"))
    assert str(solve(game).line[0][2]) == "left"
    assert str(analyse(game, player=player, seed=1).moves[0].move) == "left"
    assert str(review(game, "right down", player).turns[0].best) == "left"

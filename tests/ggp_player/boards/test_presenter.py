"""Moves and results in words, and positions in the terminal and in notebooks."""

import json
import pickle
import random

import pytest
from support import bundled, ggp, ggp_json

from ggp_player import analyse, state_after
from ggp_player.boards.notations.lines import read_line
from ggp_player.boards.presentation import parse_presentation
from ggp_player.boards.presenter import presenter_of
from ggp_player.catalogue import bundled_names
from ggp_player.errors import UsageError


@pytest.mark.parametrize("name", [name for name in bundled_names() if "abalone_" not in name])
def test_a_written_line_reads_back(name):
    game, dice, line = bundled(name, "prolog"), random.Random(2), []
    state = game.initial_state
    while not game.is_terminal(state) and len(line) < 25:
        line.append(tuple(map(dice.choice, game.all_legal_moves(state))))
        state = game.next_state(state, line[-1])
    written = presenter_of(game).write_line(line)
    assert "noop" not in written
    assert "(" not in written
    assert read_line(game, written) == (line, state)


@pytest.mark.parametrize(
    "text",
    ["f5d6c3", "F5 D6 C3", "1. f5 d6 2. c3", "1.f5 d6 2.c3", "f5, d6, c3", "f5 (place d 6) c3"],
)
def test_othello_is_typed_as_its_players_do(text):
    game = bundled("othello", "prolog")
    assert state_after(game, text) == state_after(game, "(place f 5) (place d 6) (place c 3)")


def test_a_wrong_move_is_placed_and_the_right_ones_are_listed():
    with pytest.raises(UsageError, match="turn 2: a1c3 does not begin with a legal move: d6 f4 f6"):
        state_after(bundled("othello", "prolog"), "f5a1c3")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"notation": {"(mark ?x ?y)": "{x}"}}, "must hold {x}, {y}"),
        ({"notation": {"(mark": "m"}}, "is not a move"),
        ({"about": {"titel": "T"}}, "did you mean 'title'"),
        ({"about": {"ends": {"(step": "Time is up"}}}, "`ends` must give fluents"),
        ({"board": {"fluent": "cell", "columns": [1], "rows": [1], "style": "x"}}, "`style` must"),
        (
            {
                "board": {
                    "fluent": "cell",
                    "columns": [1],
                    "rows": [1],
                    "pieces": {"x": {"colour": None}},
                }
            },
            "x needs a `colour`",
        ),
    ],
)
def test_a_faulty_board_file_is_explained(fields, cause):
    with pytest.raises(UsageError, match=f"my.board.json: .*{cause}"):
        parse_presentation(
            json.dumps(fields).encode(), "my.board.json", bundled("tictactoe").rulesheet
        )


def test_results_are_told_to_the_person():
    game = bundled("connect_four", "prolog")
    state, presenter = state_after(game, "12323242"), presenter_of(game)
    assert presenter.result(state, game.goals(state), 0) == "You lost. Yellow has four in a row"
    assert presenter.caption(state) == "Yellow wins. Yellow has four in a row"
    assert presenter_of(bundled("eight_puzzle", "prolog")).move_limit == 24


def test_show_draws_a_position_and_gives_it_as_json():
    rows = [
        line.split() for line in ggp("show", "connect_four", "--moves", "4453").stdout.splitlines()
    ]
    assert ["1", ".", ".", "Y", "R", "R", ".", "."] in rows
    assert ["Red", "to", "move."] in rows
    shown = ggp_json("show", "tictactoe", "--moves", "2,2")
    assert shown["fluents"] == ["(cell 2 2 x)", "(control oplayer)"]
    assert (shown["legal"][0], len(shown["legal"][1]), shown["terminal"]) == (["noop"], 8, False)


def test_the_prompt_has_help_and_undo():
    players = ["--player", "human", "--player", "human"]
    typed = "help\nundo\n1,1\n3,3\nundo\n22\nmark 1 1\n(mark 2 1)\n1,2\n2,3\n"
    result = ggp("match", "tictactoe", *players, "--json", stdin=typed)
    assert "take back your last move" in result.stderr
    assert "You have no move to take back" in result.stderr
    moves = [move for turn in json.loads(result.stdout)["moves"] for move in turn if move != "noop"]
    assert moves == ["(mark 2 2)", "(mark 1 1)", "(mark 2 1)", "(mark 1 2)", "(mark 2 3)"]


@pytest.mark.slow
def test_the_computer_still_thinks_after_an_undo(tmp_path, kernels):
    players = ["--player", "human", "--player", "uct", "--log", tmp_path / "search.log"]
    clocks = ["--start-clock", 1, "--play-clock", 0.5]
    result = ggp("match", "connect_four", *players, *clocks, stdin="4\nundo\n3\nquit\n")
    assert "playouts in" in result.stdout.partition("1  red 3")[2]


def test_a_game_a_position_and_an_analysis_show_themselves_in_a_notebook(kernels):
    game = bundled("connect_four")
    state = game.next_state(game.initial_state, ["(drop 4)", "noop"])
    assert "Four of your discs in a row" in game._repr_html_()
    assert "Yellow to move" in state._repr_html_()
    assert state._repr_html_().count('class="piece"') == 1
    assert "Main line" in analyse(game, state, "uct:iterations=100")._repr_html_()
    copy = pickle.loads(pickle.dumps(state))
    assert (type(copy), copy, repr(state)[:11]) == (frozenset, state, "frozenset({")

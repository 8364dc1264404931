"""States as people type or paste them."""

import random
import re

import pytest
from support import bundled, ggp_json

import gdl
from ggp_player.boards.notations.fluents import Fluents
from ggp_player.boards.notations.lines import state_after
from ggp_player.boards.notations.states import read_state
from ggp_player.boards.presenter import presenter_of
from ggp_player.errors import UsageError

OBF = "OOOXXXXXOXXXXOXOOXOOOXO-O-OOXOXOO-OXOXXOXXX-XOOOOX-XOOOO-OOOOOOO X;"
AFTER_F5 = "-" * 27 + "OX------XXX" + "-" * 26

# Blank cells, a step counter, and a turn that is not called control.
COUNTED = """
(role north) (role south) (other north south) (other south north) (mark north x) (mark south o)
(index 1) (index 2) (index 3) (<= (init (cell ?x ?y b)) (index ?x) (index ?y))
(init (turn north)) (init (step 1))
(succ 1 2) (succ 2 3) (succ 3 4) (succ 4 5) (succ 5 6) (succ 6 7) (succ 7 8) (succ 8 9) (succ 9 10)
(<= (legal ?r (put ?x ?y)) (true (turn ?r)) (true (cell ?x ?y b)))
(<= (legal ?r noop) (true (turn ?s)) (other ?s ?r))
(<= (next (cell ?x ?y ?m)) (does ?r (put ?x ?y)) (mark ?r ?m))
(<= (taken ?x ?y) (does ?r (put ?x ?y)))
(<= (next (cell ?x ?y ?m)) (true (cell ?x ?y ?m)) (not (taken ?x ?y)))
(<= (next (turn ?r)) (true (turn ?s)) (other ?s ?r))
(<= (next (step ?n)) (true (step ?m)) (succ ?m ?n))
(<= terminal (true (step 10))) (<= (goal ?r 50) (role ?r))
"""


def random_game(game, turns=60):
    dice, states = random.Random(3), [game.initial_state]
    while len(states) < turns and not game.is_terminal(states[-1]):
        moves = list(map(dice.choice, game.all_legal_moves(states[-1])))
        states.append(game.next_state(states[-1], moves))
    return states


def assert_round_trip(game):
    presenter, states = presenter_of(game), random_game(game)
    Fluents(game.rulesheet).check(set().union(*states))
    for state in states[: -1 : len(states) // 3 + 1]:
        shown = f"{presenter.text(state)}\n{presenter.caption(state)}.\nLegal moves of it:  (a b)\n"
        assert read_state(game, shown) == state
    assert read_state(game, "\ufeff" + shown.replace("\n", "\r\n")) == state


@pytest.mark.parametrize(
    "name",
    ["tictactoe", "othello", "connect_four", "breakthrough", "eight_puzzle", "three_in_line"],
)
def test_a_printed_board_is_read_back(name, caplog):
    assert_round_trip(bundled(name, "prolog"))
    assert not caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ticTacToe", "breakthroughSmall", "pentago", "futoshiki5"])
def test_a_printed_board_of_a_public_game_is_read_back(shared, name):
    with gdl.load(shared / "corpus" / f"{name}.kif", "prolog") as game:
        assert_round_trip(game)


@pytest.mark.parametrize(
    ("name", "text", "moves"),
    [
        ("othello", f"{AFTER_F5} O", "f5"),
        ("othello", f"{AFTER_F5}O", "f5"),
        ("othello", f"{AFTER_F5.replace('X', '*')} white; d6:+0; f6:-2;", "f5"),
        ("othello", "\n".join(re.findall(".{8}", AFTER_F5.lower())) + "\nWhite to move.", "f5"),
        ("tictactoe", "X...O.... X", "1,1 2,2"),
        ("tictactoe", ".X./.../... oplayer", "2,1"),
        ("tictactoe", "x | . | .\n. | o | .\n. | . | x\no", "1,1 2,2 3,3"),
        ("tictactoe", "XXX OO. ...", "1,1 1,2 2,1 2,2 3,1"),
        ("connect_four", "." * 31 + "O......X... X", "44"),
        ("eight_puzzle", "542 713 8.6 step: 1", "2,3"),
    ],
)
def test_the_squares_alone_with_the_side_to_move(name, text, moves, caplog):
    game = bundled(name, "prolog")
    assert read_state(game, text) == state_after(game, moves)
    assert not caplog.text


def test_what_is_assumed_is_said(caplog):
    with gdl.load(gdl.parse(COUNTED), "prolog") as game:
        state = read_state(game, "...... X.O X")
        assert set(game.state(["(step 3)", "(turn north)", "(cell 2 2 b)"])) < state
        assert len(state) == 11
        assert "assuming (step 3)" in caplog.text
    game = bundled("tictactoe", "prolog")
    assert read_state(game, "X........") == state_after(game, "1,1")
    assert "assuming oplayer to move" in caplog.text
    assert gdl.parse_term("(step 0)") in read_state(bundled("eight_puzzle", "prolog"), "1234567.8")
    assert "assuming (step 0)" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("tictactoe", "(cel 1 1 x)", "fluent (cel 1 1 x); did you mean (cell 1 1 x)?"),
        ("tictactoe", "(cell 1 4 x)", "did you mean (cell 1 3 x)?"),
        ("tictactoe", "(cell 1 1 x) (control oplayr)", "did you mean (control oplayer)?"),
        ("tictactoe", "cell(1,1,x,x)", "did you mean (cell 1 1 x)?"),
        ("othello", " \n", "the state is empty"),
        ("tictactoe", "control", "cannot make the fluent control"),
        ("othello", "(cell d 4 balck)", "did you mean (cell d 4 black)?"),
        ("othello", AFTER_F5, "does not say whose turn it is"),
        (
            "othello",
            f"{AFTER_F5[1:]} X",
            "64 squares in 8 rows, and here a row breaks off at square 63",
        ),
        ("othello", f"{AFTER_F5}- X", "breaks off at square 65"),
        ("othello", f"{AFTER_F5} green", "'green' is not the side to move"),
        ("othello", f"Z{AFTER_F5[1:]} X", "'Z', on the square a 1"),
        ("breakthrough", "X" * 16 + "." * 32 + "O" * 16 + " X", "the pieces are B black, W white"),
        ("eight_puzzle", "1234567.8 step: 999", "cannot make the fluent (step 999)"),
    ],
)
def test_a_state_that_cannot_be_is_an_error(name, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        read_state(bundled(name, "prolog"), text)


@pytest.mark.slow
def test_show_takes_a_file_of_othello_positions(tmp_path):
    (tmp_path / "one.obf").write_text(f"{OBF}\r\n", "utf-16")
    black, _ = ggp_json("show", "othello", "--state", tmp_path / "one.obf")["legal"]
    assert black == ["(place a 8)", "(place b 4)", "(place b 5)", "(place h 3)"]

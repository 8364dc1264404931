"""One game, from a file in any format."""

import pytest
from support import ROOT, ggp, ggp_json

import gdl
from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.records.files import read_record, record_in
from ggp_player.records.match_record import MatchRecord

SAMPLES = ROOT / "tests" / "records"
HANDICAP = b"(;GM[2]SZ[8]AB[aa:ba];W[f4];B[f3])"


def squares(record):
    return "".join("".join(map(str, move.args)) for moves in record.joint_moves() for move in moves)


@pytest.mark.parametrize("name", ["othello_one.sgf", "othello_review.pgn"])
def test_a_whole_game_becomes_a_match_record(name):
    record = MatchRecord.load(SAMPLES / "single" / name).checked(name)
    assert (record.is_completed, record.goals, record.scores) == (True, [0, 100], [18, 46])
    assert len(record.states) == len(record.errors) == len(record.moves) + 1
    assert record.rules_hash == read_game("othello").digest


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("othello_*")), ids=lambda path: path.name)
def test_a_game_of_any_format_is_picked_by_its_number(path):
    record = read_record(f"{path}:2")
    assert (squares(record), record.is_completed) == ("d3c5f6f5e6e3", False)
    with pytest.raises(UsageError, match="holds several matches"):
        read_record(path)


def test_a_pass_that_is_left_out_is_a_turn():
    record = record_in("mine", b"d3c3b3b2f5a3a1c1e3")
    assert len(record.moves) == 10
    assert not any(move.args for move in record.joint_moves()[8])


def test_a_start_of_its_own_becomes_the_init_of_the_record():
    record = record_in("mine", HANDICAP)
    with gdl.load(record.rulesheet(), "prolog") as game:
        start = set(map(str, game.initial_state))
    assert {"(cell a 1 black)", "(cell b 1 black)", "(cell d 4 white)", "(control white)"} < start
    assert (len(start), squares(record)) == (7, "f4f3")


@pytest.mark.parametrize(
    ("content", "game", "message"),
    [
        ("\n\nf5d6a1", "othello", "mine:3: move 3, 'a1', is not legal"),
        ("winner,moves\n7,f5d6", "othello", "mine:2: the winner, '7'"),
        ("(;GM[2]SZ[6];B[c2])", "othello", "6 by 6, not 8 by 8"),
        ("f5d6", "connect_four", "in Othello's notation, but"),
        ("a shopping list", "othello", "mine: the file is none of"),
    ],
)
def test_what_does_not_fit_is_named_with_its_place(tmp_path, content, game, message):
    (tmp_path / "mine").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_record(tmp_path / "mine", read_game(game))


@pytest.mark.slow
def test_the_commands_take_othello_as_it_is_published(tmp_path):
    shown = ggp("show", "othello", "--record", SAMPLES / "single/othello_one.sgf", "--turn", 60)
    assert "White has 46 discs to black's 18" in shown.stdout
    (tmp_path / "handicap.sgf").write_bytes(HANDICAP)
    options = ["--record", tmp_path / "handicap.sgf", "--player=plain:iterations=5,engine=prolog"]
    turns = ggp_json("review", "othello", *options)["turns"]
    assert [turn["move"] for turn in turns] == ["(place f 4)", "(place f 3)"]

"""Records as PGN and SGF."""

import re

import chess.pgn
import pytest

from ggp_player import MatchRecord, play_match
from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.records.writing import converted


def played(game, **start):
    """The game master makes all but the last moves, so no player's process is needed."""
    return play_match(game, ["uct:iterations=1"] * 2, seed=1, opening_turns=99, **start)


@pytest.fixture(scope="module")
def othello(kernels):
    return played("othello", moves="f5d6")


@pytest.mark.parametrize(("suffix", "moves"), [("PGN", "1. f5 d6 2."), ("sgf", ";B[fe];W[df];")])
def test_othello_reads_back_and_replaces_only_its_own(othello, tmp_path, suffix, moves):
    path = tmp_path / f"game.{suffix}"
    othello.save(path)
    othello.save(path)
    assert moves in path.read_text()
    again = MatchRecord.load(path)
    assert (again.moves, again.goals) == (othello.moves, othello.goals)
    path.write_text(path.read_text() * 2)
    with pytest.raises(UsageError, match="left alone"):
        othello.save(path)


@pytest.mark.parametrize(
    ("start", "written"),
    [
        ({"moves": "b1 swap"}, ";B[b1];W[swap-pieces];B["),
        ({"state": "(cell a 1 black) (control white)"}, "AB[a1]PL[W]\n;W["),
    ],
)
def test_hex_reads_back_with_its_size_swap_and_start(tmp_path, kernels, start, written):
    record = played(read_game("hex", ["(size 3)", "(swap_rule on)"]), **start)
    record.save(path := tmp_path / "game.sgf")
    assert re.match(r"\(;FF\[4\]GM\[11\].*SZ\[3\]", path.read_text())
    assert written in path.read_text()
    again = MatchRecord.load(path)
    assert (again.states, again.goals) == (record.states, record.goals)


def test_convert_writes_every_match_of_the_game(othello, tmp_path):
    for name in "ab":
        othello.save(tmp_path / f"{name}.json")
    assert "".join(converted(str(tmp_path), read_game("othello"), "pgn")).count("1. f5 d6") == 2


def test_a_game_without_the_notation_is_refused(tmp_path):
    with pytest.raises(UsageError, match="has no SGF"):
        next(converted(str(tmp_path), read_game("tictactoe"), "sgf"))


@pytest.mark.slow
def test_chess_is_read_and_written_as_python_chess_does(tmp_path):
    theirs, ours = tmp_path / "theirs.pgn", tmp_path / "ours.pgn"
    theirs.write_text(
        '[SetUp "1"]\n[FEN "4k3/1P5p/8/6P1/8/8/8/R3K2R b KQ - 0 30"]\n\n'
        "30... h5 {Now} 31. gxh6 $1 (31. g6 h4) 31... Kf7 32. O-O+ Kg8 33. b8=Q+ Kh7 *\n"
    )
    MatchRecord.load(theirs).save(ours)
    with theirs.open() as first, ours.open() as second:
        wanted, found = chess.pgn.read_game(first), chess.pgn.read_game(second)
    assert (found.errors, found.end().board().epd()) == ([], wanted.end().board().epd())
    assert "1... h5 2. gxh6 Kf7 3. O-O+ Kg8 4. b8=Q+ Kh7 *" in ours.read_text()

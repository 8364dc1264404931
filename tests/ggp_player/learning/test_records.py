"""Reading records of games, in the forms that users have them."""

import gzip
import json
import re

import numpy as np
import pytest

from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.records.reading import RecordFilter, read_records
from ggp_player.learning.settings import no_progress
from ggp_player.match.master import MatchSettings, play_match

# White has no disc left after the ninth move.
WIPE_OUT = "1. E6 F4\n2. E3 F6\n3. G5 D6\n4. E7 F5\n5. C5\n"
# Black must pass after the eighth.
WITH_A_PASS = ["d3", "c3", "b3", "b2", "f5", "a3", "a1", "c1", "e3"]
BOARD = "BO[8 " + "-------- " * 3 + "---O*--- ---*O--- " + "-------- " * 3 + "*]"


@pytest.fixture(scope="module")
def batched():
    return BatchedGame(read_game("othello"))


@pytest.fixture
def read(batched, tmp_path):
    def read(content, chosen=None, name="games"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_records(batched, [str(tmp_path / name)], chosen or RecordFilter(), no_progress)

    return read


def pgn(moves, result="64-0"):
    return f'[Event "A [test]"]\n[Result "{result}"]\n{moves}\n'


def ggf(squares, tags=BOARD, colours="BWBWBWBWW"):
    moves = "".join(f"{c}[{square}/1.5/0.1]" for c, square in zip(colours, squares, strict=False))
    return f"(;GM[Othello]RB[2000]RW[1500]RE[-3.5]{tags}{moves};)\n"


def squares(positions):
    return [re.sub(r"place|\W", "", positions.vocabulary.moves[move]) for move in positions.moves]


def test_the_rules_give_the_result_of_a_finished_game(read):
    positions = read(pgn(WIPE_OUT, result="0-64")).positions
    assert squares(positions) == re.findall(r"[a-h]\d", WIPE_OUT.lower())
    assert positions.roles.tolist() == [0, 1] * 4 + [0]
    assert (positions.values == [100, 0]).all()


@pytest.mark.parametrize(
    "text",
    [
        pgn(" ".join(WITH_A_PASS) + " {a remark} 20-44", "20-44"),
        ggf(WITH_A_PASS),
        "3 " + ggf([*WITH_A_PASS[:8], "PA", "E3"], colours="BWBWBWBWBW"),
    ],
)
def test_a_pass_may_be_left_out_or_written(read, text):
    reading = read(text)
    assert reading.skipped == []
    assert (squares(reading.positions)[-2:], reading.positions.roles[-2:].tolist()) == (
        ["c1", "e3"],
        [1, 1],
    )
    assert (reading.positions.values == [0, 100]).all()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("test", "tést").rstrip().encode("latin-1"),
    ],
)
def test_a_file_is_read_however_it_was_saved(read, saved):
    reading = read(saved(pgn(WIPE_OUT) * 2))
    assert (reading.games, len(reading.positions), reading.skipped) == (2, 18, [])


def test_each_game_that_does_not_fit_is_named_with_its_line_and_gives_nothing(read, caplog):
    games = ["1. F5 A1", "1. F5 Z9", WIPE_OUT.replace("\n", " ") + "A1", "", "1. F5 D6"]
    reading = read("".join(pgn(moves) + "\n" for moves in games), name="old.pgn")
    reasons = {each.name.rpartition("/")[2]: each.reason for each in reading.skipped}
    assert reasons == {
        "old.pgn:1": "move 2 is not legal: (place a 1)",
        "old.pgn:5": "move 2, 'z9', is no square that can be played",
        "old.pgn:9": "move 10 comes after the end of the game",
        "old.pgn:13": "it has no moves",
    }
    assert (reading.games, squares(reading.positions)) == (1, ["f5", "d6"])
    assert all(name in caplog.text for name in reasons)


def test_a_game_of_tags_alone_does_not_run_into_the_next(read):
    reading = read(pgn("") + pgn(WIPE_OUT))
    assert (reading.games, [each.reason for each in reading.skipped]) == (1, ["it has no moves"])


def test_ggf_games_of_another_kind_are_named(read):
    games = [
        ggf(["d3"], tags="BO[4 ---- -O*- -*O- ---- *]"),
        ggf(["d3"], tags="TY[8a]"),
        ggf(["d3"], colours="W"),
        ggf(["d3"]).replace(";)", ""),
        ggf(["d3"]),
    ]
    reasons = " ".join(each.reason for each in read("".join(games)).skipped)
    assert all(part in reasons for part in ("4 by 4", "fewer discs", "not legal", "breaks off"))


def test_ggf_may_start_anywhere_with_either_side(read, batched):
    board = "BO[8 O*-----O " + "-------- " * 5 + "*------- O------- O]"
    positions = read(ggf(["c1"], tags=board, colours="W")).positions
    state = set(map(str, batched.state_of(positions.flags()[0])))
    assert {"(cell b 1 black)", "(cell h 1 white)", "(cell a 7 black)", "(control white)"} < state


@pytest.mark.parametrize(
    ("chosen", "roles"),
    [
        (RecordFilter(role="White"), {1}),
        (RecordFilter(winners=True), {1}),
        (RecordFilter(min_rating=1800), {0}),
    ],
)
def test_filters(read, chosen, roles):
    assert set(read(ggf(WITH_A_PASS), chosen).positions.roles.tolist()) == roles


@pytest.mark.parametrize(
    ("content", "chosen", "message"),
    [
        (pgn(WIPE_OUT), RecordFilter(min_rating=1), "give no ratings"),
        (pgn(WIPE_OUT), RecordFilter(role="white", winners=True), "passes the filters"),
        (gzip.compress(pgn(WIPE_OUT).encode(), mtime=0)[:-9], None, "cannot be unpacked"),
        ("a shopping list", None, "none of the records fits"),
    ],
)
def test_nothing_to_learn_from_is_an_error_with_its_cause(read, content, chosen, message):
    with pytest.raises(UsageError, match=message):
        read(content, chosen)


def test_our_own_records_give_the_moves_that_players_chose(read, batched):
    record = play_match("othello", ["random"] * 2, MatchSettings(seed=1, opening_turns=3))
    other = play_match("tictactoe", ["random"] * 2)
    record.errors[5][0] = "TO"
    lines = [json.dumps(each.to_json()) for each in (record, other, record)]
    reading = read("\n".join(lines)[:-20])
    turns = [n for n in range(3, len(record.moves)) if n != 4]
    chosen = [n for n in turns if max(map(len, batched.game.all_legal_moves(record.state(n)))) > 1]
    assert list(map(batched.state_of, reading.positions.flags())) == list(map(record.state, chosen))
    assert (reading.positions.values == record.goals).all()
    assert [each.reason[:26] for each in reading.skipped] == [
        "it is a match of another g",
        "not a whole match record: ",
    ]
    assert read(json.dumps(record.to_json(), indent=2)).games == 1


def test_the_public_records_fit(batched, shared):
    folder = shared / "othello"
    names = [str(folder / "WTH_2021*"), str(folder / "*.ggf")]
    reading = read_records(batched, names, RecordFilter(), no_progress)
    written = gzip.decompress((folder / "WTH_2021.pgn.gz").read_bytes()).count(b"[Event ")
    written += sum(path.read_text().count("(;") for path in folder.glob("*.ggf"))
    assert (reading.games, len(reading.skipped)) == (written - 1, 1)
    assert not np.isnan(reading.positions.values).any()

"""Reading records of games, in the forms that users have them."""

import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import zipfile

import numpy as np
import pytest
from support import ROOT

from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.records.reading import RecordFilter, read_records
from ggp_player.learning.settings import no_progress
from ggp_player.match.master import MatchSettings, play_match
from ggp_player.records import packing

# White has no disc left after the ninth move.
WIPE_OUT = "1. E6 F4\n2. E3 F6\n3. G5 D6\n4. E7 F5\n5. C5\n"
# Black must pass after the eighth.
WITH_A_PASS = ["d3", "c3", "b3", "b2", "f5", "a3", "a1", "c1", "e3"]
BOARD = "BO[8 " + "-------- " * 3 + "---O*--- ---*O--- " + "-------- " * 3 + "*]"
SAMPLES = ROOT / "tests" / "records"
WTB = (SAMPLES / "othello_two_games.wtb").read_bytes()
ONE, TWO = "f5d6c3d3c4f4", "d3c5f6f5e6e3"
"""The games of each sample. They are unfinished, and black is said to win both."""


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
        ("a shopping list", None, "none of the records fits .* the file is none of"),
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


def assert_both_games(reading, black=100):
    """`black` is the goal that the file claims for black, or None."""
    assert (reading.games, reading.skipped) == (2, [])
    order = np.argsort(reading.positions.games, kind="stable")
    assert "".join(np.array(squares(reading.positions))[order]) == ONE + TWO
    expected = [np.nan] * 2 if black is None else [black, 100 - black]
    np.testing.assert_array_equal(reading.positions.values, [expected] * 12)


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("othello_*")), ids=lambda path: path.name)
def test_each_sample_gives_the_same_two_games(read, path):
    assert_both_games(read(path.read_bytes()), None if path.suffix == ".txt" else 100)


def sgf(game, tags="", write=str):
    moves = zip("BWBWBW", re.findall("..", game), strict=False)
    return f"(;FF[4]GM[2]{tags}" + "".join(f"\n;{c}[{write(square)}]" for c, square in moves) + ")"


def in_letters(square):
    return square[0] + " abcdefgh"[int(square[1])]


WINNERS = {"2.0": 0, "2,00": 0, "2.000": 0, "(1)": 0, "-1.0": 0, "+1": 100, "0.0": 50, "NaN": None}


def spaced(game, gap=" "):
    return gap.join(re.findall("..", game))


@pytest.mark.parametrize(
    ("head", "row", "black"),
    [
        ("", lambda game: game.upper(), None),
        ("Q1 games\n\n# f5 f6 is the diagonal\n", lambda game: spaced(game) + " 20-44", 0),
        ("moves\n", lambda game: f'"{spaced(game, ",")}"', None),
        ("", lambda game: f"7. {game} +2 # close", 100),
        ("", lambda game: "1. " + spaced(game), None),
        ("", lambda game: f"7,-1,{game}", None),
        ("", lambda game: f"+{spaced(game, '-')}: -04 10", 0),
        ("eOthello_game_id,winner,game_moves\n", lambda game: f"a1b2,-1,{game}", 0),
        ("My games\n\nMoves ; Winner\n", lambda game: f'"{spaced(game, "; ")}";Draw\n;', 50),
        ("blackScore,blackTheoreticalScore,transcript\n", lambda game: f"31,40,{game}", 0),
        ("moves\ttranscript\tresult\n", lambda game: f"6\t{game}\t1/2-1/2", 50),
        *(
            ("id,winner,moves\n", lambda game, winner=winner: f'1,"{winner}",{game}', black)
            for winner, black in WINNERS.items()
        ),
        ("black,white,winner,moves\n", lambda game: f"Ann,Ben,Ben,{game}", 0),
        ("result,moves\n", lambda game: f"(12),{game}", 0),
        ("black score,moves\n", lambda game: f"5.000,{game}", 0),
        ("", lambda game: sgf(game, "RE[W+R]C[a ) and a \\] ;B[a1\\]]"), 0),
        ("", lambda game: sgf(game, "AB[ed][de]AW[dd][ee]RE[B+2]", in_letters), 100),
        ("", lambda game: sgf(game, "RE[0]").replace(";B", "(;B", 1) + "(;B[c4];W[c3]))", 50),
        ("winner,coups\n", lambda game: f"1.0,{game}", 100),
        ("winner,1,2,3,4,5,6\n", lambda game: f"white,{spaced(game, ',')}", 0),
        ("winner,moves\n", lambda game: f"1,{spaced(game, ',')}", 100),
        ("", lambda game: f'\ufeffnote,winner,moves\n"two\nlines",1,{game}', 100),
        ("% by hand\nMy games\n", lambda game: pgn(game, "0-1"), 0),
        ('{ "best" games\n[Event "no"]\n1. a1 }', lambda game: pgn(game + " ; a1", "1/2-1/2"), 50),
        ("", lambda game: f'[Black "A"] [Result "1-0"] 1. {game}! $1 (1... a1 (b1)) 1-0', 100),
    ],
)
def test_text_as_people_keep_it(read, head, row, black):
    assert_both_games(read(f"{head}{row(ONE)}\n{row(TWO)}"), black)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_joined_files_need_no_line_end_between_them(read, encoding):
    assert_both_games(read(b"".join(pgn(game).strip().encode(encoding) for game in (ONE, TWO))))


@pytest.mark.parametrize(
    "tags",
    [
        BOARD.replace(" ", "\n"),
        BOARD.replace(" ", ""),
        "TY[s8r4]" + BOARD.replace("8", "8r"),
        "TY[8rand]" + BOARD.replace("*", "X"),
    ],
)
def test_ggf_with_a_broken_line_or_a_type_suffix(read, tags):
    assert_both_games(read("".join(ggf(spaced(game).split(), tags) for game in (ONE, TWO))), 0)


@pytest.mark.parametrize(
    ("content", "place", "reason"),
    [
        (f"{ONE}\nf5 zz c3", "games:2", "move 2, 'zz', is no square"),
        (f"{ONE}\nf5d6c", "games:2", "move 3, 'c', is no square"),
        (f"id,moves\n1,{ONE}\n\n2,", "games:4", "it has no moves"),
        (f"moves,id\n{ONE},1\nf5,d6,2", "games:3", "it has 3 cells"),
        (ggf(["d3"]) + ggf(["d3"], "TY[10]"), "games:2", "10 by 10"),
        (ggf(["d3"]) + ggf(["d3"], "TY[s8r4a]"), "games:2", "fewer discs"),
        (f"winner,moves\n1,{ONE}\n3,{TWO}", "games:3", "the winner, '3', is none of"),
        (f"winner,moves\n1,{ONE}\nblak,{TWO}", "games:3", "the winner, 'blak', is none of"),
        (f"result,moves\n1-0,{ONE}\n1-Jan,{TWO}", "games:3", "the result, '1-Jan', is none"),
        (f"black score,moves\n9,{ONE}\nten,{TWO}", "games:3", "the score, 'ten', is no count"),
        (sgf("f5") + sgf("f5").replace("GM[2]", "GM[1]"), "games:2", "it is of the game GM[1]"),
        (sgf("f5") + sgf("f5")[:-1], "games:2", "breaks off"),
        (WTB[:-1], "games, game 2", "lacks 1 of its 2 games"),
        (WTB[:93] + b"\x63" + WTB[94:], "games, game 2", "move 2, '99', is no square"),
        (WTB + b"more", "games, game 3", "4 bytes follow"),
        (WTB + WTB[:12] + b"\x0a" + WTB[13:], "games, game 3", "10 by 10"),
    ],
)
def test_a_damaged_game_is_named_and_the_others_are_read(read, content, place, reason):
    (skipped,) = read(content).skipped
    assert skipped.name.endswith(place)
    assert reason in skipped.reason


@pytest.mark.parametrize("rating", ["1.901E3", "1900,5", "1,900.5", "1.900,5", "1 900,5", "1.901"])
def test_a_rating_as_a_spreadsheet_writes_it(read, rating):
    table = f"black rating;white rating;moves\n{rating};1899;{ONE}"
    assert read(table, RecordFilter(min_rating=1900)).positions.roles.tolist() == [0] * 3


def test_joined_wthor_files(read):
    assert read(WTB * 2).games == 4


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def tarred(member):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        info = tarfile.TarInfo("base/games.wtb")
        info.size = len(member)
        archive.addfile(info, io.BytesIO(member))
    return content.getvalue()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, tarred, lambda plain: zipped({"a": plain})]


@pytest.mark.parametrize("pack", PACKERS)
def test_packed_files_are_read_up_to_a_limit(read, pack, monkeypatch):
    assert_both_games(read(pack(WTB)))
    with pytest.raises(UsageError, match="cannot be unpacked"):
        read(pack(WTB)[:-30])
    monkeypatch.setattr(packing, "MOST_UNPACKED_BYTES", 2**20)
    with pytest.raises(UsageError, match="unpacks to over 1 MiB"):
        read(pack(bytes(2**20 + 1)))


def test_the_limit_is_for_all_members_together(read, monkeypatch):
    monkeypatch.setattr(packing, "MOST_UNPACKED_BYTES", 2**20)
    with pytest.raises(UsageError, match="unpacks to over 1 MiB"):
        read(zipped({name: gzip.compress(bytes(2**19)) for name in "abc"}))


def test_an_archive_may_hold_other_things(read):
    players = WTB[:4] + bytes(4) + b"\x01\0" + bytes(6) + b"Somebody".ljust(20, b"\0")
    members = {"base/": "", "WTHOR.JOU": players, "README": "Games.", "__MACOSX/._a": "f5f5"}
    assert_both_games(read(zipped(members | {"a.gz": gzip.compress(WTB)})))
    (skipped,) = read(zipped({"a": ONE, "b\x1b.txt": "f5f5"})).skipped
    assert skipped.name.endswith("games/b?.txt:1")


def test_a_folder_gives_each_kind_of_file(batched):
    reading = read_records(batched, [str(SAMPLES)], RecordFilter(), no_progress)
    assert reading.games == 2 * len(list(SAMPLES.glob("othello_*")))
    assert [each.reason[:24] for each in reading.skipped] == ["it is a match of sticks "]


def test_an_archive_of_tiltyard_gives_the_matches_of_this_game(tmp_path):
    match = json.loads((SAMPLES / "ggp_base_match.json").read_text())
    late = match | {"errors": [["", ""], ["TO", ""], ["", ""]]}
    matches = [match, match | {"goalValues": [100, 0]}, late, {"moves": match["moves"]}]
    lines = [json.dumps({"url": "http://matches.invalid/", "data": each}) for each in matches]
    (tmp_path / "allMatches").write_text("\n".join([lines[0][:90], *lines]))
    (tmp_path / "notes.txt").write_text(ONE)
    sticks = BatchedGame(read_game(SAMPLES / "sticks.kif"))
    reading = read_records(sticks, [str(tmp_path)], RecordFilter(), no_progress)
    assert sorted(squares(reading.positions)) == ["take1"] * 2 + ["take2"] * 3
    assert (reading.positions.values == [0, 100]).all()
    places = [each.name.rpartition("/")[2] for each in reading.skipped]
    assert places == ["allMatches:1", "allMatches:3", "notes.txt"]


def test_the_messages_beside_a_served_match_are_no_record(batched, tmp_path):
    play_match("othello", ["random"] * 2, MatchSettings(seed=1)).save(tmp_path / "match.json")
    (tmp_path / "match.txt").write_text("# format 1\n")
    reading = read_records(batched, [str(tmp_path)], RecordFilter(), no_progress)
    assert (reading.games, reading.skipped) == (1, [])

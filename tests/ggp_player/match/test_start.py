"""Matches, pages and experiments that begin from a given position."""

import json

import pytest
from support import serving
from typer.testing import CliRunner

import ggp_player
from ggp_player import Experiment, MatchRecord, play_match, run_experiment
from ggp_player.catalogue import read_game
from ggp_player.cli.main import app
from ggp_player.errors import UsageError
from ggp_player.experiments.openings import read_openings
from ggp_player.experiments.rerun import rerun_match
from ggp_player.web.seats import AllowedPlayers
from ggp_player.web.server import _first_match
from ggp_player.web.settings import PlaySettings
from ggp_player.web.store import SessionStore

X_WINS_AT_ONCE = "xx./oo./... x"
LINE = "(mark 1 1) (mark 2 2)"
TURNS = [["(mark 1 1)", "noop"], ["noop", "(mark 2 2)"]]


def marks(record, turn=0):
    return sorted(each.args[2].key for each in record.state(turn) if len(each.args) == 3)


def test_a_search_begins_in_a_state_and_the_record_has_it_as_init(kernels):
    record = play_match("tictactoe", ["uct:iterations=200", "random"], state=X_WINS_AT_ONCE)
    assert (len(record.moves), record.goals) == (1, [100, 0])
    assert record.rulesheet().family == read_game("tictactoe").family
    with ggp_player.catalogue.load_at_once(record.rulesheet()) as game:
        assert game.initial_state == record.state(0)


@pytest.mark.slow
def test_remote_and_supervised_players_follow(kernels):
    start = {"state": "x../.../... o", "moves": "(mark 2 2)"}
    with serving("random") as server:
        players = [f"http://127.0.0.1:{server.server_address[1]}", "random"]
        record = play_match("tictactoe", players, start_clock=20, play_clock=5, **start)
    assert record.is_completed
    assert not any(map(any, record.errors))
    assert [each for each in marks(record, record.opening_turns) if each in "xo"] == ["o", "x"]


@pytest.mark.parametrize(
    ("game", "start", "message"),
    [
        ("tictactoe", {"state": "xxx/oo./... o"}, "the game is over"),
        ("tictactoe", {"moves": [*TURNS, TURNS[0]]}, "turn 3: .* not legal"),
        ("fog_four", {"state": []}, "what each role has seen"),
    ],
)
def test_a_start_that_cannot_be_played_is_refused(game, start, message):
    with pytest.raises(UsageError, match=message):
        play_match(game, ["random", "random"], **start)


def test_a_record_with_a_turn_is_read_and_not_written(tmp_path, kernels):
    saved = tmp_path / "saved.json"
    play_match("tictactoe", ["uct:iterations=9"] * 2, moves=LINE).save(saved)
    before, players = saved.read_bytes(), ["--player", "uct:iterations=9"] * 2
    result = CliRunner().invoke(
        app, ["match", "tictactoe", *players, f"--record={saved}", "--turn=3", "--json"]
    )
    again = MatchRecord.from_json(json.loads(result.stdout))
    assert (again.moves[:3], again.opening_turns) == (json.loads(before)["moves"][:3], 3)
    assert saved.read_bytes() == before


def test_the_page_begins_there_and_reopens_there(tmp_path):
    players = ["human", "human"]
    store = SessionStore(tmp_path, AllowedPlayers(players))
    try:
        after = store.find(_first_match(store, PlaySettings(game="tictactoe", moves=LINE)))
        assert after.match.record.moves == TURNS
        session = store.find(
            _first_match(store, PlaySettings(game="tictactoe", state=X_WINS_AT_ONCE))
        )
        start, saved = session.match.position.state, str(tmp_path / f"{session.id}.json")
        assert marks(session.match.record).count("x") == 2
        assert session.match.rulesheet.digest == read_game("tictactoe").digest
        assert store.branch(session, 0).match.position.state == start
        for settings in (PlaySettings(record=saved), PlaySettings(record=saved, turn=0)):
            assert store.find(_first_match(store, settings)).match.position.state == start
    finally:
        store.close()


def test_openings_are_read_as_users_save_them(tmp_path):
    files = {
        "plain.txt": b"# Two.\n\nf5d6  # Perpendicular\nf5;f6",
        "windows.txt": "f5 d6\r\n\r\nF5,F6\r\n".encode("utf-16"),
        "named.csv": 'Name,Moves\r\n"One, two",f5d6\r\n,\r\nÉ,"f5,f6"\r\n'.encode("utf-8-sig"),
        "cells.csv": b"sep=;\nf5;d6;\nf5;f6;\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        (openings,) = read_openings(tmp_path / name, [("othello", read_game("othello"))])
        assert [row.moves[1] for row in openings.rows] == [
            ["noop", "(place d 6)"],
            ["noop", "(place f 6)"],
        ], name


@pytest.mark.slow
def test_an_experiment_plays_each_opening_from_both_sides(tmp_path, kernels):
    path, out = tmp_path / "openings.txt", tmp_path / "out"
    players = ["uct:iterations=20", "uct:iterations=30"]
    plan = Experiment(games=["tictactoe"], players=players, matches=6, openings=path)
    path.write_text(f"{LINE}\n\n(mark 1 1) (mark 1 1)\n")
    with pytest.raises(UsageError, match=r"openings\.txt:3: turn 2"):
        run_experiment(plan, out)
    path.write_text(f"{LINE}\n.x./.../... o\n")
    run_experiment(plan, out)
    records = [MatchRecord.load(f"{out}:{number}") for number in range(1, 7)]
    assert [each.moves[:2] == TURNS for each in records] == [True, True, False, False, True, True]
    assert marks(records[2]).count("x") == 1
    assert records[2].players == records[3].players[::-1]
    path.write_text(f"{LINE}\nx../.../... o\n")
    with pytest.raises(UsageError, match=r"opening 2 .* has changed"):
        run_experiment(plan, out)
    path.unlink()
    original, again = rerun_match(out, 3)
    assert (again.moves, again.states) == (original.moves, original.states)

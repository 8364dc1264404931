import json
import signal
import subprocess
import sys

import pytest
from support import CASES, ggp, ggp_json

from ggp_player.protocol import client, messages


@pytest.mark.slow
def test_check_lists_errors_and_warnings(tmp_path):
    path = tmp_path / "[bold] rules.kif"
    path.write_text("(role a)\n(legal a ?x)\n(<= terminal over)\n(<= p (not p))")
    result = ggp("check", path, "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1
    assert [error["line"] for error in report["errors"]] == [2, 4]
    assert 3 in [warning["line"] for warning in report["warnings"]]
    assert f"{path}:2: error: unsafe rule" in ggp("check", path).stdout
    assert ggp_json("check", "othello") == {"errors": [], "warnings": []}


@pytest.mark.parametrize("engine", ["auto", "prolog"])
def test_perft(engine):
    assert ggp_json("perft", "tictactoe", 3, "--engine", engine)["counts"] == [9, 72, 504]


def test_bench():
    result = ggp_json("bench", "goofspiel", "--seconds", 0.1, "--engine", "circuit")
    assert result["mean_length"] == 5
    assert result["mean_goals"] == pytest.approx([50, 50], abs=3)
    assert result["playouts_per_second"] > 0 < result["setup_seconds"]


def test_a_match_shows_its_thinking_and_writes_its_record(tmp_path):
    players = ["--player", "uct:iterations=1000", "--player", "human"]
    path = tmp_path / "new" / "match.json"
    result = ggp("match", "tictactoe", *players, "--record", path, stdin="nonsense\n" + "1\n" * 4)
    for expected in ["circuit engine", "1,000 playouts", "confidence", "best: ", "Result"]:
        assert expected in result.stdout
    assert "'nonsense' is not one of the legal moves" in result.stderr
    assert json.loads(path.read_text())["goalValues"] == [100, 0]


def test_a_match_that_is_cut_short_keeps_its_record(tmp_path):
    players = ["--player", "human", "--player", "random"]
    result = ggp("match", "tictactoe", *players, "--record", tmp_path / "m", stdin="mark 2 2\n")
    record = json.loads((tmp_path / "m").read_text())
    assert "the input ended" in result.stderr
    assert record["isAborted"]
    assert record["moves"][0] == ["(mark 2 2)", "noop"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["match", "tictacto"], "did you mean 'tictactoe'"),
        (["match", "tictactoe", "--player", "random"], "one player for each role"),
        (["match", "tictactoe", "--play-clock", "0"], "above 0 seconds"),
        (["match", "tictactoe", "--memory", "50"], "too little"),
        (["match", CASES / "invalid" / "no_role.kif"], "no role is declared"),
        (["perft", "no/such.kif", "1"], "no file 'no/such.kif'"),
        (["bench", "tictactoe", "--engine", "warp"], "no engine 'warp'"),
        (["serve", "--player", "human"], "cannot be served"),
    ],
)
def test_a_mistake_gets_one_message(args, message):
    result = ggp(*args)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_players_lists_every_key_with_its_default():
    assert "transpositions=true" in ggp("players").stdout


def test_serve_answers_once_it_has_said_where_and_stops_cleanly(kernels, tmp_path):
    command = [
        sys.executable,
        "-m",
        "ggp_player",
        "serve",
        "--port",
        "0",
        f"--record-dir={tmp_path}",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert client.send(url, "( PING )", seconds=10) == "available"
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0


def test_a_move_that_is_a_number_is_not_taken_for_a_place_in_the_menu(tmp_path):
    moves = " ".join(f"(legal a {number})" for number in range(1, 12))
    (tmp_path / "g.kif").write_text(f"(role a) {moves} (next over) (<= terminal (true over))")
    assert ggp_json("match", tmp_path / "g.kif", "--player", "human", stdin="3\n")["moves"] == [
        ["3"]
    ]


def test_a_game_that_is_over_at_once_is_played():
    assert ggp_json("match", CASES / "over_at_once.kif", "--start-clock", 0.5)["goalValues"] == [30]


def test_a_server_replies_though_nobody_reads_its_output(kernels, tmp_path):
    command = [
        sys.executable,
        "-m",
        "ggp_player",
        "serve",
        "--port",
        "0",
        f"--record-dir={tmp_path}",
        "--player",
        "random",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            server.stdout.close()
            start = messages.parse_message("(START m a ((role a) (legal a go)) 30 30)")
            assert client.send(url, start, seconds=30) == "ready"
            assert client.send(url, messages.Play("m", None), seconds=30) == "go"
        finally:
            server.terminate()

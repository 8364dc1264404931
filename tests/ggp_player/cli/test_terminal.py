"""Control characters that another program sends reach neither a terminal nor a log."""

import io
import os
import re
import subprocess
import sys
import urllib.request

import pytest
from support import FOUR_STEPS, ggp, running, scripted_player

from ggp_player.cli.common import plain_table
from ggp_player.cli.terminal import TextConsole
from ggp_player.view.graph3d.graph import Graph
from ggp_player.view.graph3d.rpc import Api, ReplayChannel, RpcServer

HOSTILE = "x\x1b[8m\x1b]0\x07\x9b2\x7f\u202e\u2066y"
SPELLED = r"x\x1b[8m\x1b]0\x07\x9b2\x7f\u202e\u2066y"
RULES = f"(role a) (legal a go) (legal a stay) (goal a 100) {FOUR_STEPS}"
AS_AT_A_TERMINAL = {"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""}
OUR_OWN_CONTROLS = re.compile(r"\x1b\[(?!8m)[\d;?]*[mhlKA]|\n")


def assert_is_harmless(output):
    assert r"x\x1b[8m" in output
    assert OUR_OWN_CONTROLS.sub("", output).isprintable()


def test_a_table_keeps_its_columns():
    table = plain_table("player", "wins")
    table.add_row(HOSTILE, "1")
    table.add_row("Þór 李", "2")
    TextConsole(output := io.StringIO()).print(table)
    _, first, second = output.getvalue().splitlines()
    assert first.split() == [SPELLED, "1"]
    assert second.split() == ["Þór", "李", "2"]
    assert first.rindex("1") == second.index("2") + 1  # 李 is two cells wide.


def test_whatever_a_command_prints_logs_or_raises():
    program = f"""
import logging, sys, typer
from ggp_player.cli import common, progress

def command():
    print({HOSTILE!r})
    print({HOSTILE!r}, file=sys.stderr)
    logging.warning("%s", {HOSTILE!r})
    with progress.progress_bars() as show:
        show("task", 1, 2, {HOSTILE!r})
        logging.warning("above the bar: %s", {HOSTILE!r})
    raise RuntimeError({HOSTILE!r})

(app := typer.Typer()).command()(command)
common.run(app)
"""
    env = os.environ | AS_AT_A_TERMINAL
    result = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=env, check=False
    )
    assert (result.returncode, result.stdout) == (1, f"{SPELLED}\n")
    assert f"above the bar: {SPELLED}" in result.stderr
    assert result.stderr.endswith(f"RuntimeError: {SPELLED}\n")
    assert_is_harmless(result.stderr)


def test_help_keeps_its_colours():
    output = ggp("--help", env=AS_AT_A_TERMINAL).stdout
    assert "\x1b[1m" in output
    assert r"\x1b" not in output


def test_a_remote_players_replies(tmp_path):
    (rules := tmp_path / "walk.kif").write_text(RULES)
    with scripted_player(["ready", HOSTILE, f"({HOSTILE}\nforged", "go", "go", "done"]) as url:
        result = ggp("match", rules, "--player", url, env=AS_AT_A_TERMINAL)
    assert result.returncode == 0
    assert "\x1b[1mgo" in result.stdout
    assert "\nforged" not in result.stdout
    assert_is_harmless(result.stdout + result.stderr)


def test_the_lines_of_a_search_log(tmp_path):
    (log := tmp_path / "other.log").write_text(f"C 1 0\nU {HOSTILE} 50\n{HOSTILE}\n")
    with running(RpcServer(Api(Graph(), ReplayChannel()), "127.0.0.1", 0)) as viewer:
        url = f"http://127.0.0.1:{viewer.server_address[1]}/RPC2"
        result = ggp("replay", log, "--url", url, env=AS_AT_A_TERMINAL)
    assert f"other.log:2: unknown id {SPELLED}" in result.stderr
    assert_is_harmless(result.stderr)


@pytest.mark.slow
def test_a_game_masters_match_id_role_and_moves(tmp_path, kernels):
    rules = re.sub(r"\b(a|go)\b", lambda name: HOSTILE + name[0], RULES)
    messages = [
        f"(START {HOSTILE} {HOSTILE}a ({rules}) 20 20)",
        f"(PLAY {HOSTILE} NIL)",
        f"(PLAY {HOSTILE} ({HOSTILE}go))",
        f"(PLAY {HOSTILE} ({HOSTILE}illegal))",
        f"(ABORT {HOSTILE})",
    ]
    options = ["--port=0", f"--log-dir={tmp_path}", "--player=uct:iterations=20,engine=prolog"]
    command = [sys.executable, "-m", "ggp_player", "serve", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            url = next(line for line in process.stdout if "listening" in line).split()[-1]
            for message in messages:
                with urllib.request.urlopen(url, message.encode()) as response:
                    reply = response.read()
        finally:
            process.terminate()
        output = process.stdout.read()
    assert reply == b"aborted"
    assert f"Match {SPELLED}: aborted" in output
    assert_is_harmless(output)
    files = sorted(tmp_path.iterdir())
    assert [path.suffix for path in files] == [".json", ".log", ".txt"]
    for path in files:
        assert (path.name + path.read_text().replace("\n", "")).isprintable()

"""What `ggp match` says when a player or the disk fails."""

import json

import pytest
from support import FOUR_STEPS, needs_dev_full
from typer.testing import CliRunner

from ggp_player.cli.main import app
from ggp_player.match.assignment import SeatedPlayer


@pytest.fixture
def match(tmp_path):
    path = tmp_path / "walk.kif"
    path.write_text(f"(role a) (legal a go) (legal a hop) (goal a 9) {FOUR_STEPS}")
    return lambda *flags: CliRunner().invoke(app, ["match", str(path), *flags])


def test_a_crash_of_a_bundled_player_is_announced_and_fails_the_command(match, monkeypatch, caplog):
    monkeypatch.setattr(SeatedPlayer, "choose", lambda *_: 1 / 0)
    result = match("--player=random", "--json")
    warning = "PLAYER FAILED: a did not choose 4 of its 4 moves"
    assert result.exit_code == 1
    assert warning in json.loads(result.stdout)["warnings"]
    assert warning in caplog.text
    assert "9  a (random), with 4 of its moves made at random" in result.stderr


@pytest.mark.slow
def test_a_crash_of_a_users_player_is_announced_and_is_a_result(match, tmp_path, kernels):
    code = "import ggp_player\nclass Mine(ggp_player.Player):\n  def choose(self, *_): 1 / 0\n"
    (tmp_path / "my.py").write_text(code)
    result = match(f"--player={tmp_path}/my.py:Mine", "--play-clock=20", "--json")
    cause, summary = json.loads(result.stdout)["warnings"]
    assert result.exit_code == 0
    assert "ZeroDivisionError" in cause
    assert summary == "PLAYER FAILED: a did not choose 4 of its 4 moves"


@needs_dev_full
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_record_that_cannot_be_saved_is_printed_once(match, flags):
    result = match("--player=random", "--record=/dev/full", *flags)
    (line,) = (line for line in result.stdout.splitlines() if line.startswith("{"))
    assert json.loads(line)["goalValues"] == [9]
    assert "No space left on device. The record is on standard output" in str(result.exception)

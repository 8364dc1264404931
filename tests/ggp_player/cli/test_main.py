"""`ggp --help`, and what all commands have in common."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import needs_dev_full
from typer.testing import CliRunner

from ggp_player.cli.main import app


def test_the_help_groups_every_command_by_task():
    text = CliRunner().invoke(app, ["--help"], env={"COLUMNS": "100"}).output
    groups = {
        title: re.findall(r"^│ (\w+)", body, re.MULTILINE)
        for title, body in re.findall(r"╭─ (.*?) ─+╮\n(.*?)╰", text, re.DOTALL)
    }
    assert "Commands" not in groups
    assert groups["Play"] == ["play", "match", "serve", "engine", "tournament"]
    assert sum(map(len, groups.values())) == len(app.registered_commands)


@pytest.mark.parametrize("command", [[], *([c.callback.__name__] for c in app.registered_commands)])
def test_no_switch_seems_to_take_a_value(command):
    text = CliRunner().invoke(app, [*command, "--help"], env={"COLUMNS": "200"}).output
    assert "--help" in text
    assert not re.search("<bool>|BOOLEAN", text)


@needs_dev_full
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_to_a_full_disk_gets_one_message(unbuffered, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "ggp_player", "games", "--json"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr == "error: cannot write the output: No space left on device\n"


def test_the_output_may_be_closed():
    command = ["sh", "-c", '"$0" -m ggp_player games --json >&-', sys.executable]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")

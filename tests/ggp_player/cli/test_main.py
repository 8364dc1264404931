"""`ggp --help`"""

import re

from typer.testing import CliRunner

from ggp_player.cli.main import app


def test_the_help_groups_every_command_by_task():
    text = CliRunner().invoke(app, ["--help"], env={"COLUMNS": "100"}).output
    groups = {
        title: re.findall(r"^│ (\w+)", body, re.MULTILINE)
        for title, body in re.findall(r"╭─ (.*?) ─+╮\n(.*?)╰", text, re.DOTALL)
    }
    assert "Commands" not in groups
    assert groups["Play"] == ["play", "match", "serve"]
    assert sum(map(len, groups.values())) == len(app.registered_commands)

"""How the flags of `ggp experiment` combine with a settings file."""

import dataclasses

import pytest
from typer.testing import CliRunner

from ggp_player import experiments
from ggp_player.cli import standings
from ggp_player.cli.main import app
from ggp_player.experiments import Experiment, Sprt
from ggp_player.experiments.settings import DEFAULT_MATCHES

IN_FILE = Experiment(games=["othello"], players=["uct"], seed=3, gauntlet=True, sprt=Sprt(elo1=50))


@pytest.mark.parametrize(
    ("flags", "changes"),
    [
        ("", {}),
        ("yahtzee --player a --player b", {"games": ["yahtzee"], "players": ["a", "b"]}),
        ("--seed 0 --no-gauntlet --no-sprt", {"seed": 0, "gauntlet": False, "sprt": None}),
        ("--alpha 0.1 --iterations 1..9", {"sprt": Sprt(0, 50, 0.1), "iterations": "1..9"}),
    ],
)
def test_flags_override_the_file(flags, changes, tmp_path, monkeypatch):
    path, given = tmp_path / "e.toml", []
    path.write_text("games=['othello']\nplayers=['uct']\nseed=3\ngauntlet=true\nsprt.elo1=50")
    monkeypatch.setattr(experiments, "run_experiment", lambda each, *_, **__: given.append(each))
    monkeypatch.setattr(standings, "publish", lambda *_: None)
    assert CliRunner().invoke(app, ["experiment", str(path), *flags.split()]).exit_code == 0
    assert given == [dataclasses.replace(IN_FILE, **changes)]


def test_the_help_gives_the_declared_defaults():
    """They are written out there, since importing `experiments` would slow every command."""
    text = CliRunner().invoke(app, ["experiment", "--help"], env={"COLUMNS": "200"}).output
    defaults = {"matches": DEFAULT_MATCHES, "memory": Experiment.memory} | vars(Sprt())
    for name, default in defaults.items():
        (line,) = (line for line in text.splitlines() if f"--{name} " in line)
        assert f": {default:g}" in line

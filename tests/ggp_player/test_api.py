"""What `import ggp_player as ggp` offers."""

import ast
import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

import ggp_player as ggp

PROMISED = [
    "load",
    "analyse",
    "solve",
    "play_match",
    "run_experiment",
    "Experiment",
    "Player",
    "train",
]


def test_importing_the_package_loads_no_numerical_library():
    code = "import sys, ggp_player; dir(ggp_player); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "ggp_player" in loaded
    assert not {"numpy", "numba", "jax"} & set(loaded)


def test_the_public_names_are_listed():
    assert set(PROMISED) <= set(ggp.__all__) <= set(dir(ggp))


def test_type_checkers_see_the_very_objects_that_a_program_gets():
    source = ast.parse(Path(ggp.__file__).read_text())
    exported = {
        alias.asname: getattr(importlib.import_module(node.module), alias.name)
        for node in ast.walk(source)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname == alias.name
    }
    assert exported == {name: getattr(ggp, name) for name in ggp.__all__}


def test_a_misspelt_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="has no attribute 'analyze'"):
        ggp.analyze  # noqa: B018


@pytest.mark.parametrize("game", ["tictactoe", ROOT / "games" / "tictactoe.kif"])
def test_load_takes_a_bundled_name_or_a_path(game):
    with ggp.load(game, "prolog") as loaded:
        assert len(loaded.legal_moves(loaded.initial_state, "xplayer")) == 9


def test_load_suggests_the_nearest_bundled_name():
    with pytest.raises(ggp.UsageError, match="did you mean 'othello'"):
        ggp.load("otello")

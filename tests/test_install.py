import json
import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT


@pytest.mark.slow
def test_the_wheel_plays_its_bundled_games_outside_the_checkout(tmp_path):
    source, installed = tmp_path / "source", tmp_path / "installed"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "install", "--no-deps", "--target", installed, source], check=True)

    for package, folder in [
        ("gdl", "gdl"),
        ("ggp_player", "ggp_player"),
        ("games", "ggp_player/games"),
    ]:
        for path in (ROOT / package).rglob("*.*"):
            if "__pycache__" not in path.parts:
                assert (installed / folder / path.relative_to(ROOT / package)).exists()

    # -S keeps out the checkout's editable install, which the site module would hook in.
    libraries = [entry for entry in sys.path if entry.endswith("site-packages")]
    players = ["--player", "uct:iterations=20,engine=prolog", "--player", "random"]
    result = subprocess.run(
        [sys.executable, "-S", installed / "bin" / "ggp", "match", "tictactoe", *players, "--json"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join([str(installed), *libraries])},
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert json.loads(result.stdout)["isCompleted"]

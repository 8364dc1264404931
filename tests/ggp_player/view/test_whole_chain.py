import subprocess
import sys
import xmlrpc.client

import pytest
from support import ROOT, ggp, ggp_json

from ggp_player.view.launcher import start_viewer
from ggp_player.view.replay import picture_at

pytestmark = pytest.mark.slow


def test_game_master_uct_log_tool_and_viewer_on_prolog(tmp_path, kernels):
    log = tmp_path / "search.log"
    players = ["--player", "uct:engine=prolog,iterations=500", "--player", "random"]
    record = ggp_json("match", "tictactoe", *players, "--log", log, "--seed", 1)
    assert record["searches"][0][0]["engine"] == "prolog"
    created = {line.split()[1] for line in log.read_text().splitlines() if line.startswith("C ")}
    survivors = picture_at(log, len(record["moves"]), print).nodes.values()
    with start_viewer(browser=False) as viewer:
        tool = [sys.executable, ROOT / "tools" / "visualize_tree.py", log, "--rate", "0"]
        subprocess.run([*tool, "--url", viewer.client.url], check=True)
        ubigraph = xmlrpc.client.ServerProxy(viewer.client.url).ubigraph
        drawn = [n for n in range(1, len(created) + 1) if ubigraph.remove_vertex(n) == 0]
    assert drawn == sorted(node.vertex for node in survivors)
    assert len(created) > 200 > len(drawn) > len(record["moves"])


def test_without_a_terminal_the_demo_ends_with_its_match(kernels):
    result = ggp("demo", "--no-browser", "--play-clock", 0.1)
    assert result.returncode == 0, result.stderr
    assert "http://127.0.0.1:" in result.stdout
    assert "Result after" in result.stdout

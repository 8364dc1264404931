import os
import random
import signal
import tempfile
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, bundled, search_settings, serving

from ggp_player.catalogue import read_game
from ggp_player.match.master import MatchSettings, play_match
from ggp_player.protocol import client, messages
from ggp_player.search import tree as trees
from ggp_player.search.uct import Search
from ggp_player.view.export import to_networkx
from ggp_player.view.log_reader import LogReader
from ggp_player.view.log_writer import LogRequest, LogWriter
from ggp_player.view.outline import outline_of
from ggp_player.view.picture import Picture
from ggp_player.view.replay import picture_at


def refuse(line, problem):
    pytest.fail(f"line {line}: {problem}")


def last_picture(path):
    return picture_at(path, len(outline_of(path).moves), refuse)


@pytest.mark.slow
@settings(max_examples=30)
@given(st.sampled_from(["tictactoe", "goofspiel"]), search_settings, st.integers(0, 99))
def test_replaying_a_full_log_rebuilds_the_searchs_own_graph(name, chosen, seed):
    game, chooser = bundled(name), random.Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "full.log")
        writer = LogWriter(LogRequest(path, nodes_per_move=None), name, game.roles[0], "uct")
        search = Search(game, game.roles[0], chosen, seed=seed, watcher=writer.watcher)
        for _ in range(seed % 4):
            search.run(150)
            search.advance([chooser.choice(legal) for legal in game.all_legal_moves(search.state)])
        search.run(150)
        writer.close()
        logged = to_networkx(last_picture(path))

    past = [
        node for node, turn in logged.nodes(data="turn") if turn is not None and turn < seed % 4
    ]
    assert len(past) == seed % 4
    logged.remove_nodes_from(past)
    tree, serial = search.tree, search.reporter._shown.serial
    ids = {node: str(serial[node]) for node in tree.pool[: search.node_count].tolist()}
    assert sorted(logged) == sorted(ids.values())
    assert set(logged.edges) == {
        (ids[node], ids[tree.edge_child[edge]])
        for node in ids
        for edge in trees.edges_of(tree, node)
    }
    for node, name in ids.items():
        assert logged.nodes[name]["visits"] == tree.visits[node]
        value = trees.mean_goal(tree, node, 0)
        assert logged.nodes[name]["confidence"] == pytest.approx(value, abs=0.0051)


@pytest.mark.slow
def test_a_default_othello_log_is_bounded_connected_and_lively(tmp_path):
    log = LogRequest(tmp_path / "othello.log")
    players = ["uct:iterations=6000,engine=circuit"] * 2
    record = play_match("othello", players, MatchSettings(seed=1, log=log))
    picture, highest_id = Picture(refuse), 0
    turns = [Counter()]
    for entry in LogReader(log.path, refuse):
        if entry.kind == "C" and entry.subject in picture.nodes:
            turns[-1]["transpositions"] += 1
        elif entry.kind == "C":
            turns[-1]["nodes"] += 1
            assert int(entry.subject) == (highest_id := highest_id + 1)
        elif entry.kind == "U" and picture.nodes[entry.subject].value is not None:
            turns[-1]["changes"] += 1
        elif entry.kind == "D":
            assert all(parent.turn is not None for parent in picture.nodes[entry.subject].parents)
        elif entry.kind == "N":
            assert nx.is_weakly_connected(to_networkx(picture))
            turns.append(Counter())
        picture.apply(entry)
    assert picture.moves_played == len(record.moves)
    for turn, searches in zip(turns[:46], record.searches, strict=False):
        if searches[0]["playouts"]:
            assert 200 <= turn["nodes"] <= 401
            assert turn["changes"] > 100
    assert sum(turn["transpositions"] for turn in turns) > 50


def test_a_full_disk_costs_no_move(caplog):
    settings = MatchSettings(seed=1, log=LogRequest(Path("/dev/full")))
    record = play_match("tictactoe", ["uct:iterations=500", "random"], settings)
    assert record.is_completed
    assert not any(map(any, record.errors))
    assert "No space left" in caplog.text


def test_a_disk_that_hangs_costs_no_move(tmp_path):
    os.mkfifo(path := tmp_path / "never_read")
    settings = MatchSettings(seed=1, log=LogRequest(path))
    assert play_match("tictactoe", ["uct:iterations=500", "random"], settings).is_completed


@pytest.mark.slow
def test_a_server_logs_each_match_through_a_crash(tmp_path, kernels):
    rules = read_game("tictactoe")
    with serving("uct:iterations=300,engine=prolog", log=LogRequest(tmp_path / "x.log")) as server:
        for message in [f"(START ../m1 xplayer ({rules.kif}) 30 30)", "(PLAY ../m1 NIL)"]:
            client.send(server.url, messages.parse_message(message), 30)
        os.kill(server.host.supervisor.player.pid, signal.SIGKILL)
        for moves in ["(mark 1 1) noop", "noop (mark 2 2)"]:
            client.send(server.url, messages.parse_message(f"(PLAY ../m1 ({moves}))"), 30)
        client.send(server.url, messages.Abort("../m1"), 30)
    (path,) = tmp_path.glob("*-___m1.log")
    graph = to_networkx(picture_at(path, 2, lambda *cut_off_line: None))
    played = {data["turn"]: data.get("move") for data in graph.nodes.values() if "turn" in data}
    assert played == {0: None, 1: "(mark 1 1) noop", 2: "noop (mark 2 2)"}


def test_the_sample_log_replays():
    assert last_picture(ROOT / "logs" / "sample.log").outline.header["game"] == "othello"


def test_a_transposed_node_is_named_after_its_move_from_the_current_node(tmp_path):
    lines = ["C 1 0", "C 2 1", "C 3 1", "# move 4 left", "C 4 2", "# move 4 right", "C 4 3", "N 3"]
    (tmp_path / "log").write_text("\n".join(lines))
    assert picture_at(tmp_path / "log", 0, refuse).nodes["4"].move == "left"
    assert picture_at(tmp_path / "log", 1, refuse).nodes["4"].move == "right"

"""Ubigraph's API over real XML-RPC, and the `ggp view` command."""

import contextlib
import http.client
import json
import re
import signal
import socket
import subprocess
import sys
import xmlrpc.client

import pytest
from support import ggp, running

from ggp_player.view.graph3d.graph import Graph
from ggp_player.view.graph3d.rpc import Api, ReplayChannel, RpcServer
from ggp_player.view.graph3d.snapshot import take_snapshot

STATUS = {"title": "othello", "move": 3, "moves": 60, "paused": False, "rate": 100.0}


@pytest.fixture
def graph():
    return Graph()


@pytest.fixture
def channel():
    return ReplayChannel()


@pytest.fixture
def port(graph, channel):
    with running(RpcServer(Api(graph, channel), "127.0.0.1", 0)) as server:
        yield server.server_address[1]


@pytest.fixture
def server(port):
    with xmlrpc.client.ServerProxy(f"http://127.0.0.1:{port}/RPC2") as proxy:
        yield proxy


def test_removing_a_vertex_removes_its_edges(server, graph):
    api = server.ubigraph
    a, b, c = api.new_vertex(), api.new_vertex(), api.new_vertex()
    assert a == 0x40000000
    for ends in [(a, b), (b, b), (c, a)]:
        assert api.new_edge(*ends) >= 0x40000000
    assert api.remove_vertex(b) == 0
    assert take_snapshot(graph).ends.tolist() == [[1, 0]]
    assert api.new_vertex_w_id(b) == 0
    assert api.clear() == 0
    assert len(take_snapshot(graph).vertices) == 0


def test_a_generated_id_avoids_those_that_were_chosen(server):
    server.ubigraph.new_vertex_w_id(0x40000000)
    assert server.ubigraph.new_vertex() == 0x40000001


@pytest.mark.parametrize("kind", ["vertex", "edge"])
def test_a_change_to_a_style_reaches_all_that_inherit_from_it(server, graph, kind):
    def call(method, *args):
        return getattr(server.ubigraph, method.format(kind))(*args)

    def colours():
        snapshot = take_snapshot(graph)
        return (snapshot.vertices if kind == "vertex" else snapshot.edges)["color"].tolist()

    for n in range(3):
        call("new_vertex_w_id", n)
        call("new_edge_w_id", n, 0, n)
    parent = call("new_{}_style", 0)
    assert call("new_{}_style_w_id", 7, parent) == 0
    assert call("change_{}_style", 1, 7) == call("change_{}_style", 2, 7) == 0
    call("set_{}_attribute", 2, "color", "#000003")
    call("set_{}_style_attribute", 0, "color", "#000001")
    assert colours() == [1, 1, 3]
    call("set_{}_style_attribute", parent, "color", "#000002")
    assert colours() == [1, 2, 3]


def test_a_bad_call_returns_minus_one_and_changes_nothing(server, graph):
    server.ubigraph.new_vertex_w_id(1)
    before = take_snapshot(graph).vertices.tobytes()
    for method, *args in [
        ("ubigraph.new_vertex_w_id", 1),
        ("ubigraph.new_vertex_w_id", "2"),
        ("ubigraph.new_vertex_w_id",),
        ("ubigraph.new_edge", 1, 2),
        ("ubigraph.remove_vertex", [1]),
        ("ubigraph.remove_edge", 1),
        ("ubigraph.set_vertex_attribute", 1, "color", "mauve"),
        ("ubigraph.set_vertex_attribute", 1, "size", "nan"),
        ("ubigraph.set_vertex_attribute", 1, "label", 5),
        ("ubigraph.change_vertex_style", 1, 9),
        ("ubigraph.new_edge_style", 9),
        ("ubigraph.new_vertex_style_w_id", 0, 0),
        ("ubigraph.lock",),
        ("ggp.batch", "[["),
        ("ggp.batch", '[["new_vertex_w_id", 4294967296], 5, []]'),
        ("ggp.sync", {**STATUS, "rate": -1.0}),
        ("ggp.sync", 5),
    ]:
        assert getattr(server, method)(*args) == -1, (method, args)
    after = take_snapshot(graph)
    assert after.vertices.tobytes() == before
    assert len(after.edges) == 0


def test_every_spelling_of_a_boolean_in_ubigraphs_manual(server, graph):
    api = server.ubigraph
    vertex = api.new_vertex()
    edge = api.new_edge(vertex, vertex)
    for text, meaning in zip(["0", "1", "False", "True", "false", "true"], [0, 1] * 3, strict=True):
        assert api.set_vertex_style_attribute(0, "visible", text) == 0
        assert take_snapshot(graph).vertices["visible"] == meaning
        for name in ("oriented", "arrow", "arrow_reverse", "visible"):
            assert api.set_edge_attribute(edge, name, text) == 0
            assert take_snapshot(graph).edges[name] == meaning
    assert api.set_edge_attribute(edge, "arrow", "perhaps") == -1


def test_a_method_without_parameters_takes_a_dummy(server, graph):
    assert server.ubigraph.new_vertex(0) == 0x40000000
    assert server.ubigraph.clear(0) == 0
    assert not graph.vertices.items
    assert server.system.methodSignature("ubigraph.clear") == [["int"]]


def test_only_the_stroke_none_has_no_line(server, graph):
    vertex = server.ubigraph.new_vertex()
    for stroke in ("solid", "dashed", "dotted", "none"):
        edge = server.ubigraph.new_edge(vertex, vertex)
        assert server.ubigraph.set_edge_attribute(edge, "stroke", stroke) == 0
    assert take_snapshot(graph).edges["stroke"].tolist() == [1, 1, 1, 0]


def test_other_attributes_are_accepted(server):
    vertex = server.ubigraph.new_vertex()
    assert server.ubigraph.set_vertex_attribute(vertex, "fontfamily", "Times") == 0


def test_multicall_and_batch_go_on_past_a_bad_call(server, graph):
    calls = xmlrpc.client.MultiCall(server)
    for vertex in (1, 1, 2):
        calls.ubigraph.new_vertex_w_id(vertex)
    assert list(calls()) == [0, -1, 0]
    assert server.ggp.batch(json.dumps([["new_edge_w_id", 1, 1, 2]])) == 0
    assert server.ggp.batch(json.dumps([["remove_vertex", 9], ["new_edge", 2, 1]])) == -1
    assert take_snapshot(graph).ends.tolist() == [[0, 1], [1, 0]]


def test_introspection(server):
    methods = server.system.listMethods()
    assert sum(name.startswith("ubigraph.") for name in methods) == 17
    assert {"ggp.batch", "ggp.sync", "system.multicall"} <= set(methods)
    assert all(server.system.methodHelp(name) for name in methods)
    signature = server.system.methodSignature("ubigraph.set_edge_attribute")
    assert signature == [["int", "int", "string", "string"]]


def test_sync_passes_on_each_request_once(server, channel):
    assert channel.status() is None
    assert server.ggp.sync(STATUS) == {}
    channel.ask(move=0)
    assert server.ggp.sync(STATUS) == {"move": 0}
    assert server.ggp.sync(STATUS) == {}
    assert channel.status().move == 3


@pytest.mark.parametrize("headers", [{"Origin": "null"}, {"Host": "rebound.example"}])
def test_a_web_page_cannot_draw(port, graph, headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        body = xmlrpc.client.dumps((), "ubigraph.new_vertex").encode()
        connection.request("POST", "/RPC2", body, headers)
        assert connection.getresponse().status == 403
    assert not graph.vertices.items


def test_a_client_need_not_name_the_host(port, graph):
    body = xmlrpc.client.dumps((), "ubigraph.new_vertex")
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"POST /RPC2 HTTP/1.0\nContent-Length: {len(body)}\n\n{body}".encode())
        assert b" 200 " in connection.recv(100)
    assert len(graph.vertices.items) == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None])
@pytest.mark.slow
def test_the_command_prints_two_lines_and_stops_cleanly(ending):
    options = ["--port=0", "--no-browser", "--exit-with-parent"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-m", "ggp_player", "view", *options]
    with subprocess.Popen(command, text=True, **pipes) as process:
        assert re.fullmatch(r"XML-RPC: http://127\.0\.0\.1:\d+/RPC2\n", process.stdout.readline())
        assert re.fullmatch(r"View: http://127\.0\.0\.1:\d+\n", process.stdout.readline())
        if ending:
            process.send_signal(ending)
        else:
            process.stdin.close()
        assert process.wait() == 0
        assert process.stdout.read() == process.stderr.read() == ""


@pytest.mark.parametrize("option", ["--port", "--web-port"])
def test_a_taken_port_is_an_error(option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = ggp("view", "--no-browser", "--exit-with-parent", "--port=0", option, port)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"error: cannot listen on 127.0.0.1:{port}")

"""The replay tool, against a server that records what it is told to draw."""

import gzip
import socket
import subprocess
import sys
import threading
import time
from xmlrpc.server import SimpleXMLRPCServer

import networkx as nx
import pytest
from support import ROOT, ggp, running

from ggp_player.view.colours import confidence_colour
from ggp_player.view.replay import Replay, ReplayOptions
from ggp_player.view.ubigraph import Ubigraph, ViewerGoneError

BLUE, PINK, PALE_PINK, GREY = "#0000ff", "#ff00ff", "#ffd9ff", "#666666"

LOG = """C 99999999999 0
c left 99999999999
C right 99999999999

U left 25
C deep left
C DEEP right
C deep right
u right 75.006
N right
D 99999999999
D left
U right 80
N deep
"""


class Recorder:
    def __init__(self, multicall=True):
        self.server = SimpleXMLRPCServer(("127.0.0.1", 0), logRequests=False)
        self.server.register_instance(self)
        if multicall:
            self.server.register_multicall_functions()
        self.url = f"http://127.0.0.1:{self.server.server_address[1]}/RPC2"
        self.graph, self.calls = nx.MultiDiGraph(), []

    def _dispatch(self, method, args):
        if not method.startswith("ubigraph."):
            raise LookupError(method)
        self.calls.append(call := (method.removeprefix("ubigraph."), *args))
        match call:
            case ("clear",):
                self.graph.clear()
            case "new_vertex_w_id", vertex:
                assert vertex not in self.graph
                self.graph.add_node(vertex)
            case "set_vertex_attribute", vertex, name, value:
                self.graph.nodes[vertex][name] = value
            case "new_edge_w_id", edge, parent, child:
                self.graph.add_edge(parent, child, edge)
            case "set_edge_attribute", edge, name, value:
                (ends,) = [each for each in self.graph.edges(keys=True) if each[2] == edge]
                self.graph.edges[ends][name] = value
            case "remove_vertex", vertex:
                self.graph.remove_node(vertex)
        return 0

    @property
    def vertices(self):
        return dict(self.graph.nodes(data=True))


@pytest.fixture(params=["multicall", "single calls"])
def recorder(request):
    recorder = Recorder(multicall=request.param == "multicall")
    with running(recorder.server):
        yield recorder


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "search.log"
    path.write_text(LOG)
    return path


def replay(log, recorder, **options):
    complaints = []
    options = ReplayOptions(**{"rate": 0, **options})
    Replay(log, Ubigraph(recorder.url), options, lambda *told: complaints.append(told)).run()
    return complaints


def test_colours():
    colours = [confidence_colour(value) for value in (-5, 0, 25, 50, 75, 100, 120)]
    assert colours == ["#ff0000", "#ff0000", "#7f007f", BLUE, "#007f7f", "#00ff00", "#00ff00"]


def test_colours_labels_edges_and_deletions(log, recorder):
    assert replay(log, recorder) == []
    assert recorder.vertices == {
        1: {"color": PINK},
        3: {"color": PALE_PINK, "label": "80.00"},
        4: {"color": PINK},
    }
    assert list(recorder.graph.edges(data=True)) == [
        (1, 3, {"oriented": "true"}),
        (3, 4, {"oriented": "true"}),
    ]
    left = [call[2:] for call in recorder.calls if call[:2] == ("set_vertex_attribute", 2)]
    assert left == [("color", BLUE), ("color", "#7f007f"), ("label", "25.00")]


def test_deleted_nodes_can_be_kept_in_grey(log, recorder):
    replay(log, recorder, keep_deleted=True)
    assert recorder.vertices[2] == {"color": GREY, "label": "25.00"}
    assert recorder.graph.number_of_edges() == 4


@pytest.mark.parametrize("keep_deleted", [False, True])
def test_a_deleted_id_can_come_back(log, recorder, keep_deleted):
    log.write_text(LOG + "C left deep")
    replay(log, recorder, keep_deleted=keep_deleted)
    (reborn,) = recorder.graph.successors(4)
    assert recorder.vertices[reborn]["color"] == BLUE


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").replace(" ", "\t").encode("utf-8-sig"),
        lambda text: f"# caf\xe9\n{text.upper().rstrip()}".encode("latin-1"),
    ],
)
def test_the_way_a_log_is_saved_does_not_change_it(log, recorder, save):
    replay(log, recorder)
    clean, recorder.calls = recorder.calls, []
    log.write_bytes(save(LOG))
    assert replay(log, recorder) == []
    assert recorder.calls == clean


def test_starting_at_a_move_ends_in_the_same_picture(log, recorder):
    replay(log, recorder)
    whole, recorder.calls = recorder.vertices, []
    replay(log, recorder, first_move=1)
    assert recorder.vertices == whole
    assert ("new_vertex_w_id", 2) not in recorder.calls


@pytest.mark.parametrize("further", [" 17", "\t(mark 1 2) noop 0.5", " # a remark"])
def test_further_fields_on_a_line_change_nothing(log, recorder, further):
    replay(log, recorder)
    expected, recorder.calls = recorder.calls, []
    log.write_text("".join(f"{line}{further}\n" for line in LOG.splitlines() if line))
    assert replay(log, recorder) == []
    assert recorder.calls == expected


def test_bad_lines_are_reported_by_number_and_the_rest_is_replayed(log, recorder):
    lines = ["# format 1", "C 1 0", "U 7 50", "X 1", "U 1 nan", "C 2", "C 3 9", "U 3 100", "D 3"]
    log.write_text("\n".join(lines))
    complaints = dict(replay(log, recorder))
    assert list(complaints) == [3, 4, 5, 6, 7, 9]
    assert complaints[3] == "unknown id 7"
    assert "cut off" in complaints[9]
    assert recorder.vertices[2]["color"] == "#00ff00"


def test_a_cut_off_gzip_file_is_replayed_as_far_as_it_goes(log, recorder):
    log.write_bytes(gzip.compress(LOG.encode())[:-8])
    ((_, problem),) = replay(log, recorder)
    assert "damaged" in problem
    assert len(recorder.vertices) == 3


def test_a_live_log_is_followed_to_its_end(tmp_path, recorder):
    path = tmp_path / "live.log"
    follower = threading.Thread(target=replay, args=(path, recorder), kwargs={"follow": True})
    follower.start()
    with path.open("w") as file:
        print("C 1 0\nC 2", end="", file=file, flush=True)
        while not recorder.vertices:
            time.sleep(0.01)
        print("2 1\nU 22 0\n# end", file=file)
    follower.join()
    assert recorder.vertices[2]["color"] == "#ff0000"


def test_the_rate_paces_only_creations_and_deletions(log, recorder):
    log.write_text("".join(f"C {n} {n - 1}\nU {n} 1\nU {n} 2\n" for n in range(1, 21)))
    drawn = []
    options = ReplayOptions(rate=100)
    viewer = Ubigraph(recorder.url)
    Replay(log, viewer, options, print, lambda _: drawn.append(len(recorder.vertices))).run()
    assert drawn[-1] == 20
    assert max(after - before for before, after in zip([0, *drawn], drawn, strict=False)) <= 6


def test_a_viewer_that_goes_away_is_named(log):
    with running((recorder := Recorder()).server):
        viewer = Ubigraph(recorder.url)
    with pytest.raises(ViewerGoneError, match="has gone away"):
        Replay(log, viewer, ReplayOptions(), print).run()


def test_an_absent_viewer_is_named(log):
    with socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{never_listens.getsockname()[1]}/RPC2"
        result = ggp("replay", log, "--url", url)
    assert result.returncode == 1
    assert result.stderr.startswith(f"error: no viewer answers at {url}")


def test_the_tool_needs_no_engine_and_no_numba(log, recorder):
    tool = ROOT / "tools" / "visualize_tree.py"
    command = [sys.executable, "-X", "importtime", tool, log, "--url", recorder.url]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert len(recorder.vertices) == 3
    assert not [name for name in ("numba", "clingo", "pyswip", "viser") if name in imports]


def test_graphml_at_a_move(log, tmp_path):
    assert ggp("replay", log, "--graphml", tmp_path / "graph.xml", "--move", 0).returncode == 0
    graph = nx.read_graphml(tmp_path / "graph.xml")
    assert set(graph.predecessors("deep")) == {"left", "right"}
    assert graph.nodes["left"] == {"color": "#7f007f", "confidence": 25}
    assert "has 2 moves" in ggp("replay", log, "--graphml", tmp_path / "g", "--move", 3).stderr

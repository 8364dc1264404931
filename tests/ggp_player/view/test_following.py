"""A replay and our own viewer's server, without the page."""

import contextlib
import threading
import time

import pytest
from support import ROOT, running

from ggp_player.view.graph3d.graph import Graph
from ggp_player.view.graph3d.rpc import Api, ReplayChannel, RpcServer
from ggp_player.view.outline import outline_of
from ggp_player.view.replay import Replay, ReplayOptions
from ggp_player.view.ubigraph import ReplacedError, Ubigraph


@pytest.fixture
def viewer():
    graph, channel = Graph(), ReplayChannel()
    with running(RpcServer(Api(graph, channel), "127.0.0.1", 0)) as server:
        server.graph, server.channel = graph, channel
        yield server


@contextlib.contextmanager
def replaying(log, viewer, **options):
    """Yield the list in which the replay's error will be, if it has one."""
    client = Ubigraph(f"http://127.0.0.1:{viewer.server_address[1]}/RPC2")
    replay, errors = Replay(log, client, ReplayOptions(linger=True, **options), print), []

    def run():
        try:
            replay.run()
        except ReplacedError as error:
            errors.append(error)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield errors
    finally:
        replay.stop()
        thread.join()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def star(nodes):
    return "C 1 0\n" + "".join(f"C {n} 1\n" for n in range(2, nodes + 1))


def test_following_waits_keeps_up_and_notices_a_new_log(viewer, tmp_path):
    log, vertices = tmp_path / "live.log", viewer.graph.vertices.items
    with replaying(log, viewer, follow=True, rate=1):
        wait_until(lambda: viewer.channel.title == "Waiting for live.log")
        log.write_text(star(3000) + "# end\n")  # At its rate, this would take most of an hour.
        wait_until(lambda: len(vertices) == 3000)
        log.write_text("# game other\n" + star(4000))
        wait_until(lambda: (len(vertices), viewer.channel.title) == (4000, "other"))
        log.write_text(star(5))
        wait_until(lambda: len(vertices) == 5)


def test_a_second_replay_takes_the_page_over(viewer, tmp_path):
    (slow := tmp_path / "slow.log").write_text(star(5000))
    (short := tmp_path / "short.log").write_text(star(3))
    with replaying(slow, viewer) as errors:
        wait_until(lambda: len(viewer.graph.vertices.items) > 10)
        with replaying(short, viewer):
            wait_until(lambda: errors and len(viewer.graph.vertices.items) == 3)
            assert viewer.channel.title == "short.log"


def test_the_sample_is_a_whole_match_with_its_rules():
    outline = outline_of(ROOT / "logs" / "sample.log")
    assert outline.is_over
    assert len(outline.values) - 1 == len(outline.moves) >= 40
    assert "(role black)" in outline.game()["rules"]

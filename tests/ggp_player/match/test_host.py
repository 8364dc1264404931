"""Whatever goes wrong around `ggp serve`, the match finishes legally."""

import json
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support import FOUR_STEPS, NEVER_GROUNDS, bundled, serving

import gdl
from gdl.terms import kif_list
from ggp_player.catalogue import read_game
from ggp_player.match.clocks import SafetyMargin
from ggp_player.protocol import client, connections, messages
from ggp_player.records.match_record import MatchRecord

TICTACTOE = read_game("tictactoe").kif


def say(server, text):
    return client.send(getattr(server, "url", server), messages.parse_message(text), seconds=60)


def request(text):
    return f"POST / HTTP/1.0\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


def wait_until(condition):
    while not condition():
        time.sleep(0.01)


def saved_record(folder):
    wait_until(lambda: any(path.read_text().endswith("\n") for path in folder.glob("*.json")))
    (path,) = folder.glob("*.json")
    return MatchRecord.load(path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@pytest.fixture(scope="module")
def shared_server(folder, kernels):
    with serving("uct:engine=prolog", record_folder=folder) as server:
        yield server


@pytest.fixture
def server(shared_server, folder):
    """The shared server, idle and with an empty folder. Its margin leaves it half of a clock."""
    host = shared_server.host
    host.margin = SafetyMargin(1.5)
    host.supervisor.wait_until_warm()
    yield shared_server
    if host.match:
        say(shared_server, f"(ABORT {host.match.start.match_id})")
    saved_record(folder)  # It is written last, so nothing of this match comes later.
    for path in folder.iterdir():
        path.unlink()


def play_to_the_end(server, folder, ask):
    """Referee tic-tac-toe, always overruling the player. `ask` sends a turn's PLAY."""
    game = bundled("tictactoe", "prolog")
    assert say(server, f"(START m xplayer ({TICTACTOE}) 3 3)") == "ready"
    wait_until(lambda: all(process.engine for process in server.host.supervisor.processes))
    state, last, played = game.initial_state, "NIL", []
    while not game.is_terminal(state):
        reply = ask(len(played), f"(PLAY m {last})")
        assert gdl.parse_term(reply) in game.legal_moves(state, "xplayer")
        moves = [legal[0] for legal in game.all_legal_moves(state)]
        state, last = game.next_state(state, moves), kif_list(moves)
        played.append(list(map(str, moves)))
    assert say(server, f"(STOP m {last})") == "done"
    record = saved_record(folder)
    assert (record.moves, record.goals) == (played, list(game.goals(state)))
    assert record.state(-1) == state
    return record


@pytest.mark.slow
@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize("victim", ["player", "prolog"])
def test_an_engine_is_harmed_in_mid_move(server, folder, victim, harm):
    supervisor = server.host.supervisor

    def ask(turn, message):
        if turn == 6:  # By now it must have recovered.
            wait_until(lambda: not harmed or not harmed[0].is_running())
            wait_until(lambda: len(supervisor.player.states) == turn)
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(say, server, message)
            if turn == 0:
                wait_until(lambda: supervisor.player.offer)
                player = psutil.Process(supervisor.player.pid)
                harmed.append(player if victim == "player" else player.children()[0])
                harmed[0].send_signal(harm)
            return reply.result()

    harmed = []
    record = play_to_the_end(server, folder, ask)
    search = record.searches[6][0]
    assert search["source"] == "player"
    assert search["nodes"] > 1 or search.get("isProven")


@pytest.mark.slow
@pytest.mark.parametrize("harm", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_every_engine_is_harmed_at_once(kernels, harm):
    with serving("uct:engine=prolog,iterations=50") as server:
        say(server, f"(START m oplayer ({TICTACTOE}) 30 30)")
        for process in server.host.supervisor.processes:
            psutil.Process(process.pid).send_signal(harm)
        assert say(server, "(PLAY m ((mark 1 1) noop))").startswith("(mark")


@pytest.mark.slow
def test_a_player_that_hangs_is_restarted(tmp_path, kernels):
    (tmp_path / "my.py").write_text(
        "import time\nfrom ggp_player.players import Player\nclass Hangs(Player):\n"
        "    def choose(self, state, clock):\n"
        "        time.sleep(1000 * ('(step 0)' in map(str, state)))\n        return 'go'\n"
    )
    with serving(f"{tmp_path}/my.py:Hangs:engine=circuit") as server:
        supervisor = server.host.supervisor
        hung = supervisor.player
        say(server, f"(START m a ((role a) (legal a go) {FOUR_STEPS}) 30 2)")
        assert say(server, "(PLAY m NIL)") == "go"
        assert server.host.match.reply.source == "fallback"
        wait_until(lambda: supervisor.player is not hung and supervisor.player.engine)
        assert say(server, "(PLAY m (go))") == "go"
        assert server.host.match.reply.source == "player"


@pytest.mark.slow
def test_messages_are_repeated_and_overlap(server, folder):
    def ask(turn, message):
        with ThreadPoolExecutor(3) as pool:
            return list(pool.map(say, [server] * 3, [message] * 3))[turn % 3]

    play_to_the_end(server, folder, ask)


@pytest.mark.slow
def test_connections_are_dropped_and_stalled(server, folder):
    stalled = []

    def ask(turn, message):
        if turn in (1, 2):
            with socket.create_connection(server.server_address) as dropped:
                dropped.sendall(request(message) if turn == 1 else request(message)[:-3])
        for _ in range(connections.MAX_CONNECTIONS // 2):
            stalled.append(socket.create_connection(server.server_address))
            stalled[-1].sendall(request(message)[:-5])
        return say(server, message)

    try:
        play_to_the_end(server, folder, ask)
        assert b"503" in stalled[0].recv(1000)
    finally:
        for connection in stalled:
            connection.close()


def test_an_illegal_move_from_the_master_is_followed(server, folder):
    say(server, f"(START m xplayer ({TICTACTOE}) 3 3)")
    say(server, "(PLAY m ((mark 1 1) (mark 1 2)))")
    assert say(server, "(PLAY m (noop (mark 2 2)))").startswith("(mark")
    say(server, "(ABORT m)")
    record = saved_record(folder)
    assert gdl.parse_term("(cell 2 2 o)") in record.state(2)
    assert "the master's move is followed" in record.warnings[0]


def test_with_no_engine_a_guess_goes_out_and_is_recorded(server, folder):
    say(server, f"(START m a ((role a) (legal a Wait) {FOUR_STEPS}) 3 0.1)")
    for process in server.host.supervisor.processes:
        psutil.Process(process.pid).suspend()
    assert say(server, "(PLAY m NIL)") == "Wait"
    say(server, "(STOP m (wait))")
    assert saved_record(folder).searches[0][0]["source"] == "guess"


def test_rules_that_give_no_move_get_a_reply(server):
    say(server, f"(START m a ((role a) (<= (legal a go) (true never)) {FOUR_STEPS}) 3 30)")
    assert say(server, "(PLAY m NIL)") == "go"


@pytest.mark.slow
def test_grounding_that_never_ends_costs_no_move(kernels):
    with serving("uct:engine=circuit", memory_megabytes=900) as server:
        assert say(server, f"(START m counter ({NEVER_GROUNDS}) 1 30)") == "ready"
        assert say(server, "(PLAY m NIL)") in ("up", "stay")
        assert server.host.match.reply.source == "fallback"


@pytest.mark.slow
def test_a_player_that_outgrows_the_memory_setting_is_restarted(tmp_path, kernels):
    (tmp_path / "my.py").write_text(
        "import time\nfrom ggp_player.players import Player\nclass Hog(Player):\n"
        "    def choose(self, state, clock):\n"
        "        self.hoard = b'x' * 600 * 2**20\n        return 'go'\n"
    )
    with serving(f"{tmp_path}/my.py:Hog:engine=prolog", memory_megabytes=600) as server:
        say(server, f"(START m a ((role a) (legal a go) {FOUR_STEPS}) 30 30)")
        assert say(server, "(PLAY m NIL)") == "go"
        wait_until(lambda: server.host.supervisor.incidents)
        assert "outgrown the memory setting" in server.host.supervisor.incidents[0]
        assert say(server, "(PLAY m (go))") == "go"


def test_a_match_id_stays_text_in_file_names_and_on_the_status_page(server, folder):
    def page(path=""):
        with urllib.request.urlopen(f"{server.url}/{path}") as response:
            return response.read().decode()

    say(server, f"(START ../<b>m oplayer ({TICTACTOE}) 2 30)")
    say(server, "(PLAY ../<b>m NIL)")
    assert "is playing" in page()
    assert "../&lt;b&gt;m" in page()
    say(server, "(ABORT ../<b>m)")
    assert json.loads(page("status.json"))["results"][0]["ending"] == "aborted"
    assert saved_record(folder).match_id == "../<b>m"
    (transcript,) = folder.glob("*-____b_m.txt")
    lines = [line.split(maxsplit=2) for line in transcript.read_text().splitlines()[1:]]
    assert [text for _, way, text in lines if way == ">"] == ["ready", "noop", "aborted"]
    times = [float(line[0]) for line in lines]
    assert times == pytest.approx(sorted(times), abs=0.02)  # The system dates arrivals in ticks.


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_move_still_sends_the_move_and_leaves_a_record(stop, tmp_path, kernels):
    command = [sys.executable, "-m", "ggp_player", "serve", "--port=0", f"--record-dir={tmp_path}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().split()[-1]
            assert "Other machines cannot reach it" in process.stdout.readline()
            say(url, f"(START m xplayer ({TICTACTOE}) 2 50)")
            with ThreadPoolExecutor(1) as pool:
                reply = pool.submit(say, url, "(PLAY m ((mark 1 1) noop))")
                assert reply.result() == "noop"
                reply = pool.submit(say, url, "(PLAY m (noop (mark 2 2)))")
                status = f"{url}/status.json"
                wait_until(lambda: json.load(urllib.request.urlopen(status))["match"]["turn"] == 3)
                children = psutil.Process(process.pid).children(recursive=True)
                process.send_signal(stop)
                assert reply.result().startswith("(mark")
            assert process.wait() == 0
        finally:
            process.kill()
    assert saved_record(tmp_path).is_aborted
    assert not [child for child in children if child.is_running() and child.status() != "zombie"]

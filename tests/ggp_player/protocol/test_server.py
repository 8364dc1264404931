"""The player's server, over real sockets."""

import socket
import time
from urllib.parse import quote_plus

import pytest
from support import serving

from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.match.host import PlayerHost
from ggp_player.match.master import MatchSettings, play_match
from ggp_player.players import parse_spec
from ggp_player.protocol.server import MAX_MESSAGE_BYTES, PlayerServer

RULES = read_game("tictactoe").kif


@pytest.fixture(scope="module")
def shared_server(kernels):
    with serving("uct:iterations=200,engine=prolog", name="tester") as server:
        yield server


@pytest.fixture
def server(shared_server):
    yield shared_server
    say(shared_server, "(ABORT m1)")


def exchange(server, request):
    """Send bytes, and read until the connection closes, as Dresden's master does."""
    with socket.create_connection(server.server_address) as connection:
        connection.sendall(request.encode())
        head, _, body = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    assert f"Content-Length: {len(body.encode())}" in head
    return head, body


def say(server, message, newline="\r\n"):
    head = ["POST / HTTP/1.0", "Content-Type: text/acl", f"Content-Length: {len(message)}"]
    return exchange(server, newline.join([*head, "", message]))[1]


@pytest.mark.slow
def test_a_whole_match_over_http_on_prolog(kernels):
    decisions = []
    with serving("uct:engine=prolog", on_move=lambda *told: decisions.append(told[2])) as server:
        settings = MatchSettings(start_clock=2, play_clock=1, seed=1)
        record = play_match("tictactoe", [server.url, "random"], settings)
        assert say(server, "(PING)") == "available"
    assert record.is_completed
    assert record.goals[0] >= 50
    assert not any(map(any, record.errors))
    assert {decision.engine for decision in decisions} == {"prolog"}
    assert decisions[0].playouts > 0


def test_the_replies_of_the_protocol(server):
    assert say(server, "( INFO )") == "( ( name tester ) ( status available ) )"
    assert say(server, f"( PREVIEW ( {RULES} ) 1 )") == "ready"
    assert say(server, "( PLAY m1 NIL )") == "busy"
    assert say(server, f"( START m1 oplayer ( ; comment\n{RULES} ) 10 10 )") == "ready"
    assert say(server, "( PING )") == say(server, f"( START m2 oplayer ({RULES}) 1 1 )") == "busy"
    assert say(server, "( PLAY m1 NIL )") == "noop"
    assert say(server, "( PLAY M1 ( ( MARK 1 1 ) ( NOOP ) ) )").startswith("(mark ")
    assert say(server, "( STOP m1 NIL )") == "done"
    assert say(server, "( PING )") == "available"


def test_the_masters_joint_move_is_followed_and_its_spelling_is_used(server):
    assert say(server, f"(START M1 XPLAYER ({RULES.upper()}) 10 10)", newline="\n") == "ready"
    say(server, "(PLAY M1 NIL)")
    for moves in ["(MARK 1 1) NOOP", "NOOP (MARK 2 1)", "(MARK 1 2) NOOP", "NOOP (MARK 2 2)"]:
        reply = say(server, f"(PLAY M1 ({moves}))")
    assert reply == "(MARK 1 3)"
    assert say(server, "(ABORT M1)") == "aborted"


@pytest.mark.parametrize("further", ["5", "extra (a (b c)) 3", '(sponsor "Some One")'])
def test_arguments_after_the_clocks_are_passed_over(server, further):
    assert say(server, f"(START m1 oplayer ({RULES}) 10 7 {further})") == "ready"
    assert server.host.match.start[-2:] == (10, 7)
    assert say(server, "(PLAY m1 NIL)") == "noop"


def test_get_and_options(server):
    assert exchange(server, f"GET /{quote_plus('( ping )')} HTTP/1.0\n\n")[1] == "available"
    server.origins = {"http://manager.test"}
    head, _ = exchange(server, "OPTIONS / HTTP/1.1\r\nOrigin: http://manager.test\r\n\r\n")
    assert "Access-Control-Allow-Origin: http://manager.test" in head


@pytest.mark.parametrize(
    "header", ["Origin: http://other.test", "Origin: null", "Sec-Fetch-Site: cross-site"]
)
def test_a_page_that_was_not_named_is_refused(server, header):
    head, _ = exchange(server, f"GET /{quote_plus('( ping )')} HTTP/1.0\r\n{header}\r\n\r\n")
    assert " 403 " in head
    assert "Access-Control" not in head


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("hello", "is not a message"),
        ("(PLAY m1", "unclosed"),
        ("(START m1 a)", "malformed START"),
        (f"(START m1 nobody ({RULES}) 1 1)", "its roles are xplayer, oplayer"),
        (f"(START m1 xplayer ({RULES}) soon 1)", "not a number of seconds"),
        ("(START m1 a ((role a) (legal a ?x)) 1 1)", "rules:2: unsafe"),
    ],
)
def test_a_bad_message_gets_a_status_and_a_reason(server, message, reason):
    head, body = exchange(server, f"POST / HTTP/1.0\nContent-Length: {len(message)}\n\n{message}")
    assert " 400 " in head
    assert reason in body
    assert say(server, "(PING)") == "available"


def test_limits_get_a_refusal_and_the_server_stays_up(server):
    assert "nested" in say(server, "(" * 5000)
    assert "at most" in say(server, "x" * (MAX_MESSAGE_BYTES + 1))
    assert say(server, "(PING)") == "available"


def test_a_match_that_goes_quiet_expires(server):
    assert say(server, f"(START m1 xplayer ({RULES}) 10 10)") == "ready"
    server.host.match.expires = 0
    while not server.host.supervisor.player.has_left:
        time.sleep(0.01)
    assert say(server, "(PLAY m1 NIL)") == "busy"
    assert say(server, "(PING)") == "available"


def test_a_port_in_use_is_refused(server):
    with pytest.raises(UsageError, match=r"cannot listen on .* in use"):
        PlayerServer(PlayerHost(parse_spec("random")), port=server.server_address[1])

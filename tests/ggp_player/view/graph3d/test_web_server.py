"""Whom the viewer's page and socket let in."""

import contextlib
import http.client
import socket

import pytest

from ggp_player.view.graph3d.web_server import web_server

UPGRADE = {
    "Upgrade": "websocket",
    "Connection": "Upgrade",
    "Sec-WebSocket-Key": "A" * 22 + "==",
    "Sec-WebSocket-Version": "13",
}


@pytest.fixture(scope="module")
def port():
    with web_server("127.0.0.1", 0) as server:
        yield server.get_port()


def get(port, headers, path="/"):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response


def statuses(port, headers):
    """Return those of the page and of the socket."""
    return get(port, headers).status, get(port, headers | UPGRADE).status


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "[::1]", socket.gethostname()])
def test_its_own_page_gets_in_under_any_name_of_this_machine(port, name):
    assert statuses(port, {"Host": f"{name}:80", "Origin": f"http://{name}:80"}) == (200, 101)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "localhost.other.example"},
        {"Host": "["},
    ],
)
def test_other_sites_are_refused(port, headers):
    assert statuses(port, headers) == (403, 403)


@pytest.mark.parametrize("site", ["same-site", "cross-site"])
def test_a_link_leads_to_the_page_alone(port, site):
    assert statuses(port, {"Sec-Fetch-Site": site}) == (200, 403)


def test_the_page_cannot_be_framed_or_sent_to_another_server(port):
    assert get(port, {}).headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    redirect = get(port, {}, "/?websocket=ws://other.example")
    assert (redirect.status, redirect.headers["Location"]) == (303, "/")

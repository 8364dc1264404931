"""viser's web server, set up to print nothing, let no other site in, and show exact colours."""

import contextlib
import io
import socket
from collections.abc import Iterator
from http import HTTPStatus
from importlib import resources
from typing import Any
from unittest import mock

import viser
from viser._messages import RunJavascriptMessage
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from ggp_player.origins import reason_to_refuse


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, *args: Any, **options: Any) -> None:
        """Never open a tunnel to viser's relay, whatever a page asks for."""


def _guarded_serve(handler: Any, host: str, port: int, process_request: Any, **options: Any) -> Any:
    """Stand in for websockets' `serve`, so that each request is judged before viser sees it."""

    def answer(connection: ServerConnection, request: Request) -> Response | None:
        is_page = "Upgrade" not in request.headers
        if reason := reason_to_refuse(request.headers.get, host, is_page=is_page):
            return connection.respond(HTTPStatus.FORBIDDEN, reason)
        if "?" in request.path:
            # A link's query can name another server, whose scripts viser's page would then run.
            redirect = connection.respond(HTTPStatus.SEE_OTHER, "")
            redirect.headers["Location"] = "/"
            return redirect
        response: Response | None = process_request(connection, request)
        if response:
            response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
        return response

    return serve(handler, host, port, process_request=answer, **options)


@contextlib.contextmanager
def web_server(host: str, port: int) -> Iterator[viser.ViserServer]:
    """Raise OSError if the port is taken, where viser would move to the next."""
    socket.create_server((host, port)).close()
    # viser has no hook for requests. It has called `serve` by the time its constructor returns.
    guard = mock.patch("websockets.asyncio.server.serve", _guarded_serve)
    with guard, contextlib.redirect_stdout(io.StringIO()):
        server = _PrivateServer(host, port, label="Search graph", verbose=False)
    try:
        if port not in (0, server.get_port()):
            raise OSError("the port has just been taken")
        script = resources.files(__package__).joinpath("live.js").read_text(encoding="utf-8")
        server._websock_server.queue_message(RunJavascriptMessage(script))
        yield server
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()

"""Serve a tournament's pages while it runs. No request changes anything."""

import contextlib
import functools
import re
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from ggp_player.errors import UsageError
from ggp_player.plumbing.origins import reason_to_refuse
from ggp_player.tournaments.director import Director
from ggp_player.tournaments.pages import Pages

_FRESH_SECONDS = 0.5
"""The front page is made no more often, however many watch: the players need the cores."""
_MATCHES_KEPT = 32
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "script-src 'unsafe-inline'; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Handler(BaseHTTPRequestHandler):
    server: "_Server"
    timeout = 30

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if reason := reason_to_refuse(self.headers.get, self.server.host, is_page=True):
            self._respond(HTTPStatus.FORBIDDEN, reason.encode())
        elif page := self.server.page(path):
            self._respond(HTTPStatus.OK, page, "text/html")
        else:
            self._respond(HTTPStatus.NOT_FOUND, b"there is no such page")

    def _refuse(self) -> None:
        self._respond(HTTPStatus.METHOD_NOT_ALLOWED, b"this page only shows")

    do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _refuse  # noqa: N815

    def _respond(self, status: HTTPStatus, body: bytes, kind: str = "text/plain") -> None:
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for header in (_HEADERS | own | {"Allow": "GET"}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_: Any) -> None:
        """The terminal is for the tournament."""


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, pages: Pages, host: str, port: int) -> None:
        self.host, self.pages, self.lock = host, pages, threading.Lock()
        self.is_closed = False
        self._front, self._stale_at = b"", 0.0
        self._match = functools.lru_cache(_MATCHES_KEPT)(self._shown_match)
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise UsageError(
                f"cannot listen on {host}:{port}: {error.strerror}; see --port"
            ) from None

    def page(self, path: str) -> bytes | None:
        with self.lock, contextlib.suppress(FileNotFoundError):
            if self.is_closed:
                return None
            if path in ("/", "/index.html"):
                if time.monotonic() >= self._stale_at:
                    self._front = self.pages.front()
                    self._stale_at = time.monotonic() + _FRESH_SECONDS
                return self._front
            if found := re.fullmatch(r"/games/([0-9]{1,9})\.html", path):
                return self._match(int(found[1]))
        return None

    def _shown_match(self, line: int) -> bytes:
        """A page that is missing may come later, and an exception is not cached."""
        if page := self.pages.match(line):
            return page
        raise FileNotFoundError


@contextlib.contextmanager
def live_page(director: Director, host: str, port: int) -> Iterator[str]:
    """Serve until the block ends, and yield the address."""
    with Pages(director) as pages, _Server(pages, host, port) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://{f'[{host}]' if ':' in host else host}:{server.server_address[1]}/"
        finally:
            server.shutdown()
            with server.lock:  # A board may be being drawn, on an engine that is about to close.
                server.is_closed = True

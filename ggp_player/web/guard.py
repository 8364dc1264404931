"""Keep other sites' pages from driving the server, and this one from asking anything of them."""

import ipaddress
import socket
from http import HTTPStatus
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, host: str) -> None:
    names = {"localhost", host.lower(), socket.gethostname().lower()}

    @app.before_request
    def refuse_strangers() -> None:
        # A site can point a name of its own at this machine, and then counts as the same origin.
        name = urlsplit(f"//{request.host}").hostname or ""
        if name not in names and not _is_address(name):
            abort(HTTPStatus.FORBIDDEN, "reach this server by its address, or as localhost")
        is_foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        is_foreign |= request.origin not in (None, f"{request.scheme}://{request.host}")
        if is_foreign and request.endpoint != "page":
            abort(HTTPStatus.FORBIDDEN, "only this server's own page may use it")
        # No form can send JSON, and no script of another site may without asking first.
        if request.method == "POST" and not request.is_json:
            abort(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send JSON")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

"""viser's web server, set up to print nothing, open no tunnel, and show exact colours."""

import contextlib
import io
import socket
from collections.abc import Iterator
from typing import Any

import viser
from viser._messages import RunJavascriptMessage

# viser has no setting for its filmic tone mapping, which would wash out every colour.
_TRUE_COLOURS = """
    document.title = "Search graph";
    const timer = setInterval(() => {
        const viewer = window.__viserMutable;
        if (!viewer?.scene) return;
        clearInterval(timer);
        viewer.scene.onBeforeRender = (renderer) => { renderer.toneMapping = 0; };
        viewer.requestRender();
    }, 50);
"""


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, *args: Any, **options: Any) -> None:
        """Never open a tunnel to viser's relay, whatever a page asks for."""


@contextlib.contextmanager
def web_server(host: str, port: int) -> Iterator[viser.ViserServer]:
    """Raise OSError if the port is taken, where viser would move to the next."""
    socket.create_server((host, port)).close()
    with contextlib.redirect_stdout(io.StringIO()):
        server = _PrivateServer(host, port, label="Search graph", verbose=False)
    try:
        if port not in (0, server.get_port()):
            raise OSError("the port has just been taken")
        server._websock_server.queue_message(RunJavascriptMessage(_TRUE_COLOURS))
        yield server
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()

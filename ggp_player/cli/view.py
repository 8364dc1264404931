"""`ggp view`"""

import contextlib
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Iterator
from typing import Annotated

import typer

from ggp_player.cli import common
from ggp_player.errors import UsageError
from ggp_player.view.ubigraph import DEFAULT_PORT


def view(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For XML-RPC; 0 takes any free port.")
    ] = DEFAULT_PORT,
    web_port: Annotated[
        int, typer.Option(min=0, max=65535, help="For the page; 0 takes any free port.")
    ] = 0,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    no_browser: common.NoBrowserOption = False,
    exit_with_parent: Annotated[bool, typer.Option("--exit-with-parent", hidden=True)] = False,
) -> None:
    """Serve Ubigraph's API, and draw its graph in the browser."""
    from ggp_player.view.graph3d.graph import Graph
    from ggp_player.view.graph3d.rpc import Api, ReplayChannel, RpcServer

    # A flag, not an exception, which numba's compiler could swallow.
    stopping = threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stopping.set())
    if exit_with_parent:
        threading.Thread(target=_wait_for_end_of_input, args=(stopping,), daemon=True).start()
    graph, channel = Graph(), ReplayChannel()
    with contextlib.ExitStack() as stack:
        with _listening(host, port, "--port"):
            rpc = stack.enter_context(RpcServer(Api(graph, channel), host, port))
        threading.Thread(target=rpc.serve_forever, args=(0.2,), daemon=True).start()
        stack.callback(rpc.shutdown)

        # Calls are being answered by now, while viser and numba take their time to load.
        from ggp_player.view.graph3d.web_server import web_server

        with _listening(host, web_port, "--web-port"):
            web = stack.enter_context(web_server(host, web_port))
        address = f"http://{host}:{web.get_port()}"
        print(f"XML-RPC: http://{host}:{rpc.server_address[1]}/RPC2\nView: {address}", flush=True)

        from ggp_player.view.graph3d.page import Page, animate

        page = Page(web, channel)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        animate(graph, page, stopping)


@contextlib.contextmanager
def _listening(host: str, port: int, option: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise UsageError(f"cannot listen on {host}:{port}: {cause}; see {option}") from None


def _wait_for_end_of_input(stopping: threading.Event) -> None:
    # Not `sys.stdin.read`, whose lock would be held as the interpreter shuts down.
    while os.read(sys.stdin.fileno(), 4096):
        pass
    stopping.set()

"""`ggp view`, and `ggp replay`, which is also `tools/visualize_tree.py`."""

import contextlib
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from ggp_player.cli import common
from ggp_player.errors import UsageError
from ggp_player.view.ubigraph import DEFAULT_PORT

_MOST_COMPLAINTS = 100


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


def replay(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A search log, gzipped or not.")],
    url: Annotated[
        str | None,
        typer.Option(help="A server with Ubigraph's API. By default port 20738, or a new viewer."),
    ] = None,
    rate: Annotated[
        float, typer.Option(min=0, help="Nodes made or deleted a second; 0 is unpaced.")
    ] = 100.0,
    keep_deleted: Annotated[
        bool, typer.Option("--keep-deleted", help="Show deleted nodes in grey.")
    ] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Follow a live match.")] = False,
    move: Annotated[int | None, typer.Option(min=0, help="Start after this many moves.")] = None,
    graphml: Annotated[
        Path | None, typer.Option(help="Draw nothing, but write the graph at --move here.")
    ] = None,
    no_browser: common.NoBrowserOption = False,
) -> None:
    """Replay a search log as a live 3D graph."""
    from rich.progress import BarColumn, Progress, TextColumn

    from ggp_player.view import replay as replays
    from ggp_player.view.launcher import open_viewer

    if not log.is_file() and (log.exists() or not follow):
        raise UsageError(f"there is no log file {log}")
    if not follow and not log.stat().st_size:
        raise UsageError(f"{log} is empty")
    console = common.console(stderr=True)
    complain = _Complaints(log, console)
    if graphml:
        from ggp_player.view.export import write_graphml

        picture = replays.picture_at(log, move or 0, complain, keep_deleted)
        write_graphml(picture, graphml)
        print(f"Wrote {len(picture.nodes):,} nodes, after {move or 0} moves, to {graphml}")
        return
    linger = common.has_terminal()
    options = replays.ReplayOptions(
        rate=rate, keep_deleted=keep_deleted, follow=follow, first_move=move or 0, linger=linger
    )
    with open_viewer(url, browser=not no_browser) as viewer:
        if viewer.page:
            print(f"The view is at {viewer.page}", flush=True)
        with Progress(BarColumn(), TextColumn("{task.description}"), console=console) as bar:
            task = bar.add_task("", total=1.0)
            waits: list[Path] = []

            def on_progress(progress: replays.Progress) -> None:
                text = f"move {progress.move} of {progress.moves}, {progress.events:,} events"
                if progress.is_waiting and not waits:
                    waits.append(log)
                    console.print(f"Waiting for {log} to be written.", soft_wrap=True)
                if progress.share == 1 and linger and viewer.client.is_ours:
                    text += "; Ctrl-C ends"
                bar.update(task, completed=progress.share, description=text)

            replays.Replay(log, viewer.client, options, complain, on_progress).run()


class _Complaints:
    def __init__(self, log: Path, console: Console) -> None:
        self._log, self._console = log, console
        self._count = 0

    def __call__(self, line: int, problem: str) -> None:
        self._count += 1
        if self._count <= _MOST_COMPLAINTS:
            self._say(line, problem)
        elif self._count == _MOST_COMPLAINTS + 1:
            self._say(line, "more problems follow, and are not listed")

    def _say(self, line: int, text: str) -> None:
        # Not `print`: above a progress bar, rich would obey the colours in a quoted line.
        self._console.print(f"{self._log}:{line}: {text}", soft_wrap=True)

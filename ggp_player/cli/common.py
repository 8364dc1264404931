"""Options and output that several commands share."""

import contextlib
import dataclasses
import errno
import json
import logging
import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from gdl import GdlError
from ggp_player.cli.terminal import TextConsole
from ggp_player.errors import UsageError
from ggp_player.plumbing.outputs import SEARCH_LOG
from ggp_player.plumbing.text import escaped_output
from ggp_player.view.log_writer import LogRequest

GameArgument = Annotated[
    str, typer.Argument(metavar="GAME", help="A rulesheet file, or a name from `ggp games`.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="FACT", help='A fact, such as "(komi 3)", in place of the rules\' own.'
    ),
]
EngineOption = Annotated[str, typer.Option(help="auto, prolog or circuit.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and no more.")]
MemoryOption = Annotated[int, typer.Option(metavar="MB", help="Memory for all processes together.")]
StartClockOption = Annotated[float, typer.Option(help="Seconds to prepare.")]
PlayClockOption = Annotated[float, typer.Option(help="Seconds for each move.")]
NoBrowserOption = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]
HiddenOption = Annotated[
    bool, typer.Option("--hidden", help="Hide the others' moves, even in rules without `sees`.")
]
LogAllOption = Annotated[
    bool, typer.Option("--log-all", help="Log every node, not just the most visited.")
]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE)
"""A full disk, or a reader such as `head` that has had enough."""


def run(app: typer.Typer, name: str | None = None) -> None:
    """Run a command line. A user's mistake becomes one message, and `kill` acts as Ctrl-C."""
    for stop_signal in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop_signal) == signal.SIG_DFL:  # `nohup` has SIGHUP ignored.
            signal.signal(stop_signal, signal.default_int_handler)
    with escaped_output():
        logging.basicConfig(format="%(message)s")
        logging.getLogger("ggp_player").setLevel(logging.INFO)
        try:
            with _output_delivered():
                app(prog_name=name)
        except (GdlError, UsageError) as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(1)
        except Exception:
            traceback.print_exc()  # Here, where what it quotes is still escaped.
            sys.exit(1)


@contextlib.contextmanager
def _output_delivered() -> Iterator[None]:
    """Flush the output when the block ends. Having no room for it is a `UsageError`."""
    try:
        try:
            yield
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        # Python would try the unwritten output again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if error.errno == errno.EPIPE:
            sys.exit(1)
        where = error.filename or "the output"
        raise UsageError(f"cannot write {where}: {error.strerror}") from None


def stop_on_signals() -> None:
    """A server stops on SIGINT even as a background job, which a shell tells to ignore that."""
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)


@contextlib.contextmanager
def resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        console(stderr=True).print("Stopped. The same command resumes.")
        raise


def has_terminal() -> bool:
    """Whether a person is there to press Ctrl-C."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def linger() -> None:
    """Keep a view open for as long as a person wants it."""
    if has_terminal():
        console(stderr=True).print("The view stays open until Ctrl-C.")
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()


def console(*, stderr: bool = False) -> Console:
    return TextConsole(sys.stderr if stderr else sys.stdout)


def plain_table(*headers: str, right: tuple[str, ...] = ()) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(header, justify="right" if header in right else "left", overflow="fold")
    return table


def print_json(fields: object) -> None:
    print(json.dumps(fields))


def flags_for(settings: Any, flags: dict[str, Any]) -> dict[str, Any]:
    """Return the flags that were given, of those that are named like a field of the settings."""
    names = [field.name for field in dataclasses.fields(settings)]
    return {name: flags[name] for name in names if flags[name] not in (None, (), [])}


def log_request(path: Path | None, log_all: bool) -> LogRequest | None:
    if path is None:
        if log_all:
            raise UsageError("--log-all needs a log to write to")
        return None
    SEARCH_LOG.claim(path)
    return LogRequest(path, None) if log_all else LogRequest(path)

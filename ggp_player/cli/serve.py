"""`ggp serve`"""

import contextlib
import logging
import signal
import sys
from pathlib import Path
from typing import Annotated, TextIO, cast

import typer

from ggp_player.cli import common
from ggp_player.cli.output import BackgroundOutput
from ggp_player.match.clocks import NETWORK_MARGIN_SECONDS
from ggp_player.players import parse_spec
from ggp_player.players.memory import DEFAULT_MEGABYTES


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 9147,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    name: Annotated[str, typer.Option(help="The name given to game masters.")] = "ggp-player",
    player: Annotated[str, typer.Option(metavar="SPEC", help="See `ggp players`.")] = "uct",
    log_dir: Annotated[Path | None, typer.Option(help="Write a search log for each match.")] = None,
    log_all: common.LogAllOption = False,
    record_dir: Annotated[
        Path | None, typer.Option(help="For records and transcripts: --log-dir, or ./logs.")
    ] = None,
    margin: Annotated[
        float, typer.Option(min=0, help="The least of each clock to keep back, in seconds.")
    ] = NETWORK_MARGIN_SECONDS,
    memory: common.MemoryOption = DEFAULT_MEGABYTES,
    chance: Annotated[
        bool, typer.Option("--chance", help="Take the role `random` to move uniformly.")
    ] = False,
) -> None:
    """Wait for game masters, and play the matches that they send."""
    from ggp_player.cli.commentary import Commentary
    from ggp_player.match.host import PlayerHost
    from ggp_player.protocol.server import PlayerServer

    spec = parse_spec(player)
    log = common.log_request(log_dir and log_dir / "match.log", log_all)
    # SIGINT too, since a shell has its background jobs ignore that.
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    output, errors = BackgroundOutput(sys.stdout), BackgroundOutput(sys.stderr)
    logging.basicConfig(format="%(message)s", stream=errors, force=True)
    console = common.console()
    console.file = cast(TextIO, output)
    on_move = Commentary(console).on_move
    player_host = PlayerHost(
        spec,
        name=name,
        memory_megabytes=memory,
        margin=margin,
        record_folder=record_dir or log_dir or Path("logs"),
        log=log,
        on_move=on_move,
        chance=chance,
    )
    with (
        output,
        errors,
        contextlib.suppress(KeyboardInterrupt),
        PlayerServer(player_host, host, port) as server,
    ):
        console.print(f"{name} ({spec.label}) is listening on {server.url}", soft_wrap=True)
        console.print("That address is also its status page.", server.reachability, soft_wrap=True)
        server.serve_forever(poll_interval=0.1)

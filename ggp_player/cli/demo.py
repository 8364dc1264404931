"""`ggp demo`"""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ggp_player.catalogue import read_game
from ggp_player.cli import common

_START_CLOCK = 4.0
_NODES_PER_MOVE = 300


def demo(
    no_browser: common.NoBrowserOption = False,
    play_clock: Annotated[float, typer.Option(help="Seconds for each move.")] = 1.0,
) -> None:
    """Watch UCT play Othello, which it knows only from its rules, with its search live in 3D."""
    from ggp_player.cli.commentary import Commentary
    from ggp_player.match.master import GameMaster, MatchSettings
    from ggp_player.view.launcher import live_view, start_viewer
    from ggp_player.view.log_writer import LogRequest

    console = common.console()
    commentary = Commentary(console)
    with (
        tempfile.TemporaryDirectory() as folder,
        start_viewer(browser=not no_browser) as viewer,
    ):
        console.print(f"Othello: uct plays black against plain UCT. Watch it at {viewer.page}")
        log = LogRequest(Path(folder, "othello.log"), _NODES_PER_MOVE)
        settings = MatchSettings(start_clock=_START_CLOCK, play_clock=play_clock, log=log)
        with live_view(log.path, viewer.client):
            with GameMaster() as master:
                players = ["uct", "plain:iterations=300"]
                record = master.play(read_game("othello"), players, settings, commentary.on_turn)
            commentary.on_end(record)
            common.linger()

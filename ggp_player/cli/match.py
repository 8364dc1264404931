"""`ggp match`"""

from pathlib import Path
from typing import Annotated

import typer

from ggp_player.catalogue import read_game
from ggp_player.cli import common
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK, DEFAULT_START_CLOCK
from ggp_player.players.memory import DEFAULT_MEGABYTES


def match(
    game: common.GameArgument,
    player: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC", help="Once for each role but `random`. By default, uct against random."
        ),
    ] = None,
    start_clock: common.StartClockOption = DEFAULT_START_CLOCK,
    play_clock: common.PlayClockOption = DEFAULT_PLAY_CLOCK,
    seed: Annotated[
        int | None, typer.Option(help="Makes a match of counted playouts repeat.")
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Write the match record here.")] = None,
    log: Annotated[Path | None, typer.Option(help="Log the first searching player here.")] = None,
    log_all: common.LogAllOption = False,
    memory: common.MemoryOption = DEFAULT_MEGABYTES,
    json: common.JsonOption = False,
) -> None:
    """Referee a match between local and remote players."""
    from ggp_player.cli.commentary import Commentary
    from ggp_player.match.master import GameMaster, MatchSettings

    rulesheet = read_game(game)
    players = player or ["uct", *["random"] * (rulesheet.seat_count - 1)]
    settings = MatchSettings(
        start_clock=start_clock,
        play_clock=play_clock,
        seed=seed,
        memory_megabytes=memory,
        log=common.log_request(log, log_all),
    )
    if record:
        common.check_writable(record)
    commentary = Commentary(common.console(stderr=json))
    with GameMaster() as master:
        try:
            result = master.play(rulesheet, players, settings, commentary.on_turn)
            commentary.on_end(result)
            if json:
                common.print_json(result.to_json())
        finally:
            if record and master.record:
                master.record.save(record)
    if not result.is_completed:
        raise typer.Exit(1)

"""`ggp play`"""

import contextlib
import threading
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from ggp_player.cli import common
from ggp_player.cli.given import MovesOption, StateOption, TurnOption


def play(
    context: typer.Context,
    game: Annotated[
        str | None,
        typer.Argument(metavar="[GAME]", help="A rulesheet, a bundled name, or a settings file."),
    ] = None,
    player: Annotated[
        list[str] | None,
        typer.Option(metavar="SPEC", help="Once for each role. By default, human against uct."),
    ] = None,
    remote: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A remote player that a page may seat, whatever --host."),
    ] = None,
    play_clock: Annotated[
        float | None, typer.Option(help="Seconds for each move (1, or a record's own).")
    ] = None,
    games: Annotated[int | None, typer.Option(help="Computer games in a row (1).")] = None,
    seed: Annotated[int | None, typer.Option(help="For the dice and the players.")] = None,
    record: Annotated[str | None, typer.Option(metavar="FILE", help="A match to open.")] = None,
    record_dir: Annotated[
        str | None, typer.Option(metavar="DIR", help="Where matches are kept (logs/play).")
    ] = None,
    settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="JSON, which the flags override.")
    ] = None,
    port: Annotated[int | None, typer.Option(help="By default, any that is free.")] = None,
    host: Annotated[str | None, typer.Option(help="0.0.0.0 lets other machines in.")] = None,
    no_browser: common.NoBrowserOption = False,
    facts: common.SetOption = None,
    moves: MovesOption = None,
    state: StateOption = None,
    turn: TurnOption = None,
) -> None:
    """Play any game in the browser, or watch computers play it."""
    from ggp_player.web.preparation import Preparation
    from ggp_player.web.server import play_server
    from ggp_player.web.settings import PlaySettings, read_settings

    if game and game.lower().endswith(".json") and not settings:
        settings, game = Path(game), None
    given = context.params | {"game": game, "players": player or None, "remotes": remote or None}
    given["moves"] = " ".join(moves) if moves else None
    chosen = read_settings(settings, **common.flags_for(PlaySettings, given))
    common.stop_on_signals()
    preparation = Preparation()
    with contextlib.suppress(KeyboardInterrupt), play_server(chosen, preparation) as server:
        preparation.start()
        name = {"0.0.0.0": "127.0.0.1"}.get(chosen.host, chosen.host)
        address = f"http://{f'[{name}]' if ':' in name else name}:{server.port}/"
        print(f"Play at {address}\nMatches are kept in {chosen.record_dir}.", flush=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever(poll_interval=0.1)

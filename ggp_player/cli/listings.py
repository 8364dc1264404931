"""`ggp games` and `ggp players`"""

import gdl
from ggp_player.catalogue import bundled_games
from ggp_player.cli import common
from ggp_player.players.kinds import KINDS


def games(json: common.JsonOption = False) -> None:
    """List the bundled games and their roles."""
    roles = {name: list(map(str, gdl.read(path).roles)) for name, path in bundled_games().items()}
    if json:
        common.print_json({"games": [{"name": name, "roles": roles[name]} for name in roles]})
        return
    table = common.plain_table("game", "roles")
    for name in roles:
        table.add_row(name, ", ".join(roles[name]))
    common.console().print(table)


def players(json: common.JsonOption = False) -> None:
    """List the players, and every key of a SPEC with its default."""
    if json:
        defaults = {
            name: {word: key.default for word, key in kind.keys.items()}
            for name, kind in KINDS.items()
        }
        common.print_json({"players": defaults})
        return
    table = common.plain_table("SPEC is name or name:key=value,...", "")
    for name, kind in KINDS.items():
        table.add_row(name, kind.summary, style="bold")
        for word, key in kind.keys.items():
            table.add_row(f"  {word}={key.write(key.default)}", key.meaning)
    table.add_row("my.py:MyPlayer", "a player of your own", style="bold")
    table.add_row("http://HOST:PORT", "a remote player", style="bold")
    common.console().print(table)

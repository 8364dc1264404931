"""`ggp engine`."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Annotated

import typer

from gdl import Rulesheet
from ggp_player.catalogue import read_game
from ggp_player.cli import common
from ggp_player.errors import UsageError, unknown
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK
from ggp_player.players.resources import DEFAULT_MEGABYTES
from ggp_player.plumbing.text import escape_controls

_PROTOCOLS = ("gtp", "uci")


def engine(
    game: common.GameArgument,
    protocol: Annotated[
        str | None, typer.Option(help="gtp or uci. By default uci if pieces move, and else gtp.")
    ] = None,
    player: Annotated[str, typer.Option(metavar="SPEC", help="Who plays.")] = "uct",
    start_clock: Annotated[float, typer.Option(min=0, help="Seconds to prepare, once.")] = 0.0,
    play_clock: Annotated[
        float, typer.Option(min=0, help="Seconds for a move that is given no clock.")
    ] = DEFAULT_PLAY_CLOCK,
    seed: Annotated[int | None, typer.Option(help="For the player's random choices.")] = None,
    memory: common.MemoryOption = DEFAULT_MEGABYTES,
    facts: common.SetOption = None,
) -> None:
    """Be an engine for a GUI or a match runner, by GTP or UCI on standard input and output."""
    from ggp_player.as_engine.gtp import Gtp
    from ggp_player.as_engine.mind import Settings
    from ggp_player.as_engine.table import Table
    from ggp_player.as_engine.uci import Uci
    from ggp_player.players import parse_spec
    from ggp_player.players.resources import plan_memory

    def rules_with(fact: str) -> Rulesheet:
        name = fact.strip("()").split()[0]
        others = [each for each in facts or () if each.lower().strip("( ").split()[:1] != [name]]
        return read_game(game, [*others, fact])

    if protocol and protocol.lower() not in _PROTOCOLS:
        raise unknown("protocol", protocol, _PROTOCOLS)
    spec, rulesheet = parse_spec(player), read_game(game, facts or ())
    if spec.is_human or spec.is_remote:
        raise UsageError(f"{spec.label} cannot be an engine; use a player that runs here by itself")
    plan_memory(memory)
    say = _take_the_output()
    spec.check_code()
    spec.check_game(rulesheet)
    table, settings = Table(rulesheet), Settings(spec, start_clock, play_clock, memory, seed)
    with table.game:
        if (protocol or _PROTOCOLS[table.moves_pieces]).lower() == "gtp":
            Gtp(table, settings, say, rules_with).run(_lines(newline="\n"))  # CR ends no line.
        elif table.moves_pieces:
            Uci(table, settings, say).run(_lines())
        else:
            raise UsageError(f"UCI is for games that move pieces; use --protocol gtp for {game}")


def _take_the_output() -> Callable[[str], None]:
    """Whatever else is printed, as by a user's player, goes to standard error from now on."""
    sys.stdout.flush()
    output, lock = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1), threading.Lock()
    os.dup2(2, 1)

    def say(text: str) -> None:
        with lock:
            output.write(f"{escape_controls(text)}\n")

    return say


def _lines(newline: str | None = None) -> Iterator[str]:
    """Not `sys.stdin`, whose lock Python wants at exit, when a thread may still be reading."""
    yield from os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace", newline=newline)

"""The keys of the outside players, and how one is checked and made."""

import functools
import shlex
from collections.abc import Mapping
from typing import Any

from gdl import Rulesheet
from ggp_player.errors import UsageError
from ggp_player.players.base import Player, Seat
from ggp_player.players.outside.program import EngineError
from ggp_player.plumbing.keys import Key, count_up_to, number, switch
from ggp_player.plumbing.quoting import COMMA_HINT


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("one line of text")
    return text


def _command(text: str) -> str:
    try:
        if shlex.split(_one_line(text)):
            return text
    except ValueError:
        pass
    raise ValueError("a program and its arguments, with any quotes closed")


ENGINE_KEY = Key(None, _one_line, "a setting of the engine's own")

_COMMAND = Key(None, _command, "the program and its arguments; no shell is used", unset="none")
_PATIENCE = Key(None, number, "seconds overdue after which it counts as hung", unset="auto")


def _iterations(meaning: str) -> Key:
    return Key(None, count_up_to(2**31 - 1), meaning, unset="none")


KEYS = {
    "gtp": {
        "command": _COMMAND,
        "iterations": _iterations("any count takes it off the clock; GTP cannot send one"),
        "patience": _PATIENCE,
    },
    "uci": {
        "command": _COMMAND,
        "iterations": _iterations("this many nodes a move, and no clock"),
        "patience": _PATIENCE,
    },
    "openspiel": {
        "game": Key(None, _one_line, "OpenSpiel's name for the game", unset="none"),
        "iterations": _iterations("this many simulations a move, and no clock"),
        "c": Key(2.0, number, "the exploration constant, on returns from -1 to 1"),
        "solver": Key(True, switch, "back up proven results"),
    },
}


def own_settings(options: Mapping[str, Any]) -> dict[str, str]:
    """Return the keys that are passed on to the engine."""
    ours = KEYS["uci" if "command" in options else "openspiel"]
    return {key: value for key, value in options.items() if key not in ours}


def refused(options: Mapping[str, Any], cause: UsageError) -> UsageError:
    """What was taken for a setting may be the rest of an argument, as in `--set a=1,b=2`."""
    is_cut = "=" in options["command"].split()[-1] and str(cause).startswith("there is no")
    return UsageError(f"{options['command']}: {cause}" + is_cut * f". {COMMA_HINT}")


def check_keys(name: str, spec: str, options: Mapping[str, Any], given: list[str]) -> None:
    if options[needed := next(iter(KEYS[name]))] is None:
        raise UsageError(f"{spec}: give `{needed}`, {KEYS[name][needed].meaning}")


def check_game(options: Mapping[str, Any], rulesheet: Rulesheet) -> None:
    if len(rulesheet.roles) != 2 or rulesheet.chance_role is not None or rulesheet.is_hidden:
        raise UsageError("an outside engine needs a game of two roles, no chance and no secrets")


@functools.cache
def check_engine(name: str, settings: tuple[tuple[str, Any], ...]) -> None:
    """Start the engine once, so that a mistake in its command or its options shows early."""
    from ggp_player.players.outside import gtp, openspiel, uci

    if name == "openspiel":
        openspiel.load_game(dict(settings))
        return
    try:
        (gtp.Engine if name == "gtp" else uci.Engine)(dict(settings)).program.close()
    except EngineError as error:
        raise UsageError(str(error)) from None


def create(name: str, seat: Seat, options: Mapping[str, Any]) -> Player:
    from ggp_player.players.outside import gtp, openspiel, uci

    check_game(options, seat.game.rulesheet)
    if name == "openspiel":
        return openspiel.OpenSpielPlayer(seat, options)
    return (gtp.GtpPlayer if name == "gtp" else uci.UciPlayer)(seat, options)

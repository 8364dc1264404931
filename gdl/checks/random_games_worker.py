"""The process in which `check_by_play` has its games played, until it ends that process."""

import contextlib
import random
from collections.abc import Iterator

from gdl.checks.random_games import Finding, Order, Progress, play_random_game
from gdl.errors import GdlError
from gdl.game import Game
from gdl.limits import BuildLimits
from gdl.loading import load
from gdl.process import connect_to_parent
from gdl.prolog.installation import PrologUnavailableError

_BUILD_MEGABYTES = 768
"""Half of what a match allows: a check should not weigh on the machine."""


def _load(order: Order) -> Game:
    try:
        return load(order.rulesheet, "prolog")
    except PrologUnavailableError:
        limits = BuildLimits(order.setup_seconds, _BUILD_MEGABYTES)
        return load(order.rulesheet, "circuit", limits=limits)


def _news(order: Order) -> Iterator[Progress | Finding | str]:
    """Yield what the parent is told. A string is the reason why play cannot go on."""
    generator = random.Random(order.seed)
    try:
        game = _load(order)
        yield Progress.STARTED
        while True:
            yield from play_random_game(game, generator)
            yield Progress.GAME_PLAYED
    except GdlError as error:
        yield str(error).removeprefix(f"{order.rulesheet.source}: ")
    except (MemoryError, RecursionError):
        yield "a state grew too large"


def main() -> None:
    parent = connect_to_parent()
    with contextlib.suppress(EOFError, ConnectionError):
        for news in _news(parent.recv()):
            parent.send(news)


if __name__ == "__main__":
    main()

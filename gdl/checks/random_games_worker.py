"""The process in which `check_by_play` has its games played, until it ends that process."""

import contextlib
import random
from collections.abc import Iterator

from gdl.checks.random_games import Finding, PlayEvent, PlayRequest, play_random_game
from gdl.circuit.limits import BuildLimits
from gdl.errors import GdlError
from gdl.game import Game
from gdl.loading import load
from gdl.process import connect_to_parent
from gdl.prolog.installation import PrologUnavailableError

_BUILD_MEGABYTES = 768
"""Half of what a match allows: a check should not weigh on the machine."""


def _load(request: PlayRequest) -> Game:
    try:
        return load(request.rulesheet, "prolog")
    except PrologUnavailableError:
        limits = BuildLimits(request.setup_seconds, _BUILD_MEGABYTES)
        return load(request.rulesheet, "circuit", limits=limits)


def _news(request: PlayRequest) -> Iterator[PlayEvent | Finding | str]:
    """Yield what the parent is told. A string is the reason why play cannot go on."""
    generator = random.Random(request.seed)
    try:
        game = _load(request)
        yield PlayEvent.STARTED
        while True:
            yield from play_random_game(game, generator)
            yield PlayEvent.GAME_PLAYED
    except GdlError as error:
        yield str(error).removeprefix(f"{request.rulesheet.source}: ")
    except (MemoryError, RecursionError):
        yield "a state grew too large"


def main() -> None:
    parent = connect_to_parent()
    with contextlib.suppress(EOFError, ConnectionError):
        for news in _news(parent.recv()):
            parent.send(news)


if __name__ == "__main__":
    main()

"""Find the faults that only play shows, in bounded time whatever the rules do to an engine."""

import contextlib
import random
import time
from collections.abc import Iterator
from typing import NamedTuple

from gdl.checks.random_games import Finding, LegalAfter, PlayEvent, PlayRequest, play_random_game
from gdl.circuit.limits import BuildLimits
from gdl.errors import GdlError, Problem
from gdl.game import Game
from gdl.loading import load
from gdl.process import Child, ChildGoneError, connect_to_parent
from gdl.prolog.installation import PrologUnavailableError
from gdl.rules import Rulesheet

DEFAULT_GAMES = 100
DEFAULT_SECONDS = 3.0
DEFAULT_SETUP_SECONDS = 8.0
"""For starting Prolog, or building a small circuit."""

_BUILD_MEGABYTES = 768
"""Half of what a match allows: a check should not weigh on the machine."""


class PlayReport(NamedTuple):
    """What random play found. `note` says why, if it was skipped or cut short."""

    warnings: list[Problem]
    games: int
    note: str | None


def check_by_play(
    rulesheet: Rulesheet,
    *,
    seed: int = 0,
    games: int = DEFAULT_GAMES,
    seconds: float = DEFAULT_SECONDS,
    setup_seconds: float = DEFAULT_SETUP_SECONDS,
) -> PlayReport:
    """Play up to `games` random games in `seconds`; warn of each fault by the shortest way seen.

    The games are played in a child process, since a query cannot be interrupted.
    """
    findings: dict[str, Finding] = {}
    played, has_started, note = 0, False, None
    deadline = time.monotonic() + setup_seconds
    child = Child("gdl.checks.by_play")
    try:
        child.send(PlayRequest(rulesheet, seed, setup_seconds))
        while played < games and note is None:
            match child.receive(deadline - time.monotonic()):
                case PlayEvent.STARTED:
                    has_started, deadline = True, time.monotonic() + seconds
                case PlayEvent.GAME_PLAYED:
                    played += 1
                case Finding() as finding:
                    known = findings.get(finding.fault, finding)
                    findings[finding.fault] = min(known, finding, key=lambda each: each.turns)
                case str(cause):
                    note = cause
            if time.monotonic() > deadline:
                raise TimeoutError
    except TimeoutError:
        if not has_started:
            note = f"no engine was ready within {setup_seconds:g} s"
        elif not played:
            note = f"not one game was over within {seconds:g} s"
    except ChildGoneError as error:
        note = str(error)
    finally:
        child.close()
    if note:
        note = f"random play was {'cut short' if has_started else 'skipped'}: {note}"
    return PlayReport(sorted(finding.problem for finding in findings.values()), played, note)


def _load(request: PlayRequest) -> Game:
    try:
        return load(request.rulesheet, "prolog")
    except PrologUnavailableError:
        limits = BuildLimits(request.setup_seconds, _BUILD_MEGABYTES)
        return load(request.rulesheet, "circuit", limits=limits)


def _news(request: PlayRequest) -> Iterator[PlayEvent | Finding | str]:
    """Yield what the parent is told. A string is the reason why play cannot go on."""
    generator, legal_after = random.Random(request.seed), LegalAfter()
    try:
        game = _load(request)
        yield PlayEvent.STARTED
        while True:
            yield from play_random_game(game, generator, legal_after)
            yield PlayEvent.GAME_PLAYED
    except GdlError as error:
        yield str(error).removeprefix(f"{request.rulesheet.source}: ")
    except (MemoryError, RecursionError):
        yield "a state grew too large"


def main() -> None:
    """Be the child of `check_by_play`, and play until it ends this process."""
    parent = connect_to_parent()
    with contextlib.suppress(EOFError, ConnectionError):
        for news in _news(parent.recv()):
            parent.send(news)


if __name__ == "__main__":
    main()

"""Find the faults that only play shows, in bounded time whatever the rules do to an engine."""

import time
from typing import NamedTuple

from gdl.checks.random_games import Finding, PlayEvent, PlayRequest
from gdl.errors import Problem
from gdl.process import Child, ChildGoneError
from gdl.rules import Rulesheet

DEFAULT_GAMES = 100
DEFAULT_SECONDS = 3.0
DEFAULT_SETUP_SECONDS = 8.0
"""For starting Prolog, or building a small circuit."""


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
    child = Child("gdl.checks.random_games_worker")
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

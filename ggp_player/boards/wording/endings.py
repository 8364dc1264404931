"""Who has won, and why."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gdl import Rulesheet
from gdl.simulator import BEST_GOAL
from ggp_player.boards.presentation import About
from ggp_player.boards.wording.names import capitalised, listed

_FIELD = re.compile(r"\{(\w+)\}")


class Ending(NamedTuple):
    headline: str
    """Such as `You lost` or `Red wins`."""
    reason: str = ""
    """Such as `Red has four in a row`, without a full stop. It is empty if none is known."""
    spots: tuple[str, ...] = ()
    """Those of the line or chain that ended the game."""

    def __str__(self) -> str:
        return ". ".join(filter(None, (self.headline, self.reason)))


def tell_ending(
    rulesheet: Rulesheet,
    about: About,
    goals: Sequence[int],
    points: Sequence[float] | None,
    you: int | None,
) -> Ending:
    roles = rulesheet.roles
    seats = [seat for seat in range(len(goals)) if seat != rulesheet.chance_role]
    first, *others = sorted(seats, key=lambda seat: -goals[seat])
    if not others:
        if points:
            who = "you" if you is not None else roles[first]
            return Ending(capitalised(f"{who} scored {points[first]:g}"))
        verdict = "Solved" if goals[first] >= BEST_GOAL else "Not solved"
        return Ending(verdict, f"{goals[first]} of {BEST_GOAL:g} points")
    winners = [seat for seat in seats if goals[seat] == goals[first]]
    names = listed([str(roles[seat]) for seat in winners])
    headline, reason = f"{names} {'wins' if len(winners) == 1 else 'win'}", about.win
    if len(winners) == len(seats):
        headline, reason = "A draw", about.draw
    elif you is not None:
        headline = "You won" if you in winners else "You lost"
    high, low = (f"{(points or goals)[seat]:g}" for seat in (first, others[0]))
    words = {"winner": names, "loser": str(roles[others[-1]]), "high": high, "low": low}
    reason = _FIELD.sub(lambda field: words.get(field[1], field[0]), reason)
    return Ending(capitalised(headline), capitalised(reason))

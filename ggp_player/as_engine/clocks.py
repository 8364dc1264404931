"""How much of a whole game's clock one move may take."""

import math
from typing import NamedTuple

OVERHEAD_SECONDS = 0.03
"""Kept back for the way of a reply to whoever keeps the clock."""

_RESERVE_SECONDS = 0.5
"""Never planned for. It pays for moves made at once, in a game that goes on and on."""
_SHARE_OF_AN_INCREMENT = 0.9
_MOST_OF_A_CLOCK = 0.5


class Allowance(NamedTuple):
    """In seconds from the command."""

    planned: float = math.inf
    latest: float = math.inf
    """By then a move goes out, even if the player has not found one."""


def for_one_move(seconds: float, overhead: float = OVERHEAD_SECONDS) -> Allowance:
    return Allowance(max(seconds - overhead, seconds / 2))


def of_a_clock(
    left: float, moves: float, increment: float = 0.0, overhead: float = OVERHEAD_SECONDS
) -> Allowance:
    """The time that is `left` must last for so many `moves`. An increment comes after each."""
    usable = max(left - overhead, 0.0)
    if moves <= 1:
        latest = max(usable - overhead, usable / 2)
        return Allowance(latest - min(_RESERVE_SECONDS, latest / 4), latest)
    gain, latest = _SHARE_OF_AN_INCREMENT * increment, _MOST_OF_A_CLOCK * usable
    planned = max(usable - _RESERVE_SECONDS, 0.0) / moves + max(gain - overhead, gain / 2)
    return Allowance(min(planned, 0.8 * latest), min(latest, 4 * planned + usable / moves / 8))


def in_overtime(left: float, period: float, stones: int, moves: float) -> Allowance:
    """Main time that is followed by periods of so many stones. It is no loss to use it up."""
    share = of_a_clock(period, stones)
    return Allowance(share.planned + left / moves, share.latest + left / moves)

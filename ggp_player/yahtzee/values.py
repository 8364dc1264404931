"""The points still to come with best play, by dynamic programming from the full card backwards.

Between rounds, three things matter: which boxes are filled (a bit each), whether the Yahtzee box
holds 50, and the upper section's sum up to 63. Arrays end in that sum, so the loops vectorise.
"""

import functools

import numpy as np
from numpy.typing import NDArray

from gdl.jit import allocating_kernel, inlined, subkernel
from ggp_player.yahtzee.dice import BOXES, FACES, FIRST_ROLL, NO_FACE, TABLES, Tables

Points = NDArray[np.float64]

_BOX_COUNT = len(BOXES)
_YAHTZEE = BOXES.index("yahtzee")
_FULL_CARD = 2**_BOX_COUNT - 1
_LOWER_BOXES = _FULL_CARD & -(2**FACES)
_BONUS_SUM, _UPPER_BONUS, _YAHTZEE_BONUS = 63, 35, 100
_REROLLS = 2


@functools.cache
def round_values() -> Points:
    """Return the points to come at the start of a round [filled, holds fifty, upper sum]."""
    return _solve(TABLES)


@allocating_kernel
def _solve(tables: Tables) -> Points:
    table = np.zeros((_FULL_CARD + 1, 2, _BONUS_SUM + 1))
    work = np.empty((2, len(tables.points), _BONUS_SUM + 1))
    for filled in range(_FULL_CARD - 1, -1, -1):
        for holds_fifty in range(1 + (filled >> _YAHTZEE & 1)):
            _value_hands(tables, table, filled, holds_fifty, 0, _REROLLS, work)
            for upper in range(_BONUS_SUM + 1):
                table[filled, holds_fifty, upper] = work[0, 0, upper]
    return table


@allocating_kernel
def value_positions(
    tables: Tables, table: Points, positions: NDArray[np.int64]
) -> tuple[Points, Points]:
    """Return the points to come [n, hands] by keeping each hand, and [n, boxes] by each fill.

    A position is a row of: filled boxes, holds fifty, upper sum, rerolls left, and hand.
    The hand so far is worth as much as keeping it, while dice are still being rolled.
    """
    keeps = np.zeros((len(positions), len(tables.points)))
    fills = np.full((len(positions), _BOX_COUNT), -np.inf)
    work = np.empty((2, len(tables.points), 1))
    for row in range(len(positions)):
        filled, holds_fifty, upper, rerolls, hand = positions[row]
        if filled == _FULL_CARD:
            continue
        is_rolled = hand >= FIRST_ROLL
        _value_hands(tables, table, filled, holds_fifty, upper, rerolls - is_rolled, work)
        for kept in range(keeps.shape[1]):
            keeps[row, kept] = work[0, kept, 0]
        for box in range(_BOX_COUNT):
            if is_rolled and not filled >> box & 1:
                _fill(
                    tables, table, filled, holds_fifty, upper, hand, box, fills[row, box : box + 1]
                )
    return keeps, fills


@subkernel
def _value_hands(
    tables: Tables,
    table: Points,
    filled: int,
    holds_fifty: int,
    upper: int,
    rerolls: int,
    work: Points,
) -> None:
    """Set `work[0]` [hands, sums from `upper` on] to the worth of rolling on from each hand.

    That roll can be followed by `rerolls` more.
    """
    worth, best = work[0], work[1]
    for hand in range(FIRST_ROLL, len(worth)):
        worth[hand] = -np.inf
        allowed = _allowed_boxes(tables, filled, hand)
        for box in range(_BOX_COUNT):
            if allowed >> box & 1:
                _fill(tables, table, filled, holds_fifty, upper, hand, box, worth[hand])
    _roll(tables, worth)
    for _ in range(rerolls):
        _keep_best(tables, worth, best)
        _roll(tables, worth)


@inlined
def _allowed_boxes(tables: Tables, filled: int, hand: int) -> int:
    """A joker must go in its own upper box; failing that in a lower one; failing that anywhere."""
    empty: int = _FULL_CARD & ~filled
    face = tables.yahtzee_face[hand]
    if face == NO_FACE or empty >> _YAHTZEE & 1:
        return empty
    if empty >> face & 1:
        return int(1 << face)
    return empty & _LOWER_BOXES if empty & _LOWER_BOXES else empty


@inlined
def _fill(
    tables: Tables,
    table: Points,
    filled: int,
    holds_fifty: int,
    upper: int,
    hand: int,
    box: int,
    worth: Points,
) -> None:
    """Raise `worth` [sums from `upper` on] to what filling one box is worth."""
    is_joker = tables.yahtzee_face[hand] != NO_FACE and filled >> _YAHTZEE & 1 == 1
    points = tables.joker_points[hand, box] if is_joker else tables.points[hand, box]
    gain = points + _YAHTZEE_BONUS * is_joker * holds_fifty
    after = table[filled | 1 << box, holds_fifty | (box == _YAHTZEE and points > 0)]
    added = points if box < FACES else 0
    for place in range(len(worth)):
        old = upper + place
        new = min(old + added, _BONUS_SUM)
        worth[place] = max(
            worth[place], gain + after[new] + _UPPER_BONUS * (old < _BONUS_SUM == new)
        )


@inlined
def _roll(tables: Tables, worth: Points) -> None:
    """From the worth of the full rolls, set that of the smaller hands, a die at a time."""
    for hand in range(FIRST_ROLL - 1, -1, -1):
        own = worth[hand]
        own[:] = 0
        for face in range(FACES):
            larger = worth[tables.with_die[hand, face]]
            for place in range(len(own)):
                own[place] += larger[place] * (1 / FACES)


@inlined
def _keep_best(tables: Tables, worth: Points, best: Points) -> None:
    """Raise the worth of each full roll to that of the best hand within it.

    The rules let at most four be kept, but keeping all five gains nothing over choosing at once.
    """
    best[:] = -np.inf
    for hand in range(len(worth)):
        own, within = worth[hand], best[hand]
        for place in range(len(own)):
            own[place] = max(own[place], within[place])
        for face in range(FACES if hand < FIRST_ROLL else 0):
            larger = best[tables.with_die[hand, face]]
            for place in range(len(own)):
                larger[place] = max(larger[place], own[place])

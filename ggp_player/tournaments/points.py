"""The points of a match, and the table that they add up to."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from statistics import mean
from typing import NamedTuple

from gdl.simulator import BEST_GOAL
from ggp_player.experiments.design import Design


class Score(NamedTuple):
    """How a match has ended. Entrants are places in `Design.players`."""

    points: dict[int, Fraction]
    """Empty if it has no result."""
    forfeiters: tuple[int, ...] = ()
    line: int | None = None
    """That of its record, unless it was never begun."""


class Row(NamedTuple):
    """One entrant in the table."""

    rank: int
    name: str
    points: float
    matches: int
    """Those with a result, forfeits included."""
    wins: int
    draws: int
    """The matches that gave it more than no point, and less than a whole one."""
    losses: int
    forfeits: int
    """Those of its losses that it forfeited."""
    byes: int


def score_of(
    lineup: Sequence[int],
    goals: Sequence[int] | None,
    forfeiters: Iterable[int] = (),
    line: int | None = None,
) -> Score:
    """Each gets the share of its opponents that it beat, and a tie counts half.

    Alone, it gets its share of the best goal. In a forfeit those present tie, ahead of the others.
    """
    forfeiters = tuple(sorted(set(forfeiters)))
    if forfeiters:
        goals = [player not in forfeiters for player in lineup]
    if goals is None:
        return Score({}, (), line)
    seats = list(zip(lineup, map(Fraction, goals), strict=True))
    own = {player: mean(goal for each, goal in seats if each == player) for player in lineup}

    def points(player: int) -> Fraction:
        if player in forfeiters:
            return Fraction(0)
        if not (others := [goal for each, goal in own.items() if each != player]):
            return own[player] / Fraction(BEST_GOAL)
        halves = sum((own[player] > goal) + (own[player] >= goal) for goal in others)
        return Fraction(halves, 2 * len(others))

    return Score({player: points(player) for player in own}, forfeiters, line)


def points_of(design: Design, scores: Iterable[Score], byes: Iterable[list[int]]) -> list[Fraction]:
    """A bye is worth winning every match of its round."""
    bye = design.matches * len(design.budgets) * sum(game.roles > 1 for game in design.games)
    totals = [Fraction(0)] * len(design.players)
    for score in scores:
        for player, points in score.points.items():
            totals[player] += points
    for player in itertools.chain(*byes):
        totals[player] += bye
    return totals


def table_of(design: Design, scores: Sequence[Score], byes: Sequence[list[int]]) -> list[Row]:
    """Entrants with equal points share a rank, as in 1, 2, 2, 4."""
    totals, rows = points_of(design, scores, byes), []
    for player, total in enumerate(totals):
        results = Counter(score.points[player] for score in scores if player in score.points)
        wins, losses = results[Fraction(1)], results[Fraction(0)]
        rows.append(
            Row(
                rank=1 + sum(other > total for other in totals),
                name=design.players[player].label,
                points=float(total),
                matches=results.total(),
                wins=wins,
                draws=results.total() - wins - losses,
                losses=losses,
                forfeits=sum(player in score.forfeiters for score in scores),
                byes=sum(player in own for own in byes),
            )
        )
    return sorted(rows, key=lambda row: row.rank)


def written(points: float | Fraction) -> str:
    whole, part = divmod(points, 1)
    return f"{int(whole) or ''}½" if part == 0.5 else f"{float(points):.2f}".removesuffix(".00")

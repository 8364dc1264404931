"""How often the lead changes, how early the winner is certain, and games that show it."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdl import Game
from gdl.simulator import BEST_GOAL
from ggp_player.assessment.ladder import skill
from ggp_player.assessment.replays import Replay, distinct_share_of, players_of, winner_of
from ggp_player.assessment.sections import Section, chart, mean_of, percent
from ggp_player.experiments.report.tables import written

_LEAD, _SURE_LEAD = 10, 70
"""In the goal that a role's search expects, over each rival's."""
_PROGRESS = np.linspace(0, 1, 21)


class Example(NamedTuple):
    title: str
    match: Replay


def drama_section(game: Game, strong: Sequence[Replay]) -> Section:
    players, ended = players_of(game), [each for each in strong if each.goals]
    if len(players) == 1:
        return Section("Drama", ["With one player there is no lead to change."])
    if not (ended and ended[0].rung):
        return Section("Drama", ["It takes whole games between searching players, and had none."])
    share = distinct_share_of(game, ended)
    changes = [_changes_of_lead(each, players) for each in ended]
    mean = mean_of(changes, 0, 2 * max(*changes, 1), share)
    some = percent(mean_of(map(bool, changes), 0, 1, share))
    sentences = [f"The lead changes {written(mean)} times a game, and at least once in {some}."]
    won = [(e, w) for e in ended if (w := winner_of(e.goals or (), players)) is not None]
    if not won:
        return Section("Drama", [*sentences, "No game had a winner."])
    sure = mean_of((_when_certain(each, players) for each, _ in won), 0, 1, share)
    sentences.append(f"The winner is certain after {percent(sure)} of the game.")
    curves = [
        np.interp(_PROGRESS, np.linspace(0, 1, len(rows)), [row[winner] for row in rows])
        for rows, winner in ((_prospects(each, players), winner) for each, winner in won)
    ]
    picture = chart(
        "What the winner expects, through the game",
        {"": [mean_of(column, 0, BEST_GOAL, share) for column in np.transpose(curves)]},
        (100 * _PROGRESS).tolist(),
        x_label="percent of the game",
        y_label="goal",
        y_range=(0, BEST_GOAL + 2),
    )
    return Section("Drama", sentences, pictures=[picture])


def examples(game: Game, matches: Sequence[Sequence[Replay]], strong_rung: int) -> list[Example]:
    """Return a typical game and the closest of strong play, and the shortest win of any."""
    players, strong = players_of(game), [each for each in matches[strong_rung] if each.goals]
    if not strong:
        return []

    def ranked(match: Replay) -> list[int]:
        return sorted(((match.goals or ())[role] for role in players), reverse=True)

    def winner(match: Replay) -> int | None:
        return winner_of(match.goals or (), players)

    usual = Counter(map(winner, strong)).most_common(1)[0][0]
    alike = sorted(
        (e for e in strong if winner(e) == usual), key=lambda e: (ranked(e), len(e.moves))
    )
    found = {"A typical game": alike[len(alike) // 2]}
    ended = [each for each in itertools.chain(*matches) if each.goals]
    if len(players) == 1:
        found["The best game"] = min(ended, key=lambda each: (-ranked(each)[0], len(each.moves)))
    else:
        found["The closest game"] = min(
            strong, key=lambda e: (ranked(e)[0] - ranked(e)[1], -_when_certain(e, players))
        )
        if wins := [each for each in ended if winner(each) is not None]:
            found["The shortest win"] = min(wins, key=lambda each: (len(each.moves), -each.rung))
    return [
        Example(f"{title}, at {skill(e.rung)}" if e.rung else f"{title}, by random play", e)
        for title, e in found.items()
    ]


def _prospects(match: Replay, players: Sequence[int]) -> list[list[float]]:
    """Return the goal that each role expects on each turn, and then the one that it got."""
    goals = list(map(float, match.goals or ()))
    is_duel = len(players) == 2 and sum(goals[role] for role in players) == BEST_GOAL
    rows, latest = [], [BEST_GOAL / len(players)] * len(goals)
    for confidences in match.confidences:
        latest = [old if new is None else new for old, new in zip(latest, confidences, strict=True)]
        rows.append(latest.copy())
        if is_duel:  # Each side's search is an opinion on the one lead.
            first, second = players
            mean = (latest[first] + BEST_GOAL - latest[second]) / 2
            rows[-1][first], rows[-1][second] = mean, BEST_GOAL - mean
    return [*rows, goals]


def _changes_of_lead(match: Replay, players: Sequence[int]) -> int:
    leaders = (winner_of(row, players, _LEAD) for row in _prospects(match, players))
    return max(len(list(itertools.groupby(e for e in leaders if e is not None))) - 1, 0)


def _when_certain(match: Replay, players: Sequence[int]) -> float:
    """Return the share of a game after which its winner's lead never falls. A draw has all."""
    *rows, goals = _prospects(match, players)
    if (winner := winner_of(goals, players)) is None:
        return 1.0
    # Where goals are graded, a sure lead is one that is nearly as large as the last.
    rivals = [role for role in players if role != winner]
    margin = _SURE_LEAD / BEST_GOAL * (goals[winner] - max(goals[role] for role in rivals))
    unsure = [n for n, row in enumerate(rows, 1) if winner_of(row, players, margin) != winner]
    return max(unsure, default=0) / max(len(rows), 1)

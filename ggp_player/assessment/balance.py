"""Who wins at each level of skill, and how much more skill is worth."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from gdl import Game
from gdl.simulator import BEST_GOAL, NEUTRAL_GOAL
from ggp_player.analysis.solving import solve
from ggp_player.assessment.ladder import LOWEST_STRONG_RUNG, PLAYOUTS, Ladder, skill
from ggp_player.assessment.replays import players_of, winner_of
from ggp_player.assessment.sections import Section, chart, counted, mean_of, percent
from ggp_player.boards.wording.names import capitalised, listed
from ggp_player.errors import UsageError
from ggp_player.experiments.report.tables import TextTable, written
from ggp_player.experiments.results import Results
from ggp_player.experiments.statistics import Interval

_ORDINALS = ("first", "second")


class Balance(NamedTuple):
    """At one level of skill. The lists have an entry for each role but chance."""

    rung: int
    matches: int
    goals: list[Interval]
    wins: list[Interval]
    draws: Interval

    @property
    def spread(self) -> float:
        return max(each.mean for each in self.goals) - min(each.mean for each in self.goals)

    @property
    def least_spread(self) -> float:
        """As the intervals allow."""
        return max(max(e.low for e in self.goals) - min(e.high for e in self.goals), 0)


def proven_goals(game: Game, seconds: float, seed: int) -> list[float] | None:
    """Return each role's goal with best play, if that can be proven in the time."""
    try:
        verdict = solve(game, seconds, seed=seed)
    except UsageError:  # Hidden information, with too many histories.
        return None
    return list(verdict.values) if verdict.solved and not verdict.is_approximate else None


def balances(ladder: Ladder) -> list[Balance]:
    """Leave out a rung on which no match ended."""
    found = []
    for rung, results in enumerate(ladder.levels):
        if ended := [each.goals for each in results.outcomes.values() if each.goals]:
            seats, share = range(len(ended[0])), 1 - results.repeats / len(ended)
            winners = [winner_of(goals, seats) for goals in ended]
            *wins, draws = (
                mean_of((each == seat for each in winners), 0, 1, share) for seat in (*seats, None)
            )
            goals = [each.goal for each in results.roles(0) if each.player is None]
            found.append(Balance(rung, len(ended), goals, wins, draws))
    return found


def player_names(game: Game) -> list[str]:
    """Two who take turns are also called by who begins."""
    players, legal = players_of(game), game.all_legal_moves(game.initial_state)
    names, begins = [str(game.roles[n]) for n in players], [len(legal[n]) > 1 for n in players]
    if len(players) == 2 and sum(begins) == 1:
        return [f"the {_ORDINALS[not b]} player ({n})" for n, b in zip(names, begins, strict=True)]
    return names


def strong_play(game: Game, strong: Balance) -> str:
    names, level = player_names(game), "strong" if strong.rung >= LOWEST_STRONG_RUNG else "weak"
    play = f"under {level if strong.rung else 'random'} play"
    if len(names) == 1:
        return f"The mean goal is {written(strong.goals[0])} {play}."
    best = max(range(len(names)), key=lambda seat: strong.goals[seat].mean)
    if strong.draws.mean == 1 and strong.goals[0].mean != NEUTRAL_GOAL:  # As in a team.
        return f"All roles get the same goal {play}, with a mean of {written(strong.goals[0])}."
    if strong.draws.mean > 0.5:
        return f"{percent(strong.draws)} of games are drawn {play}."
    wins = [f"{name} wins {percent(own)}" for name, own in zip(names, strong.wins, strict=True)]
    if not strong.least_spread:
        return (
            f"No role is clearly ahead in {counted(strong.matches, 'game')} {play}: {listed(wins)}."
        )
    return f"{capitalised(wins[best])} {play}."


def best_play(game: Game, goals: Sequence[float]) -> str:
    players, names = players_of(game), player_names(game)
    each = listed([f"{game.roles[role]} {goals[role]:.4g}" for role in players])
    winner = winner_of(goals, players, BEST_GOAL)
    if winner is not None:
        return f"With best play {names[players.index(winner)]} wins, which is proven."
    is_even = len(players) > 1 and all(goals[role] == NEUTRAL_GOAL for role in players)
    if is_even and game.rulesheet.chance_role is None and not game.rulesheet.is_hidden:
        return "With best play it is a draw, which is proven."
    return f"With best play the goal is proven: {each}."


def balance_section(
    game: Game, levels: Sequence[Balance], strong: Balance | None, proven: Sequence[float] | None
) -> Section:
    proof = best_play(game, proven) if proven else "Its value with best play was not proven."
    if not strong:
        return Section("Balance", ["No match came to an end, so there are no results.", proof])
    roles = [str(game.roles[role]) for role in players_of(game)]
    headers = ["skill", "matches", *(f"{role}'s goal" for role in roles)]
    rows = [[skill(each.rung), f"{each.matches:,}", *map(written, each.goals)] for each in levels]
    if len(roles) > 1:
        headers += [*(f"{role} wins" for role in roles), "draws"]
        for row, level in zip(rows, levels, strict=True):
            row.extend(map(percent, [*level.wins, level.draws]))
    picture = chart(
        "Mean goal at each level of skill",
        {role: [each.goals[seat] for each in levels] for seat, role in enumerate(roles)},
        [_tick(each.rung) for each in levels],
        x_label="playouts a move",
        y_label="mean goal",
        y_range=(-2, BEST_GOAL + 2),
    )
    sentences = [strong_play(game, strong)]
    if strong.rung:
        sentences.append(f"That is with {skill(strong.rung)} a move for every role.")
    table = TextTable("Results with equal players", headers, rows, 1)
    return Section("Balance", [*sentences, proof], [table], [picture])


def depth_section(game: Game, ladder: Ladder) -> Section:
    if game.rulesheet.seat_count == 1:
        reason = "Elo needs a rival. What skill gains here is the mean goal, under Balance."
        return Section("Depth", [reason])
    steps = list(itertools.takewhile(Results.comparisons, ladder.steps))
    gains = [elo for each in steps if (elo := each.comparisons()[0].elo)]
    if not gains:
        return Section("Depth", ["No match between two levels of skill was finished in the time."])
    if not any(met.wins or met.losses for each in steps for met in each.comparisons()):
        reason = "No level of skill ever beat another. For a team, see the mean goal under Balance."
        return Section("Depth", [reason])
    totals, upsets = list(itertools.accumulate(gains, _added)), list(map(_upsets, steps))
    rows = [
        [
            skill(rung),
            skill(rung - 1),
            f"{len(results.outcomes):,}",
            written(gain, "+.0f"),
            percent(upset),
        ]
        for rung, (results, gain, upset) in enumerate(zip(steps, gains, upsets, strict=True), 1)
    ]
    last = max((rung for rung, gain in enumerate(gains, 1) if gain.low > 0), default=0)
    total = f"Skill is worth {written(totals[max(last, 1) - 1], '.0f')} Elo over random play"
    if last == len(gains):
        sentences = [f"{total} at {skill(last)} a move, the most that was tried, and still rises."]
    elif last:
        sentences = [f"{total}. No clear gain was seen beyond {skill(last)} a move."]
    else:
        sentences = ["No level of skill was clearly better than the one below it."]
    if game.rulesheet.chance_role is not None:
        against = (
            f"against {skill(len(gains))}" if len(gains) == 1 else "with an eighth of the playouts"
        )
        sentences.append(f"Luck lets the weaker player win {percent(upsets[-1])}, {against}.")
    headers = ["skill", "against", "matches", "Elo gained", "the weaker wins"]
    picture = chart(
        "Elo over random play",
        {"": [Interval(0, 0, 0), *totals]},
        list(map(_tick, range(len(totals) + 1))),
        x_label="playouts a move",
        y_label="Elo",
    )
    return Section("Depth", sentences, [TextTable("Each step", headers, rows, 2)], [picture])


def _upsets(results: Results) -> Interval:
    (met,), matches = results.comparisons(), len(results.outcomes)
    outcomes = [1] * met.losses + [0] * (met.wins + met.draws)
    return mean_of(outcomes, 0, 1, 1 - results.repeats / matches)


def _added(first: Interval, second: Interval) -> Interval:
    """The two are independent."""
    mean, reach = first.mean + second.mean, math.hypot(*(e.high - e.mean for e in (first, second)))
    return Interval(mean, mean - reach, mean + reach)


def _tick(rung: int) -> str:
    return f"{PLAYOUTS[rung]:,}" if rung else "random"

"""The sentence that a report opens with: which player is best, and how surely."""

from ggp_player.experiments.report.tables import written
from ggp_player.experiments.results import Results
from ggp_player.experiments.statistics import Interval

_MOST_NAMED = 3
_LEVEL = 0.01


def verdict(results: Results) -> str:
    """Rivals go by their ratings. Where all can gain at once, beating the other is not the aim."""
    labels = [player.label for player in results.design.players]
    goals = {each.player: each.goal for each in results.standings() if each.goal}
    if len(goals) < 2:
        alone = (f"{labels[n]} has a mean goal of {written(goal)}." for n, goal in goals.items())
        return next(alone, "No match has a result yet.")
    ratings = results.ratings()
    rated = [player for player, elo in enumerate(ratings.elo) if elo]
    if rated and (results.is_contest or results.design.swiss or results.design.gauntlet):
        best, *others = sorted(rated, key=lambda player: -ratings.means[player])
        leads = {other: ratings.lead(best, other) for other in others}
        chance = ratings.chances_of_being_best()[best]
        how_surely = (
            f", and the best with {'over 99%' if chance > 0.99 else f'{chance:.0%}'} probability"
        )
        margin = f"{written(leads[others[0]], '+.0f')} Elo"
    else:
        best, *others = sorted(goals, key=lambda player: -goals[player].mean)
        leads = {other: _lead(results, goals, best, other) for other in others}
        margin, how_surely = f"{written(leads[others[0]], '+.1f')} in mean goal", ""
    if leads[others[0]].mean < _LEVEL:
        return f"No player leads: {labels[best]} and {labels[others[0]]} are level."
    evidence = f"It is {margin} ahead of {labels[others[0]]}{how_surely}."
    if not (close := [labels[other] for other, lead in leads.items() if lead.low <= 0]):
        return f"{labels[best]} is best, at the 95% level. {evidence}"
    rivals = " or ".join(close) if len(close) <= _MOST_NAMED else f"{len(close)} others"
    return f"{labels[best]} leads, but at the 95% level cannot be told from {rivals}. {evidence}"


def _lead(results: Results, goals: dict[int, Interval], first: int, second: int) -> Interval:
    """Two that played alone on the same seeds are compared seed by seed."""
    if all(game.roles == 1 for game in results.design.games):
        for each in results.comparisons():
            if (each.first, each.second) == (first, second):
                return each.lead
            if (each.second, each.first) == (first, second):
                return Interval(-each.lead.mean, -each.lead.high, -each.lead.low)
    ours, theirs = goals[first], goals[second]
    return Interval(ours.mean - theirs.mean, ours.low - theirs.high, ours.high - theirs.low)

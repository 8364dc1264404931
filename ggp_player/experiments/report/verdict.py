"""The sentences that a report opens with: which player is best, and how surely."""

from collections.abc import Iterator

from ggp_player.experiments.report.tables import written
from ggp_player.experiments.results import Results
from ggp_player.experiments.statistics import Interval

_MOST_NAMED = 3
_LEVEL = 0.01
_MANY_REPEATS = 0.1
"""The share of repeats from which an opening is suggested."""


def verdict(results: Results) -> str:
    return " ".join([_finding(results), *caveats(results)])


def caveats(results: Results) -> Iterator[str]:
    """Say which matches are no evidence, and what to do about it."""
    if repeats := results.repeats:
        distinct, played = results.distinct_matches(), len(results.outcomes)
        games = "1 distinct game" if distinct == 1 else f"{distinct:,} distinct games"
        longer = "A longer --opening" if results.design.opening else "--opening 4"
        advice = f" {longer} would make them differ." if repeats >= _MANY_REPEATS * played else ""
        yield f"The {played:,} matches are {games}, and repeats are not evidence.{advice}"
    if unpaired := results.unpaired:
        matches = "1 match is" if unpaired == 1 else f"{unpaired:,} matches are"
        yield f"{matches} unpaired, and in no player's mean goal or rating."


def summary(results: Results) -> str:
    design = results.design
    facts = [
        f"{len(results.outcomes):,} matches",
        f"{results.distinct_matches():,} distinct",
        f"{results.matches_left:,} still to play" if results.matches_left else "",
        f"{len(design.pairings)} Swiss rounds" if design.swiss else "",
        "gauntlet" if design.gauntlet else "" if design.swiss else "round robin",
        "scrambled rules for remote players" if design.scramble else "",
        f"{len(design.openings[0].rows):,} openings from a file" if design.openings else "",
        f"{design.opening} random opening turns" if design.opening else "",
        f"seed {design.seed}",
    ]
    return ", ".join(filter(None, facts))


def _against_itself(results: Results, label: str) -> str:
    """Its mean over the roles would say nothing."""
    games = []
    for number, game in enumerate(results.design.games):
        roles = [each for each in results.roles(number) if each.player is None]
        if goals := [f"{each.role} {written(each.goal)}" for each in roles]:
            games.append(f"in {game.name}, {', '.join(goals)}")
    return f"With {label} in every role, the mean goals are: {'; '.join(games)}."


def _finding(results: Results) -> str:
    """Rivals go by their ratings. Where all can gain at once, beating the other is not the aim."""
    labels = [player.label for player in results.design.players]
    goals = {each.player: each.goal for each in results.standings() if each.goal}
    if not goals:
        return "No player is ahead yet." if results.unpaired else "No match has a result yet."
    if len(labels) == 1 and any(game.roles > 1 for game in results.design.games):
        return _against_itself(results, labels[0])
    if len(goals) == 1:
        ((player, goal),) = goals.items()
        return f"{labels[player]} has a mean goal of {written(goal)}."
    ratings = results.ratings()
    rated = [player for player, elo in enumerate(ratings.elo) if elo]
    if rated and (results.is_contest or results.design.swiss or results.design.gauntlet):
        best, *others = sorted(rated, key=lambda player: -ratings.means[player])
        leads = {other: ratings.lead(best, other) for other in others}
        chance = ratings.chances_of_being_best()[best]
        percent = "over 99%" if chance > 0.99 else f"{chance:.0%}"
        how_surely = f", and the best with {percent} probability"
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
    if results.repeats > results.distinct_matches():
        return f"Too few matches differ to tell {labels[best]} from {close[0]}."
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

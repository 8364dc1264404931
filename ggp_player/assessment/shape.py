"""How long games last, how many choices they offer, how they end, and how many states there are."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from gdl import Game, State
from gdl.checks.exhaustive import Findings
from ggp_player.assessment.firing import Firing
from ggp_player.assessment.replays import Replay, distinct_share_of, players_of
from ggp_player.assessment.sections import Picture, Section, chart, counted, mean_of, percent
from ggp_player.experiments.report.tables import TextTable, written
from ggp_player.experiments.statistics import Interval

_FEWEST_GAMES_AT_A_TURN = 5
_MOST_POINTS = 100


def mean_length(game: Game, matches: Sequence[Replay]) -> Interval | None:
    """Of the games that ended, if any did. The others were cut off, or got stuck."""
    if not (ended := [each for each in matches if each.goals]):
        return None
    lengths = [len(each.moves) for each in ended]
    return mean_of(lengths, 0, 2 * max(lengths), distinct_share_of(game, ended))


def shape_section(
    game: Game, random: Sequence[Replay], strong: Sequence[Replay], firing: Firing, walk: Findings
) -> Section:
    share = distinct_share_of(game, strong)
    choices = [_choices(game, each) for each in strong]
    if means := [sum(own.values()) / len(own) for own in choices if own]:
        mean = mean_of(means, 0, 2 * max(means), share)
        breadth = f"A player that has a choice has {written(mean)} moves."
    else:
        breadth = "No player ever had a choice."
    sentences = [_length(game, random, strong), breadth, _size(game, random, walk)]
    endings = [firing.ending(each.states[-1]) if each.goals else "no end" for each in strong]
    rows = [
        [name or "not known", percent(mean_of((each == name for each in endings), 0, 1, share))]
        for name, _ in Counter(endings).most_common()
    ]
    tables = [TextTable("How games end", ["by", "share"], rows, 1)] if any(endings) else []
    return Section("Shape", sentences, tables, _choices_chart(choices, share))


def _choices_chart(choices: Sequence[dict[int, float]], share: float) -> list[Picture]:
    by_turn = defaultdict(list)
    for own in choices:
        for turn, count in own.items():
            by_turn[turn + 1].append(count)
    turns = sorted(turn for turn, own in by_turn.items() if len(own) >= _FEWEST_GAMES_AT_A_TURN)
    if len(turns) < 2:
        return []
    turns, most = turns[:: len(turns) // _MOST_POINTS + 1], max(map(max, by_turn.values()))
    points = [mean_of(by_turn[turn], 0, most, share) for turn in turns]
    labels = {"x_label": "turn", "y_label": "legal moves"}
    return [chart("Choices through the game", {"": points}, turns, **labels, y_range=(0, None))]


def _length(game: Game, random: Sequence[Replay], strong: Sequence[Replay]) -> str:
    if not (lengths := [len(each.moves) for each in strong if each.goals]):
        longest = max(len(each.moves) for each in strong)
        return (
            f"Games did not come to an end. The longest stopped after {counted(longest, 'turn')}."
        )
    if all(each.goals and len(each.moves) == lengths[0] for each in (*random, *strong)):
        return f"Every game lasted {counted(lengths[0], 'turn')}."
    subject = "A game" if len(lengths) == len(strong) else "A game that ends"
    text = (
        f"{subject} lasts {written(mean_length(game, strong))} turns; "
        f"the shortest had {min(lengths)}, and the longest {max(lengths)}."
    )
    if random is not strong and (at_random := mean_length(game, random)):
        text += f" Random games last {written(at_random)}."
    return text


def _choices(game: Game, match: Replay) -> dict[int, float]:
    """Return, for each turn on which players choose, how many moves they have."""
    found, players = {}, players_of(game)
    for turn, legal in enumerate(map(game.all_legal_moves, match.states[:-1])):
        if counts := [len(legal[role]) for role in players if len(legal[role]) > 1]:
            found[turn] = sum(counts) / len(counts)
    return found


def _size(game: Game, random: Sequence[Replay], walk: Findings) -> str:
    if not walk.note:
        return f"It has exactly {counted(walk.states, 'state')}, which is proven by counting them."
    lines, states = [], []
    for log_lines, reached in _by_turn(game, random):
        # Knuth's (1975) estimate of the lines of play. Many of those lead to one state.
        lines.append(logsumexp(log_lines) - math.log(len(random)))
        states.append(min(lines[-1], _entropy(reached)))
    least = math.log(walk.states)
    estimate, most = (max(logsumexp(each), least) / math.log(10) for each in (states, lines))
    return (
        f"It has roughly 10^{estimate:.0f} states: more than the {walk.states:,} that were "
        f"counted, and no more than its lines of play, which are about 10^{most:.0f}."
    )


def _by_turn(game: Game, random: Sequence[Replay]) -> list[tuple[list[float], list[State]]]:
    """Return for each turn the logarithm of the ways to each state that was reached, and those."""
    turns: dict[int, tuple[list[float], list[State]]] = defaultdict(lambda: ([], []))
    for match in random:
        ways = 0.0
        for turn, state in enumerate(match.states):
            turns[turn][0].append(ways)
            turns[turn][1].append(state)
            if turn < len(match.moves):
                ways += sum(math.log(len(own)) for own in game.all_legal_moves(state))
    return list(turns.values())


def _entropy(states: Sequence[State]) -> float:
    """Fluents that differ only in their last argument are taken for the values of one variable."""
    variables = defaultdict(list)
    for fluent, count in Counter(fluent for state in states for fluent in state).items():
        variables[fluent.functor, fluent.args[:-1]].append(count / len(states))
    shares = np.array([each for own in variables.values() for each in (*own, 1 - sum(own))])
    return float(-(shares[shares > 0] * np.log(shares[shares > 0])).sum())

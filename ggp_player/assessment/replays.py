"""The matches of a ladder, played through again so that their states can be looked at."""

import functools
import itertools
import json
from collections.abc import Sequence
from typing import NamedTuple

from gdl import Game, JointMove, State, parse_term
from ggp_player.assessment.ladder import Ladder, Pairing
from ggp_player.experiments.folder import Folder
from ggp_player.experiments.statistics import distinct_share

_MOST_TURNS = 20_000
"""Of one rung. More would add little, and hold much memory."""

_parsed = functools.lru_cache(maxsize=2**14)(parse_term)


class Replay(NamedTuple):
    rung: int
    moves: list[JointMove]
    states: list[State]
    """Before each turn, and after the last."""
    goals: Sequence[int] | None
    """None if the game did not end."""
    confidences: list[list[float | None]]
    """For each turn and role: the goal that its search expected, if it had a choice."""


def replays(game: Game, ladder: Ladder) -> list[list[Replay]]:
    """Return some of each rung's matches against itself."""
    return [_of_rung(game, ladder, rung) for rung in range(len(ladder.levels))]


def _of_rung(game: Game, ladder: Ladder, rung: int) -> list[Replay]:
    lines = {each.line for each in ladder.levels[rung].outcomes.values()}
    texts = Folder(ladder.folder(Pairing(rung, False))).match_lines()
    found, turns = [], 0
    for text in (text for line, text in enumerate(texts, 1) if line in lines):
        record = json.loads(text)
        moves = [tuple(map(_parsed, each)) for each in record["moves"]]
        states = list(itertools.accumulate(moves, game.next_state, initial=game.initial_state))
        confidences = [
            [
                each["confidence"] if len(own) > 1 else None
                for each, own in zip(searches, legal, strict=True)
            ]
            for searches, legal in zip(
                record["searches"], map(game.all_legal_moves, states), strict=False
            )
        ]
        found.append(Replay(rung, moves, states, record.get("goalValues"), confidences))
        if (turns := turns + len(moves)) > _MOST_TURNS:
            break
    return found


def players_of(game: Game) -> list[int]:
    return [role for role in range(len(game.roles)) if role != game.rulesheet.chance_role]


def winner_of(goals: Sequence[float], players: Sequence[int], margin: float = 1) -> int | None:
    """Return the player that leads all others by the margin, if one does."""
    first, *others = sorted(players, key=lambda role: -goals[role])
    return first if others and goals[first] >= goals[others[0]] + margin else None


def distinct_share_of(game: Game, matches: Sequence[Replay]) -> float:
    courses = len({tuple(each.moves) for each in matches})
    is_by_chance = game.rulesheet.chance_role is not None and courses > 1
    return distinct_share(courses, len(matches), is_by_chance=is_by_chance)

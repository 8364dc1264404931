"""What a few random games tell of a game's shape. Only a deadline makes it depend on time."""

import itertools
import time
from typing import NamedTuple

import numpy as np

from gdl import State
from gdl.policy import NO_ROLE, Policy, Survey
from gdl.simulator import BEST_GOAL, FINISHED
from gdl.walk import random_games
from ggp_player.search.evaluation import Leaves

_GAMES = 16
_WATCHED_TURNS = 16
_LONGEST_PLAYOUT = 200
_SUDDEN_GAMES = 64
_SUDDEN_LENGTH = 0.9
"""Of a random playout's. Taking wins leaves 0.4 to 0.75 of it in races, and all of it in counts."""
_ROUNDING = 2
"""Three roles that draw get 33 each."""
_PLACING_PERSISTENCE = 0.9
"""The share of a role's moves that are still legal at its next choice."""
_WIDE = 30
_FEW_MOVES = 1000


class Traits(NamedTuple):
    is_placing: bool
    """Moves stay legal, as when stones are placed. A move's worth then hangs on those near it."""
    is_wide: bool
    """A role that has a choice has very many moves."""
    most_moves: int
    """That any role was seen to have at once."""
    has_few_moves: bool
    """Over the whole game, each move is made often enough for its average to mean something."""
    is_contest: bool
    """The roles share one prize, so that one's win is another's loss. It was seen to be so."""
    takes_turns: bool
    """No two roles were seen to choose at once."""
    is_race: bool
    """A contest that a win can end early, where otherwise it is played out and then counted."""
    sees_wins: bool
    """The circuit can find a win in one, and chance has none, which it would be made to take."""

    @property
    def is_narrow_race(self) -> bool:
        """Among more moves, finding the one that avoids a loss takes too many tries."""
        return self.is_race and not self.is_wide


def measure_traits(start: State, root: Leaves, survey: Survey) -> Traits:
    """Overwrites the states at `root.scratch`."""
    simulator, _, _, seed, deadline, scratch, chance_role, _ = root
    widths, kept, offered, takes_turns = [], 0, 0, True
    last_choices: dict[tuple[int, int], set[int]] = {}
    games = random_games(simulator, start, scratch[:_GAMES], np.random.default_rng(seed))
    opening = scratch[:1], simulator.store(int(scratch[0]), start)
    for handles, found in itertools.chain([opening], itertools.islice(games, _WATCHED_TURNS)):
        takes_turns &= bool((found.legal_counts > 1).sum(axis=1).max() <= 1)
        seats = itertools.product(handles.tolist(), range(found.legal_counts.shape[1]))
        choices = np.split(found.legal_moves, np.cumsum(found.legal_counts)[:-1])
        for seat, moves in zip(seats, choices, strict=True):
            if len(moves) > 1:
                before, last_choices[seat] = last_choices.get(seat, set()), set(moves.tolist())
                kept, offered = kept + len(before & last_choices[seat]), offered + len(before)
                widths.append(len(moves))
        if time.monotonic() > deadline:
            break
    probe = simulator.play_out(
        np.repeat(scratch[:1], _GAMES), 1, seed=seed, step_limit=_LONGEST_PLAYOUT, deadline=deadline
    )
    width = sum(widths) / max(len(widths), 1)
    prizes = probe.goal_sums[probe.endings[:, FINISHED] > 0].sum(axis=1)
    is_contest = len(prizes) > 0 and bool((np.abs(prizes - BEST_GOAL) <= _ROUNDING).all())
    return Traits(
        is_placing=kept / max(offered, 1) >= _PLACING_PERSISTENCE,
        is_wide=width > _WIDE,
        most_moves=max(widths, default=1),
        has_few_moves=len(survey.move_roles) <= _FEW_MOVES,
        is_contest=is_contest,
        takes_turns=takes_turns,
        is_race=is_contest and bool(survey.win_check_share) and _wins_end_early(root),
        sees_wins=bool(survey.win_check_share)
        and (chance_role == NO_ROLE or not survey.best_goals[chance_role]),
    )


def _wins_end_early(root: Leaves) -> bool:
    aimless, greedy = (
        root.simulator.play_by(
            policy,
            root.scratch[:1],
            _SUDDEN_GAMES,
            seed=root.seed,
            step_limit=_LONGEST_PLAYOUT,
            deadline=root.deadline,
        )[0].length_sums[0]
        for policy in (Policy(), Policy(takes_wins=True))
    )
    return bool(greedy < _SUDDEN_LENGTH * aimless)

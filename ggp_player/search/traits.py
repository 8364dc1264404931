"""What a few random games tell of a game's shape. Only a deadline makes it depend on time."""

import itertools
import time
from typing import NamedTuple

import numpy as np

from gdl import State
from gdl.policy import Policy
from gdl.simulator import FINISHED, Handles, Simulator
from ggp_player.search.tree import BEST_GOAL
from ggp_player.search.wandering import wander

_GAMES = 16
_WATCHED_TURNS = 16
_LONGEST_PLAYOUT = 200
_SUDDEN_GAMES = 64
_SUDDEN_LENGTH = 0.9
"""Of a random playout's. Taking wins leaves 0.4 to 0.75 of it in races, and all of it in counts."""
_ROUNDING = 2
"""Three roles that draw get 33 each."""


class Traits(NamedTuple):
    width: float
    """The mean number of legal moves, where there is a choice."""
    persistence: float
    """The share of a role's moves that are still legal at its next choice."""
    length: float
    """Of a playout, in turns."""
    playout_nanoseconds: float
    is_contest: bool
    """Whether the roles share one prize, so that one's win is another's loss."""
    takes_turns: bool
    """Whether no two roles were seen to choose at once."""
    is_sudden: bool
    """Whether a win can end the game early, where otherwise it is played out and then counted."""


def measure_traits(
    simulator: Simulator, start: State, scratch: Handles, seed: int, deadline: float
) -> Traits:
    """Overwrites the states at `scratch`."""
    widths, kept, offered, takes_turns = [], 0, 0, True
    last_choices: dict[tuple[int, int], set[int]] = {}
    games = wander(simulator, start, scratch[:_GAMES], np.random.default_rng(seed))
    for handles, found in itertools.islice(games, _WATCHED_TURNS):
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
    length = float(probe.length_sums.mean())
    width = sum(widths) / max(len(widths), 1)
    prizes = probe.goal_sums[probe.endings[:, FINISHED] > 0].sum(axis=1)
    is_contest = bool((np.abs(prizes - BEST_GOAL) <= _ROUNDING).all())
    cost = length * simulator.step_nanoseconds
    is_sudden = _wins_end_early(simulator, scratch[:1], seed, deadline)
    return Traits(width, kept / max(offered, 1), length, cost, is_contest, takes_turns, is_sudden)


def _wins_end_early(simulator: Simulator, start: Handles, seed: int, deadline: float) -> bool:
    if simulator.survey is None or not simulator.survey.win_check_share:
        return False
    aimless, greedy = (
        simulator.play_by(
            policy, start, _SUDDEN_GAMES, seed=seed, step_limit=_LONGEST_PLAYOUT, deadline=deadline
        )[0].length_sums[0]
        for policy in (Policy(), Policy(takes_wins=True))
    )
    return bool(greedy < _SUDDEN_LENGTH * aimless)

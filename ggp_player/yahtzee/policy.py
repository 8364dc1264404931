"""Read the rulesheet's states and moves, and judge them exactly. This is an `ExactSolver`."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdl import Move, State, Term, runs
from gdl.simulator import BEST_GOAL
from ggp_player.networks.choices import Choices, Judgement
from ggp_player.yahtzee.dice import BOXES, DICE, FACES, HAND_NUMBERS, HANDS, TABLES

_POINTS_PER_GOAL = 5
_PLACE_VALUES = {"hundreds": 100, "tens": 10, "ones": 1}
_DIGITS = (DICE + 1) ** np.arange(FACES)
"""A hand's counts are the digits of its code."""
_HANDS_BY_CODE = np.zeros((DICE + 1) ** FACES, np.int64)
_HANDS_BY_CODE[np.array(HANDS) @ _DIGITS] = np.arange(len(HANDS))


class _Reading(NamedTuple):
    """What a fluent adds to a position. The first five are as `value_positions` takes them."""

    filled: int = 0
    holds_fifty: int = 0
    upper_sum: int = 0
    rerolls: int = 0
    hand_code: int = 0
    score: int = 0


def warm_up() -> None:
    """Load the kernels and work out the table, by valuing an empty card."""
    _final_scores(np.array([_Reading()], np.int64))


def position_count() -> int:
    from ggp_player.yahtzee.values import round_values

    return round_values().size


def in_goals(scores: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.minimum(np.divide(scores, _POINTS_PER_GOAL), BEST_GOAL))


def expected_score(state: State) -> float:
    """Return the mean final score with best play, from any state of the game."""
    position = np.array([_read(fluent) for fluent in state], np.int64).sum(axis=0)
    (scores,) = _final_scores(position[None])
    reading = _Reading(*position.tolist())
    hand = int(_HANDS_BY_CODE[reading.hand_code])
    if sum(HANDS[hand]) < DICE:
        return float(scores[hand])
    may_keep = (np.array(HANDS) <= HANDS[hand]).all(axis=1) & (reading.rerolls > 0)
    return float(scores[: len(HANDS)][may_keep].max(initial=scores[hand]))


def judge_exactly(choices: Choices) -> Judgement:
    """Score each move by the mean final score after it. The values are those in goals."""
    simulator = choices.simulator
    counts, numbers = simulator.fluent_numbers(choices.handles)
    fluents, which = np.unique(numbers, return_inverse=True)
    readings = np.array([_read(simulator.fluent(number)) for number in fluents.tolist()], np.int64)
    options = _final_scores(runs.reduced(np.add, readings[which], counts))
    moves, which = np.unique(choices.moves, return_inverse=True)
    columns = np.array([_column(simulator.move(number)) for number in moves.tolist()])
    scores = options[runs.owners(choices.counts), columns[which]]
    goals = in_goals(scores)
    values = np.zeros((len(choices.roles), 2))
    values[:, 0] = runs.reduced(np.maximum, goals, choices.counts)
    return Judgement(scores, values, move_values=goals)


def _final_scores(positions: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the mean final score by keeping each hand, and then by filling each box."""
    from ggp_player.yahtzee.values import round_values, value_positions

    *card, codes, scores = positions.T
    rows = np.column_stack([*card, _HANDS_BY_CODE[codes]])
    return np.asarray(np.hstack(value_positions(TABLES, round_values(), rows)) + scores[:, None])


@functools.cache
def _read(fluent: Term) -> _Reading:
    match fluent.functor, [arg.key for arg in fluent.args]:
        case "box", [box, points]:
            return _Reading(1 << BOXES.index(box), (box, points) == ("yahtzee", "50"))
        case "upper", [total]:
            return _Reading(upper_sum=int(total))
        case "rerolls", [count]:
            return _Reading(rerolls=int(count))
        case "dice", [face, count]:
            return _Reading(hand_code=int(count) * int(_DIGITS[int(face) - 1]))
        case "score", [place, digit]:
            return _Reading(score=int(digit) * _PLACE_VALUES[place])
    return _Reading()


@functools.cache
def _column(move: Move) -> int:
    names = [arg.key for arg in move.args]
    if move.functor == "fill":
        return len(HANDS) + BOXES.index(names[0])
    return HAND_NUMBERS[tuple(names.count(str(face + 1)) for face in range(FACES))]

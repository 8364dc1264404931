"""Regret matching (Hart and Mas-Colell, 2000), for nodes where several roles choose at once.

A role draws each move in proportion to how much it regrets not having always made it. In a game of
pure conflict the frequencies of its moves then approach an equilibrium, where UCB1's need not.
"""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, subkernel
from ggp_player.search.batch import Batch
from ggp_player.search.selection import random_below
from ggp_player.search.tree import NEUTRAL_GOAL, Tree

EXPLORED_SHARE = 0.1
"""Of the draws, which are uniform, so that every move's regret stays known."""

_STEPS = 2**30


@inlined
def _total(regrets: NDArray[np.float32]) -> float:
    total = 0.0
    for regret in regrets:
        total += max(regret, 0.0)
    return total


@inlined
def _chance(regret: float, total: float, moves: int) -> float:
    matched = max(regret, 0.0) / total if total else 1 / moves
    return (1 - EXPLORED_SHARE) * matched + EXPLORED_SHARE / moves


@inlined
def draw_move(regrets: NDArray[np.float32], random_state: NDArray[np.uint64]) -> tuple[int, float]:
    """Return a move, and the chance that it had."""
    total, moves = _total(regrets), len(regrets)
    left = random_below(_STEPS, random_state) / _STEPS
    move, chance = 0, _chance(regrets[0], total, moves)
    while left >= chance and move + 1 < moves:
        left, move = left - chance, move + 1
        chance = _chance(regrets[move], total, moves)
    return move, chance


@subkernel
def learn(tree: Tree, batch: Batch, stop: int, weight: int) -> None:
    """Update the regrets at a stop's parent from the one descent that went this way.

    A move that was not made is taken to have earned its mean. The surprise of the one that was is
    scaled up by its rarity, which leaves every estimate unbiased.
    """
    parent, start = batch.nodes[batch.parents[stop]], batch.first_arms[stop]
    for role in range(batch.arms.shape[1]):
        moves, made = tree.arm_counts[parent, role], batch.first_arms[stop] + batch.arms[stop, role]
        goal = batch.gains[stop, role] / weight
        surprise = (goal - _mean(tree, made)) / batch.chances[stop, role]
        for arm in range(start, start + moves):
            tree.arm_regret[arm] += _mean(tree, arm) + surprise * (arm == made) - goal
        start += moves


@inlined
def _mean(tree: Tree, arm: int) -> float:
    return float((tree.arm_goal_sums[arm] + NEUTRAL_GOAL) / (tree.arm_visits[arm] + 1))

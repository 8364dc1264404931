"""Regret matching (Hart and Mas-Colell, 2000), for nodes where several roles choose at once.

A role draws each move in proportion to how much it regrets not having always made it. In a game of
pure conflict the frequencies of its moves then approach an equilibrium, where UCB1's need not.
"""

import numpy as np
from numpy.typing import NDArray

from gdl.jit import inlined, random_below, subkernel
from gdl.simulator import NEUTRAL_GOAL
from ggp_player.search.selection import RoleChoice, Selection
from ggp_player.search.techniques.base import Slot, Technique
from ggp_player.search.tree import NONE, Tree
from ggp_player.search.tree.batch import Batch
from ggp_player.search.tree.index import SEVERAL, sole_chooser

_EXPLORED_SHARE = 0.1
"""Of the draws, which are uniform, so that every move's regret stays known."""

_NOISE = 1.5
"""A move is left out of a mixed strategy unless drawn this much more than exploring explains."""

_STEPS = 2**30


class RegretMatching(Technique):
    tries_joint_moves = True

    @staticmethod
    @subkernel
    def choose(
        tree: Tree, batch: Batch, selection: Selection, slot: Slot, choice: RoleChoice
    ) -> int:
        if not choice.is_simultaneous:
            return NONE
        start = choice.first_arm
        regrets = tree.arm_columns[start : start + choice.moves, slot.arm_column]
        move, batch.chances[choice.next_path, choice.role] = _draw(regrets, selection.random_state)
        tree.arm_visits[start + move] += choice.weight
        return move

    @staticmethod
    @subkernel
    def pass_up(
        tree: Tree, batch: Batch, selection: Selection, slot: Slot, path: int, weight: int
    ) -> None:
        """Update the regrets before a path's last move, from the one descent that went this way.

        A move that was not made is taken to have earned its mean. The surprise of the one that was
        is scaled up by its rarity, which leaves every estimate unbiased.
        """
        parent, start = batch.nodes[batch.parents[path]], batch.first_arms[path]
        if sole_chooser(tree, parent) != SEVERAL:
            return
        for role in range(batch.arms.shape[1]):
            made = batch.first_arms[path] + batch.arms[path, role]
            goal = batch.gains[path, role] / weight
            surprise = (goal - _mean(tree, made)) / batch.chances[path, role]
            for arm in range(start, start + tree.arm_counts[parent, role]):
                regret = _mean(tree, arm) + surprise * (arm == made) - goal
                tree.arm_columns[arm, slot.arm_column] += regret
            start += tree.arm_counts[parent, role]

    def strategy(self, tree: Tree, node: int, arms: list[int]) -> dict[int, float]:
        visits = dict(zip(arms, tree.arm_visits[arms].tolist(), strict=True))
        explored = _NOISE * _EXPLORED_SHARE * sum(visits.values()) / len(arms)
        kept = {arm: count for arm, count in visits.items() if count > explored}
        return {arm: count / sum(kept.values()) for arm, count in kept.items()}


@inlined
def _total(regrets: NDArray[np.float32]) -> float:
    total = 0.0
    for regret in regrets:
        total += max(regret, 0.0)
    return total


@inlined
def _chance(regret: float, total: float, moves: int) -> float:
    matched = max(regret, 0.0) / total if total else 1 / moves
    return (1 - _EXPLORED_SHARE) * matched + _EXPLORED_SHARE / moves


@inlined
def _draw(regrets: NDArray[np.float32], random_state: NDArray[np.uint64]) -> tuple[int, float]:
    """Return a move, and the chance that it had."""
    total, moves = _total(regrets), len(regrets)
    left = random_below(_STEPS, random_state) / _STEPS
    move, chance = 0, _chance(regrets[0], total, moves)
    while left >= chance and move + 1 < moves:
        left, move = left - chance, move + 1
        chance = _chance(regrets[move], total, moves)
    return move, chance


@inlined
def _mean(tree: Tree, arm: int) -> float:
    return float((tree.arm_goal_sums[arm] + NEUTRAL_GOAL) / (tree.arm_visits[arm] + 1))

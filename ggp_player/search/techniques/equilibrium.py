"""Where roles move at once, solve the root as a matrix game, once its values are well known.

The frequencies of sampled regret matching take some 100,000 draws to settle. On the matrix itself,
regret matching+ (Tammelin, 2014) gets there in a few hundred steps.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gdl.jit import allocating_kernel
from gdl.policy import NO_ROLE
from ggp_player.search.evaluation import Leaves
from ggp_player.search.techniques.base import Round, Setup, Technique
from ggp_player.search.tree import INNER, Tree, edges_of, mean_goal

_MOST_JOINT_MOVES = 1000
_ENOUGH_VISITS = 1000
_WORK = 500_000
"""Steps times joint moves: a few milliseconds."""
_MOST_STEPS = 2000
_NEGLIGIBLE = 0.005


class RootEquilibrium(Technique):
    def start(self, setup: Setup) -> bool:
        self._chance_role = setup.root.chance_role
        return True

    def strategy(self, tree: Tree, node: int, arms: list[int]) -> dict[int, float] | None:
        return _equilibrium(tree, node, sorted(arms), self._chance_role)

    def warm_up(self, empty: Round, leaves: Leaves) -> None:
        match_regrets(np.zeros((1, 1), np.int32), np.zeros((1, 1)), np.ones(1, np.int64), 1)


def _equilibrium(
    tree: Tree, node: int, arms: list[int], chance_role: int
) -> dict[int, float] | None:
    """Return the chance of each of a role's arms, or None if too little is known."""
    joint_moves = math.prod(tree.arm_counts[node].tolist())
    edges = edges_of(tree, node) if joint_moves <= _MOST_JOINT_MOVES else []
    children = tree.edge_child[edges]
    is_vague = (tree.status[children] == INNER) & (tree.visits[children] < _ENOUGH_VISITS)
    if len(edges) < joint_moves or is_vague.any():
        return None
    roles = range(tree.arm_counts.shape[1])
    goals = np.array([[mean_goal(tree, child, each) for each in roles] for child in children])
    if chance_role != NO_ROLE:
        goals[:, chance_role] = 0  # With nothing to regret, it stays uniform.
    ends = np.cumsum(tree.arm_counts[node])
    chances = match_regrets(
        tree.edge_arms[edges], goals, ends, min(_WORK // len(edges), _MOST_STEPS)
    )
    own = {arm: float(chances[arm - tree.first_arm[node]]) for arm in arms}
    kept = {arm: chance for arm, chance in own.items() if chance >= _NEGLIGIBLE * max(own.values())}
    return {arm: chance / sum(kept.values()) for arm, chance in kept.items()}


@allocating_kernel
def match_regrets(
    joint_moves: NDArray[np.int32], goals: NDArray[np.float64], ends: NDArray[np.int64], steps: int
) -> NDArray[np.float64]:
    """Return each arm's mean chance. `ends` [roles] says where each role's arms end.

    `joint_moves` [n, roles] lists every combination of arms, and `goals` [n, roles] its values.
    """
    regrets, means, values = np.zeros(ends[-1]), np.zeros(ends[-1]), np.zeros(ends[-1])
    chances = np.zeros(ends[-1])
    for step in range(steps + 1):
        start = 0
        for role in range(len(ends)):
            for row in range(len(goals)):
                others = 1.0
                for other in range(len(ends)):
                    others *= 1.0 if other == role else chances[joint_moves[row, other]]
                values[joint_moves[row, role]] += others * goals[row, role] * (step > 0)
            expected = total = 0.0
            for arm in range(start, ends[role]):
                expected += chances[arm] * values[arm]
            for arm in range(start, ends[role]):
                regrets[arm], values[arm] = max(regrets[arm] + values[arm] - expected, 0.0), 0.0
                total += regrets[arm]
            for arm in range(start, ends[role]):
                chances[arm] = regrets[arm] / total if total else 1 / (ends[role] - start)
                means[arm] += chances[arm] * step / (steps * (steps + 1) / 2)
            start = ends[role]
    return means

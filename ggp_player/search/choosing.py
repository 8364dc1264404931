"""From a node's statistics to the move that is played."""

from ggp_player.search.equilibrium import equilibrium
from ggp_player.search.regret import EXPLORED_SHARE
from ggp_player.search.settings import SearchSettings
from ggp_player.search.tree import BEST_PROVEN, INNER, PROVEN, SOLVED, UNPROVEN, Tree, arms_of

_NOISE = 1.5
"""A move is left out of a mixed strategy unless drawn this much more than exploring explains."""


def ranked_arms(tree: Tree, node: int, role: int, rule: str) -> list[int]:
    """Return a role's arms, best first: by `visits` or by `value`, unless a proof knows better."""
    arms = arms_of(tree, node, role)
    own = slice(arms.start, arms.stop)
    visits, goal_sums = tree.arm_visits[own].tolist(), tree.arm_goal_sums[own].tolist()
    proofs = tree.arm_proof[own].tolist()
    priors = tree.arm_prior[own].tolist() or [0.0] * len(arms)
    means = [
        total / count if count else 0.0 for total, count in zip(goal_sums, visits, strict=True)
    ]

    def merit(move: int) -> tuple[float, ...]:
        if proofs[move] != UNPROVEN:
            return False, means[move], proofs[move]
        if rule == "value":
            return True, visits[move] > 0, means[move], visits[move]
        return True, visits[move], means[move], priors[move]

    moves = sorted(range(len(arms)), key=merit, reverse=True)
    if any(proof >= PROVEN for proof in proofs):
        best = proofs.index(BEST_PROVEN) if BEST_PROVEN in proofs else moves[0]
        if tree.status[node] == SOLVED or means[best] >= means[moves[0]]:
            moves.sort(key=lambda move: move != best)
    return [arms[move] for move in moves]


def strategy(
    tree: Tree, node: int, role: int, settings: SearchSettings, chance_role: int
) -> dict[int, float]:
    """Return each arm's chance. Unless several roles choose at once, the best has it all."""
    arms = ranked_arms(tree, node, role, settings.final_move)
    counts = tree.arm_counts[node].tolist()
    choosers = sum(count > 1 for each, count in enumerate(counts) if each != chance_role)
    is_mixed = settings.mixed is not False and choosers > 1
    if not is_mixed or tree.status[node] != INNER:
        return {arms[0]: 1.0}
    if chances := equilibrium(tree, node, role, chance_role):
        return chances
    if not len(tree.arm_regret):
        return {arms[0]: 1.0}
    visits = dict(zip(arms, tree.arm_visits[arms].tolist(), strict=True))
    explored = _NOISE * EXPLORED_SHARE * sum(visits.values()) / len(arms)
    kept = {arm: count for arm, count in visits.items() if count > explored} or {arms[0]: 1.0}
    return {arm: count / sum(kept.values()) for arm, count in kept.items()}

"""Rank the moves at a node, to say which one to play."""

from ggp_player.search.tree import BEST_PROVEN, PROVEN, SOLVED, UNPROVEN, Tree


def ranked_arms(
    tree: Tree, node: int, arms: range, rule: str, preferences: list[float]
) -> list[int]:
    """Return a role's arms, best first: by `visits` or by `value`, unless a proof knows better."""
    own = slice(arms.start, arms.stop)
    visits, goal_sums = tree.arm_visits[own].tolist(), tree.arm_goal_sums[own].tolist()
    proofs = tree.arm_proof[own].tolist()
    means = [
        total / count if count else 0.0 for total, count in zip(goal_sums, visits, strict=True)
    ]

    def merit(move: int) -> tuple[float, ...]:
        if proofs[move] != UNPROVEN:
            return False, means[move], proofs[move]
        if rule == "value":
            return True, visits[move] > 0, means[move], visits[move]
        return True, visits[move], means[move], preferences[move]

    moves = sorted(range(len(arms)), key=merit, reverse=True)
    if any(proof >= PROVEN for proof in proofs):
        best = proofs.index(BEST_PROVEN) if BEST_PROVEN in proofs else moves[0]
        if tree.status[node] == SOLVED or means[best] >= means[moves[0]]:
            moves.sort(key=lambda move: move != best)
    return [arms[move] for move in moves]

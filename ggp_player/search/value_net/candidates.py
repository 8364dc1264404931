"""Choose the moves whose children are worked out: all of them, or those that the policy likes."""

import math

from gdl.circuit.runtime.positions import Children, Positions
from gdl.jit import inlined, random_below, subkernel
from ggp_player.search.value_net.forward import Activity, activate, list_inputs, move_score
from ggp_player.search.value_net.net import Net

_DRAW_STEPS = 2**24
_SHARPNESS = 3.0
"""The policy is taught soft targets. Drawn from as it is, it would blunder on one turn in five."""


@subkernel
def score_moves(
    net: Net, positions: Positions, row: int, children: Children, activity: Activity, chance: int
) -> None:
    """Fill `activity.scores` for the moves that `find_chooser` has listed. Chance's get 0."""
    has_policy, place = net.shape.candidates[0] > 0, 0
    if has_policy:
        activate(net, activity, list_inputs(net, positions, row, activity.inputs), 1)
    for role, count in enumerate(children.legal_counts):
        for move in children.legal_moves[place : place + count]:
            is_scored = has_policy and count > 1 and role != chance
            activity.scores[place] = (
                move_score(net, activity, net.wiring.moves[move]) if is_scored else 0
            )
            place += 1


@inlined
def draw_joint_move(children: Children, activity: Activity) -> None:
    """Fill `activity.joint_move` by the softmax of the scores, with Gumbel's trick."""
    first = 0
    for role, count in enumerate(children.legal_counts):
        most = -math.inf
        for place in range(first, first + count):
            uniform = (random_below(_DRAW_STEPS, activity.random_state) + 0.5) / _DRAW_STEPS
            merit = _SHARPNESS * activity.scores[place] - math.log(-math.log(uniform))
            if merit > most:
                most, activity.joint_move[role] = merit, children.legal_moves[place]
        first += count


@inlined
def first_joint_move(children: Children, activity: Activity) -> None:
    first = 0
    for role, count in enumerate(children.legal_counts):
        activity.joint_move[role], first = children.legal_moves[first], first + count


@inlined
def add_child(children: Children, activity: Activity, parent: int, role: int, move: int) -> None:
    """Ask for the child by `activity.joint_move`, with another move for one role."""
    row = children.used[0]
    for other, theirs in enumerate(activity.joint_move):
        children.joint_moves[row, other] = move if other == role else theirs
    children.parents[row], children.used[0] = parent, row + 1


@subkernel
def add_candidates(
    children: Children, activity: Activity, parent: int, role: int, most: int, wild: int
) -> None:
    """Ask for a child by each of a role's moves, or by its `most` best by `activity.scores`.

    Up to `wild` of those are drawn at random instead, so that the policy learns of the others.
    """
    first, count = children.legal_counts[:role].sum(), children.legal_counts[role]
    scores = activity.scores[first : first + count]
    for _ in range(wild if count > most else 0):
        scores[random_below(count, activity.random_state)] = math.inf
    for place in range(min(count, most)):
        if count > most:
            place = 0
            for other in range(count):
                place = other if scores[other] > scores[place] else place
            scores[place] = -math.inf
        activity.places[children.used[0]] = first + place
        add_child(children, activity, parent, role, children.legal_moves[first + place])

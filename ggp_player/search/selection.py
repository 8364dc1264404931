"""How one role picks a move on the way down the tree: by UCB1, unless a technique steps in."""

import math
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.jit import inlined, random_below
from gdl.policy import NO_ROLE
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques.table import TECHNIQUES
from ggp_player.search.tree import NONE, UNPROVEN

_JITTER_STEPS = 1024
_PARTS = 12
"""Descents go together if they are at most this part of a node's others, and of a move's visits."""


@by_reference
class Selection(NamedTuple):
    """The settings, random state and scratch with which one thread's kernels search."""

    exploration: NDArray[np.float64]
    """[roles] The constant of UCB1, on goals from 0 to 100."""
    jitter: bool
    """Vary that constant where several roles choose at once. Roles with equal statistics would
    otherwise explore in step, and never see what one gains by departing alone."""
    hurries: bool
    """Let descents go together, in the large rounds of a search under a clock."""
    random_state: NDArray[np.uint64]
    """[1]"""
    user_rule: int
    """The address of a user's rule, which takes the place of UCB1; or 0."""
    user_rule_failed: NDArray[np.bool_]
    """[1]"""
    user_rule_place: NDArray[np.int64]
    """[2] The path and the role for which that rule is being called."""
    even_role: NDArray[np.int64]
    """[1] The role whose moves at the root all get the same effort, or NO_ROLE."""
    own_role: int
    chance_role: int
    """NO_ROLE where every role chooses."""
    solves: bool
    probes: bool
    """Now and then try a random joint move, which the solver needs and UCB1 may have given up."""
    outright_wins: NDArray[np.float64]
    """[roles, roles] For each role, the goals that it prefers to any others."""
    columns: NDArray[np.int64]
    """[techniques, 2] Where each one's arm and node columns begin; NONE if it is not running."""
    parameters: NDArray[np.float64]
    """[techniques]"""
    priors: NDArray[np.float64]
    """[moves, 2] Visits and goals that a move is credited with beyond its own."""
    scores: NDArray[np.float64]
    shares: NDArray[np.int32]
    """Scratch, for as many moves as a role can have."""


class RoleChoice(NamedTuple):
    """A role's choice among its moves at the end of a path."""

    path: int
    node: int
    role: int
    first_arm: int
    moves: int
    descents: int
    weight: int
    """The visits that each descent adds."""
    is_simultaneous: bool


def _call_address(_: Any, address: Any, visits: Any, goal_sums: Any, exploration: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        counts, sums = (
            context.make_array(signature.args[place])(context, builder, args[place])
            for place in (1, 2)
        )
        values = [counts.data, sums.data, counts.nitems, args[3]]
        rule = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        return builder.call(builder.inttoptr(args[0], rule.as_pointer()), values)

    return types.int64(address, visits, goal_sums, exploration), generate


_call_user_rule = intrinsic(_call_address)


def new_selection(
    settings: SearchSettings,
    outright_wins: NDArray[np.float64],
    own_role: int,
    chance_role: int,
    seed: int,
) -> Selection:
    return Selection(
        exploration=np.full(len(outright_wins), float(settings.exploration)),
        jitter=settings.jitter,
        hurries=settings.playouts_per_move is None and settings.batch is None,
        random_state=np.array([seed], np.uint64),
        user_rule=0,
        user_rule_failed=np.zeros(1, np.bool_),
        user_rule_place=np.zeros(2, np.int64),
        even_role=np.array([NO_ROLE]),
        own_role=own_role,
        chance_role=chance_role,
        solves=bool(settings.solver),
        probes=bool(settings.solver),
        outright_wins=outright_wins,
        columns=np.full((len(TECHNIQUES), 2), NONE),
        parameters=np.zeros(len(TECHNIQUES)),
        priors=np.zeros((0, 2)),
        scores=np.zeros(0),
        shares=np.zeros(0, np.int32),
    )


def with_room_for_moves(selection: Selection, moves: int) -> Selection:
    if moves <= len(selection.scores):
        return selection
    return selection._replace(
        priors=np.zeros((moves, 2)), scores=np.zeros(moves), shares=np.zeros(moves, np.int32)
    )


@inlined
def _ucb1(visits: float, goal_sum: float, reach: float) -> float:
    return (goal_sum + reach * math.sqrt(visits)) / visits if visits else math.inf


@inlined
def highest(scores: NDArray[np.float64], moves: int, random_state: NDArray[np.uint64]) -> int:
    """Ties are drawn at random, so that rule order cannot bias play."""
    best, best_score = 0, scores[0]
    for move in range(1, moves):
        is_better = scores[move] > best_score
        best = move if is_better else best
        best_score = scores[move] if is_better else best_score
    ties = 0
    for move in range(moves):
        ties += scores[move] == best_score
    if ties > 1:
        for _ in range(random_below(ties, random_state)):
            best += 1
            while scores[best] != best_score:
                best += 1
    return best


class Arms(NamedTuple):
    """One role's moves at a node. The arrays have shape [n_legal]."""

    visits: NDArray[np.float64]
    goal_sums: NDArray[np.float64]
    proofs: NDArray[np.int8]
    skips_proven: bool
    has_priors: bool
    """Whether `Selection.priors` is filled for these."""


@inlined
def _score(selection: Selection, arms: Arms, move: int, reach: float, weight: int) -> float:
    visits, goal_sum = arms.visits[move], arms.goal_sums[move]
    if arms.skips_proven and arms.proofs[move] != UNPROVEN:
        return -math.inf
    if not arms.has_priors or not selection.priors[move, 0]:
        return _ucb1(visits, goal_sum, reach)
    mean = (goal_sum + selection.priors[move, 1]) / (visits + selection.priors[move, 0])
    return float(mean + reach / math.sqrt(visits + weight + selection.priors[move, 0]))


@inlined
def share_out(
    selection: Selection,
    exploration: float,
    arms: Arms,
    node_visits: float,
    descents: int,
    weight: int,
) -> int:
    """Send `descents` down one role's moves, each by UCB1, where an untried move beats all.

    Each adds `weight` to `arms.visits` and no goals, so it counts as a loss and steers the next one
    elsewhere. Fills `selection.shares`, and returns the last move taken.
    """
    scores, shares, moves = selection.scores, selection.shares, len(arms.visits)
    reach = exploration * math.sqrt(math.log(max(node_visits + (descents - 1) * weight / 2, 1.0)))
    if arms.skips_proven or arms.has_priors:
        for move in range(moves):
            scores[move] = _score(selection, arms, move, reach, weight)
    else:  # The same, in a loop that the compiler can vectorise.
        for move in range(moves):
            scores[move] = _ucb1(arms.visits[move], arms.goal_sums[move], reach)
    for move in range(moves):
        shares[move] = 0
    move, left, most = 0, int(descents), 1 + descents // _PARTS * selection.hurries
    while left:
        together = 1
        if selection.user_rule and moves > 1:
            move = _by_user_rule(selection, exploration, arms.visits, arms.goal_sums)
        else:
            move = highest(scores, moves, selection.random_state)
            if most > 1:
                together = min(left, most, 1 + int(arms.visits[move] / (_PARTS * weight)))
        shares[move] += together
        arms.visits[move] += together * weight
        left -= together
        if left:
            scores[move] = _score(selection, arms, move, reach, weight)
    return move


@inlined
def share_evenly(selection: Selection, arms: Arms, descents: int, weight: int) -> int:
    """Like `share_out`, by the least visited move. For chance that leaves no sampling noise."""
    scores, moves = selection.scores, len(arms.visits)
    for move in range(moves):
        is_settled = arms.skips_proven and arms.proofs[move] != UNPROVEN
        scores[move], selection.shares[move] = -math.inf if is_settled else -arms.visits[move], 0
    move = 0
    for _ in range(descents):
        move = highest(scores, moves, selection.random_state)
        selection.shares[move] += 1
        arms.visits[move] += weight
        scores[move] -= weight
    return move


@inlined
def _by_user_rule(
    selection: Selection,
    exploration: float,
    move_visits: NDArray[np.float64],
    move_goal_sums: NDArray[np.float64],
) -> int:
    move: int = _call_user_rule(selection.user_rule, move_visits, move_goal_sums, exploration)
    if 0 <= move < len(move_visits):
        return move
    selection.user_rule_failed[0] = True
    return 0


@inlined
def exploration_for(selection: Selection, choice: RoleChoice) -> float:
    exploration: float = selection.exploration[choice.role]
    if choice.is_simultaneous and selection.jitter and not selection.user_rule:
        exploration *= 0.5 + random_below(_JITTER_STEPS, selection.random_state) / _JITTER_STEPS
    return exploration

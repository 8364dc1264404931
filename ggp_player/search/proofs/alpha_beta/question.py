"""One question to alpha-beta, and how an answer at a node is passed up towards the root."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.jit import inlined, subkernel
from ggp_player.search.proofs.alpha_beta import bounds
from ggp_player.search.proofs.alpha_beta import nodes as pools
from ggp_player.search.proofs.alpha_beta.bounds import MISSING, Table
from ggp_player.search.proofs.alpha_beta.history import History, note_success
from ggp_player.search.proofs.alpha_beta.nodes import NONE, ROOT, SETTLED, Pool

# Answers.
NO, YES, UNKNOWN, TOO_DEEP, UNSUITED = range(5)
"""A game is unsuited once two roles choose at once, or goals do not add up to 100."""

# The places of `Question.findings`.
ANSWER, CHOICE, POSITIONS, EFFORT = range(4)

MOST_TURNS = 30_000


@by_reference
class Question(NamedTuple):
    """Can the first role force a goal of `wanted` or more?"""

    wanted: int
    table: Table
    history: History
    findings: NDArray[np.int64]
    """The answer, and which legal move gave it if it suits the root's chooser. Then two running
    totals: the positions looked at, and their cost in positions that are handled one by one."""


@inlined
def look_up(question: Question, bucket: int, key: np.uint64) -> tuple[int, int]:
    """Return what the table knows of a state, and the turns that its proof takes."""
    way = bounds.find(question.table, bucket, key)
    if way != MISSING:
        entry = question.table[bucket, way]
        if not entry.lower < question.wanted <= entry.upper:
            return YES if entry.lower >= question.wanted else NO, int(np.int64(entry.turns))
    return UNKNOWN, 0


@subkernel
def settle(question: Question, pool: Pool, number: int, is_reached: bool) -> None:
    """Note a node's answer, and pass it up for as long as it settles the parent too."""
    while True:
        node = pool.nodes[number]
        pools.free_descendants(pool, number)
        node.phase = SETTLED
        bounds.store(question.table, node, question.wanted, is_reached)
        if number == ROOT:
            question.findings[ANSWER] = YES if is_reached else NO
            return
        child, number = number, node.parent
        parent, turns = pool.nodes[number], min(node.turns + 1, MOST_TURNS - 1)
        parent.work += node.work
        if is_reached == (parent.chooser == 0):
            parent.turns = turns
            note_success(question.history, pool, child)
            if number == ROOT:
                question.findings[CHOICE] = node.choice
            continue
        parent.turns = max(parent.turns, turns)
        parent.running, parent.failures = parent.running - 1, parent.failures + 1
        if parent.running:
            return
        if parent.first_waiting != NONE:
            pools.start_next_child(pool, number)
            return

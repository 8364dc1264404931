"""Answer a question by alpha-beta, along many lines of play at once.

Each round expands the nodes at the ends of those lines in one pass of the circuit, and puts their
children in order: by the value net, their history and the fewest replies. Nodes near the end dive
instead.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime.positions import (
    LANES,
    NOBODY,
    SEVERAL,
    Children,
    Stepper,
    add_children,
    can_win_at_once,
    count_legal_moves,
    find_chooser,
    is_terminal,
    score,
    work_out,
)
from gdl.jit import inlined, kernel, subkernel
from gdl.simulator import BEST_GOAL
from ggp_player.search.proofs.alpha_beta import bounds, diving
from ggp_player.search.proofs.alpha_beta import nodes as pools
from ggp_player.search.proofs.alpha_beta.bounds import Codes
from ggp_player.search.proofs.alpha_beta.diving import Divers
from ggp_player.search.proofs.alpha_beta.history import History, merit_of
from ggp_player.search.proofs.alpha_beta.nodes import (
    EXPANDING,
    FREE_COUNT,
    NONE,
    OPEN,
    READY,
    READY_COUNT,
    ROOT,
    Pool,
)
from ggp_player.search.proofs.alpha_beta.question import (
    ANSWER,
    CHOICE,
    EFFORT,
    MOST_TURNS,
    NO,
    POSITIONS,
    TOO_DEEP,
    UNKNOWN,
    UNSUITED,
    YES,
    Question,
    look_up,
    settle,
)
from ggp_player.search.proofs.alpha_beta.splitting import begin_more_lines
from ggp_player.search.tree.memory_hints import prefetch
from ggp_player.search.value_net.forward import Activity, find_log_odds, log_odds_for
from ggp_player.search.value_net.net import Net

_STEP_EFFORT = 20
"""A pass of the circuit costs about as much as handling so many positions."""
_DIVE_STEPS = 16
"""In a round in which all lines dive. More would leave the lanes that finish idle for longer."""
_REPLIES_WEIGHT = 2.0
"""In the net's log-odds, for each factor of e in a child's legal moves."""
_MERIT_MEMORY = 256


@by_reference
class Workspace(NamedTuple):
    children: Children
    keys: NDArray[np.uint64]
    buckets: NDArray[np.int32]
    """[rows of `children`] each"""
    merits: NDArray[np.float32]
    """[moves] How often each has lately been the most promising, when it was legal."""
    codes: Codes
    activity: Activity


@kernel
def search(
    stepper: Stepper,
    net: Net,
    question: Question,
    pool: Pool,
    divers: Divers,
    workspace: Workspace,
    effort: int,
) -> None:
    """Go on until there is an answer, or for about so much more effort."""
    findings, children = question.findings, workspace.children
    end, root = findings[EFFORT] + effort, pool.nodes[ROOT]
    root.bucket, root.key = bounds.address(
        question.table, workspace.codes, stepper, pool.positions, ROOT
    )
    while findings[ANSWER] == UNKNOWN and findings[EFFORT] < end:
        begin_more_lines(stepper, divers, pool)
        _take_ready_nodes(stepper, question, divers, pool, children)
        count, busy = children.used[0], diving.busy_lanes(divers)
        if count > pool.counters[FREE_COUNT]:
            findings[ANSWER] = TOO_DEEP
        _expand_all(stepper, net, question, pool, workspace)
        steps = math.ceil(_DIVE_STEPS * busy / (busy + count + 1))
        if busy:
            diving.go_on(stepper, question, divers, pool, steps)
        findings[POSITIONS] += count
        findings[EFFORT] += count + _STEP_EFFORT * (steps + 1)


@subkernel
def _take_ready_nodes(
    stepper: Stepper, question: Question, divers: Divers, pool: Pool, children: Children
) -> None:
    """Have each dive, or ask for its children, the latest first. Stop at one that has no room."""
    children.used[0] = 0
    while pool.counters[READY_COUNT] and question.findings[ANSWER] == UNKNOWN:
        pool.counters[READY_COUNT] -= 1
        number = pool.ready[pool.counters[READY_COUNT]]
        node = pool.nodes[number]
        if node.phase != READY:
            continue
        # Another line may have reached this state while it waited.
        known, turns = look_up(question, node.bucket, node.key)
        node.turns = 0 if number == ROOT else turns
        if known != UNKNOWN and number != ROOT:
            settle(question, pool, number, known == YES)
            continue
        if diving.should_dive(divers, pool, number) and diving.busy_lanes(divers) < LANES:
            diving.dive(divers, pool, number)
            continue
        node.chooser = find_chooser(stepper, pool.positions, number, children)
        if node.chooser == SEVERAL:
            question.findings[ANSWER] = UNSUITED
        elif node.chooser == NOBODY:
            settle(question, pool, number, stepper.unfinished_goal >= question.wanted)
        elif children.used[0] and children.used[0] + children.legal_counts[node.chooser] > LANES:
            pool.counters[READY_COUNT] += 1
            return
        else:
            node.phase = EXPANDING
            diving.note_expansion(divers, pool, number)
            add_children(children, number, node.chooser)


@subkernel
def _expand_all(
    stepper: Stepper, net: Net, question: Question, pool: Pool, workspace: Workspace
) -> None:
    children, first = workspace.children, 0
    work_out(stepper, pool.positions, children)
    for row in range(children.used[0]):
        if not (can_win_at_once(children, row, 0) or can_win_at_once(children, row, 1)):
            bucket, key = bounds.address(
                question.table, workspace.codes, stepper, children.positions, row
            )
            prefetch(question.table, bucket)
            workspace.buckets[row], workspace.keys[row] = bucket, key
    for end in range(1, children.used[0] + 1):
        number = children.parents[first]
        if end < children.used[0] and children.parents[end] == number:
            continue
        if pool.nodes[number].phase == EXPANDING and question.findings[ANSWER] == UNKNOWN:
            known = _answer_by_children(stepper, question, pool, workspace, first, end)
            if known == UNKNOWN:
                _add_in_order(stepper, net, question.history, pool, workspace, number, first, end)
                pools.start_next_child(pool, number)
            elif known == UNSUITED:
                question.findings[ANSWER] = UNSUITED
            else:
                settle(question, pool, number, known == YES)
        first = end


@inlined
def _answer_by_children(
    stepper: Stepper, question: Question, pool: Pool, workspace: Workspace, first: int, end: int
) -> int:
    """Return a node's answer, if those rows settle it. Each row that is known loses its parent."""
    parents = workspace.children.parents
    number, soonest = parents[first], MOST_TURNS
    node = pool.nodes[number]
    node.phase, node.work = OPEN, end - first
    hoped_for, answer = (YES, NO) if node.chooser == 0 else (NO, YES)
    for row in range(first, end):
        known, turns = _known_at_once(stepper, question, workspace, row)
        if known == UNSUITED:
            return UNSUITED
        if known == UNKNOWN:
            answer = UNKNOWN
            continue
        parents[row], node.turns = NONE, max(node.turns, turns + 1)
        if known == hoped_for and turns < soonest:
            soonest = turns
            if number == ROOT:
                question.findings[CHOICE] = row - first
    if soonest < MOST_TURNS:
        node.turns, answer = soonest + 1, hoped_for
    return answer


@inlined
def _known_at_once(
    stepper: Stepper, question: Question, workspace: Workspace, row: int
) -> tuple[int, int]:
    """Return a child's answer if it needs no search, and the turns that are then left."""
    children = workspace.children
    if is_terminal(stepper, children.positions, row):
        goal = score(stepper, children.positions, row, 0)
        if goal + score(stepper, children.positions, row, 1) != BEST_GOAL:
            return UNSUITED, 0
        return YES if goal >= question.wanted else NO, 0
    if can_win_at_once(children, row, 0):
        return YES, 1
    if can_win_at_once(children, row, 1):
        return NO, 1
    return look_up(question, workspace.buckets[row], workspace.keys[row])


@inlined
def _add_in_order(
    stepper: Stepper,
    net: Net,
    history: History,
    pool: Pool,
    workspace: Workspace,
    number: int,
    first: int,
    end: int,
) -> None:
    """Make nodes of the rows that still have their parent."""
    children, merits, node = workspace.children, workspace.merits, pool.nodes[number]
    find_log_odds(net, stepper, children.positions[first:end], workspace.activity)
    for row in range(first, end):
        merits[children.joint_moves[row, node.chooser]] *= np.float32(1 - 1 / _MERIT_MEMORY)
        if children.parents[row] != NONE:
            replies = np.float32(count_legal_moves(stepper, children.positions, row))
            child_number = pools.new_node(pool, number, children.positions, row)
            child = pool.nodes[child_number]
            child.key, child.bucket = workspace.keys[row], workspace.buckets[row]
            child.choice, child.ply = row - first, node.ply + 1
            child.promise = log_odds_for(net, workspace.activity, row - first, node.chooser)
            child.promise -= _REPLIES_WEIGHT * math.log(replies)
            child.promise += merit_of(history, pool, child_number)
            pools.insert_by_promise(pool, child_number)
    best_row = first + pool.nodes[node.first_child].choice
    merits[children.joint_moves[best_row, node.chooser]] += np.float32(1 / _MERIT_MEMORY)

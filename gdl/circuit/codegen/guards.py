"""Put in blocks the gates that are seldom on.

    may_block = (in_check_from_a1 AND ...) OR (in_check_from_a2 AND ...) OR ...

Each *term* of such an OR is off unless one of its conditions, the guard, is on. The terms of all
ORs that have the same guard form a block, which adds each to a slot that holds its OR's *sum*.
A large AND that is in no OR is the one term of its own sum.
"""

import numpy as np

from gdl.circuit.codegen.plan import NO_BLOCK, Nodes, Plan, in_blocks, joined, unguarded, with_nodes
from gdl.circuit.codegen.sparsity import Moments, quiet_shares
from gdl.circuit.gates.graph import AND, INPUT, OFF, ON
from gdl.loops import Numbers, loop

# In gates.
_ADDING_COST = 1.5
_SUM_COST = 3.0
_TEST_COST = 10.0
_WRONG_GUESS_COST = 30.0
"""Of the processor, about which way a test will go."""

_SCORE_STEPS = 1000


def with_guarded_terms(plan: Plan, quiet: Numbers, sum_slots: range) -> Plan:
    """`quiet` gives each signal's share of the time for which it is off in all lanes."""
    nodes, (readers, owners) = plan.nodes, plan.survey()
    quiet = np.pad(quiet, (0, 2 * len(readers) - len(quiet)))
    # A guard is the better for being quiet, and for being shared.
    sharing = np.where(readers > 1, readers / (readers + 2), 0).repeat(2)
    scores = (_SCORE_STEPS * quiet * sharing).astype(np.int64)
    guards, weights, sums = _find_terms(*nodes[:3], readers, scores)
    terms = np.flatnonzero((guards != OFF) & (sums != 0) & (owners == NO_BLOCK))
    terms = terms[_pays(guards[terms], weights[terms], sums[terms], quiet)]
    _, firsts, places = np.unique(sums[terms], return_index=True, return_inverse=True)
    if not 0 < len(firsts) <= len(sum_slots):  # A tape with more sums is too long to gain.
        return plan

    slots = np.array(sum_slots[: len(firsts)])
    nodes, so_far = with_nodes(nodes, INPUT, OFF, OFF, slots)
    nodes, whole = with_nodes(nodes, INPUT, OFF, OFF, slots)
    stand_ins = np.full(len(nodes.kinds), -1)
    stand_ins[terms] = OFF
    stand_ins[terms[firsts]] = whole
    lefts, rights, own, images, rounds = _replace(*nodes[:3], stand_ins)
    nodes = nodes._replace(lefts=lefts, rights=rights)
    nodes, neither = with_nodes(nodes, AND, so_far[places] ^ 1, own[terms] ^ 1, 0)

    def image(signals: Numbers) -> Numbers:
        return images[signals >> 1] ^ signals & 1

    first_block = plan.writes.blocks.max(initial=NO_BLOCK) + 1
    adding = in_blocks(image(guards[terms]), rounds[terms], neither ^ 1, slots[places], first_block)
    rest = plan.writes._replace(signals=image(plan.writes.signals))
    return Plan(nodes, joined(unguarded(OFF, slots), adding, rest))


def _pays(guards: Numbers, weights: Numbers, sums: Numbers, quiet: Numbers) -> Numbers:
    shares = quiet[guards]
    gains = shares * (weights + 1) - (1 - shares) * _ADDING_COST
    gains -= _SUM_COST / np.maximum(np.bincount(sums, gains > 0)[sums], 1)
    cost = _TEST_COST + _WRONG_GUESS_COST * np.minimum(shares, 1 - shares)
    return (gains > 0) & (np.bincount(guards, np.maximum(gains, 0))[guards] > cost)


@loop
def _find_terms(
    kinds: Numbers, lefts: Numbers, rights: Numbers, readers: Numbers, scores: Numbers
) -> tuple[Numbers, Numbers, Numbers]:
    """Return each node's best guard, the gates that only it needs, and its sum if it is a term.

    An OR is a tree of ANDs with inverted leaves. A sum is named by its signal.
    """
    guards, weights = [OFF] * len(kinds), [0] * len(kinds)
    for node in range(len(kinds)):
        if readers[node] and kinds[node] != INPUT:
            weights[node], best = 1, 0
            for operand in (lefts[node], rights[node]):
                weights[node] += weights[operand >> 1] * (readers[operand >> 1] == 1)
                for guard in (operand, OFF if operand & 1 else guards[operand >> 1]):
                    if kinds[node] == AND and guard > ON and scores[guard] > best:
                        guards[node], best = guard, scores[guard]
    roots, sums = list(range(len(kinds))), list(range(0, 2 * len(kinds), 2))
    for node in range(len(kinds) - 1, 0, -1):
        for operand in (lefts[node], rights[node]):
            if readers[node] and kinds[node] == AND and readers[operand >> 1] == 1:
                sums[operand >> 1] = 2 * roots[node] + 1 if operand & 1 else 0
                roots[operand >> 1] = operand >> 1 if operand & 1 else roots[node]
    return np.asarray(guards, np.int64), np.asarray(weights, np.int64), np.asarray(sums, np.int64)


@loop
def _replace(
    kinds: Numbers, lefts: Numbers, rights: Numbers, stand_ins: Numbers
) -> tuple[Numbers, Numbers, Numbers, Numbers, Numbers]:
    """Have the readers of each term read its stand-in: its sum for one term, and OFF for the rest.

    Also returns each node's own signal, the one that its readers get, and its round: a term must
    wait for the sums that it reads.
    """
    own, images, rounds = [0] * len(kinds), [0] * len(kinds), [0] * len(kinds)
    for node in range(len(kinds)):
        own[node] = 2 * node
        if kinds[node] != INPUT:
            left, right = lefts[node], rights[node]
            rounds[node] = max(rounds[left >> 1], rounds[right >> 1]) + (stand_ins[node] >= 0)
            left, right = images[left >> 1] ^ left & 1, images[right >> 1] ^ right & 1
            lefts[node], rights[node] = left, right
            if kinds[node] == AND and (left == ON or right == ON):
                own[node] = left ^ right ^ ON
            elif kinds[node] == AND and left == right:  # Native code has no copy for this.
                own[node] = left
        images[node] = stand_ins[node] if stand_ins[node] >= 0 else own[node]
    found = np.asarray(own, np.int64), np.asarray(images, np.int64), np.asarray(rounds, np.int64)
    return np.asarray(lefts, np.int64), np.asarray(rights, np.int64), found[0], found[1], found[2]


def warm_up_guards() -> None:
    """Call the loops that a tiny game does not reach."""
    constant = np.zeros(1, np.int64)
    quiet_shares(Nodes(*[constant] * 4), Moments(constant[None], constant))
    _find_terms(*[constant] * 5)
    _replace(*[constant] * 4)

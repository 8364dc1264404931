"""Hand nodes near the end of the game to the circuit's lanes, each to be searched whole."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.by_reference import by_reference
from gdl.circuit.runtime import dives as lanes
from gdl.circuit.runtime.dives import DENIED, DIVING, REACHED, Dives
from gdl.circuit.runtime.positions import LANES, Stepper
from gdl.jit import inlined, subkernel
from ggp_player.search.proofs.alpha_beta import nodes as pools
from ggp_player.search.proofs.alpha_beta.nodes import IN_A_LANE, NONE, ROOT, Pool
from ggp_player.search.proofs.alpha_beta.question import (
    ANSWER,
    POSITIONS,
    UNKNOWN,
    Question,
    settle,
)

_DEPTH = 10
_MOST_STEPS = 600
"""A larger subtree is better searched with a table, and with its moves in order."""
_LEAST_SUCCESS = 0.5
_PLIES = 128
_MEMORY = 32
"""About how many dives `Divers.success` remembers."""
_RECOVERY = 0.0005
"""What a ply's success gains by each node that does not dive, so that some do now and then."""


@by_reference
class Divers(NamedTuple):
    dives: Dives
    owners: NDArray[np.int32]
    """[lanes] The node that each searches, or NONE."""
    ages: NDArray[np.int32]
    """[lanes] In steps."""
    free: NDArray[np.int32]
    """[lanes + 1] A stack of the free lanes, with its height in the last place."""
    success: NDArray[np.float32]
    """For each distance from the root, the share of the latest dives that found an answer."""


def new_divers(stepper: Stepper) -> Divers:
    return Divers(
        lanes.new_dives(stepper, _DEPTH),
        np.full(LANES, NONE, np.int32),
        np.zeros(LANES, np.int32),
        np.arange(LANES + 1, dtype=np.int32),
        np.zeros(_PLIES, np.float32),
    )


@inlined
def busy_lanes(divers: Divers) -> int:
    return int(LANES - divers.free[LANES])


@inlined
def should_dive(divers: Divers, pool: Pool, number: int) -> bool:
    """The root never does, since its best move is wanted."""
    node = pool.nodes[number]
    is_likely = divers.success[node.ply % _PLIES] > _LEAST_SUCCESS
    return bool(is_likely and node.lane == NONE and number != ROOT)


@inlined
def note_expansion(divers: Divers, pool: Pool, number: int) -> None:
    if pool.nodes[number].lane == NONE:
        divers.success[pool.nodes[number].ply % _PLIES] += _RECOVERY


@inlined
def dive(divers: Divers, pool: Pool, number: int) -> None:
    divers.free[LANES] -= 1
    node, lane = pool.nodes[number], divers.free[divers.free[LANES]]
    node.phase, node.lane, divers.owners[lane], divers.ages[lane] = IN_A_LANE, lane, number, 0
    lanes.begin(divers.dives, lane, pool.positions, number)


@subkernel
def go_on(stepper: Stepper, question: Question, divers: Divers, pool: Pool, steps: int) -> None:
    """Take some steps, and free the lanes whose dives have ended or are no longer wanted."""
    dives = divers.dives
    lanes.take_steps(stepper, dives, question.wanted, steps)
    question.findings[POSITIONS] += steps * busy_lanes(divers)
    for lane, number in enumerate(divers.owners):
        if number == NONE:
            continue
        node = pool.nodes[number]
        divers.ages[lane] += steps
        is_wanted = node.phase == IN_A_LANE and node.lane == lane
        if is_wanted and question.findings[ANSWER] == UNKNOWN:
            if lanes.is_marked(dives, DIVING, lane) and divers.ages[lane] < _MOST_STEPS:
                continue
            is_reached = lanes.is_marked(dives, REACHED, lane)
            is_answered = is_reached or lanes.is_marked(dives, DENIED, lane)
            divers.success[node.ply % _PLIES] *= 1 - 1 / _MEMORY
            divers.success[node.ply % _PLIES] += is_answered / _MEMORY
            if is_answered:
                node.work, node.turns = divers.ages[lane], dives.depth + 1
                settle(question, pool, number, is_reached)
            else:
                pools.make_ready(pool, number)
        lanes.stop(dives, lane)
        divers.owners[lane], divers.free[divers.free[LANES]] = NONE, lane
        divers.free[LANES] += 1
    lanes.clear_free_lanes(dives)

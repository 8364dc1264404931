"""From within another kernel, make children of stored states and play each out once."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl.circuit.runtime import playouts
from gdl.circuit.runtime.lanes import Lanes, PlayoutQueue, new_lanes, new_queue, new_totals
from gdl.circuit.runtime.policies import PolicyBuffers, new_buffers
from gdl.circuit.runtime.positions import (
    LANES,
    Children,
    Positions,
    Stepper,
    new_children,
    work_out,
)
from gdl.circuit.runtime.simulator import CircuitSimulator
from gdl.circuit.runtime.wires import Words
from gdl.jit import subkernel
from gdl.policy import Policy
from gdl.simulator import CUT_OFF, DEFAULT_STEP_LIMIT, NO_LEGAL_MOVE, Playouts, Simulator


class Outlook(NamedTuple):
    """One thread's room for a pass of children."""

    stepper: Stepper
    states: Words
    """The simulator's, by handle."""
    children: Children
    lanes: Lanes
    queue: PlayoutQueue
    buffers: PolicyBuffers
    totals: Playouts


def new_outlook(simulator: Simulator) -> Outlook:
    assert isinstance(simulator, CircuitSimulator)
    stepper, rows = simulator.stepper, np.arange(LANES, dtype=np.int32)
    machine, children = stepper.machine, new_children(stepper, LANES)
    return Outlook(
        stepper,
        simulator.states,
        children._replace(winners=children.winners[:0]),
        new_lanes(machine),
        new_queue(children.positions, rows, 1, DEFAULT_STEP_LIMIT),
        new_buffers(machine, Policy(), LANES, DEFAULT_STEP_LIMIT),
        new_totals(machine, LANES),
    )


@subkernel
def play_out_children(
    outlook: Outlook, positions: Positions, goals: NDArray[np.float64], seed: int
) -> None:
    """Fill a row of `positions` and of `goals` for each of `outlook.children`."""
    stepper, states, children, lanes, whole, buffers, totals = outlook
    work_out(stepper, states, children)
    count = children.used[0]
    queue = PlayoutQueue(whole.states, whole.handles[:count], *whole[2:])
    queue.begun[0], queue.shares[:count] = 0, 0
    totals.goal_sums[:count], totals.endings[:count] = 0, 0
    playouts.reset(lanes, seed)
    is_late: Any = np.bool_(False)  # For a literal, numba would compile `play` a second time.
    playouts.play(stepper.machine, lanes, queue, buffers, totals, math.inf, is_late)
    for row in range(count):
        unfinished = totals.endings[row, NO_LEGAL_MOVE] + totals.endings[row, CUT_OFF]
        for role in range(goals.shape[1]):
            goals[row, role] = totals.goal_sums[row, role] + stepper.unfinished_goal * unfinished
        for word in range(positions.shape[1]):
            positions[row, word] = children.positions[row, word]

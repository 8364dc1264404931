"""How often each signal is off in all lanes at once, as far as a few random games can tell.

A wrong guess costs time, and never changes an answer.
"""

from typing import NamedTuple

import numpy as np

from gdl.circuit.codegen.plan import Nodes
from gdl.circuit.gates.graph import AND, INPUT
from gdl.loops import Numbers, loop

MOST_MOMENTS = 24


class Moments(NamedTuple):
    """Turns of the sample games, in order. Each number has a bit for each game."""

    slots: Numbers
    """[moments, slots]"""
    playing: Numbers
    """[moments]"""


def quiet_shares(nodes: Nodes, moments: Moments) -> Numbers:
    """The sample has few games, so a signal counts as on at the moments before and after too."""
    inputs = moments.slots[:, nodes.slots[nodes.kinds == INPUT]]
    active, count = _activity(*nodes[:3], inputs.ravel(), moments.playing), len(moments.playing)
    active = (active | active << 1 | active >> 1) & (1 << count) - 1
    return 1 - np.bitwise_count(active) / count


@loop
def _activity(
    kinds: Numbers, lefts: Numbers, rights: Numbers, inputs: Numbers, playing: Numbers
) -> Numbers:
    """Return, for each signal, a bit for each moment at which it is on in some game."""
    values, active, read = [0] * (2 * len(kinds)), [0] * (2 * len(kinds)), 0
    for moment, games in enumerate(playing):
        for node in range(len(kinds)):
            left, right = values[lefts[node]], values[rights[node]]
            value = left & right if kinds[node] == AND else left ^ right
            if kinds[node] == INPUT:
                value, read = inputs[read] & games, read + 1
            values[2 * node], values[2 * node + 1] = value, value ^ games
            active[2 * node] |= (value != 0) << moment
            active[2 * node + 1] |= (value != games) << moment
    return np.asarray(active, np.int64)

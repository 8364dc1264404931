"""Random games played a step at a time, so that their states can be looked at."""

from collections.abc import Iterator

import numpy as np

from gdl import State
from gdl.simulator import Expansion, Handles, Simulator


def wander(
    simulator: Simulator, start: State, handles: Handles, generator: np.random.Generator
) -> Iterator[tuple[Handles, Expansion]]:
    """Play a game in each handle but the first. After each turn, yield those that have moved."""
    simulator.store(int(handles[0]), start)
    parents, handles = np.full_like(handles[1:], handles[0]), handles[1:]
    if not len(handles):
        return
    expansion = simulator.describe(parents)
    while (goes_on := expansion.legal_counts.min(axis=1) > 0).any():
        counts = expansion.legal_counts
        starts = (np.cumsum(counts) - counts.ravel()).reshape(counts.shape)
        picks = starts[goes_on] + generator.integers(counts[goes_on])
        handles = handles[goes_on]
        expansion = simulator.expand(parents[goes_on], expansion.legal_moves[picks], handles)
        parents = handles
        yield handles, expansion

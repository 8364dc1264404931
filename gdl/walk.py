"""Play a batch of games a turn at a time, so that their moves can be chosen or their states seen.

A playout runs inside the engine from start to end. A walk comes back to Python after each turn.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gdl import runs
from gdl.runs import Places
from gdl.simulator import Expansion, Handles, Simulator
from gdl.terms import State


class Walk:
    """Games that go on side by side. Those that have ended drop out at the next step."""

    def __init__(
        self, simulator: Simulator, starts: Handles, expansion: Expansion, scratch: Handles
    ) -> None:
        """`expansion` describes the `starts`. Game i keeps its later states at `scratch[i]`."""
        self._simulator, self._scratch = simulator, scratch
        self.goals = np.full(expansion.goals.shape, simulator.unfinished_goal)
        """[games, roles] Of the games that have reached a terminal state, they are the rules'."""
        self._arrive(np.arange(len(starts)), starts, expansion)

    def _arrive(self, games: Places, handles: Handles, expansion: Expansion) -> None:
        self.games, self.handles, self.expansion = games, handles, expansion
        """The games that are left, and their states. Each has the same rows."""
        self.is_open = expansion.is_open
        self.goals[games[expansion.terminal]] = expansion.goals[expansion.terminal]

    def step(self, places: Places, goes_on: NDArray[np.bool_] | None = None) -> None:
        """Make the moves at `places` [rows, roles] of `expansion.legal_moves`.

        Only the rows that `goes_on` marks are played, which by default are all the open ones.
        """
        goes_on = self.is_open if goes_on is None else goes_on
        games, moves = self.games[goes_on], self.expansion.legal_moves[places[goes_on]]
        children = self._scratch[games]
        self._arrive(
            games, children, self._simulator.expand(self.handles[goes_on], moves, children)
        )

    def random_places(self, generator: np.random.Generator) -> Places:
        """Return a uniformly random joint move for each row, as `step` takes them."""
        counts = self.expansion.legal_counts
        return runs.starts(counts) + (generator.random(counts.shape) * counts).astype(np.int64)


def random_games(
    simulator: Simulator, start: State, handles: Handles, generator: np.random.Generator
) -> Iterator[tuple[Handles, Expansion]]:
    """Play a game in each handle but the first. After each turn, yield those that have moved."""
    simulator.store(int(handles[0]), start)
    if len(starts := np.full_like(handles[1:], handles[0])):
        walk = Walk(simulator, starts, simulator.describe(starts), handles[1:])
        while walk.is_open.any():
            counts = walk.expansion.legal_counts
            walk.step(runs.starts(counts) + generator.integers(np.maximum(counts, 1)))
            yield walk.handles, walk.expansion

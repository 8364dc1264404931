"""Give alpha-beta a share of each move's time, once the end of the game is within its reach."""

import math
import time
from collections.abc import Callable

from ggp_player.search.alpha_beta.prover import Bounds, Prover
from ggp_player.search.budget import Budget
from ggp_player.search.evaluation import Leaves
from ggp_player.search.techniques.base import Proof, Round, Setup, Technique
from ggp_player.search.value_net.trainer import NetTrainer

_TIME_SHARE = 0.3
_TRAINING_SHARE = 0.15
"""Of a spell's positions, for the net that orders the moves, unless the search trains it."""
_FIRST_SPELL, _SPELL_GROWTH = 50_000, 4
_POSITIONS_PER_PLAYOUT = 100
"""Its budget, where the search has a count of playouts."""
_POSITIONS_PER_SECOND = 5e6
_TABLE_BYTES_PER_POSITION = 32
_REACH = 400
"""It tries where the estimate of its work is within so many times what it can afford."""
_PROBES, _PROBE_TURNS = 64, 64


class Endgame(Technique):
    def start(self, setup: Setup) -> bool:
        if not setup.has_room_for_a_net:
            return False
        self._setup, self._trainer = setup, setup.trainer
        self._prover: Prover | None = None
        self._has_proved = False
        return True

    def study(self, root: Leaves, budget: Budget, share: float) -> Proof | None:
        """A lost game is left to the search, which makes the win hardest to find."""
        if budget.playouts is None:
            seconds = _TIME_SHARE * (budget.deadline - time.monotonic())
            positions, deadline = seconds * _POSITIONS_PER_SECOND, time.monotonic() + seconds
        else:
            positions, deadline = _POSITIONS_PER_PLAYOUT * budget.playouts, math.inf
        if not 1 < positions < math.inf or not (self._has_proved or _is_in_reach(root, positions)):
            return None
        if self._prover is None or self._prover.simulator is not root.simulator:
            table_bytes = min(self._setup.spare_bytes / 2, _TABLE_BYTES_PER_POSITION * positions)
            self._prover = Prover(root.simulator, self._trainer.net, int(table_bytes))
        end = math.inf if budget.playouts is None else self._prover.effort + positions

        def has_time() -> bool:
            return time.monotonic() < deadline and budget.allows_a_round(asking=True)

        bounds = self._narrow(self._prover, root, end, has_time)
        self._has_proved = self._prover.is_value(bounds)
        if self._has_proved and bounds.goals[self._setup.role]:
            return Proof(bounds.best_moves, bounds.goals, bounds.turns)
        return None

    def _narrow(
        self, prover: Prover, root: Leaves, most_effort: float, has_time: Callable[[], bool]
    ) -> Bounds:
        """Train and search in ever longer spells, so that a quick proof waits for little."""
        bounds, spell, end = Bounds(), _FIRST_SPELL, 0.0

        def keep_going() -> bool:
            return prover.effort < end and has_time()

        while True:
            end = min(prover.effort + spell, most_effort)
            bounds = prover.narrow(root.handles, bounds, keep_going)
            is_over = bounds.lower == bounds.upper or prover.is_stuck or not has_time()
            if is_over or prover.effort >= most_effort:
                return bounds
            spell *= _SPELL_GROWTH
            if not self._setup.net_is_being_trained:
                self._trainer.begin_games_at(root)
                self._trainer.train_on(int(_TRAINING_SHARE * spell), has_time)

    def warm_up(self, empty: Round, leaves: Leaves) -> None:
        prover = Prover(leaves.simulator, NetTrainer(leaves).net, table_bytes=0)
        prover.narrow(leaves.handles, Bounds(), lambda: not prover.effort)


def _is_in_reach(root: Leaves, positions: float) -> bool:
    """Alpha-beta looks at about the square root of a tree's positions (Knuth and Moore, 1975)."""
    probe = root.simulator.play_out(
        root.handles, _PROBES, seed=0, step_limit=_PROBE_TURNS, deadline=root.deadline
    )
    width = max(int(root.simulator.describe(root.handles).legal_counts.max()), 2)
    turns = float(probe.length_sums[0]) / _PROBES
    return turns / 2 * math.log(width) < math.log(_REACH * positions)

"""`uct` in a game with one role: a planner takes most of the time, and the tree the rest."""

import dataclasses
import math
import time

from gdl import JointMove, State
from ggp_player.players.base import Clock, Decision, Seat
from ggp_player.players.uct import UctPlayer
from ggp_player.search.puzzles.planner import Planner
from ggp_player.search.settings import SearchSettings

_TREE_SHARE = 0.15
_LONGEST_SLICE = 1.0
"""Seconds for which the two take one turn each."""


class PuzzlePlayer(UctPlayer):
    def __init__(self, seat: Seat, settings: SearchSettings, *, ponders: bool = True) -> None:
        tree_bytes = settings.memory_bytes // 4
        super().__init__(
            seat, dataclasses.replace(settings, memory_bytes=tree_bytes), ponders=ponders
        )
        self.planner = Planner(
            seat.game, seat.state, seed=seat.seed, memory_bytes=settings.memory_bytes - tree_bytes
        )

    def prepare(self, clock: Clock) -> None:
        if clock.deadline < math.inf:
            self._think(clock, offers=False)

    def ponder(self, clock: Clock) -> None:
        if self._ponders:
            self._think(clock, offers=False)

    def observe(self, moves: JointMove) -> None:
        super().observe(moves)
        self.planner.advance(moves[0])

    def choose(self, state: State, clock: Clock) -> Decision:
        if clock.deadline == math.inf:
            raise ValueError("a search needs a deadline, or a number of iterations")
        tried = self._think(clock, offers=True) if len(self.search.moves()) > 1 else 0
        return self._decision(tried)

    def _think(self, clock: Clock, *, offers: bool) -> int:
        def is_wanted(_: int = 0) -> bool:
            return not clock.interrupted()

        tried = 0
        while not (self.planner.is_solved or self.search.solution) and is_wanted():
            if offers:
                clock.offer(self._decision(tried))
            now, seconds = time.monotonic(), min(clock.seconds_left, _LONGEST_SLICE)
            tried += self.search.run(deadline=now + _TREE_SHARE * seconds, keep_going=is_wanted)
            if not self.search.solution:
                tried += self.planner.run(now + seconds, is_wanted)
            if seconds < _LONGEST_SLICE:
                break
        return tried

    def _decision(self, playouts: int) -> Decision:
        """A plan is certain, so it is followed unless the tree expects more."""
        decision, plan = super()._decision(playouts), self.planner.plan
        is_enough = plan and plan.goal > 0 and plan.goal >= (decision.confidence or 0)
        if plan and plan.moves and (is_enough or self.planner.is_solved):
            return decision._replace(move=plan.moves[0], confidence=plan.goal)
        return decision

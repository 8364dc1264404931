"""What a role believes: the states that fit all it has seen, with their probabilities."""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from gdl import Game, Move, State, runs
from gdl.errors import GdlError
from ggp_player.hidden.particles import KEPT_TURNS, ParticleFilter, Particles
from ggp_player.hidden.sight import Sight

_REFILLS_WITHOUT_CLOCK = 24
_REFILLS_BEFORE_DOUBT = 6
"""After so many, every other refill allows that the master has replaced moves of ours."""
_SURE = 1 - 1e-9


class Belief:
    """It is given sights and nothing else. They are taken in at the next `update`.

    When no particle fits a sight, the belief is *refilled*: filtered again from ever earlier turns,
    with other luck. Should time run out first, the states that fit best stand in, and later updates
    go on trying.
    """

    def __init__(self, game: Game, role: int, seed: int | None = None) -> None:
        self._game, self.role = game, role
        self.generator = np.random.default_rng(seed)
        self.sights: list[Sight] = []
        self._first_misfit: int | None = None
        self._begin(game.best_engine())

    @property
    def particles(self) -> Particles:
        return self._by_turn[max(self._by_turn)]

    @property
    def is_consistent(self) -> bool:
        """Whether the particles explain every sight."""
        return self._first_misfit is None

    def add(self, sight: Sight) -> None:
        self.sights.append(sight)

    def update(
        self, deadline: float = math.inf, interrupted: Callable[[], bool] = lambda: False
    ) -> None:
        """Without a deadline, the result depends on the seed and the sights alone."""
        if (engine := self._game.best_engine()) is not self.filter.engine:
            self._begin(engine)
        while (turn := max(self._by_turn)) < len(self.sights):
            after = self._after(self.particles, turn, deadline)
            if after is None:
                self._was_exact = self.particles.is_exact
                self._first_misfit = turn if self._first_misfit is None else self._first_misfit
                after = self._after(self.particles, turn, deadline, is_lenient=True)
            self._keep(turn + 1, after or self.particles._replace(is_exact=False))
            if self._first_misfit == turn:
                self._refill(deadline, interrupted)
        if deadline < math.inf:
            self._refill(deadline, interrupted)

    def guess(self) -> State:
        """Draw one of the states, among those that allow only the moves likeliest to be legal."""
        particles, simulator = self.particles, self.filter.simulator
        shares = self._legal_shares()
        counts, moves = self._own_moves()
        risks = np.bincount(runs.owners(counts), 1 - shares[moves], len(counts))
        odds = np.where(risks <= risks.min() + (1 - _SURE), particles.weights, 0)
        handle = self.generator.choice(particles.handles, p=odds / odds.sum())
        return simulator.state(int(handle))

    def safest_moves(self) -> list[Move]:
        """Return the moves that are legal in most states. Sound rules make that all of them."""
        shares = self._legal_shares()
        numbers = np.flatnonzero((shares >= _SURE * shares.max(initial=0)) & (shares > 0))
        return sorted(map(self.filter.simulator.move, numbers.tolist()))

    def states(self) -> dict[State, float]:
        """Return each state with its probability."""
        found: dict[State, float] = defaultdict(float)
        handles, weights = self.particles.handles.tolist(), self.particles.weights.tolist()
        for handle, weight in zip(handles, weights, strict=True):
            found[self.filter.simulator.state(handle)] += weight
        return dict(found)

    def known(self) -> State:
        """Return the fluents that hold in all of the states."""
        simulator, handles = self.filter.simulator, self.particles.handles
        everywhere = np.bincount(simulator.fluent_numbers(handles)[1]) == len(handles)
        return frozenset(map(simulator.fluent, np.flatnonzero(everywhere).tolist()))

    def _own_moves(self) -> tuple[runs.Counts, runs.Counts]:
        expansion = self.filter.simulator.describe(self.particles.handles)
        starts, counts = runs.starts(expansion.legal_counts), expansion.legal_counts[:, self.role]
        return counts, expansion.legal_moves[runs.spans(starts[:, self.role], counts)]

    def _legal_shares(self) -> runs.Reals:
        counts, moves = self._own_moves()
        if not len(moves):
            raise GdlError(f"the rules give {self._game.roles[self.role]} no legal move")
        return runs.totals(moves, np.repeat(self.particles.weights, counts))

    def _begin(self, engine: Game) -> None:
        self.filter = ParticleFilter(engine, self.role, self.generator)
        self._by_turn = {0: self.filter.start}
        self._first_misfit = None
        self._was_exact = False
        self._refills = 0

    def _after(
        self, before: Particles, turn: int, deadline: float, **leeway: bool
    ) -> Particles | None:
        """The result goes to the one of its turn's two places that holds nothing."""
        place, size = 2 * ((turn + 1) % KEPT_TURNS), self.filter.size
        place += any(each.handles[0] == 1 + place * size for each in self._by_turn.values())
        return self.filter.after(before, self.sights[turn], place, deadline, **leeway)

    def _keep(self, turn: int, particles: Particles) -> None:
        self._by_turn[turn] = particles
        if turn > KEPT_TURNS:
            self._by_turn.pop(turn - KEPT_TURNS, None)

    def _refill(self, deadline: float, interrupted: Callable[[], bool]) -> None:
        attempts = range(_REFILLS_WITHOUT_CLOCK) if deadline == math.inf else itertools.count()
        for _ in attempts:
            if self._first_misfit is None or time.monotonic() > deadline or interrupted():
                return
            may_doubt = not all(sight.is_sure for sight in self.sights)
            if self._was_exact and not may_doubt:
                return  # The master has other rules than ours.
            self._refills += 1
            is_time = self._refills > _REFILLS_BEFORE_DOUBT and self._refills % 2 == 1
            doubts = may_doubt and (self._was_exact or is_time)
            # 1, 2, 1, 4, 1, 2, 1, 8... Each distance gets about the same time.
            back = self._refills & -self._refills
            earlier = [turn for turn in self._by_turn if turn <= self._first_misfit - back]
            self._filter_again(0 if doubts else max(earlier, default=0), deadline, doubts)

    def _filter_again(self, first: int, deadline: float, doubts: bool) -> None:
        """Keep the result if it explains more sights than the present particles do."""
        found, last = {first: self._by_turn[first]}, max(self._by_turn)
        for turn in range(first, last):
            doubts_move = doubts and not self.sights[turn].is_sure
            after = self._after(found[turn], turn, deadline, doubts_move=doubts_move)
            if after is None or time.monotonic() > deadline:
                break
            found[turn + 1] = after
        reached = max(found)
        if reached <= (self._first_misfit or 0):
            return
        self._first_misfit, self._refills = None if reached == last else reached, 0
        self._was_exact = found[reached].is_exact
        self._by_turn = {turn: each for turn, each in self._by_turn.items() if turn < first}
        for turn, particles in ({0: self.filter.start} | found).items():
            self._keep(turn, particles)
        for turn in range(reached, last):
            after = self._after(self.particles, turn, deadline, is_lenient=True)
            self._keep(turn + 1, after or self.particles._replace(is_exact=False))

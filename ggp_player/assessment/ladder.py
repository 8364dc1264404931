"""The matches of an assessment: experiments at ever larger budgets, for as long as time allows.

On each *rung* of the ladder a player meets itself, which shows the game's balance, and the player
of the rung below, which shows its depth.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ggp_player.assessment.workbook import Workbook
from ggp_player.experiments import Experiment
from ggp_player.experiments.folder import Folder
from ggp_player.experiments.pools import Pool
from ggp_player.experiments.results import Results, load_results
from ggp_player.experiments.runner import play_schedule, schedule_in

PLAYOUTS = (0, *(2 * 8**rung for rung in range(1, 8)))
"""For a move, on each rung. The first plays at random."""
_MOST_ONE_BY_ONE = 1024
"""Up to here `plain` is the quicker search, since the rounds of `uct` would be nearly empty."""
_FEWEST_MATCHES = 20
"""A rung that could not have about so many against each opponent is not begun."""
_MOST_MATCHES_A_SECOND = 8
_FEWEST_BATCHES = 20
_LEAST_SECONDS = 0.001
_STRONG_MATCHES = 16
_OVERRUN = 1.3


class Pairing(NamedTuple):
    rung: int
    is_step: bool
    """Against the rung below, and not against itself."""

    def __str__(self) -> str:
        return f"{'step' if self.is_step else 'level'}-{PLAYOUTS[self.rung]}"


def skill(rung: int) -> str:
    return f"{PLAYOUTS[rung]:,} playouts" if rung else "random"


def _spec(rung: int) -> str:
    kind = "uct:" if PLAYOUTS[rung] > _MOST_ONE_BY_ONE else "plain:solver=true,"
    return f"{kind}iterations={PLAYOUTS[rung]}" if rung else "random"


class Ladder:
    def __init__(self, workbook: Workbook, seed: int) -> None:
        self._workbook, self._seed = workbook, seed
        self._has_rivals = workbook.rulesheet.seat_count > 1
        self._seconds: dict[str, list[float]] = workbook.entries.setdefault("seconds", {})
        """For each pairing: what its matches took, and the least that one of them has."""
        self.results = {
            each: load_results(self.folder(each))
            for rung in range(len(PLAYOUTS))
            for each in self._pairings(rung)
            if str(each) in self._seconds and Folder(self.folder(each)).has_matches()
        }

    @property
    def levels(self) -> list[Results]:
        """Each rung's matches against itself."""
        return [found for each, found in sorted(self.results.items()) if not each.is_step]

    @property
    def steps(self) -> list[Results]:
        return [found for each, found in sorted(self.results.items()) if each.is_step]

    @property
    def strong_rung(self) -> int:
        """The highest that has enough matches to speak of."""
        counts = [len(each.outcomes) for each in self.levels]
        return max((n for n, count in enumerate(counts) if count >= _STRONG_MATCHES), default=0)

    def folder(self, pairing: Pairing) -> Path:
        return self._workbook.folder / str(pairing)

    def climb(self, pool: Pool, seconds: float, tell: Callable[[str], None]) -> None:
        """Play until the matches of all runs have taken so long. Higher rungs get more of it."""
        most = max(int(_MOST_MATCHES_A_SECOND * seconds), _FEWEST_MATCHES)
        while (left := seconds - self._spent) > 0 or self._is_short_of_matches(seconds):
            rungs = len(self.levels) + self._can_afford_a_rung(left)
            pairings = (each for rung in range(rungs) for each in self._pairings(rung))
            if not (wanted := [each for each in pairings if self._matches(each) < most]):
                return
            top = Pairing(max(rungs - 1, 0), is_step=False)
            pairing = min(wanted, key=self._share_had) if left > 0 else top
            played, cost = self._matches(pairing), self._taken(pairing)[1]
            more = min(min(left, seconds / _FEWEST_BATCHES) / cost, played, most - played)
            self._play(pool, pairing, played + 2 * math.ceil(max(more, pool.window()) / 2), tell)

    @property
    def _spent(self) -> float:
        return sum(self._taken(each)[0] for each in self.results)

    def _is_short_of_matches(self, seconds: float) -> bool:
        """The top rung may overrun a little, since with too few matches it would be wasted."""
        top = Pairing(max(len(self.levels) - 1, 0), is_step=False)
        return self._matches(top) < _STRONG_MATCHES and self._spent < _OVERRUN * seconds

    def _pairings(self, rung: int) -> list[Pairing]:
        return [Pairing(rung, False), Pairing(rung, True)][: 1 + (rung > 0 and self._has_rivals)]

    def _matches(self, pairing: Pairing) -> int:
        return len(self.results[pairing].outcomes) if pairing in self.results else 0

    def _taken(self, pairing: Pairing) -> list[float]:
        return self._seconds[str(pairing)] if pairing in self.results else [0.0, math.inf]

    def _share_had(self, pairing: Pairing) -> float:
        """Each rung is due twice the time of the one below, and its balance twice its step's."""
        if not (matches := self._matches(pairing)):
            return 0.0
        return float(matches * self._taken(pairing)[1] / 2 ** (pairing.rung - pairing.is_step))

    def _can_afford_a_rung(self, seconds: float) -> bool:
        """Eight times the playouts may cost far less than eight times, by filling more lanes."""
        costs = [self._taken(Pairing(rung, False))[1] for rung in range(len(self.levels))]
        if not costs or len(costs) == len(PLAYOUTS):
            return not costs
        growth = min(max(2 * costs[-1] / costs[-2], 2), 8) if len(costs) > 2 else 2
        return _FEWEST_MATCHES * len(self._pairings(1)) * growth * costs[-1] < seconds

    def _play(
        self, pool: Pool, pairing: Pairing, matches: int, tell: Callable[[str], None]
    ) -> None:
        rungs = [pairing.rung, pairing.rung - 1][: 1 + pairing.is_step]
        players, seed = list(map(_spec, rungs)), self._seed + 2 * pairing.rung + pairing.is_step
        plan = Experiment(games=[self._workbook.rules], players=players, matches=matches, seed=seed)
        folder, (spent, cost) = Folder(self.folder(pairing)), self._taken(pairing)
        before, task = self._matches(pairing), " against ".join(map(skill, rungs))
        began, ends = time.monotonic(), list[float]()

        def note(results: Results) -> None:
            ends.extend([time.monotonic()] * (len(results.outcomes) - before - len(ends)))
            tell(task)

        self.results[pairing] = play_schedule(schedule_in(folder, plan), folder, pool, note)
        seconds = time.monotonic() - began
        # The first match may have waited for a job to start, which is not counted.
        each = (ends[-1] - ends[0]) / (len(ends) - 1) if len(ends) > 1 else seconds
        seconds = min(seconds, _OVERRUN * each * len(ends))
        self._seconds[str(pairing)] = [spent + seconds, max(min(cost, each), _LEAST_SECONDS)]
        self._workbook.save()

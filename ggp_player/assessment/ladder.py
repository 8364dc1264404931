"""The matches of an assessment: experiments at ever larger budgets, for as long as time allows.

On each *rung* of the ladder a player meets itself, which shows the game's balance, and the player
of the rung below, which shows its depth.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterable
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
LOWEST_STRONG_RUNG = 3
_FEWEST_MATCHES = 20
"""A pairing that could not have about so many is not begun."""
_FEWEST_ABOVE_STRONG = 100
"""For a level. Once play is strong, a narrow interval says more than yet more skill: a lead such
as 55 to 45 takes hundreds of matches to show, and the gain of a step only a few."""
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
        pairings = (each for rung in range(len(PLAYOUTS)) for each in self._pairings(rung))
        folders = {each: Folder(self.folder(each)) for each in pairings}
        stored = {each: load_results(own) for each, own in folders.items() if own.has_matches()}
        self.results = {each: found for each, found in stored.items() if found.outcomes}

    @property
    def levels(self) -> list[Results]:
        """Each rung's matches against itself."""
        return self._up_to_a_gap(Pairing(rung, False) for rung in itertools.count())

    @property
    def steps(self) -> list[Results]:
        return self._up_to_a_gap(Pairing(rung, True) for rung in itertools.count(1))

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
            pairings = [each for rung in range(len(self.levels)) for each in self._pairings(rung)]
            pairings += self._of_the_next_rung(left)
            wanted = [e for e in pairings if self._matches(e) < most or not self._is_timed(e)]
            if not wanted:
                return
            pairing = min(wanted, key=self._share_had) if left > 0 else self._top
            played, cost = self._matches(pairing), self._taken(pairing)[1]
            more = min(min(left, seconds / _FEWEST_BATCHES) / cost, played, most - played)
            pairs = math.ceil((played + max(more, pool.window())) / 2)
            self._play(pool, pairing, 2 * pairs, tell)

    @property
    def _spent(self) -> float:
        return sum(self._taken(each)[0] for each in self.results)

    @property
    def _top(self) -> Pairing:
        return Pairing(max(len(self.levels) - 1, 0), is_step=False)

    def _is_short_of_matches(self, seconds: float) -> bool:
        """The top rung may overrun a little, since with too few matches it would be wasted."""
        return self._matches(self._top) < _STRONG_MATCHES and self._spent < _OVERRUN * seconds

    def _up_to_a_gap(self, pairings: Iterable[Pairing]) -> list[Results]:
        """A place in the list must stand for its rung, even if a folder has been deleted."""
        return [self.results[e] for e in itertools.takewhile(self.results.__contains__, pairings)]

    def _pairings(self, rung: int) -> list[Pairing]:
        level, step = Pairing(rung, is_step=False), Pairing(rung, is_step=True)
        return [level, step] if rung and self._has_rivals else [level]

    def _is_timed(self, pairing: Pairing) -> bool:
        """Matches may have no times, if their first batch was killed or the workbook deleted."""
        return pairing in self.results and str(pairing) in self._seconds

    def _matches(self, pairing: Pairing) -> int:
        return len(self.results[pairing].outcomes) if pairing in self.results else 0

    def _taken(self, pairing: Pairing) -> list[float]:
        return self._seconds[str(pairing)] if self._is_timed(pairing) else [0.0, math.inf]

    def _share_had(self, pairing: Pairing) -> float:
        """Each rung is due twice the time of the one below, and its step a quarter as much."""
        if not self._is_timed(pairing):
            return 0.0
        seconds = self._matches(pairing) * self._taken(pairing)[1]
        return float(seconds / 2 ** (pairing.rung - 2 * pairing.is_step))

    def _of_the_next_rung(self, seconds: float) -> list[Pairing]:
        """Return those that there is time for. A step may go one rung above the levels."""
        costs = [self._taken(Pairing(rung, False))[1] for rung in range(len(self.levels))]
        if (rung := len(costs)) in (0, len(PLAYOUTS)):
            return [] if rung else self._pairings(0)
        level, *steps = self._pairings(rung)
        # Eight times the playouts may cost far less than eight times, by filling more lanes.
        growth = min(max(2 * costs[-1] / costs[-2], 2), 8) if rung > 2 else 2
        due = (1 + len(steps)) * growth * costs[-1]
        if _FEWEST_MATCHES * due >= seconds:
            return [each for each in steps if each in self.results]
        if rung <= LOWEST_STRONG_RUNG or not steps:
            return [level, *steps]
        # A level has two such searches to the step's one, and gets about half of the time.
        is_affordable = _FEWEST_ABOVE_STRONG * 4 * self._taken(steps[0])[1] < seconds
        return [level, *steps] if is_affordable else steps

    def _play(
        self, pool: Pool, pairing: Pairing, matches: int, tell: Callable[[str], None]
    ) -> None:
        rungs = [pairing.rung, pairing.rung - 1] if pairing.is_step else [pairing.rung]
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
        if later := sum(end > ends[0] for end in ends):
            each = (ends[-1] - ends[0]) / later
        else:  # All came back together.
            each = seconds / max(len(ends), 1)
        seconds = min(seconds, _OVERRUN * each * len(ends))
        self._seconds[str(pairing)] = [spent + seconds, max(min(cost, each), _LEAST_SECONDS)]
        self._workbook.save()

"""Play the matches that an experiment's folder still lacks."""

import concurrent.futures
import dataclasses
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager

from ggp_player.errors import UsageError
from ggp_player.experiments.design import Fixture
from ggp_player.experiments.folder import Folder, Outcome, read_outcome
from ggp_player.experiments.pools import Pool, dask_pool, local_pool
from ggp_player.experiments.results import Results, load_results
from ggp_player.experiments.schedule import Schedule, Task, make_schedule
from ggp_player.experiments.settings import Experiment
from ggp_player.experiments.swiss import next_round
from ggp_player.match.master import check_remote_players
from ggp_player.plumbing.files import AnyPath
from ggp_player.records.match_record import TIMEOUT

_LOOKAHEAD = 200
"""How many matches may be passed over because their remote player is busy."""

_SHORT_PATIENCE = 4.0
"""Seconds. A player that has hung once is likely to again, and is not waited for as long."""


def run_experiment(
    experiment: Experiment,
    out: AnyPath,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    on_progress: Callable[[Results], None] = lambda results: None,
) -> Results:
    """Start, resume or extend the experiment in the folder `out`, and return all its results."""
    schedule = schedule_in(Folder(out), experiment)
    with open_pool(jobs, scheduler, schedule.is_timed) as pool:
        return play_schedule(schedule, Folder(out), pool, on_progress)


def schedule_in(folder: Folder, experiment: Experiment) -> Schedule:
    schedule = make_schedule(experiment)
    check_remote_players(schedule.specs)
    return schedule.continuing(folder.read_settings()[0]) if folder.has_matches() else schedule


def open_pool(jobs: int, scheduler: str | None, is_timed: bool) -> AbstractContextManager[Pool]:
    return dask_pool(scheduler, is_timed) if scheduler else local_pool(jobs, is_timed)


class Steward:
    """Decides what a schedule leaves open. This one leaves an absent player's matches for later."""

    def admit(self, fixture: Fixture, task: Task, results: Results) -> Task | None:
        """Return the match as it is to be played now, or None to pass it over."""
        return None if results.absent.keys() & results.design.lineup(fixture) else task

    def settle(self, outcome: Outcome, record: bytes, results: Results) -> bytes | None:
        """Return the record as it is to be stored, or None to drop it."""
        for player in outcome.absent:
            name = f"{results.design.players[player].label}: "
            own = (cause for cause in outcome.causes if cause.startswith(name))
            results.absent[player] = next(own, f"{name}it sends no moves")
            results.causes[results.absent[player]] += 1
        return None if outcome.absent else record

    def draw(self, results: Results) -> list[tuple[int, int]]:
        """Return the pairs of the next Swiss round, or none to end the run."""
        return [] if results.absent else next_round(results)


def play_schedule(
    schedule: Schedule,
    folder: Folder,
    pool: Pool,
    on_progress: Callable[[Results], None],
    steward: Steward | None = None,
) -> Results:
    steward = steward or Steward()
    with folder.claim(schedule.design):
        while True:
            results = load_results(folder)
            on_progress(results)
            _Run(schedule, pool, folder, results, steward).finish(on_progress)
            design = results.design
            if len(design.pairings) >= design.swiss or not (pairs := steward.draw(results)):
                return results
            schedule = dataclasses.replace(schedule, design=design.with_round(pairs))
            folder.write_settings(schedule.design, results.runs)


class _Run:
    """Keeps a pool supplied with matches, and saves each record as it comes back."""

    def __init__(
        self, schedule: Schedule, pool: Pool, folder: Folder, results: Results, steward: Steward
    ) -> None:
        self._steward = steward
        self._schedule, self._pool, self._folder, self._results = schedule, pool, folder, results
        self._fixtures = schedule.design.fixtures()
        self._held_back: deque[Fixture] = deque()
        self._playing: dict[Future[bytes], Task] = {}
        self._submitted: dict[int, int] = {}
        """The number of each matchup's latest match."""
        self._have_hung: set[int] = set()

    def finish(self, on_progress: Callable[[Results], None]) -> None:
        while self._submit_more():
            done, _ = concurrent.futures.wait(self._playing, return_when="FIRST_COMPLETED")
            # Save what has finished before raising any other match's error.
            for future in sorted(done, key=lambda each: each.cancelled() or bool(each.exception())):
                self._save(self._record(future, self._playing.pop(future)))
            on_progress(self._results)

    def _save(self, record: bytes) -> None:
        design, results = self._schedule.design, self._results
        outcome = read_outcome(record, self._folder.lines + 1, design)
        if kept := self._steward.settle(outcome, record, results):
            self._folder.append(kept)
        if outcome.absent:
            return
        if outcome.goals is None:
            seats = zip(design.lineup(outcome.fixture), outcome.faults, strict=True)
            self._have_hung.update(player for player, faults in seats if faults.endswith(TIMEOUT))
        results.add(outcome)

    def _record(self, future: "Future[bytes]", task: Task) -> bytes:
        try:
            return future.result()
        except self._pool.crashes as error:
            return task.crashed(str(error))
        except concurrent.futures.CancelledError:
            raise UsageError("the cluster has gone away; the same command resumes") from None

    def _is_wanted(self, fixture: Fixture) -> bool:
        """A group that has begun is played to its end, even if an SPRT has ended meanwhile."""
        matchup, number = fixture
        follows = self._submitted.get(matchup) == number - 1
        if follows and number % self._schedule.design.group_size(matchup):
            return fixture not in self._results.outcomes
        return self._results.is_wanted(fixture)

    def _submit_more(self) -> bool:
        """Fill the pool's window, and return whether any match is being played."""
        waiting, self._held_back = self._held_back, deque()
        window = self._pool.window()
        while len(self._playing) < window and len(self._held_back) < _LOOKAHEAD:
            fixture = waiting.popleft() if waiting else next(self._fixtures, None)
            if fixture is None:
                break
            players = self._schedule.design.lineup(fixture)
            if not self._is_wanted(fixture):
                continue
            task = self._schedule.task(fixture)
            if self._have_hung.intersection(players):
                hurried = dataclasses.replace(task.settings, patience=_SHORT_PATIENCE)
                task = task._replace(settings=hurried)
            remotes = {spec for spec in task.specs if spec.is_remote}
            if remotes and any(remotes & {*other.specs} for other in self._playing.values()):
                self._held_back.append(fixture)
            elif admitted := self._steward.admit(fixture, task, self._results):
                self._playing[self._pool.submit(admitted)] = admitted
                self._submitted[fixture.matchup] = fixture.number
        self._held_back += waiting
        return bool(self._playing)

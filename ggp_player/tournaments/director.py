"""Run a tournament: call the roll, award forfeits and byes, and draw the rounds."""

import contextlib
import dataclasses
import itertools
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ggp_player.experiments.design import Design, Fixture
from ggp_player.experiments.folder import SETTINGS_FILE, Folder, Outcome, by_seat, read_outcome
from ggp_player.experiments.pools import local_pool
from ggp_player.experiments.results import Results
from ggp_player.experiments.runner import Steward, play_schedule
from ggp_player.experiments.schedule import Schedule, Task
from ggp_player.experiments.swiss import next_round
from ggp_player.experiments.watchdog import Glimpse
from ggp_player.match.failures import is_absent
from ggp_player.plumbing.cores import available_cores
from ggp_player.plumbing.files import reserved
from ggp_player.plumbing.outputs import TOURNAMENT_FOLDER, has_content
from ggp_player.protocol import client, messages
from ggp_player.records.match_record import TIMEOUT, new_match_id
from ggp_player.tournaments.entries import Tournament, continued, schedule_of
from ggp_player.tournaments.ledger import Ledger
from ggp_player.tournaments.points import Row, Score, points_of, score_of, table_of

RECORDS_FOLDER = "records"

_RECALL_SECONDS = 5.0
"""An absent entrant is not called again sooner, since a call to a dead host takes its time."""
_ABORT_SECONDS = 2.0
_CALLS_AT_ONCE = 64


@contextlib.contextmanager
def directing(tournament: Tournament, out: Path) -> Iterator["Director"]:
    """Open the tournament in a folder, new or not, and keep other runs out until the block ends."""
    schedule = schedule_of(tournament.experiment)
    TOURNAMENT_FOLDER.claim(out)
    with reserved(out / TOURNAMENT_FOLDER.marker, f"a tournament is already running in {out}"):
        yield Director(tournament.title, schedule, out)


class Director(Steward):
    """One thread runs it. Others may read it, by copying a dictionary before they go through it."""

    def __init__(self, title: str, schedule: Schedule, out: Path) -> None:
        self.title, self.out, self.folder = title, out, Folder(out / RECORDS_FOLDER)
        self.schedule, self.ledger = schedule, Ledger()
        self._ledger_path = out / TOURNAMENT_FOLDER.marker
        if earlier := self._earlier_design():
            self.schedule = continued(self.schedule, earlier)
        self.design = self.schedule.design
        self.results = Results(self.design, [])
        self.absent: dict[int, str] = {}
        """Why each entrant could not be reached when it was last called."""
        self.boards: dict[Fixture, Glimpse] = {}
        """The matches in play."""
        self.is_over = False
        self._played: dict[Fixture, Score] = {}
        self._ignored: set[Fixture] = set()
        """The matches that an entrant did not play although it listens. One try a run will do."""
        self._called_at: dict[int, float] = {}
        self._match_ids: dict[Fixture, str] = {}
        self._has_begun = False

    def scores(self) -> dict[Fixture, Score]:
        forfeits, lineup = self.ledger.forfeits.copy(), self.design.lineup
        return {f: score_of(lineup(f), None, who) for f, who in forfeits.items()} | self._played

    def table(self) -> list[Row]:
        return table_of(self.design, list(self.scores().values()), self.ledger.byes)

    def call_the_roll(self) -> None:
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as threads:
            list(threads.map(self._call, range(len(self.design.players))))

    def run(self, jobs: int | None, on_progress: Callable[[], None] = lambda: None) -> None:
        """Play what is left. By default, there is a job for each core that can be kept busy."""
        local = [spec for spec in self.schedule.specs if not spec.is_remote]
        is_timed = dataclasses.replace(self.schedule, specs=local).is_timed
        if jobs is None:
            jobs = min(available_cores(), max(len(self.design.players) // 2, 1))

        def note(results: Results) -> None:
            self.results, self.design = results, results.design
            if not self._has_begun:
                self._resume()
            on_progress()

        try:
            with local_pool(jobs, is_timed, self._look_on) as pool:
                play_schedule(self.schedule, self.folder, pool, note, self)
        finally:
            if self._has_begun:
                self._abort_matches()
        self.is_over = True

    def admit(self, fixture: Fixture, task: Task, results: Results) -> Task | None:
        if fixture in self._played or fixture in self._ignored:
            return None
        lineup = self.design.lineup(fixture)
        if absent := tuple(player for player in lineup if not self._is_there(player)):
            # A winner by forfeit need not stay, but one who comes back is no longer to blame.
            before = self.ledger.forfeits.get(fixture, absent)
            self.ledger.forfeits[fixture] = tuple(n for n in before if n in absent) or before
            return None
        match_id = new_match_id("match" if self.design.scramble else task.game_name)
        self._match_ids[fixture], self.ledger.in_play[match_id] = match_id, lineup
        self._save_ledger()
        return task._replace(settings=dataclasses.replace(task.settings, match_id=match_id))

    def settle(self, outcome: Outcome, record: bytes, results: Results) -> bytes | None:
        fixture, score = outcome.fixture, self._score(outcome, record)
        self.boards.pop(fixture, None)
        del self.ledger.in_play[self._match_ids.pop(fixture)]
        for player in outcome.absent:
            self._call(player)
        if score is None:
            self.ledger.forfeits.setdefault(fixture, outcome.absent)
            if self.absent.keys().isdisjoint(outcome.absent):
                self._ignored.add(fixture)
            return None
        self._played[fixture] = score
        for player in self.design.lineup(fixture):
            if (spec := self.schedule.specs[player]).is_remote:
                address, stand_in = map(json.dumps, (str(spec), self.design.players[player].spec))
                record = record.replace(address.encode(), stand_in.encode())
        return record

    def draw(self, results: Results) -> list[tuple[int, int]]:
        points = points_of(self.design, self.scores().values(), self.ledger.byes)
        if pairs := next_round(results, list(map(float, points))):
            self.call_the_roll()
            unpaired = set(range(len(points))).difference(*pairs, self.absent)
            self.ledger.byes.append(sorted(unpaired))
            self._save_ledger()
        return pairs

    def _earlier_design(self) -> Design | None:
        """While no match has been played, other settings simply begin another tournament."""
        if not has_content(self.folder.path / SETTINGS_FILE):
            return None
        earlier, design = self.folder.read_settings()[0], self.schedule.design
        names = ("players", "games", "budgets", "swiss", "gauntlet", "matches")
        is_same = all(getattr(earlier, name) == getattr(design, name) for name in names)
        if is_same or self.folder.has_matches():
            return earlier
        self._ledger_path.unlink(missing_ok=True)
        return None

    def _resume(self) -> None:
        if has_content(self._ledger_path):
            self.ledger = Ledger.read(self._ledger_path, self.design)
        for line, record in enumerate(self.folder.match_lines(), start=1):
            # The folder has reported any damaged line.
            with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
                outcome = read_outcome(record, line, self.design)
                if score := self._score(outcome, record):
                    self._played.setdefault(outcome.fixture, score)
        self._has_begun = True
        self._abort_matches()

    def _score(self, outcome: Outcome, record: bytes) -> Score | None:
        """Return None if an entrant never turned up. One that has moved cannot undo the match."""
        lineup, forfeiters = self.design.lineup(outcome.fixture), []
        if any(outcome.faults):
            fields = json.loads(record)
            errors = by_seat(list(zip(*fields["errors"], strict=True)), fields)
            for player, own in zip(lineup, errors, strict=True):
                if player in outcome.absent and all(own[1:]):
                    return None
                has_hung = outcome.goals is None and not outcome.absent and own[-1] == TIMEOUT
                if has_hung or is_absent(own, has_ended=True):
                    forfeiters.append(player)
        return score_of(lineup, outcome.goals, forfeiters, outcome.line)

    def _look_on(self, task: Task, glimpse: Glimpse) -> None:
        self.boards[self.design.fixture_of(task.details)] = glimpse

    def _is_there(self, player: int) -> bool:
        if player in self.absent and time.monotonic() > self._called_at[player] + _RECALL_SECONDS:
            self._call(player)
        return player not in self.absent

    def _call(self, player: int) -> None:
        try:
            if (spec := self.schedule.specs[player]).is_remote:
                client.connect_once(spec.name)
            self.absent.pop(player, None)
        except OSError as error:
            self.absent[player] = str(error.strerror or error)
        self._called_at[player] = time.monotonic()

    def _abort_matches(self) -> None:
        """A remote player stays busy with a match that was cut short, until it is told."""

        def abort(match_id: str, player: int) -> None:
            if (spec := self.schedule.specs[player]).is_remote and player not in self.absent:
                with contextlib.suppress(OSError):
                    client.send(spec.name, messages.Abort(match_id), _ABORT_SECONDS)

        with ThreadPoolExecutor(_CALLS_AT_ONCE) as threads:
            for match_id, lineup in self.ledger.in_play.items():
                threads.map(abort, itertools.repeat(match_id), lineup)
        self.ledger.in_play.clear()
        self.boards.clear()
        self._save_ledger()

    def _save_ledger(self) -> None:
        """A forfeit is struck out only here, when the record that replaces it is stored."""
        for fixture in self.ledger.forfeits.keys() & self.results.outcomes.keys():
            del self.ledger.forfeits[fixture]
        self.ledger.write(self._ledger_path, self.title, self.design)

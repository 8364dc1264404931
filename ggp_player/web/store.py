"""Open sessions, and find them again, in memory or in the folder of records."""

import contextlib
import copy
import random
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gdl
from gdl import Rulesheet
from gdl.files import write_atomically
from ggp_player.boards.presentation import (
    SUFFIX,
    Presentation,
    file_beside,
    presentation_from,
    presentation_of,
)
from ggp_player.boards.presenter import Presenter
from ggp_player.catalogue import bundled_games, games_folder, opening_at
from ggp_player.errors import UsageError
from ggp_player.match.master import MatchSettings, fill_seats, new_record
from ggp_player.match.start import Start
from ggp_player.match.state import Match
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.games import GameCache
from ggp_player.players.stored import reason_gone, upgraded
from ggp_player.records.match_record import MatchRecord, milliseconds_now, new_match_id, padded
from ggp_player.view.launcher import Viewer, live_view, start_viewer
from ggp_player.web import series as series_files
from ggp_player.web.history import past_matches
from ggp_player.web.runner import SessionRunner
from ggp_player.web.seats import HUMAN, AllowedPlayers
from ggp_player.web.series import PartOf, Series
from ggp_player.web.session import START_CLOCKS, PlaySession, would_know_secrets
from ggp_player.web.settings import PlaySettings
from ggp_player.web.shelf import Shelf
from ggp_player.web.study import Study

_MOST_SESSIONS = 4
"""Each may hold engines and search trees. One that is closed is reopened from its record."""
_USUAL_START = Start()
_ID = re.compile(r"[A-Za-z0-9_]{1,200}\.[0-9a-f]{12}")


class NoSuchMatchError(UsageError):
    pass


class SearchViewer:
    """The 3D view of a search. It starts when first asked for, and shows one log at a time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._viewer: Viewer | None = None
        self._log: Path | None = None
        self._running, self._showing = contextlib.ExitStack(), contextlib.ExitStack()

    def show(self, log: Path) -> str:
        """Return the address of the page."""
        with self._lock:
            if self._viewer is None:
                self._viewer = self._running.enter_context(start_viewer(browser=False))
            if log != self._log:
                self._showing.close()
                self._showing.enter_context(live_view(log, self._viewer.client))
                self._log = log
            return str(self._viewer.page)

    def close(self) -> None:
        self._showing.close()
        self._running.close()


class SessionStore:
    """The open sessions. Each is saved to `folder` after every turn."""

    def __init__(self, folder: Path, allowed: AllowedPlayers, seed: int | None = None) -> None:
        self.allowed = allowed
        self.viewer, self.shelf, self.study = SearchViewer(), Shelf(folder / "games"), Study()
        self._folder = folder
        self._seeds = random.Random(seed)
        """For the matches that are begun from others."""
        self._logs = tempfile.TemporaryDirectory(prefix="ggp-", ignore_cleanup_errors=True)
        self._runners: dict[str, SessionRunner] = {}
        self._own_boards: dict[str, Presentation] = {}
        self._lock = threading.RLock()

    def adopt_board(self, rulesheet: Rulesheet) -> None:
        """Use the board beside a user's file for these rules, now and when a match is reopened."""
        if (beside := file_beside(rulesheet)) and beside.parent != games_folder():
            self.keep_board(rulesheet, presentation_of(rulesheet))

    def keep_board(self, rulesheet: Rulesheet, presentation: Presentation) -> None:
        self._own_boards[_board_name(rulesheet)] = presentation
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._folder / _board_name(rulesheet), presentation.text.encode())

    def _presentation(self, rulesheet: Rulesheet) -> Presentation:
        """The name of an upload or of a record's game is untrusted, so no board is sought by it."""
        if Path(rulesheet.source) in bundled_games().values():
            return presentation_of(rulesheet)
        names = [_board_name(rulesheet), f"{rulesheet.family}{SUFFIX}"]  # As 0.1.0 named it.
        kept = next(filter(Path.is_file, map(self._folder.joinpath, names)), None)
        return self._own_boards.get(names[0]) or presentation_from(kept, rulesheet)

    def start(
        self,
        rulesheet: Rulesheet,
        players: Sequence[PlayerSpec],
        play_clock: float,
        games: int = 1,
        seed: int | None = None,
        start: Start = _USUAL_START,
    ) -> PlaySession:
        PlaySettings.check_value("play_clock", play_clock)
        PlaySettings.check_value("games", games)
        specs = fill_seats(rulesheet, players)
        settings = MatchSettings(
            start_clock=START_CLOCKS * play_clock, play_clock=play_clock, seed=seed
        )
        record = new_record(opening_at(rulesheet, start.state), specs, settings)
        record.moves = [list(map(str, moves)) for moves in start.moves]
        record.opening_turns = len(record.moves)
        series = new_match_id(record.game_name), Series(games, list(record.players))
        return self._open(
            record, rulesheet, specs, series if games > 1 else None, state=start.state
        )

    def branch(
        self, session: PlaySession, turn: int, players: Sequence[PlayerSpec] | None = None
    ) -> PlaySession:
        """Begin a new match with the first turns of a session's, which stays as it is.

        Its dice are new, unless it only takes back moves of a game that is still going on.
        """
        with session.changed:
            if turn:
                session.check_not_in_fog("playing on from an earlier turn")
            record, rulesheet = copy.deepcopy(session.match.record), session.match.rulesheet
            specs = list(players or session.specs)
        if not 0 <= turn <= len(record.moves):
            raise UsageError(f"the match has {len(record.moves)} turns, so there is no turn {turn}")
        if turn and would_know_secrets(rulesheet, specs):
            raise UsageError("what was hidden has been shown, so play again from the start")
        if not turn or record.is_completed:
            record.seed = self._seeds.getrandbits(32)
        record.keep_turns(turn)
        record.match_id, record.start_time = new_match_id(record.game_name), milliseconds_now()
        record.players = list(map(str, specs))
        state = session.match.own_start
        return self._open(record, rulesheet, specs, is_paused=bool(turn), state=state)

    def open_copy(
        self,
        record: MatchRecord,
        source: str,
        play_clock: float | None = None,
        rules: Rulesheet | None = None,
    ) -> PlaySession:
        """Open any match record, under a new id, so that playing on leaves the original alone.

        It keeps its clock, unless it is unfinished and a `play_clock` is given.
        """
        record = record.checked(source)
        if rules:
            record = _fitted(record, rules, source)
        elif not record.rules:
            record = self._with_known_rules(record, source)
        record.match_id = new_match_id(record.game_name)
        if not record.is_completed:
            record.play_clock = play_clock or record.play_clock
            record.seed = self._seeds.getrandbits(32) if record.seed is None else record.seed
        return self._reopen(record)

    def find(self, session_id: str) -> PlaySession:
        with self._lock:
            if session_id in self._runners:
                self._runners[session_id] = self._runners.pop(session_id)
                return self._runners[session_id].session
            for runner in self._runners.values():
                if runner.session.match.record.match_id == session_id:
                    return runner.session
            path = self._folder / f"{session_id}{series_files.SUFFIX}"
            series = Series.load(path) if _ID.fullmatch(session_id) and path.is_file() else None
            match_id = series.match_ids[-1] if series else session_id
            path = self._folder / f"{match_id}.json"
            if not _ID.fullmatch(match_id) or not path.is_file():
                raise NoSuchMatchError(
                    f"there is no such match in {self._folder}; All games lists those that are"
                )
            record = MatchRecord.load(path).checked(str(path))
            record.match_id = match_id
            session = self._reopen(record, (session_id, series) if series else None, is_saved=True)
            for page, each in () if series else self._series():
                if match_id in each.match_ids:
                    session.part_of = PartOf(page, each.match_ids.index(match_id) + 1, each.games)
            return session

    def recent(self) -> list[dict[str, Any]]:
        """The latest match of a series has the series' id as its `page`, and its tally."""
        paths = [path for path in self._folder.glob("*.json") if _ID.fullmatch(path.stem)]
        matches = {each["id"]: each | {"page": each["id"]} for each in past_matches(paths)}
        for page, series in self._series():
            own = [matches[each] for each in series.match_ids if each in matches]
            for each in own:
                each["seriesId"] = page
            for last in own[-1:]:
                last |= {"page": page, "series": series.tally(last["seatNumbers"])}
        return list(matches.values())

    def close(self) -> None:
        self.viewer.close()
        self.study.close()
        with self._lock:
            while self._runners:
                self._runners.popitem()[1].close()
        self._logs.cleanup()

    def _series(self) -> Iterator[tuple[str, Series]]:
        """Yield each that can be read, with its id."""
        for path in self._folder.glob(f"*{series_files.SUFFIX}"):
            with contextlib.suppress(UsageError):
                yield path.name.removesuffix(series_files.SUFFIX), Series.load(path)

    def _with_known_rules(self, record: MatchRecord, source: str) -> MatchRecord:
        """Try the rules of the open matches, the latest first, and a bundled game of that name."""
        with self._lock:
            known = [runner.session.match.rulesheet for runner in reversed(self._runners.values())]
        name = record.game_name.lower().replace("_", "")
        known += [gdl.read(p) for key, p in bundled_games().items() if key.replace("_", "") == name]
        problems = []
        for rules in {each.digest: each for each in known}.values():
            try:
                return _fitted(record, rules, source)
            except UsageError as error:
                problems.append(str(error))
        problems.append(f"{source} names its rules, {record.game_name}, but does not hold them")
        raise UsageError(
            f"{problems[0]}. Give its rulesheet: run `ggp play RULESHEET --record FILE`, or start "
            "a match of that rulesheet in the page and then open the record"
        )

    def _reopen(
        self,
        record: MatchRecord,
        series: tuple[str, Series] | None = None,
        *,
        is_saved: bool = False,
    ) -> PlaySession:
        rulesheet = record.rulesheet()
        record.roles = list(map(str, rulesheet.roles))
        record.players = padded(list(map(upgraded, record.players)), len(record.roles), "")
        written = series[1].players if series else record.players
        specs = list(map(self.allowed.parse_from_record, written))
        if rulesheet.is_hidden and not record.is_completed:
            # A person who stood in for a player that is not allowed would see its secrets.
            seats = zip(specs, written, strict=True)
            specs = [parse_spec("uct") if s.is_human and w != str(HUMAN) else s for s, w in seats]
        return self._open(record, rulesheet, specs, series, is_paused=True, is_saved=is_saved)

    def _open(
        self,
        record: MatchRecord,
        rulesheet: Rulesheet,
        specs: Sequence[PlayerSpec],
        series: tuple[str, Series] | None = None,
        *,
        is_paused: bool = False,
        is_saved: bool = False,
        state: gdl.State | None = None,
    ) -> PlaySession:
        """A `series` comes with its id. A match with people in it never begins paused."""
        cache, was_over = GameCache(), record.is_completed
        try:
            game = cache.get(rulesheet, "auto")
            match, problem = Match.replay(game, record, self._presentation(rulesheet), state)
            presenter = Presenter(game, match.presentation)
            session = PlaySession(match, specs, presenter, self._folder, series and series[1])
        except BaseException:
            cache.close()
            raise
        session.id = series[0] if series else session.id
        session.saved_when_over = record.match_id if is_saved and was_over else None
        session.is_paused = is_paused and not session.has_people
        session.notice = problem or next(filter(None, map(reason_gone, record.players)), "")
        session.save()
        with self._lock:
            self._runners[session.id] = SessionRunner(session, cache, Path(self._logs.name))
            while len(self._runners) > _MOST_SESSIONS:
                others = [key for key in self._runners if key != session.id]
                idlest = min(others, key=lambda key: self._runners[key].session.is_running)
                self._runners.pop(idlest).close()
        return session


def _board_name(rulesheet: Rulesheet) -> str:
    game_name = new_match_id(Path(rulesheet.source).stem).partition(".")[0]
    return f"{game_name}.{rulesheet.family}{SUFFIX}"


def _fitted(record: MatchRecord, rules: Rulesheet, source: str) -> MatchRecord:
    with gdl.load(rules) as game:
        return record.fitted(game, source)

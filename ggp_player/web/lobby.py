"""Open tables, and find them again, in memory or in the folder of records."""

import contextlib
import json
import math
import re
import secrets
import shutil
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gdl import Rulesheet
from ggp_player.boards.presentation import (
    SUFFIX,
    Presentation,
    file_beside,
    presentation_from,
    presentation_of,
)
from ggp_player.catalogue import games_folder
from ggp_player.errors import UsageError
from ggp_player.match.master import MatchSettings, fill_seats, new_record
from ggp_player.match.record import MatchRecord
from ggp_player.players import PlayerSpec
from ggp_player.players.games import GameShelf
from ggp_player.web.dealer import START_CLOCKS, Dealer
from ggp_player.web.match import Match
from ggp_player.web.positions import sample_positions
from ggp_player.web.seats import HUMAN, GuestList
from ggp_player.web.settings import check_pace
from ggp_player.web.table import Table

_MOST_TABLES = 4
"""Each may hold engines and search trees. One that is put away is reopened from its record."""
_RECENT_MATCHES = 12
_ID = re.compile(r"[A-Za-z0-9_]{1,200}\.[0-9a-f]{12}")
_LONGEST_NAME = 60


class NoSuchMatchError(UsageError):
    pass


class Lobby:
    def __init__(self, folder: Path, guests: GuestList) -> None:
        self.guests = guests
        self._folder = folder
        self._logs = tempfile.TemporaryDirectory(prefix="ggp-", ignore_cleanup_errors=True)
        self._dealers: dict[str, Dealer] = {}
        self._own_boards: dict[str, Presentation] = {}
        self._lock = threading.RLock()

    def adopt_board(self, rulesheet: Rulesheet) -> None:
        """Use the board beside a user's file for these rules, now and when a match is reopened."""
        if (beside := file_beside(rulesheet)) and beside.parent != games_folder():
            self._own_boards[rulesheet.family] = presentation_of(rulesheet)
            with contextlib.suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(beside, self._folder / f"{rulesheet.family}{SUFFIX}")

    def _presentation(self, rulesheet: Rulesheet) -> Presentation:
        """The name of an upload or a record's game is anybody's text, so it is no path to us."""
        kept = self._folder / f"{rulesheet.family}{SUFFIX}"
        return self._own_boards.get(rulesheet.family) or presentation_from(kept, rulesheet)

    def start(
        self,
        rulesheet: Rulesheet,
        players: Sequence[PlayerSpec],
        play_clock: float,
        games: int = 1,
        seed: int | None = None,
    ) -> Table:
        check_pace(play_clock, games)
        specs = fill_seats(rulesheet, players)
        if games > 1 and HUMAN in specs:
            raise UsageError("games in a row are for computers; seat no human, or play one game")
        settings = MatchSettings(
            start_clock=START_CLOCKS * play_clock, play_clock=play_clock, seed=seed
        )
        record = new_record(rulesheet, specs, settings)
        record.match_id = _new_id(record.game_name)
        return self._open(record, rulesheet, specs, games)

    def open_copy(self, fields: Any, source: str, play_clock: float) -> Table:
        """Open any match record, under a new id, so that playing on leaves the original alone."""
        record = _checked_record(fields, source)
        record.match_id = _new_id(record.game_name)
        if not record.is_completed:
            record.play_clock = play_clock
        return self._reopen(record)

    def find(self, table_id: str) -> Table:
        with self._lock:
            if table_id in self._dealers:
                self._dealers[table_id] = self._dealers.pop(table_id)
                return self._dealers[table_id].table
            for dealer in self._dealers.values():
                if dealer.table.match.record.match_id == table_id:
                    return dealer.table
            path = self._folder / f"{table_id}.json"
            if not _ID.fullmatch(table_id) or not path.is_file():
                raise NoSuchMatchError(
                    f"there is no such match in {self._folder}; New match lists those that are"
                )
            record = _checked_record(MatchRecord.load(path).to_json(), str(path))
            record.match_id = table_id
            return self._reopen(record)

    def recent(self) -> list[dict[str, Any]]:
        paths = [path for path in self._folder.glob("*.json") if _ID.fullmatch(path.stem)]
        paths.sort(key=lambda path: -path.stat().st_mtime)
        return list(filter(None, map(_summary, paths[:_RECENT_MATCHES])))

    def close(self) -> None:
        with self._lock:
            while self._dealers:
                self._dealers.popitem()[1].close()
        self._logs.cleanup()

    def _reopen(self, record: MatchRecord) -> Table:
        rulesheet = record.rulesheet()
        record.roles = list(map(str, rulesheet.roles))
        record.players = [*record.players, *[""] * len(record.roles)][: len(record.roles)]
        specs = list(map(self.guests.admit_from_record, record.players))
        return self._open(record, rulesheet, specs, is_paused=HUMAN not in specs)

    def _open(
        self,
        record: MatchRecord,
        rulesheet: Rulesheet,
        specs: Sequence[PlayerSpec],
        games: int = 1,
        *,
        is_paused: bool = False,
    ) -> Table:
        shelf = GameShelf()
        try:
            game = shelf.get(rulesheet, "auto")
            match = Match(record, game, self._presentation(rulesheet))
            table = Table(match, specs, sample_positions(game), self._folder, games)
        except BaseException:
            shelf.close()
            raise
        if games > 1:
            table.id = _new_id(record.game_name)
        table.is_paused, table.notice = is_paused, match.problem
        table.save()
        with self._lock:
            self._dealers[table.id] = Dealer(table, shelf, Path(self._logs.name))
            while len(self._dealers) > _MOST_TABLES:
                others = [key for key in self._dealers if key != table.id]
                idlest = min(others, key=lambda key: self._dealers[key].table.is_running)
                self._dealers.pop(idlest).close()
        return table


def _new_id(game_name: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", game_name)[:_LONGEST_NAME] or "game"
    return f"{name}.{secrets.token_hex(6)}"


def _checked_record(fields: Any, source: str) -> MatchRecord:
    record = MatchRecord.from_json(fields, source)
    shapes = {
        "rules": isinstance(record.rules, str),
        "gameName": isinstance(record.game_name, str),
        "playerNamesFromHost": _is_list_of(str, record.players),
        "moves": _is_table_of(str, record.moves),
        "searches": _is_table_of(dict, record.searches),
        "errors": _is_table_of(str, record.errors),
        "stateTimes": _is_list_of(int, record.state_times),
        "seed": isinstance(record.seed, int | None),
        "openingTurns": isinstance(record.opening_turns, int),
        "startClock": isinstance(record.start_clock, int | float),
        "playClock": isinstance(record.play_clock, int | float)
        and 0 < record.play_clock < math.inf,
    }
    if damaged := [key for key, is_sound in shapes.items() if not is_sound]:
        raise UsageError(f"{source} has a damaged {', '.join(damaged)}")
    return record


def _is_list_of(kind: type, items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)


def _is_table_of(kind: type, rows: Any) -> bool:
    return isinstance(rows, list) and all(_is_list_of(kind, row) for row in rows)


def _summary(path: Path) -> dict[str, Any] | None:
    try:
        fields = json.loads(path.read_bytes())
        return {
            "id": path.stem,
            "game": str(fields["gameName"]),
            "players": [str(spec).partition(":")[0] for spec in fields["playerNamesFromHost"]],
            "turns": len(fields["moves"]),
            "isOver": bool(fields["isCompleted"]),
        }
    except (OSError, ValueError, LookupError, TypeError):
        return None

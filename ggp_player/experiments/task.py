"""One match of an experiment, as it is sent to a job and as its record comes back."""

import functools
import json
from typing import Any, NamedTuple

import gdl
from ggp_player.match.master import GameMaster, MatchSettings, fill_seats, new_record
from ggp_player.match.record import MatchRecord
from ggp_player.players import PlayerSpec

_parse = functools.lru_cache(maxsize=8)(gdl.parse)


class Task(NamedTuple):
    """All that a job needs, even on a machine that has none of our files."""

    rules: str
    game_name: str
    specs: tuple[PlayerSpec, ...]
    settings: MatchSettings
    details: dict[str, Any]
    """The record's `experiment` key."""

    def play(self, master: GameMaster) -> bytes:
        return self._line(master.play(self._rulesheet(), self.specs, self.settings))

    def crashed(self, cause: str) -> bytes:
        """Return the record of a match that no job survived, so that it is counted all the same."""
        rulesheet = self._rulesheet()
        record = new_record(rulesheet, fill_seats(rulesheet, self.specs), self.settings)
        record.is_aborted = True
        record.warnings.append(f"the match crashed: {cause}")
        return self._line(record)

    def _rulesheet(self) -> gdl.Rulesheet:
        return _parse(self.rules, f"{self.game_name}.kif")

    def _line(self, record: MatchRecord) -> bytes:
        return json.dumps({"experiment": self.details, **record.to_json()}).encode()

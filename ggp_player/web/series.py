"""Games in a row, and their tally. It is kept in a file beside the records."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ggp_player.errors import UsageError
from ggp_player.players.stored import upgraded
from ggp_player.plumbing.files import json_object, read_bytes
from ggp_player.records.match_record import MatchRecord

SUFFIX = ".series.json"

_FORMAT_VERSION = 1
_MOST_LINKED = 500
"""A tally lists the latest so many games."""


class Outcome(NamedTuple):
    players: list[str]
    goals: list[int]
    scores: list[float] | None


class PartOf(NamedTuple):
    """Where in a series a game belongs that has been opened by itself."""

    id: str
    number: int
    games: int


@dataclass
class Series:
    games: int
    players: list[str]
    """Who plays the next game."""
    match_ids: list[str] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    """One for each match that is over. It has no players if they changed on the way."""
    has_new_players: bool = False
    """Whether they changed in the match that is being played."""

    @property
    def has_more(self) -> bool:
        return len(self.match_ids) < self.games

    def note(self, record: MatchRecord) -> None:
        """Call this whenever the latest match has changed."""
        if record.match_id not in self.match_ids[-1:]:
            self.match_ids.append(record.match_id)
            self.has_new_players = False
        if record.goals is not None and len(self.outcomes) < len(self.match_ids):
            players = [] if self.has_new_players else list(record.players)
            self.outcomes.append(Outcome(players, record.goals, record.scores))

    def tally(self, seats: Sequence[int]) -> dict[str, Any]:
        """Count the games of the present players. A draw is a shared first place."""
        results = [each for each in self.outcomes if each.players == self.players]
        rows = []
        for seat in seats:
            rivals = [other for other in seats if other != seat]
            leads = [
                each.goals[seat] - max((each.goals[r] for r in rivals), default=0)
                for each in results
            ]
            counts = {
                "wins": sum(lead > 0 for lead in leads),
                "draws": sum(lead == 0 for lead in leads),
                "losses": sum(lead < 0 for lead in leads),
            }
            means = {
                "meanGoal": _mean([each.goals[seat] for each in results]),
                "meanScore": _mean([each.scores[seat] for each in results if each.scores]),
            }
            rows.append({"seat": seat, **means, **(counts if rivals else {})})
        played = len(self.outcomes)
        first = max(played - _MOST_LINKED, 0)
        return {
            "games": self.games,
            "played": played,
            "others": played - len(results),
            "tally": rows,
            "matches": [
                {"number": number, "id": self.match_ids[number - 1]}
                | {"goals": [each.goals[seat] for seat in seats]}
                for number, each in enumerate(self.outcomes[first:], start=first + 1)
            ],
        }

    def to_bytes(self) -> bytes:
        return json.dumps({"formatVersion": _FORMAT_VERSION, **asdict(self)}).encode()

    @classmethod
    def load(cls, path: Path) -> "Series":
        from pydantic import TypeAdapter, ValidationError

        fields = json_object(read_bytes(path), str(path))
        if (version := fields.pop("formatVersion", None)) != _FORMAT_VERSION:
            raise UsageError(f"{path} has format {version}; upgrade to read it")
        try:
            series = TypeAdapter(cls).validate_python(fields)
        except ValidationError:
            series = None
        if not series or not series.match_ids:
            raise UsageError(f"{path} is damaged")
        for players in (series.players, *(outcome.players for outcome in series.outcomes)):
            players[:] = map(upgraded, players)
        return series


def _mean(numbers: Sequence[float]) -> float | None:
    return sum(numbers) / len(numbers) if numbers else None

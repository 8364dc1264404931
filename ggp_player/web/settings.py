"""What `ggp play` starts with, from flags or a JSON file."""

import dataclasses
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ggp_player.errors import UsageError, unknown
from ggp_player.files import json_object

MOST_GAMES = 100_000
_LONGEST_CLOCK = 3600


@dataclass(frozen=True, kw_only=True)
class PlaySettings:
    game: str | None = None
    players: tuple[str, ...] = ()
    play_clock: float = 1.0
    games: int = 1
    """In a row."""
    seed: int | None = None
    record: str | None = None
    """A match record to open."""
    record_dir: str = "logs/play"
    host: str = "127.0.0.1"
    port: int = 0

    def __post_init__(self) -> None:
        check_pace(self.play_clock, self.games)
        if self.game and self.record:
            raise UsageError("give a game or a record to open, not both")
        if self.record and (self.games > 1 or self.seed is not None):
            raise UsageError("a record is one game, and has its own seed")
        if not 0 <= self.port < 2**16:
            raise UsageError(f"the port must be from 0 to 65535, not {self.port}")


_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    **dict.fromkeys(("game", "record", "record_dir", "host"), ("text", (str,))),
    **dict.fromkeys(("games", "seed", "port"), ("a whole number", (int,))),
    "play_clock": ("a number", (int, float)),
    "players": ("a list of specs", (list,)),
}


def check_pace(play_clock: Any, games: Any) -> None:
    is_number = type(play_clock) in (int, float) and math.isfinite(play_clock)
    if not (is_number and 0 < play_clock <= _LONGEST_CLOCK):
        raise UsageError(f"the seconds a move must be above 0, up to {_LONGEST_CLOCK:,}")
    if type(games) is not int or not 1 <= games <= MOST_GAMES:
        raise UsageError(f"the number of games must be from 1 to {MOST_GAMES:,}")


def read_settings(path: Path | None, **flags: Any) -> PlaySettings:
    """Flags that are not None override the file."""
    given = {key: value for key, value in flags.items() if value is not None}
    if path is None:
        return PlaySettings(**given)
    try:
        fields = json_object(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    try:
        from_file = PlaySettings(**dict(_checked(*field, path.parent) for field in fields.items()))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    if given.keys() & {"game", "record"}:
        given = {"game": None, "record": None} | given
    return dataclasses.replace(from_file, **given)


def _checked(key: str, value: Any, folder: Path) -> tuple[str, Any]:
    """The game, the record and its folder are found from the file's own folder."""
    key = key.replace("-", "_")
    if key not in _TYPES:
        raise unknown("setting", key, _TYPES)
    expected, types = _TYPES[key]
    if type(value) not in types or (key == "players" and {*map(type, value)} - {str}):
        raise UsageError(f"{key} must be {expected}, not {value!r}")
    if key in ("record", "record_dir") or (key == "game" and (folder / value).is_file()):
        return key, str(folder / value)
    return key, tuple(value) if key == "players" else value

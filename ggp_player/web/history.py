"""The matches that were played before, a line's worth of each."""

import contextlib
import functools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gdl.rules import CHANCE_ROLE
from ggp_player.errors import UsageError
from ggp_player.web.seats import AllowedPlayers

Json = dict[str, Any]


def past_matches(paths: Iterable[Path]) -> list[Json]:
    """Sum up each record that can be read, the latest first."""
    summaries = []
    for path in paths:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            summaries.append(_summary(path, path.stat().st_mtime_ns))
    return sorted(summaries, key=lambda each: -each["lastPlayed"])


@functools.lru_cache(maxsize=100_000)
def _summary(path: Path, changed_nanoseconds: int) -> Json:
    fields = json.loads(path.read_bytes())
    roles = list(map(str, fields["gameRoleNames"]))
    players = [str(spec).partition(":")[0] for spec in fields["playerNamesFromHost"]]
    seats = [seat for seat, role in enumerate(roles) if role.lower() != CHANCE_ROLE.key]
    seats = [0] if len(roles) == 1 else seats
    goals, labels = fields.get("goalValues"), list(map(_label, fields["playerNamesFromHost"]))
    return {
        "id": path.stem,
        "game": str(fields["gameName"]),
        "players": players,
        "seats": [{"role": roles[seat], "player": labels[seat] or "unknown"} for seat in seats],
        "seatNumbers": seats,
        "turns": len(fields["moves"]),
        "isOver": bool(fields["isCompleted"]),
        "started": int(fields["startTime"]),
        "lastPlayed": changed_nanoseconds // 10**6,
        "result": goals and _result(roles, players, seats, goals, fields.get("scores")),
    }


def _label(spec: str) -> str:
    """A record is anybody's file, so a spec that names files is not looked into."""
    try:
        return AllowedPlayers([]).parse(spec).label
    except UsageError:
        return spec.partition(":c=")[0]


def _result(
    roles: list[str],
    players: list[str],
    seats: list[int],
    goals: list[int],
    scores: list[float] | None,
) -> str:
    """Only a game's own points are given, and a person's come first."""
    winners = [seat for seat in seats if goals[seat] == max(goals[each] for each in seats)]
    people = [seat for seat in seats if players[seat] == "human"]
    if len(seats) == 1:
        return f"{(scores or goals)[seats[0]]:g} points"
    you = people[0] if len(people) == 1 else None
    ranked = sorted(seats, key=lambda seat: (seat != you, -goals[seat]))
    points = ", " + " to ".join(f"{scores[seat]:g}" for seat in ranked) if scores else ""
    if len(winners) == len(seats):
        return f"Drawn{points}"
    if you is not None:
        return f"You {'won' if you in winners else 'lost'}{points}"
    return f"{' and '.join(roles[seat] for seat in winners)} won{points}"

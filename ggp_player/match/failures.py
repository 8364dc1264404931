"""What to say of a match in which a player did not make all of its own moves.

The referee plays on with random moves, so such a match would otherwise look like any other.
"""

from collections.abc import Iterator, Sequence

from ggp_player.players import PlayerSpec
from ggp_player.records.match_record import CONNECTION_ERROR, TIMEOUT, MatchRecord

FAILED = "PLAYER FAILED"
"""How such a warning begins, in a record and on the terminal."""

DESERTED = "is not answering"
"""How the warning ends that a match was abandoned for want of a player."""

_SILENT_TURNS, _SILENT_LAST_TURNS = 3, 2
"""A remote player is gone after so many turns in a row with no answer; or so many at the end."""


def is_absent(errors: Sequence[str], *, has_ended: bool) -> bool:
    """Whether a remote player's errors, from START on, show that it is not there to play."""
    start, *turns = errors

    def was_silent(count: int) -> bool:
        last = errors[-count:]
        return len(last) == count and set(last) <= {TIMEOUT, CONNECTION_ERROR}

    if start == CONNECTION_ERROR or was_silent(_SILENT_TURNS):
        return True
    if not (has_ended and turns):
        return False
    return all(turns) or turns[-1] == CONNECTION_ERROR or was_silent(_SILENT_LAST_TURNS)


def never_returned(place: str) -> str:
    return f"it never returned from {place}; if it is only slow, give it longer clocks"


def failure(role: object, lost: int, moves: int) -> str:
    return f"{FAILED}: {role} did not choose {lost} of its {moves} moves"


def lost_moves(record: MatchRecord, seat: int) -> int:
    """Count the turns on which the referee had to move for a player."""
    return sum(bool(errors[seat]) for errors in record.errors[1 + record.opening_turns :])


def local_failures(record: MatchRecord, specs: Sequence[PlayerSpec]) -> Iterator[str]:
    for seat, spec in enumerate(specs):
        if not spec.is_remote and (lost := lost_moves(record, seat)):
            yield failure(record.roles[seat], lost, len(record.moves) - record.opening_turns)


def has_own_crash(record: MatchRecord, specs: Sequence[PlayerSpec]) -> bool:
    """Whether a player crashed that is this package's own."""
    ours = [seat for seat, spec in enumerate(specs) if spec.is_ours]
    return any(errors[seat] == CONNECTION_ERROR for errors in record.errors for seat in ours)

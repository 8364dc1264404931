"""Read our own match records: one in a file, or one a line."""

import functools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

import gdl
from ggp_player.errors import UsageError
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.records.transcripts import SkippedRecord, Transcript, UnusableRecordError
from ggp_player.match.record import MatchRecord

_parse_rules = functools.lru_cache(maxsize=16)(gdl.parse)


def read_matches(
    batched: BatchedGame, text: str, source: str
) -> Iterator[Transcript | SkippedRecord]:
    numbers = batched.vocabulary.move_numbers()
    for line, entry in _entries(text):
        name = f"{source}:{line}"
        try:
            yield _transcript(batched, numbers, json.loads(entry), name)
        except (UnusableRecordError, UsageError, gdl.GdlError) as error:
            yield SkippedRecord(name, str(error))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            yield SkippedRecord(name, f"not a whole match record: {error}")


def _entries(text: str) -> list[tuple[int, str]]:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return [(line, entry) for line, entry in enumerate(text.split("\n"), 1) if entry.strip()]
    return [(1, text)]


def _transcript(
    batched: BatchedGame, numbers: dict[tuple[int, str], int], fields: Any, name: str
) -> Transcript:
    record, roles = MatchRecord.from_json(fields, "it"), len(batched.game.roles)
    if not batched.vocabulary.suits(_parse_rules(record.rules)):
        raise UnusableRecordError(f"it is a match of another game, {record.game_name}")
    turns = []
    for turn, moves in enumerate(record.joint_moves(), 1):
        for role, move in enumerate(moves):
            if len(moves) != roles or (role, move.key) not in numbers:
                raise UnusableRecordError(f"in turn {turn}, {move} is not legal")
        turns.append([numbers[role, move.key] for role, move in enumerate(moves)])
    unchosen = [
        (turn, role)
        for turn, errors in enumerate(record.errors[1 : len(turns) + 1])
        for role, error in enumerate(errors[:roles])
        if error or turn < record.opening_turns
    ]
    start = batched.flags_of(record.state(0)) if record.states else batched.starts[0]
    return Transcript(
        name, np.array(turns, np.int32).reshape(-1, roles), start, unchosen=tuple(unchosen)
    )

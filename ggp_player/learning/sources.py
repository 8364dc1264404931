"""Gather labelled positions from files."""

from collections.abc import Sequence

from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.positions import Positions, load_positions
from ggp_player.learning.records import RecordFilter, read_records
from ggp_player.learning.records.transcripts import SkippedRecord
from ggp_player.learning.settings import OnProgress


def stored_positions(
    batched: BatchedGame,
    saved: Sequence[str],
    records: Sequence[str],
    chosen: RecordFilter,
    on_progress: OnProgress,
) -> tuple[list[Positions], list[SkippedRecord]]:
    """Return the positions of each saved file and of the records, and the skipped records."""
    parts = []
    for path in saved:
        positions = load_positions(path)
        positions.vocabulary.check(batched.rulesheet, path)
        parts.append(positions.renumbered(batched.vocabulary, path))
    if not records:
        return parts, []
    reading = read_records(batched, records, chosen, on_progress)
    return [*parts, reading.positions], reading.skipped

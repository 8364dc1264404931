"""Gather labelled positions from files."""

from collections.abc import Sequence

from ggp_player.learning.positions import Positions, load_positions
from ggp_player.learning.records import Filter, read_records
from ggp_player.learning.records.transcripts import Misfit
from ggp_player.learning.settings import OnProgress
from ggp_player.learning.workbench import Workbench


def stored_positions(
    bench: Workbench,
    saved: Sequence[str],
    records: Sequence[str],
    chosen: Filter,
    on_progress: OnProgress,
) -> tuple[list[Positions], list[Misfit]]:
    """Return the positions of each file in `saved`, then those of the records; and the misfits."""
    parts = []
    for path in saved:
        positions = load_positions(path)
        positions.vocabulary.check(bench.rulesheet, path)
        parts.append(positions.renumbered(bench.vocabulary, path))
    if not records:
        return parts, []
    reading = read_records(bench, records, chosen, on_progress)
    return [*parts, reading.positions], reading.misfits

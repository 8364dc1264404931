"""Read game records, replay them through the rules, and keep the moves as labels."""

from ggp_player.learning.records.files import find_files
from ggp_player.learning.records.reading import (
    Reading,
    RecordFilter,
    read_records,
    stored_positions,
)

__all__ = ["Reading", "RecordFilter", "find_files", "read_records", "stored_positions"]

"""Read game records, replay them through the rules, and keep the moves as labels."""

from ggp_player.learning.records.files import find_files
from ggp_player.learning.records.reading import Filter, Reading, read_records

__all__ = ["Filter", "Reading", "find_files", "read_records"]

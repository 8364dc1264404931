"""The cap under which a circuit is built."""

from typing import NamedTuple


class BuildLimits(NamedTuple):
    """Grounding can run for ever on valid rules, so a build is given up past either of these."""

    seconds: float = 60.0
    megabytes: int = 4096


DEFAULT_LIMITS = BuildLimits()

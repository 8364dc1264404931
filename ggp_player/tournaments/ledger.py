"""What a tournament stores besides its experiment: forfeits, byes, and the matches in play."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from ggp_player.errors import UsageError
from ggp_player.experiments.design import Design, Fixture
from ggp_player.plumbing.files import read_bytes, write_bytes

FORMAT_VERSION = 1


@dataclass
class Ledger:
    """Entrants are places in `Design.players`."""

    forfeits: dict[Fixture, tuple[int, ...]] = field(default_factory=dict)
    """The matches that could not be played, and who was not there."""
    byes: list[list[int]] = field(default_factory=list)
    """For each Swiss round, those who were there and had no opponent."""
    in_play: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The entrants of each match that may have begun, by its id."""

    @classmethod
    def read(cls, path: Path, design: Design) -> "Ledger":
        try:
            fields = json.loads(read_bytes(path))
            if fields["formatVersion"] > FORMAT_VERSION:
                raise UsageError(f"{path} has format {fields['formatVersion']}; upgrade to read it")
            return cls(
                {design.fixture_of(each): tuple(each["absent"]) for each in fields["forfeits"]},
                fields["byes"][: len(design.pairings)],  # A round's byes are written before it is.
                {name: tuple(lineup) for name, lineup in fields["inPlay"].items()},
            )
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise UsageError(f"{path} is damaged: {error!r}") from None

    def write(self, path: Path, title: str, design: Design) -> None:
        fields = {
            "formatVersion": FORMAT_VERSION,
            "settings": {"title": title},
            "forfeits": [design.details(f) | {"absent": who} for f, who in self.forfeits.items()],
            "byes": self.byes,
            "inPlay": self.in_play,
        }
        write_bytes(path, f"{json.dumps(fields)}\n".encode())

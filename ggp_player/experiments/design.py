"""An experiment's settings in the plain form that its folder records, and the matches they imply.

A *table* is some players in one game at one budget. It plays *groups* of matches: those of a group
share a seed and an opening, and between them give each player each seat equally often.
"""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ggp_player.experiments.sprt import Sprt


class GameEntry(NamedTuple):
    name: str
    rules_hash: str
    roles: int
    """Those that players take: `random` is left to chance."""


class PlayerEntry(NamedTuple):
    label: str
    """Short, and different from every other player's."""
    spec: str
    code_hashes: dict[str, str]
    """The SHA-256 of each file of a user's code that the spec names."""
    model_hashes: str = ""
    """That of its model in each game, with spaces between."""


class Budget(NamedTuple):
    iterations: int | None
    start_clock: float
    play_clock: float

    def __str__(self) -> str:
        return f"{self.iterations:,} playouts" if self.iterations else f"{self.play_clock:g} s"


class Table(NamedTuple):
    """Places in `Design.games`, `Design.budgets` and `Design.players`."""

    game: int
    budget: int
    players: tuple[int, ...]


class Fixture(NamedTuple):
    """One match."""

    table: int
    number: int
    """From 0, within its table."""


@dataclass(frozen=True, kw_only=True)
class Design:
    games: list[GameEntry]
    players: list[PlayerEntry]
    budgets: list[Budget]
    gauntlet: bool
    opening: int
    seed: int
    sprt: Sprt | None
    memory: int
    matches: int

    @cached_property
    def tables(self) -> list[Table]:
        """Game by game, so that a job needs each game only for one stretch."""
        return [
            Table(game, budget, players)
            for game, entry in enumerate(self.games)
            for budget in range(len(self.budgets))
            for players in self._companies(entry.roles)
        ]

    def _companies(self, roles: int) -> list[tuple[int, ...]]:
        everyone = tuple(range(len(self.players)))
        if len(everyone) == 1 or (roles == 1 and not self.sprt):
            return [everyone]
        if self.gauntlet:
            return [(0, other) for other in everyone[1:]]
        fills_the_seats = len(everyone) >= roles and not self.sprt
        return list(itertools.combinations(everyone, roles if fills_the_seats else 2))

    def match_count(self, table: int) -> int:
        game, _, players = self.tables[table]
        return self.matches * (len(players) if self.games[game].roles == 1 else 1)

    def fixtures(self) -> Iterator[Fixture]:
        """Within a game the tables take turns, so that early standings are fair."""
        for _, tables in itertools.groupby(range(len(self.tables)), lambda t: self.tables[t].game):
            first, *others = tables
            for number in range(self.match_count(first)):
                yield from (Fixture(table, number) for table in (first, *others))

    def group_size(self, table: int) -> int:
        return len(self.tables[table].players)

    def lineup(self, fixture: Fixture) -> tuple[int, ...]:
        """Return the player in each seat."""
        game, _, players = self.tables[fixture.table]
        roles = self.games[game].roles
        group, turn = divmod(fixture.number, len(players))
        if roles == 1 or len(players) == 1:
            return (players[turn],) * roles
        if len(players) == roles:
            # Every other group sits the other way round, which changes who follows whom.
            step = -1 if group % 2 else 1
            return tuple(players[(turn + step * seat) % roles] for seat in range(roles))
        # Two players for more seats: one sits alone, and then they swap.
        return tuple(players[turn ^ (seat != group % roles)] for seat in range(roles))

    def seed_of(self, fixture: Fixture) -> int:
        game, budget, players = self.tables[fixture.table]
        group = fixture.number // len(players)
        text = f"{self.seed} {self.games[game].rules_hash} {game} {budget} {players} {group}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])

    def to_json(self) -> dict[str, Any]:
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        lists = {key: [each._asdict() for each in fields[key]] for key in _LISTS}
        return fields | lists | {"sprt": self.sprt and dataclasses.asdict(self.sprt)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Design":
        fields = fields | {key: [_LISTS[key](**each) for each in fields[key]] for key in _LISTS}
        fields["sprt"] = fields["sprt"] and Sprt(**fields["sprt"])
        return cls(**fields)


_LISTS: dict[str, Any] = {"games": GameEntry, "players": PlayerEntry, "budgets": Budget}

"""An experiment's settings in the plain form that its folder records, and the matches they imply.

A *matchup* is some players in one game at one budget. It plays *groups* of matches: those of a
group share a seed and an opening, and between them give each player each seat equally often.
"""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ggp_player.experiments.settings import Sprt
from ggp_player.settings import CheckedSettings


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


class MoveBudget(NamedTuple):
    """How much the players may think: a count of playouts a move, or else the clocks."""

    iterations: int | None
    start_clock: float
    play_clock: float

    def __str__(self) -> str:
        return f"{self.iterations:,} playouts" if self.iterations else f"{self.play_clock:g} s"


class Matchup(NamedTuple):
    """Who meets in which game, as places in `Design.games`, `.budgets` and `.players`."""

    game: int
    budget: int
    players: tuple[int, ...]


class Fixture(NamedTuple):
    """One match that is to be played. `matchup` is a place in `Design.matchups`."""

    matchup: int
    number: int
    """From 0, within its matchup."""

    @property
    def table(self) -> int:
        """The first release's name for `matchup`."""
        return self.matchup


@dataclass(frozen=True, kw_only=True)
class Design(CheckedSettings):
    """An `Experiment` with its sweeps expanded, and its games and players pinned by hashes."""

    games: list[GameEntry]
    players: list[PlayerEntry]
    budgets: list[MoveBudget]
    gauntlet: bool
    opening: int
    seed: int
    sprt: Sprt | None
    memory: int
    matches: int

    @cached_property
    def matchups(self) -> list[Matchup]:
        """Game by game, so that a job needs each game only for one stretch."""
        return [
            Matchup(game, budget, players)
            for game, entry in enumerate(self.games)
            for budget in range(len(self.budgets))
            for players in self._player_sets(entry.roles)
        ]

    @property
    def tables(self) -> list[Matchup]:
        """The first release's name for `matchups`."""
        return self.matchups

    def _player_sets(self, roles: int) -> list[tuple[int, ...]]:
        everyone = tuple(range(len(self.players)))
        if len(everyone) == 1 or (roles == 1 and not self.sprt):
            return [everyone]
        if self.gauntlet:
            return [(0, other) for other in everyone[1:]]
        fills_the_seats = len(everyone) >= roles and not self.sprt
        return list(itertools.combinations(everyone, roles if fills_the_seats else 2))

    def match_count(self, matchup: int) -> int:
        game, _, players = self.matchups[matchup]
        return self.matches * (len(players) if self.games[game].roles == 1 else 1)

    def fixtures(self) -> Iterator[Fixture]:
        """Within a game the matchups take turns, so that early standings are fair."""
        games = [matchup.game for matchup in self.matchups]
        for _, matchups in itertools.groupby(range(len(games)), games.__getitem__):
            first, *others = matchups
            for number in range(self.match_count(first)):
                yield from (Fixture(matchup, number) for matchup in (first, *others))

    def group_size(self, matchup: int) -> int:
        return len(self.matchups[matchup].players)

    def lineup(self, fixture: Fixture) -> tuple[int, ...]:
        """Return the player in each seat."""
        game, _, players = self.matchups[fixture.matchup]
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
        game, budget, players = self.matchups[fixture.matchup]
        group = fixture.number // len(players)
        text = f"{self.seed} {self.games[game].rules_hash} {game} {budget} {players} {group}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])

    def to_json(self) -> dict[str, Any]:
        lists = ("games", "players", "budgets")
        entries = {key: [each._asdict() for each in getattr(self, key)] for key in lists}
        return dataclasses.asdict(self) | entries

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Design":
        fields = fields | {"sprt": fields["sprt"] or None}  # A program may have passed False.
        return cls(**fields)

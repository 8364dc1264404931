"""An experiment's settings in the plain form that its folder records, and the matches they imply.

A *matchup* is some players in one game at one budget. It plays *groups* of matches: those of a
group share a seed and an opening, and between them give each player each seat equally often.
"""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ggp_player.experiments.settings import Sprt
from ggp_player.players import PlayerSpec
from ggp_player.players.stored import upgraded
from ggp_player.plumbing.settings import CheckedSettings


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

    @property
    def is_remote(self) -> bool:
        return PlayerSpec(self.spec).is_remote


class MoveBudget(NamedTuple):
    """How much the players may think: a count of playouts a move, or else the clocks."""

    iterations: int | None
    start_clock: float
    play_clock: float

    def __str__(self) -> str:
        return f"{self.iterations:,} playouts" if self.iterations else f"{self.play_clock:g} s"


class Opening(NamedTuple):
    """A row of a file of openings, as KIF."""

    state: list[str] | None
    """None for the initial state."""
    moves: list[list[str]]


class Openings(NamedTuple):
    """Those of one game."""

    rows: list[Opening]
    rules: str
    """The game's own, if a row is a state: that match's record has the state as its `init`."""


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
    scramble: bool = False
    swiss: int = 0
    """The number of rounds, in a Swiss tournament."""
    pairings: Sequence[Sequence[tuple[int, int]]] = ()
    """Those of its rounds that have been drawn."""
    founders: int = 0
    """How many players it began with, if more have joined since."""
    settled: Sequence[Matchup] = ()
    """The matchups that it had before it last grew. Records name one by its place, so they stay."""
    openings: Sequence[Openings] = ()
    """For each game, if a file gave them."""

    @cached_property
    def matchups(self) -> list[Matchup]:
        planned = [
            Matchup(game, budget, players)
            for game, entry in enumerate(self.games)
            for budget in range(len(self.budgets))
            for players in self._player_sets(entry.roles)
        ]
        everyone = tuple(range(len(self.players)))
        settled = [
            each._replace(players=everyone) if self._is_open_to_all(each.game) else each
            for each in self.settled
        ]
        return list(dict.fromkeys([*settled, *planned]))

    def with_round(self, pairs: Sequence[tuple[int, int]]) -> "Design":
        return dataclasses.replace(self, settled=self.matchups, pairings=[*self.pairings, pairs])

    def _is_open_to_all(self, game: int) -> bool:
        """In a game for one, all players share a matchup, and so its seeds."""
        return self.games[game].roles == 1 and not self.sprt

    def _player_sets(self, roles: int) -> list[tuple[int, ...]]:
        everyone = tuple(range(len(self.players)))
        if len(everyone) == 1 or (roles == 1 and not self.sprt):
            return [everyone]
        if self.swiss:
            return [pair for pairs in self.pairings for pair in pairs]
        if self.gauntlet:
            return [(0, other) for other in everyone[1:]]
        fills_the_seats = len(everyone) >= roles and not self.sprt
        return list(itertools.combinations(everyone, roles if fills_the_seats else 2))

    def match_count(self, matchup: int) -> int:
        game, _, players = self.matchups[matchup]
        return self.matches * (len(players) if self.games[game].roles == 1 else 1)

    def fixtures(self) -> Iterator[Fixture]:
        """Game by game, so that a job needs each only for one stretch.

        Within a game the matchups take turns, so that early standings are fair.
        """
        games = [matchup.game for matchup in self.matchups]
        places = sorted(range(len(games)), key=games.__getitem__)
        for _, matchups in itertools.groupby(places, games.__getitem__):
            first, *others = matchups
            for number in range(self.match_count(first)):
                yield from (Fixture(matchup, number) for matchup in (first, *others))

    def group_size(self, matchup: int) -> int:
        return len(self.matchups[matchup].players)

    def group_of(self, fixture: Fixture) -> int:
        return fixture.number // self.group_size(fixture.matchup)

    def opening_of(self, fixture: Fixture) -> Opening:
        """The groups of a matchup take the openings in order, and then round again."""
        if not self.openings:
            return Opening(None, [])
        rows = self.openings[self.matchups[fixture.matchup].game].rows
        return rows[self.group_of(fixture) % len(rows)]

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

    def details(self, fixture: Fixture) -> dict[str, Any]:
        """Return the `experiment` key of a match's record, which calls a matchup a table."""
        return {
            "table": fixture.matchup,
            "number": fixture.number,
            "lineup": self.lineup(fixture),
            "group": self.group_of(fixture),
            "variation": self.variation(fixture),
        }

    def variation(self, fixture: Fixture) -> int:
        """Count the earlier matches of the group that have the same spec in each seat.

        With two names for one spec, they would all be the same game unless their luck differed.
        """
        first = fixture.number - fixture.number % self.group_size(fixture.matchup)
        numbers = range(first, fixture.number + 1)
        lineups = (self.lineup(Fixture(fixture.matchup, n)) for n in numbers)
        *earlier, own = ([upgraded(self.players[n].spec) for n in each] for each in lineups)
        return earlier.count(own)

    def fixture_of(self, details: dict[str, Any]) -> Fixture:
        """Where all play alone, a match's number has changed if more players have joined since."""
        matchup, number = details["table"], details["number"]
        if self.founders and self._is_open_to_all(self.matchups[matchup].game):
            group = details.get("group", number // self.founders)
            number = group * len(self.players) + details["lineup"][0]
        return Fixture(matchup, number)

    def seed_of(self, fixture: Fixture) -> int:
        game, budget, players = self.matchups[fixture.matchup]
        group = self.group_of(fixture)
        if self.founders and self._is_open_to_all(game):
            players = players[: self.founders]
        text = f"{self.seed} {self.games[game].rules_hash} {game} {budget} {players} {group}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])

    def to_json(self) -> dict[str, Any]:
        lists = ("games", "players", "budgets")
        entries = {key: [each._asdict() for each in getattr(self, key)] for key in lists}
        entries["openings"] = [
            {"rows": [row._asdict() for row in each.rows], "rules": each.rules}
            for each in self.openings
        ]
        return dataclasses.asdict(self) | entries | {"settled": list(map(list, self.settled))}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Design":
        fields = fields | {"sprt": fields["sprt"] or None}  # A program may have passed False.
        return cls(**fields)

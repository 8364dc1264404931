"""The game master: seats local and remote players, and has their match refereed."""

import math
import os
import random
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from gdl import Game, Rulesheet
from gdl.checks.analysis import analyse
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.boards.presentation import presentation_of
from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError, unknown
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK, DEFAULT_START_CLOCK
from ggp_player.match.contestants import (
    Briefing,
    Contestant,
    InProcessContestant,
    RemoteContestant,
    SupervisedContestant,
)
from ggp_player.match.record import MatchRecord
from ggp_player.match.referee import Referee, TurnObserver
from ggp_player.match.workers.orders import Assignment
from ggp_player.match.workers.supervisor import Supervisor
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.cores import available_cores
from ggp_player.players.games import GameShelf
from ggp_player.players.memory import DEFAULT_MEGABYTES, plan_memory
from ggp_player.view.log_writer import LogRequest


@dataclass(frozen=True, kw_only=True)
class MatchSettings:
    start_clock: float = DEFAULT_START_CLOCK
    play_clock: float = DEFAULT_PLAY_CLOCK
    seed: int | None = None
    """Drawn at random if not given. The record holds it either way."""
    memory_megabytes: int = DEFAULT_MEGABYTES
    """For the game master and all local players together."""
    log: LogRequest | None = None
    logged_seat: int | None = None
    """From 0. By default, the first player that searches."""
    opening_turns: int = 0
    """Turns played at random before the players take over."""
    turn_limit: int = DEFAULT_STEP_LIMIT
    """A match that has not ended by then is abandoned."""
    equal_terms: bool = False
    """Have local players think one at a time on one core, with their engines built beforehand."""

    def check(self, specs: Sequence[PlayerSpec]) -> None:
        for name, clock in (("start", self.start_clock), ("play", self.play_clock)):
            if not 0 < clock < math.inf:
                raise UsageError(f"the {name} clock must be above 0 seconds, not {clock:g}")
            if clock % 1 and any(spec.is_remote for spec in specs):
                raise UsageError(f"a remote player needs a {name} clock in whole seconds")
        remotes = [spec for spec in specs if spec.is_remote]
        if len(set(remotes)) < len(remotes):
            raise UsageError(
                f"a remote player can take only one seat: {max(remotes, key=remotes.count)}"
            )
        if self.log:
            self.seat_to_log(specs)

    def seat_to_log(self, specs: Sequence[PlayerSpec]) -> int:
        for seat, spec in enumerate(specs):
            if spec.searches and self.logged_seat in (None, seat):
                return seat
        raise UsageError("a search log needs a local player that searches, such as uct")


_DEFAULT_SETTINGS = MatchSettings()


class GameMaster:
    """Plays matches one at a time, and keeps engines and player processes for the next."""

    def __init__(self) -> None:
        self.shelf = GameShelf()
        self.record: MatchRecord | None = None
        """The latest match, even if it was cut short."""
        self._supervisors: dict[tuple[str | None, int], Supervisor] = {}

    def play(
        self,
        rulesheet: Rulesheet,
        players: Sequence[str | PlayerSpec],
        settings: MatchSettings = _DEFAULT_SETTINGS,
        on_turn: TurnObserver = lambda record, answers: None,
    ) -> MatchRecord:
        """Play a match with one player for each role, in their order. `random` may be left out."""
        specs = fill_seats(rulesheet, players)
        settings.check(specs)
        record, presentation = new_record(rulesheet, specs, settings), presentation_of(rulesheet)
        seeds = random.Random(record.seed)
        memory = plan_memory(settings.memory_megabytes, sum(spec.searches for spec in specs))
        thinkers = sum(spec.searches and spec.is_timed for spec in specs)
        cores = 1 if settings.equal_terms else max(available_cores() // max(thinkers, 1), 1)
        for spec in specs:
            spec.check_code()
            if spec.searches and not spec.is_timed:
                self.shelf.get(rulesheet, spec.engine, memory.limits)
        game = self.shelf.get(rulesheet, None, memory.limits)
        briefings = [
            Briefing(
                record.match_id,
                rulesheet,
                Assignment(
                    rulesheet.kif,
                    rulesheet.source,
                    role,
                    spec,
                    memory,
                    seeds.getrandbits(63),
                    cores=cores,
                    chance=is_left_to_chance(rulesheet, specs),
                ),
                settings.start_clock,
                settings.play_clock,
            )
            for role, spec in zip(rulesheet.roles, specs, strict=True)
        ]
        if settings.log:
            seat = settings.seat_to_log(specs)
            logged = briefings[seat].assignment._replace(log=settings.log)
            briefings[seat] = briefings[seat]._replace(assignment=logged)
        contestants = self._seat(briefings, settings.equal_terms)
        self.record = record
        Referee(
            game,
            contestants,
            record,
            seeds.getrandbits(63),
            settings.opening_turns,
            settings.turn_limit,
        ).run(on_turn)
        if record.is_completed:
            record.scores = presentation.scores(rulesheet, record.state(-1))
        return record

    def close(self) -> None:
        while self._supervisors:
            self._supervisors.popitem()[1].close()
        self.shelf.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _seat(self, briefings: Sequence[Briefing], equal_terms: bool) -> list[Contestant]:
        contestants: list[Contestant] = []
        taken: Counter[str | None] = Counter()
        for briefing in briefings:
            spec = briefing.assignment.spec
            if spec.is_remote:
                contestants.append(RemoteContestant(briefing, waits_if_busy=equal_terms))
            elif spec.is_timed:
                # A thinker keeps its last game, so it stays with one engine.
                key = spec.engine, taken[spec.engine]
                taken[spec.engine] += 1
                if key not in self._supervisors:
                    self._supervisors[key] = Supervisor()
                supervisor = self._supervisors[key]
                supervisor.wait_until_warm()
                contestants.append(SupervisedContestant(briefing, supervisor, equal_terms))
            else:
                contestants.append(InProcessContestant(briefing, self.shelf))
        return contestants


def fill_seats(rulesheet: Rulesheet, players: Sequence[str | PlayerSpec]) -> list[PlayerSpec]:
    """Return a spec for each role. Given one too few, the role `random` is left to chance."""
    specs, chance = [parse_spec(player) for player in players], rulesheet.chance_role
    if chance is not None and len(specs) == len(rulesheet.roles) - 1:
        specs.insert(chance, parse_spec("random"))
    if len(specs) != len(rulesheet.roles):
        analyse(rulesheet)
        roles = ", ".join(map(str, rulesheet.roles))
        unless = "" if chance is None else ", or leave out that for `random`"
        raise UsageError(f"give one player for each role ({roles}){unless}; got {len(specs)}")
    for spec in specs:
        spec.check_game(rulesheet)
    return specs


def is_left_to_chance(rulesheet: Rulesheet, specs: Sequence[PlayerSpec]) -> bool:
    return rulesheet.chance_role is not None and specs[rulesheet.chance_role].name == "random"


def new_record(
    rulesheet: Rulesheet, specs: Sequence[PlayerSpec], settings: MatchSettings
) -> MatchRecord:
    name = Path(rulesheet.source).stem
    return MatchRecord(
        match_id=f"{re.sub(r'[^A-Za-z0-9_]', '_', name)}.{secrets.token_hex(6)}",
        game_name=name,
        rules=rulesheet.kif,
        rules_hash=rulesheet.digest,
        roles=list(map(str, rulesheet.roles)),
        players=list(map(str, specs)),
        start_clock=settings.start_clock,
        play_clock=settings.play_clock,
        seed=secrets.randbelow(2**32) if settings.seed is None else settings.seed,
        code_hashes={path: digest for spec in specs for path, digest in spec.code_hashes.items()},
    )


def play_match(
    game: str | os.PathLike[str] | Rulesheet | Game,
    players: Sequence[str | PlayerSpec],
    settings: MatchSettings = _DEFAULT_SETTINGS,
    **changes: Any,
) -> MatchRecord:
    """Play one match, and return its record.

    `game` is a bundled name, a path, parsed rules or a loaded game. Only the rules of a loaded
    game are used, since each player's spec names its engine. `players` holds one spec for each
    role, in the order of the rules; the role `random` may be left out. Any field of
    `MatchSettings` may also be given by name:

        play_match("tictactoe", ["uct:iterations=500", "random"], seed=1)
    """
    names = [field.name for field in fields(settings)]
    for name in changes.keys() - names:
        raise unknown("match setting", name, names)
    if isinstance(game, Game):
        game = game.rulesheet
    rulesheet = game if isinstance(game, Rulesheet) else read_game(game)
    specs = [players] if isinstance(players, str) else players
    with GameMaster() as master:
        return master.play(rulesheet, specs, replace(settings, **changes))

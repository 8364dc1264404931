"""The game master: it sets up local and remote players, and has a referee run their match."""

import functools
import itertools
import logging
import math
import os
import random
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields, replace
from typing import Any

from gdl import BuildLimits, Game, Rulesheet
from gdl.checks.analysis import analyse
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.boards.presentation import presentation_of
from ggp_player.boards.presenter import Presenter
from ggp_player.catalogue import opening_at, read_game
from ggp_player.errors import UsageError, unknown
from ggp_player.match.assignment import Assignment, assign, dice_seat
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK, DEFAULT_START_CLOCK, Clocks
from ggp_player.match.contestants import (
    Contestant,
    InProcessContestant,
    RemoteContestant,
    SupervisedContestant,
)
from ggp_player.match.failures import local_failures
from ggp_player.match.referee import Referee, TurnObserver
from ggp_player.match.start import GivenMoves, GivenState, can_hold, read_start
from ggp_player.match.state import Match
from ggp_player.match.workers.supervisor import Supervisor
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.games import GameCache
from ggp_player.players.resources import DEFAULT_MEGABYTES, plan_memory
from ggp_player.players.spec import AnySpec
from ggp_player.players.user_code import LoadedClass
from ggp_player.plumbing.cores import available_cores
from ggp_player.plumbing.outputs import SEARCH_LOG
from ggp_player.protocol import client
from ggp_player.records.match_record import MatchRecord
from ggp_player.view.log_writer import LogRequest

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class MatchSettings:
    """How a match is run. Clocks are in seconds."""

    start_clock: float = DEFAULT_START_CLOCK
    play_clock: float = DEFAULT_PLAY_CLOCK
    seed: int | None = None
    """Drawn at random if not given. The record holds it either way."""
    memory_megabytes: int = DEFAULT_MEGABYTES
    """For the game master and all local players together."""
    log: LogRequest | None = None
    logged_seat: int | None = None
    """The role whose search is logged, counted from 0. By default, the first that searches."""
    state: GivenState = None
    """Where the match begins, in place of the initial state: fluents, or a board as text."""
    moves: GivenMoves = ()
    """Played from there before the players take over: joint moves, or a line as text."""
    opening_turns: int = 0
    """Turns played at random after those."""
    turn_limit: int = DEFAULT_STEP_LIMIT
    """A match that has not ended by then is abandoned."""
    equal_terms: bool = False
    """Have local players think one at a time on one core, with their engines built beforehand.

    They then keep nothing for later matches, unless their specs ask to."""
    scramble: bool = False
    """Send remote players the rules under nonsense names, as tournaments do."""
    variation: int = 0
    """Matches that differ only in this share their opening, but not their luck after it."""
    patience: float = 20.0
    """On equal terms, a user's code that overruns its clock by this much is taken to be hung."""
    match_id: str | None = None
    """Made up if not given."""

    def check(self, specs: Sequence[PlayerSpec]) -> None:
        """Raise `UsageError` if these players cannot play with these settings."""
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
            SEARCH_LOG.claim(self.log.path)

    def seat_to_log(self, specs: Sequence[PlayerSpec]) -> int:
        for seat, spec in enumerate(specs):
            if spec.searches and self.logged_seat in (None, seat):
                return seat
        raise UsageError("a search log needs a local player that searches, such as uct")


_DEFAULT_SETTINGS = MatchSettings()


class GameMaster(AbstractContextManager["GameMaster"]):
    """Plays matches one at a time, and keeps engines and player processes for the next."""

    def __init__(self) -> None:
        self._cache = GameCache()
        self.record: MatchRecord | None = None
        """The latest match, even if it was cut short."""
        self.presenter: Presenter | None = None
        """For that match's game."""
        self.deserter: int | None = None
        """The seat whose player was absent or hung in that match, if one was."""
        self._supervisors: dict[tuple[str | None, int], Supervisor] = {}

    def play(
        self,
        rulesheet: Rulesheet,
        players: Sequence[AnySpec],
        settings: MatchSettings = _DEFAULT_SETTINGS,
        on_turn: TurnObserver = lambda record, answers: None,
        on_asked: Callable[[int], None] = lambda seat: None,
    ) -> MatchRecord:
        """Play a match with one player for each role, in their order. `random` may be left out."""
        specs = fill_seats(rulesheet, players)
        settings.check(specs)
        if not settings.equal_terms:  # A series of matches checks once, before its first.
            check_remote_players(specs)
        presentation = presentation_of(rulesheet)
        memory = plan_memory(settings.memory_megabytes, sum(spec.searches for spec in specs))
        timed = sum(spec.searches and spec.is_timed for spec in specs)
        cores = 1 if settings.equal_terms else max(available_cores() // max(timed, 1), 1)
        for spec in specs:
            spec.check_code()
        _compile_kernels(rulesheet, specs)
        game = self._game(rulesheet, specs, memory.limits)
        state, line = read_start(game, settings.state, settings.moves)
        record = new_record(opening_at(rulesheet, state), specs, settings)
        if state is not None and any(spec.engine not in (None, "prolog") for spec in specs):
            waits = settings.equal_terms or not timed
            if not can_hold(self._cache.get(rulesheet, "auto", memory.limits), state, waits=waits):
                rulesheet, state = opening_at(rulesheet, state), None
                game = self._game(rulesheet, specs, memory.limits)
        record.match_id = settings.match_id or record.match_id
        seeds = random.Random(record.seed)
        logged = settings.seat_to_log(specs) if settings.log else None
        assignments = []
        for seat in range(len(specs)):
            own = assign(rulesheet, specs, seat, memory, seeds.getrandbits(63) ^ settings.variation)
            log = settings.log if seat == logged else None
            own = own._replace(keeps=not settings.equal_terms, cores=cores, log=log, start=state)
            assignments.append(own)
        referee = Referee(
            game,
            self._contestants(rulesheet, assignments, settings, record.match_id),
            seed=seeds.getrandbits(63),
            opening_turns=settings.opening_turns,
            turn_limit=settings.turn_limit,
            dice_seat=dice_seat(rulesheet, specs) if any(spec.is_human for spec in specs) else None,
            variation=settings.variation,
        )
        match = Match(game, record, presentation, state=state, on_warning=_logger.warning)
        for moves in line:
            match.follow(game, moves, is_opening=True)
        self.record, self.presenter = record, Presenter(game, presentation)
        referee.run(match, on_turn, on_asked)
        self.deserter = referee.deserter
        self._note_restarts(record)
        for failure in local_failures(record, specs):
            match.warn(failure)
        return record

    def close(self) -> None:
        while self._supervisors:
            self._supervisors.popitem()[1].close()
        self._cache.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _game(self, rulesheet: Rulesheet, specs: Sequence[PlayerSpec], limits: BuildLimits) -> Game:
        """The referee shares the engine of a player in this process, if there is one."""
        for spec in specs:
            if spec.searches and not spec.is_timed:
                self._cache.get(rulesheet, spec.engine, limits)
        return self._cache.get(rulesheet, None, limits)

    def _note_restarts(self, record: MatchRecord) -> None:
        """The referee does not see a crash between two moves."""
        for supervisor in self._supervisors.values():
            while supervisor.incidents:
                incident = supervisor.incidents.pop(0)
                cause = incident.partition(": ")[2]
                if not any(warning.endswith(cause) for warning in record.warnings):
                    record.warnings.append(incident)

    def _contestants(
        self,
        rulesheet: Rulesheet,
        assignments: Sequence[Assignment],
        settings: MatchSettings,
        match_id: str,
    ) -> dict[int, Contestant]:
        clocks, equal = Clocks(settings.start_clock, settings.play_clock), settings.equal_terms
        contestants: dict[int, Contestant] = {}
        taken: Counter[str | None] = Counter()
        for seat, each in enumerate(assignments):
            engine = each.spec.engine
            if each.spec.is_random and rulesheet.is_hidden:
                continue  # The referee draws its moves, which spares it a belief.
            if each.spec.is_remote:
                contestants[seat] = RemoteContestant(
                    each, clocks, match_id, waits_if_busy=equal, scrambles=settings.scramble
                )
            elif each.spec.is_timed and not isinstance(each.spec.player_class, LoadedClass):
                supervisor = self._supervisor(engine, taken[engine])
                taken[engine] += 1
                contestants[seat] = SupervisedContestant(
                    each, clocks, supervisor, equal_terms=equal, patience=settings.patience
                )
            else:
                engine = engine or ("auto" if rulesheet.is_hidden else None)
                load_game = functools.partial(
                    self._cache.get, rulesheet, engine, each.memory.limits
                )
                contestants[seat] = InProcessContestant(each, clocks, load_game)
        return contestants

    def _supervisor(self, engine: str | None, number: int) -> Supervisor:
        """A player's process keeps its last game, so it is used again only for the same engine."""
        if (engine, number) not in self._supervisors:
            self._supervisors[engine, number] = Supervisor()
        self._supervisors[engine, number].wait_until_warm()
        return self._supervisors[engine, number]


def check_remote_players(specs: Sequence[PlayerSpec]) -> None:
    for spec in specs:
        if spec.is_remote:
            client.check_listening(spec.name)


def _compile_kernels(rulesheet: Rulesheet, specs: Sequence[PlayerSpec]) -> None:
    """A timed player's process sees to the usual ones itself."""
    if rulesheet.is_hidden and any(spec.is_timed and spec.searches for spec in specs):
        from ggp_player.thinking.hidden import warm_up_hidden

        warm_up_hidden()
    elif counted := [s for s in specs if s.options.get("iterations") and not s.player_class]:
        from ggp_player.search.warm_up import FOR_A_COUNT, FOR_PLAIN, compile_kernels

        needs = (FOR_PLAIN if each.options.get("batch") == 1 else FOR_A_COUNT for each in counted)
        compile_kernels(list(dict.fromkeys(itertools.chain(*needs))))


def fill_seats(rulesheet: Rulesheet, players: Sequence[AnySpec]) -> list[PlayerSpec]:
    """Return a spec for each role. Given one too few, the role `random` is left to chance."""
    specs, chance = [parse_spec(player) for player in players], rulesheet.chance_role
    if chance is not None and len(specs) == len(rulesheet.roles) - 1:
        specs.insert(chance, parse_spec("random"))
    if len(specs) != len(rulesheet.roles):
        analyse(rulesheet)
        roles = ", ".join(map(str, rulesheet.roles))
        unless = "" if chance is None else ", or leave out that for `random`"
        raise UsageError(f"give one player for each role ({roles}){unless}; got {len(specs)}")
    if rulesheet.is_hidden and sum(spec.is_human for spec in specs) > 1:
        raise UsageError("two people at one screen would see each other's secrets; seat only one")
    for spec in specs:
        spec.check_game(rulesheet)
    return specs


def new_record(
    rulesheet: Rulesheet, specs: Sequence[PlayerSpec], settings: MatchSettings
) -> MatchRecord:
    """Begin the record of a match, with a seed drawn at random if the settings give none."""
    seed = secrets.randbelow(2**32) if settings.seed is None else settings.seed
    return MatchRecord.begin(rulesheet, specs, settings.start_clock, settings.play_clock, seed)


def play_match(
    game: str | os.PathLike[str] | Rulesheet | Game,
    players: Sequence[AnySpec],
    settings: MatchSettings = _DEFAULT_SETTINGS,
    **changes: Any,
) -> MatchRecord:
    """Play one match, and return its record.

    `game` is a bundled name, a path, parsed rules or a loaded game. Only the rules of a loaded
    game are used, since each player's spec names its engine. `players` holds a spec or a subclass
    of `Player` for each role, in the order of the rules; the role `random` may be left out. Any
    field of `MatchSettings` may also be given by name:

        play_match("tictactoe", ["uct:iterations=500", "random"], seed=1)
    """
    names = [field.name for field in fields(settings)]
    for name in changes.keys() - names:
        raise unknown("match setting", name, names)
    if isinstance(game, Game):
        game = game.rulesheet
    rulesheet = game if isinstance(game, Rulesheet) else read_game(game)
    specs = [players] if isinstance(players, str | type) else players
    with GameMaster() as master:
        return master.play(rulesheet, specs, replace(settings, **changes))

"""Check an experiment's settings before any match is played, and say what each match is."""

import dataclasses
import functools
import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import gdl
from gdl import Rulesheet
from gdl.checks.analysis import analyse
from ggp_player.errors import UsageError
from ggp_player.experiments.design import Design, Fixture, GameEntry, MoveBudget, PlayerEntry
from ggp_player.experiments.openings import read_openings
from ggp_player.experiments.settings import Budgets, Experiment
from ggp_player.experiments.sweeps import (
    expand_spec,
    expand_values,
    game_variants,
    label_of,
    split_named,
)
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK
from ggp_player.match.failures import never_returned
from ggp_player.match.master import GameMaster, MatchSettings, fill_seats, new_record
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.resources import plan_memory
from ggp_player.players.stored import reason_gone, stored_label, upgraded
from ggp_player.plumbing import keys
from ggp_player.records.match_record import TIMEOUT, MatchRecord

_Entry = TypeVar("_Entry")

_parse = functools.lru_cache(maxsize=8)(gdl.parse)


class Task(NamedTuple):
    """One match, with all that a job needs to play it on a machine that has none of our files."""

    rules: str
    game_name: str
    specs: tuple[PlayerSpec, ...]
    settings: MatchSettings
    details: dict[str, Any]
    """The record's `experiment` key."""

    def play(self, master: GameMaster, on_asked: Callable[[int], None]) -> bytes:
        record = master.play(self._rulesheet(), self.specs, self.settings, on_asked=on_asked)
        return self._line(record)

    def seated(self) -> list[PlayerSpec]:
        """Return a spec for each role, chance included."""
        return fill_seats(self._rulesheet(), self.specs)

    def crashed(self, cause: str) -> bytes:
        """Return the record of a match that no job survived, so that it is counted all the same."""
        return self._line(self._unplayed(f"the match crashed: {cause}"))

    def hung(self, seat: int, place: str) -> bytes:
        """Return the record of a match whose job was ended because a player never returned."""
        role = self._rulesheet().roles[seat]
        record = self._unplayed(f"start: {role}: {never_returned(place)}")
        record.errors[0][seat] = TIMEOUT
        return self._line(record)

    def _unplayed(self, warning: str) -> MatchRecord:
        record = new_record(self._rulesheet(), self.seated(), self.settings)
        record.clear_turns()
        record.is_aborted = True
        record.warnings.append(warning)
        return record

    def _rulesheet(self) -> gdl.Rulesheet:
        return _parse(self.rules, f"{self.game_name}.kif")

    def _line(self, record: MatchRecord) -> bytes:
        return json.dumps({"experiment": self.details, **record.to_json()}).encode()


@dataclass(frozen=True)
class Schedule:
    """A design with its rulesheets and players loaded, which makes a task of each match."""

    design: Design
    rulesheets: Sequence[Rulesheet]
    specs: Sequence[PlayerSpec]

    def task(self, fixture: Fixture) -> Task:
        design = self.design
        matchup, lineup = design.matchups[fixture.matchup], design.lineup(fixture)
        budget = design.budgets[matchup.budget]
        return Task(
            self.rulesheets[matchup.game].kif,
            design.games[matchup.game].name,
            tuple(_within(budget, self.specs[player]) for player in lineup),
            match_settings(design, fixture),
            design.details(fixture),
        )

    def continuing(self, earlier: Design) -> "Schedule":
        """Return the schedule as it must be in order to go on from an earlier run.

        That run's games and players keep their places, and new ones come after. A player stays as
        an earlier release made it of the same spec, since one experiment must not mix the two.
        """
        for old in earlier.players:
            if reason := reason_gone(upgraded(old.spec)):
                raise UsageError(f"{reason}. Its experiment can be reported, but cannot go on")
        design = self.design
        games = _old_ones_first(earlier.games, design.games, lambda old, new: old[:2] == new[:2])
        order = _old_ones_first(earlier.players, design.players, _is_same_player)
        if design.gauntlet and order[0]:
            order = sorted(order)
        rulesheets, specs = [self.rulesheets[n] for n in games], [self.specs[n] for n in order]
        players = [design.players[n] for n in order]
        for place, (old, new) in enumerate(zip(earlier.players, players, strict=False)):
            if old.spec != new.spec and _is_same_player(old, new):
                specs[place] = parse_spec(upgraded(old.spec))
                players[place] = new._replace(spec=old.spec)
        entries = [design.games[n] for n in games]
        # The first release gave the role `random` to a player.
        if [each[:2] for each in earlier.games] == [e[:2] for e in entries[: len(earlier.games)]]:
            entries[: len(earlier.games)] = earlier.games
        for place, spec in enumerate(specs):
            hashes = " ".join(spec.model_hashes(rulesheets))
            players[place] = players[place]._replace(model_hashes=hashes)
        has_grown = (len(players), len(entries)) != (len(earlier.players), len(earlier.games))
        if len(players) > len(earlier.players) and 0 < design.swiss <= len(earlier.pairings):
            rounds = len(earlier.pairings)
            raise UsageError(f"{rounds} Swiss rounds are drawn; a new player needs more --swiss")
        design = dataclasses.replace(
            design,
            games=entries,
            openings=[design.openings[n] for n in games if design.openings],
            players=players,
            pairings=earlier.pairings,
            founders=earlier.founders or len(earlier.players) * has_grown,
            settled=earlier.matchups if has_grown else earlier.settled,
        )
        return Schedule(design, rulesheets, specs)

    @property
    def is_timed(self) -> bool:
        budgets = self.design.budgets
        return any(_within(budget, spec).is_timed for budget in budgets for spec in self.specs)


def _is_same_player(old: PlayerEntry, new: PlayerEntry) -> bool:
    """A name may change, and the same words may now stand for a player with more techniques."""
    return old.code_hashes == new.code_hashes and (
        upgraded(old.spec) == new.spec or stored_label(old.spec) == stored_label(new.spec)
    )


def _old_ones_first(
    old: Sequence[_Entry], new: Sequence[_Entry], is_same: Callable[[_Entry, _Entry], bool]
) -> list[int]:
    """Return an order for `new`. If one of `old` is missing, it is the order that they have."""
    left, order = list(range(len(new))), []
    for entry in old:
        if (place := next((n for n in left if is_same(entry, new[n])), None)) is None:
            return list(range(len(new)))
        left.remove(place)
        order.append(place)
    return order + left


def match_settings(design: Design, fixture: Fixture) -> MatchSettings:
    budget = design.budgets[design.matchups[fixture.matchup].budget]
    state, moves = design.opening_of(fixture)
    return MatchSettings(
        state=state,
        moves=moves,
        start_clock=budget.start_clock,
        play_clock=budget.play_clock,
        seed=design.seed_of(fixture),
        memory_megabytes=design.memory,
        opening_turns=design.opening,
        equal_terms=True,
        scramble=design.scramble,
        variation=design.variation(fixture),
    )


def _within(budget: MoveBudget, spec: PlayerSpec) -> PlayerSpec:
    if budget.iterations and spec.options.get("iterations", "no such key") is None:
        return dataclasses.replace(spec, options=spec.options | {"iterations": budget.iterations})
    return spec


def make_schedule(experiment: Experiment) -> Schedule:
    """Raises `UsageError` or `GdlError` for whatever can be known to be wrong."""
    if not experiment.games or not experiment.players:
        raise UsageError("an experiment needs at least one game and one --player")
    games = [each for game in experiment.games for each in game_variants(game, experiment.facts)]
    rulesheets = [rulesheet for _, rulesheet in games]
    for rulesheet in rulesheets:
        analyse(rulesheet)
    budgets = _budgets(experiment)
    given = experiment.players
    sweeps = given.items() if isinstance(given, Mapping) else map(split_named, given)
    named = [(*each, spec) for each in sweeps for spec in expand_spec(each[1])]
    specs = [_within(budgets[0], spec) if len(budgets) == 1 else spec for *_, spec in named]
    for spec in specs:
        if spec.name == "human":
            raise UsageError("a human cannot play in an experiment; use `ggp match`")
        _within(budgets[0], spec).check_code()
        for rulesheet in rulesheets:
            spec.check_game(rulesheet)
    if experiment.sprt and len(specs) < 2:
        raise UsageError("an SPRT needs two players to compare")
    if experiment.swiss > (most_rounds := len(specs) - 1 + len(specs) % 2) * (len(specs) > 1):
        raise UsageError(f"{len(specs)} players have all met after {most_rounds} Swiss rounds")
    names = _told_apart([name for name, _ in games])
    labels = _told_apart(
        [label_of(spec, *each[:2]) for spec, each in zip(specs, named, strict=True)]
    )
    openings = read_openings(experiment.openings, games) if experiment.openings else []
    design = Design(
        games=[
            GameEntry(name, rulesheet.digest, rulesheet.seat_count)
            for name, rulesheet in zip(names, rulesheets, strict=True)
        ],
        players=[
            PlayerEntry(label, str(spec), spec.code_hashes, " ".join(spec.model_hashes(rulesheets)))
            for label, spec in zip(labels, specs, strict=True)
        ],
        budgets=budgets,
        gauntlet=experiment.gauntlet,
        opening=experiment.opening,
        openings=openings,
        seed=experiment.seed,
        sprt=experiment.sprt,
        memory=experiment.memory,
        matches=experiment.match_limit,
        scramble=experiment.scramble,
        swiss=experiment.swiss,
    )
    if openings and experiment.matches is None:  # Enough to play each from every side.
        sides = max(min(game.roles, len(specs)) for game in design.games)
        matches = max(design.matches, sides * len(openings[0].rows))
        design = dataclasses.replace(design, matches=matches)
    schedule = Schedule(design, rulesheets, specs)
    _check_matchups(schedule)
    return schedule


def _budgets(experiment: Experiment) -> list[MoveBudget]:
    counts = _values("iterations", experiment.iterations, keys.count_up_to(10**12)) or [None]
    clocks = _values("play clock", experiment.play_clock, keys.number) or [DEFAULT_PLAY_CLOCK]
    if len(counts) > 1 and len(clocks) > 1:
        raise UsageError("sweep the iterations or the play clock, not both")
    if counts != [None] and len(clocks) > 1:
        raise UsageError("with iterations, the searches would not notice a sweep of the play clock")
    start = experiment.start_clock
    return [
        MoveBudget(n, clock if start is None else start, clock) for n in counts for clock in clocks
    ]


def _values(name: str, budgets: Budgets, read: Callable[[str], Any]) -> list[Any]:
    if budgets is None:
        return []
    text = str(budgets) if isinstance(budgets, str | int | float) else ",".join(map(str, budgets))
    values = expand_values(text)
    try:
        return [read(value) for value in values]
    except ValueError as expected:
        raise UsageError(f"each value of the {name} must be {expected}, not {text!r}") from None


def _told_apart(names: list[str]) -> list[str]:
    """Number the second and later uses of each name."""
    uses = (names[: place + 1].count(name) for place, name in enumerate(names))
    return [f"{name} #{use}" if use > 1 else name for name, use in zip(names, uses, strict=True)]


def _check_matchups(schedule: Schedule) -> None:
    if schedule.design.swiss:  # Any two may meet.
        pairs = list(itertools.combinations(range(len(schedule.specs)), 2))
        schedule = dataclasses.replace(schedule, design=schedule.design.with_round(pairs))
    for matchup in range(len(schedule.design.matchups)):
        for number in range(schedule.design.group_size(matchup)):
            task = schedule.task(Fixture(matchup, number))
            task.settings.check(task.specs)
            plan_memory(schedule.design.memory, sum(spec.searches for spec in task.specs))

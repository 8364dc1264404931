"""Check an experiment's settings before any match is played, and say what each match is."""

import dataclasses
import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import gdl
from gdl import Rulesheet
from gdl.checks.analysis import analyse
from ggp_player import keys
from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.experiments.design import Design, Fixture, GameEntry, MoveBudget, PlayerEntry
from ggp_player.experiments.settings import Budgets, Experiment
from ggp_player.experiments.sweeps import expand_spec, expand_values
from ggp_player.match.clocks import DEFAULT_PLAY_CLOCK
from ggp_player.match.master import GameMaster, MatchSettings, fill_seats, new_record
from ggp_player.match.record import MatchRecord
from ggp_player.players import PlayerSpec
from ggp_player.players.resources import plan_memory
from ggp_player.players.spec import parse_stored_spec

_parse = functools.lru_cache(maxsize=8)(gdl.parse)


class Task(NamedTuple):
    """One match, with all that a job needs to play it on a machine that has none of our files."""

    rules: str
    game_name: str
    specs: tuple[PlayerSpec, ...]
    settings: MatchSettings
    details: dict[str, Any]
    """The record's `experiment` key."""

    def play(self, master: GameMaster) -> bytes:
        return self._line(master.play(self._rulesheet(), self.specs, self.settings))

    def crashed(self, cause: str) -> bytes:
        """Return the record of a match that no job survived, so that it is counted all the same."""
        rulesheet = self._rulesheet()
        record = new_record(rulesheet, fill_seats(rulesheet, self.specs), self.settings)
        record.is_aborted = True
        record.warnings.append(f"the match crashed: {cause}")
        return self._line(record)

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
            # The stored format calls a matchup a table.
            {"table": fixture.matchup, "number": fixture.number, "lineup": lineup},
        )

    def continuing(self, earlier: Design) -> "Schedule":
        """Return the schedule with the players that an earlier release made of the same specs.

        Defaults improve between releases, and one experiment must not mix the two.
        """
        players, specs = list(self.design.players), list(self.specs)
        for place, (old, new) in enumerate(zip(earlier.players, players, strict=False)):
            if old.label == new.label and old.spec != new.spec:
                spec = parse_stored_spec(old.spec)
                # A folder must never get code run that the user did not name.
                if (spec.name, spec.code_hashes) == (specs[place].name, new.code_hashes):
                    players[place], specs[place] = old, spec
        design = dataclasses.replace(self.design, players=players)
        # The first release gave the role `random` to a player.
        if [game[:2] for game in earlier.games] == [game[:2] for game in design.games]:
            design = dataclasses.replace(design, games=earlier.games)
        return Schedule(design, self.rulesheets, specs)

    @property
    def is_timed(self) -> bool:
        budgets = self.design.budgets
        return any(_within(budget, spec).is_timed for budget in budgets for spec in self.specs)


def match_settings(design: Design, fixture: Fixture) -> MatchSettings:
    budget = design.budgets[design.matchups[fixture.matchup].budget]
    return MatchSettings(
        start_clock=budget.start_clock,
        play_clock=budget.play_clock,
        seed=design.seed_of(fixture),
        memory_megabytes=design.memory,
        opening_turns=design.opening,
        equal_terms=True,
    )


def _within(budget: MoveBudget, spec: PlayerSpec) -> PlayerSpec:
    if budget.iterations and spec.options.get("iterations", "no such key") is None:
        return dataclasses.replace(spec, options=spec.options | {"iterations": budget.iterations})
    return spec


def make_schedule(experiment: Experiment) -> Schedule:
    """Raises `UsageError` or `GdlError` for whatever can be known to be wrong."""
    if not experiment.games or not experiment.players:
        raise UsageError("an experiment needs at least one game and one --player")
    rulesheets = [read_game(game) for game in experiment.games]
    for rulesheet in rulesheets:
        analyse(rulesheet)
    specs = [spec for sweep in experiment.players for spec in expand_spec(sweep)]
    for spec in specs:
        if spec.name == "human":
            raise UsageError("a human cannot play in an experiment; use `ggp match`")
        spec.check_code()
        for rulesheet in rulesheets:
            spec.check_game(rulesheet)
    if experiment.sprt and len(specs) < 2:
        raise UsageError("an SPRT needs two players to compare")
    budgets = _budgets(experiment)
    if len(budgets) == 1:
        specs = [_within(budgets[0], spec) for spec in specs]
    names = _told_apart([Path(rulesheet.source).stem for rulesheet in rulesheets])
    labels = _told_apart([spec.label for spec in specs])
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
        seed=experiment.seed,
        sprt=experiment.sprt,
        memory=experiment.memory,
        matches=experiment.match_limit,
    )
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
    for matchup in range(len(schedule.design.matchups)):
        for number in range(schedule.design.group_size(matchup)):
            task = schedule.task(Fixture(matchup, number))
            task.settings.check(task.specs)
            plan_memory(schedule.design.memory, sum(spec.searches for spec in task.specs))

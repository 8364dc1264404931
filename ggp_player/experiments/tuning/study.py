"""A tuning run. Each of its stages is an ordinary experiment, in a folder of its own.

A *trial* plays one setting against the opponent. The best trials owe something to luck, so a few
*finalists* play again; and the winner of those plays once more, for a figure that chose nothing.
"""

import dataclasses
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from annotated_types import Interval as Bounds

from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.experiments.folder import Folder
from ggp_player.experiments.pools import Pool
from ggp_player.experiments.results import Results
from ggp_player.experiments.runner import open_pool, play_schedule, schedule_in
from ggp_player.experiments.schedule import Schedule, make_schedule
from ggp_player.experiments.settings import Experiment
from ggp_player.experiments.statistics import Interval
from ggp_player.experiments.sweeps import expand_spec, split_named
from ggp_player.match.master import check_remote_players
from ggp_player.players.resources import DEFAULT_MEGABYTES
from ggp_player.plumbing.files import AnyPath, json_object, read_bytes, reserved, write_bytes
from ggp_player.plumbing.outputs import TUNING_FOLDER
from ggp_player.plumbing.settings import CheckedSettings

if TYPE_CHECKING:
    from ggp_player.experiments.tuning.ranges import Ranges

FORMAT_VERSION = 1
TRIALS_FILE = TUNING_FOLDER.marker

_FINALISTS = 4
_FINAL_FACTOR, _CONFIRMING_FACTOR = 3, 8
"""Their matches, over those of a trial."""
_RANDOM_TRIALS = 8


@dataclass(frozen=True, kw_only=True)
class Tuning(CheckedSettings):
    """What to tune, against whom, and for how long. The rest is as in an `Experiment`."""

    games: Annotated[Sequence[AnyPath], "a list of names or paths"]
    player: str
    """A spec with ranges."""
    opponent: str | None = None
    """By default, the same player with its defaults in place of the ranges."""
    trials: Annotated[int, Bounds(ge=1, le=10_000)] = 30
    matches: Annotated[int, Bounds(ge=2)] = 20
    """In each game, for each trial."""
    confirm: Annotated[int, Bounds(ge=2)] | None = None
    """The winner's fresh matches in each game."""
    iterations: Annotated[int, Bounds(ge=1)] | None = None
    play_clock: float | None = None
    start_clock: float | None = None
    opening: Annotated[int, Bounds(ge=0)] = 0
    seed: int = 0
    memory: int = DEFAULT_MEGABYTES
    facts: Annotated[Sequence[str], "a list of facts"] = ()
    """In place of each game's own. They may not sweep."""


class Trial(NamedTuple):
    spec: str
    values: dict[str, Any]
    goal: Interval | None = None
    """Its mean goal; None until all its matches are played."""


class Tuned(NamedTuple):
    best: str
    """The winner's spec."""
    goal: Interval
    """Its mean goal on matches that had no part in choosing it."""
    opponent: str
    trials: list[Trial]
    finalists: Results
    confirmation: Results


Observer = Callable[[str, Results], None]
"""A function that is told of the stage under way, and of its results so far."""


def tune(
    tuning: Tuning,
    out: AnyPath,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    on_progress: Observer = lambda stage, results: None,
) -> Tuned:
    """Start, resume or extend the tuning in the folder `out`."""
    from ggp_player.experiments.tuning.ranges import Ranges

    study = _Study(tuning, Ranges.of(split_named(tuning.player)[1]), Path(out), on_progress)
    TUNING_FOLDER.claim(out, with_reports=False)
    schedule = study.check()
    check_remote_players(schedule.specs)
    with (
        reserved(Path(out, TRIALS_FILE), f"a tuning is already running in {out}"),
        open_pool(jobs, scheduler, schedule.is_timed) as pool,
    ):
        return study.finish(pool, schedule)


class _Study:
    def __init__(self, tuning: Tuning, ranges: "Ranges", folder: Path, observer: Observer) -> None:
        self._tuning, self._ranges, self._folder, self._observer = tuning, ranges, folder, observer
        untuned = ":".join(filter(None, [ranges.kind, ",".join(ranges.fixed)]))
        self._opponent = tuning.opponent or untuned
        if len(expand_spec(split_named(self._opponent)[1])) > 1:
            raise UsageError(f"the opponent must be one player, not the sweep {self._opponent}")

    def check(self) -> Schedule:
        """Meet whatever is wrong with the settings before a match is played."""
        for game in self._tuning.games:
            read_game(game, self._tuning.facts)  # An experiment would accept a sweep.
        specs = list(map(self._ranges.spec, self._ranges.extremes()))
        return make_schedule(self._experiment("check", specs, self._tuning.matches))

    def finish(self, pool: Pool, checked: Schedule) -> Tuned:
        tuning, identity = self._tuning, _identity(self._tuning, checked)
        trials = self._read_trials(identity)
        for number in range(max(tuning.trials, len(trials))):
            if number == len(trials):
                trials.append(self._suggest(trials))
                self._write_trials(identity, trials)
            if trials[number].goal is None:
                stage = f"trials/{number + 1:04}"
                results = self._play(pool, stage, [trials[number].spec], tuning.matches)
                trials[number] = trials[number]._replace(goal=_goals(results)[0])
                self._write_trials(identity, trials)
        specs, matches = _most_promising(trials), _FINAL_FACTOR * tuning.matches
        finalists = self._play(pool, f"finalists-of-{len(trials)}", specs, matches)
        best = max(zip(_goals(finalists), specs, strict=True))[1]
        matches = tuning.confirm or _CONFIRMING_FACTOR * tuning.matches
        confirmation = self._play(pool, f"confirmation-of-{len(trials)}", [best], matches)
        goal, opponent = _goals(confirmation)[0], confirmation.design.players[0].label
        return Tuned(best, goal, opponent, trials, finalists, confirmation)

    def _suggest(self, trials: list[Trial]) -> Trial:
        """Optuna's study is made anew from the trials, so a resumed run goes as an unbroken one."""
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        seed, distributions = self._seed(f"suggestion {len(trials)}"), self._ranges.distributions
        sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(
            optuna.trial.create_trial(params=values, distributions=distributions, value=goal.mean)
            for _, values, goal in trials
            if goal
        )
        values = study.ask(distributions).params
        return Trial(self._ranges.spec(values), values)

    def _seed(self, stage: str) -> int:
        return random.Random(f"{self._tuning.seed} {stage}").getrandbits(32)

    def _experiment(self, stage: str, specs: list[str], matches: int) -> Experiment:
        shared = ("games", "iterations", "play_clock", "start_clock", "opening", "memory")
        return Experiment(
            players=[self._opponent, *specs],
            gauntlet=True,
            matches=matches,
            seed=self._seed(stage),
            facts=self._tuning.facts,
            **{name: getattr(self._tuning, name) for name in shared},
        )

    def _play(self, pool: Pool, stage: str, specs: list[str], matches: int) -> Results:
        folder = Folder(self._folder / stage)
        schedule = schedule_in(folder, self._experiment(stage, specs, matches))
        results = play_schedule(schedule, folder, pool, lambda each: self._observer(stage, each))
        _check_sound(results, folder)
        return results

    def _read_trials(self, identity: dict[str, Any]) -> list[Trial]:
        if not (path := self._folder / TRIALS_FILE).exists():
            return []
        fields = json_object(read_bytes(path), str(path))
        try:
            if fields["formatVersion"] > FORMAT_VERSION:
                raise UsageError(f"{path} has format {fields['formatVersion']}; upgrade to read it")
            changed = [key for key in identity if identity[key] != fields["settings"][key]]
            rows = (Trial(**each) for each in fields["trials"])
            trials = [each._replace(goal=each.goal and Interval(*each.goal)) for each in rows]
        except (LookupError, TypeError) as error:
            raise UsageError(f"{path} is damaged: {error!r}") from None
        if changed:
            differing = ", ".join(changed)
            raise UsageError(
                f"{self._folder} holds a tuning with other {differing}. Use another --out"
            )
        return trials

    def _write_trials(self, identity: dict[str, Any], trials: list[Trial]) -> None:
        rows = [trial._asdict() for trial in trials]
        fields = {"formatVersion": FORMAT_VERSION, "settings": identity, "trials": rows}
        write_bytes(self._folder / TRIALS_FILE, f"{json.dumps(fields, indent=1)}\n".encode())


def _identity(tuning: Tuning, checked: Schedule) -> dict[str, Any]:
    """Return what must stay the same from run to run."""
    fields, players = dataclasses.asdict(tuning), checked.design.players
    del fields["trials"], fields["confirm"], fields["facts"]  # The hashes cover the facts.
    return fields | {
        "games": [game.rules_hash for game in checked.design.games],
        "code": sorted({digest for each in players for digest in each.code_hashes.values()}),
    }


def _check_sound(results: Results, folder: Folder) -> None:
    results.check_nobody_left()
    standings = results.standings()
    at_fault = [each for each in standings if each.crashes or (each.unfinished and each.timeouts)]
    if failed := [each.label for each in at_fault or standings if at_fault or each.goal is None]:
        cause = next(iter(results.causes), "no match was finished")
        raise UsageError(
            f"{failed[0]} failed, so these matches say nothing: {cause}. "
            f"To play them again, delete {folder.path}"
        )


def _goals(results: Results) -> list[Interval]:
    """Return the mean goal of each player but the opponent."""
    return [each.goal for each in results.standings()[1:] if each.goal]


def _most_promising(trials: list[Trial]) -> list[str]:
    goals: dict[str, list[float]] = {}
    for spec, _, goal in trials:
        goals.setdefault(spec, []).extend([goal.mean] if goal else [])
    return sorted(goals, key=lambda spec: -sum(goals[spec]) / len(goals[spec]))[:_FINALISTS]

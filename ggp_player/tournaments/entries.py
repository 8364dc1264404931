"""A tournament's file, and the schedule of its entrants, who are known by name."""

import dataclasses
import math
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from gdl.files import read_text
from ggp_player.errors import UsageError
from ggp_player.experiments.design import Design, PlayerEntry
from ggp_player.experiments.schedule import Schedule, make_schedule
from ggp_player.experiments.settings import Experiment, experiment_from
from ggp_player.players import PlayerSpec
from ggp_player.plumbing.files import AnyPath, toml_table

_FOLDERS_OF_A_PATH = re.compile(r"[^=,:]*/")


class Tournament(NamedTuple):
    title: str
    experiment: Experiment


def read_tournament(path: AnyPath) -> Tournament:
    """Read an experiment's TOML file, which may also have a `title`."""
    table = toml_table(read_text(path), str(path))
    title = next((table.pop(key) for key in list(table) if key.lower() == "title"), Path(path).stem)
    if not isinstance(title, str):
        raise UsageError(f"{path}: title must be text, not {title!r}")
    experiment = experiment_from(table, path)
    if not (experiment.games and experiment.players):
        raise UsageError(f"{path}: a tournament needs `games` and `players`")
    return Tournament(title, experiment)


def schedule_of(experiment: Experiment) -> Schedule:
    """Return a schedule whose design holds no address: only its `specs` do."""
    schedule = make_schedule(experiment)
    design, specs = schedule.design, schedule.specs
    if len(specs) < 2:
        raise UsageError("a tournament needs at least two players")
    players = [_entrant(n, design.players[n], spec) for n, spec in enumerate(specs)]
    names = [each.label for each in players]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"two entrants would be called {twice}; give each a name")
    design = dataclasses.replace(design, players=players)
    if experiment.matches is None and not experiment.sprt:
        design = dataclasses.replace(design, matches=_fewest_fair_matches(design))
    return dataclasses.replace(schedule, design=design)


def continued(schedule: Schedule, earlier: Design) -> Schedule:
    """Give each entrant the place that its name had, wherever it stands in the file now."""
    players = schedule.design.players
    places = {each.label: place for place, each in enumerate(players)}
    if gone := [each.label for each in earlier.players if each.label not in places]:
        raise UsageError(
            f"{gone[0]} has entered this tournament, but is not in the file. Entrants are known "
            "by name: put it back, even if it is absent, or use another --out"
        )
    order = [*(places.pop(each.label) for each in earlier.players), *places.values()]
    design = dataclasses.replace(schedule.design, players=[players[n] for n in order])
    specs = [schedule.specs[n] for n in order]
    return dataclasses.replace(schedule, design=design, specs=specs).continuing(earlier)


def _entrant(place: int, entry: PlayerEntry, spec: PlayerSpec) -> PlayerEntry:
    """Names are published, so one that is only a spec loses its address and its folders."""
    name = entry.label
    if name == spec.name or name.startswith((f"{spec.name}:", f"{spec.name} #")):
        name = f"Entrant {place + 1}" if spec.is_remote else _FOLDERS_OF_A_PATH.sub("", name)
    stand_in = f"http://entrant.invalid/{quote(name, safe='')}"
    return entry._replace(label=name, spec=stand_in if spec.is_remote else entry.spec)


def _fewest_fair_matches(design: Design) -> int:
    """Return the least number that gives each player each seat equally often, in each opening."""
    design = design.with_round([(0, 1)]) if design.swiss else design
    contests = (each for each in design.matchups if design.games[each.game].roles > 1)
    openings = max((len(each.rows) for each in design.openings), default=1)
    return openings * math.lcm(*(len(each.players) for each in contests))

"""From files of records to labelled positions."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ggp_player.errors import UsageError
from ggp_player.learning.positions import Positions, mixed
from ggp_player.learning.records.files import find_files, read_file
from ggp_player.learning.records.replaying import replay
from ggp_player.learning.records.transcripts import Misfit, Transcript
from ggp_player.learning.settings import OnProgress, no_progress
from ggp_player.learning.workbench import MOST_STATES, Workbench
from ggp_player.networks.runs import Reals
from ggp_player.search.tree import NEUTRAL_GOAL

_logger = logging.getLogger(__name__)


class Filter(NamedTuple):
    """Whose moves are kept."""

    role: str | None = None
    winners: bool = False
    min_rating: float | None = None


_EVERY_MOVE = Filter()


class Reading(NamedTuple):
    positions: Positions
    games: int
    """That fit the rules, whatever the filter kept of them."""
    misfits: list[Misfit]


def read_records(
    bench: Workbench,
    names: Sequence[str],
    chosen: Filter = _EVERY_MOVE,
    on_progress: OnProgress = no_progress,
) -> Reading:
    """Each record that does not fit the rules is named in a warning."""
    role = None if chosen.role is None else bench.game.role_index(chosen.role)
    paths, misfits = find_files(names), []

    def transcripts() -> Iterator[Transcript]:
        for done, path in enumerate(paths, 1):
            for each in read_file(bench, path):
                if isinstance(each, Misfit):
                    misfits.append(each)
                else:
                    yield each
            on_progress("files", done, len(paths), "")

    parts, games, has_ratings, pending = [], 0, False, transcripts()
    while some := list(itertools.islice(pending, MOST_STATES)):
        positions, refused = replay(bench, some)
        ratings = np.array([each.ratings or [np.nan] * len(bench.game.roles) for each in some])
        parts.append(
            _filtered(bench, positions, role, chosen, ratings[positions.games, positions.roles])
        )
        games += len(some) - len(refused)
        has_ratings = has_ratings or not np.isnan(ratings).all()
        misfits += refused
    for misfit in misfits:
        _logger.warning("skipped %s", misfit)
    count = sum(map(len, parts))
    _logger.info(
        "%s records fit the rules and %s do not. They give %s positions.",
        *(f"{n:,}" for n in (games, len(misfits), count)),
    )
    if not count:
        raise UsageError(_why_none(games, chosen, has_ratings))
    source = f"{count:,} from {games:,} records in {_listed(paths)}"
    return Reading(mixed(parts).replace(sources=(source,)), games, misfits)


def _filtered(
    bench: Workbench, positions: Positions, role: int | None, chosen: Filter, ratings: Reals
) -> Positions:
    kept = np.ones(len(positions), np.bool_)
    if role is not None:
        kept &= positions.roles == role
    if chosen.min_rating is not None:
        kept &= ratings >= chosen.min_rating
    if chosen.winners:
        own = positions.values[np.arange(len(positions)), positions.roles]
        goals = positions.values[:, bench.seats]
        is_alone_on_top = (goals < own[:, None]).sum(axis=1) == len(bench.seats) - 1
        kept &= is_alone_on_top if len(bench.seats) > 1 else own > NEUTRAL_GOAL
    return positions if kept.all() else positions.take(np.flatnonzero(kept))


def _why_none(games: int, chosen: Filter, has_ratings: bool) -> str:
    if not games:
        return "none of the records fits these rules"
    if chosen.min_rating is not None and not has_ratings:
        return "these records give no ratings, so --min-rating leaves no move"
    return "no move of these records " + (
        "was a choice" if chosen == _EVERY_MOVE else "passes the filters"
    )


def _listed(paths: Sequence[Path]) -> str:
    first, last = paths[0].name, paths[-1].name
    return first if len(paths) == 1 else f"{len(paths)} files, {first} to {last}"

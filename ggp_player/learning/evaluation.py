"""Measure a player: against the moves of records, or by its results."""

import dataclasses
import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdl import Rulesheet, runs
from gdl.runs import Places
from gdl.simulator import BEST_GOAL, NEUTRAL_GOAL
from ggp_player.boards.presentation import presentation_of
from ggp_player.errors import UsageError
from ggp_player.experiments.statistics import Interval, mean_interval
from ggp_player.learning import arena
from ggp_player.learning.batched_game import MOST_STATES, BatchedGame
from ggp_player.learning.fitting.agreement import agreement
from ggp_player.learning.positions import Positions
from ggp_player.learning.settings import OnProgress, no_progress
from ggp_player.match.master import GameMaster, MatchSettings
from ggp_player.match.record import MatchRecord
from ggp_player.networks.choices import Choices, Judge, Judgement
from ggp_player.players import Clock, PlayerSpec, Seat
from ggp_player.players.base import as_decision
from ggp_player.search.warm_up import warm_up

_GAMES_AT_ONCE = 1024

_Numbers = NDArray[np.float64]


class Accuracy(NamedTuple):
    """Positions of one game are not independent, and the intervals allow for that."""

    positions: int
    top1: Interval
    illegal_top1: Interval | None
    """How often the move with the highest score of all is illegal, if illegal ones are scored."""


class Performance(NamedTuple):
    games: int
    score: Interval
    """The game's own score if it keeps one, and else the goal."""
    keeps_score: bool
    goal: Interval
    record: tuple[int, int, int] | None
    """Wins, draws and losses, where there are rivals."""
    win_rate: Interval | None
    illegal_top1: Interval | None
    faults: int
    """The player's moves that were late, illegal or missing, and so made at random."""


def accuracy(
    batched: BatchedGame,
    player: PlayerSpec,
    positions: Positions,
    settings: MatchSettings,
    on_progress: OnProgress = no_progress,
) -> Accuracy:
    judge = player.judge(batched.rulesheet) or _as_judge(batched, player, settings)
    with player.blamed():
        found = agreement(batched, judge, positions, on_progress)
    return Accuracy(
        len(positions),
        _share(found.hits, positions.games),
        _illegal_share(found.illegal_tops, positions.games),
    )


def _as_judge(batched: BatchedGame, player: PlayerSpec, settings: MatchSettings) -> Judge:
    """Seat a new player in each position, and score the move that it makes above the others."""
    if player.is_remote:
        raise UsageError("a remote player cannot be asked about single positions; give --games")
    warm_up()
    game, generator = batched.game, np.random.default_rng(settings.seed)

    def judge(choices: Choices) -> Judgement:
        scores = []
        for handle, role in zip(choices.handles.tolist(), choices.roles.tolist(), strict=True):
            state = batched.simulator.state(handle)
            seated = player.create(
                Seat(game, game.roles[role], int(generator.integers(2**63)), state=state)
            )
            seated.prepare(Clock(time.monotonic()))
            clock = Clock(time.monotonic() + settings.play_clock if player.is_timed else math.inf)
            move = as_decision(seated.choose(state, clock), game).move
            scores += [float(each == move) for each in game.all_legal_moves(state)[role]]
        return Judgement(
            np.array(scores), np.full((len(choices.roles), len(game.roles)), NEUTRAL_GOAL)
        )

    return judge


class _Games(NamedTuple):
    """Each array has a row for each game."""

    roles: Places
    goals: _Numbers
    scores: _Numbers
    """NaN in a game that keeps none."""
    choices: _Numbers
    illegal_tops: _Numbers
    faults: _Numbers


def results(
    rulesheet: Rulesheet,
    players: tuple[PlayerSpec, PlayerSpec],
    games: int,
    settings: MatchSettings,
    on_progress: OnProgress = no_progress,
) -> Performance:
    """The first player takes each role in turn, and the second takes all the others."""
    for player in players:
        player.check_code()
        player.check_game(rulesheet)
    seats = [role for role in range(len(rulesheet.roles)) if role != rulesheet.chance_role]
    in_batches = all(
        each.name == "random" or each.judge(rulesheet) for each in players[: len(seats)]
    )
    play = _side_by_side if in_batches and players[0].engine != "prolog" else _one_by_one
    played = _Games(
        *map(
            np.concatenate,
            zip(*play(rulesheet, players, games, settings, on_progress), strict=True),
        )
    )
    each = np.arange(games)
    goals, scores = played.goals[each, played.roles], played.scores[each, played.roles]
    keeps_score = not np.isnan(scores).any()
    goal, record, win_rate = _mean(goals, 0, BEST_GOAL), None, None
    if len(seats) > 1:
        rivals = np.where(
            np.array(seats) == played.roles[:, None], -np.inf, played.goals[:, seats]
        ).max(axis=1)
        record = (
            int((goals > rivals).sum()),
            int((goals == rivals).sum()),
            int((goals < rivals).sum()),
        )
        win_rate = _mean((goals > rivals).astype(float), 0, 1)
    clusters = list(zip(played.illegal_tops.tolist(), played.choices.tolist(), strict=True))
    return Performance(
        games,
        _mean(scores, min(scores.min(), 0), scores.max()) if keeps_score else goal,
        keeps_score,
        goal,
        record,
        win_rate,
        mean_interval([clusters], 0, 1) if played.choices.any() else None,
        int(played.faults.sum()),
    )


def _side_by_side(
    rulesheet: Rulesheet,
    players: Sequence[PlayerSpec],
    games: int,
    settings: MatchSettings,
    on_progress: OnProgress,
) -> list[_Games]:
    batched, generator = BatchedGame(rulesheet), np.random.default_rng(settings.seed)
    weights, fluents = presentation_of(rulesheet).score, batched.game.circuit.fluents
    worth = np.array(
        [weights.of_fluent(each, rulesheet.roles) for each in fluents if weights], float
    )
    judges = [player.judge(rulesheet) for player in players[: len(batched.seats)]]
    parts = []
    for first in range(0, games, _GAMES_AT_ONCE):
        roles, seating = arena.taking_turns(
            batched, np.arange(first, min(first + _GAMES_AT_ONCE, games))
        )
        tally = np.zeros((2, len(roles)))
        choosers = [
            arena.best_by(judge) if judge else arena.at_random(generator) for judge in judges
        ]
        if judges[0]:
            choosers[0] = _tallying(judges[0], tally)
        starts = arena.random_starts(batched, len(roles), generator)
        choose = arena.by_seat(choosers, seating)
        endings = arena.play_games(batched, starts, choose, generator, settings.opening_turns)
        scores = endings.states @ worth if weights else np.full_like(endings.goals, np.nan)
        parts.append(_Games(roles, endings.goals, scores, tally[0], tally[1], np.zeros(len(roles))))
        on_progress("games", first + len(roles), games, "")
    return parts


def _tallying(judge: Judge, tally: _Numbers) -> arena.Chooser:
    """Like `best_by`. Counts in `tally` [2, games] the choices, and the illegal top moves."""

    def choose(choices: Choices) -> Places:
        judgement = judge(choices)
        if judgement.top_is_legal is not None:
            tally[0, choices.handles] += 1
            tally[1, choices.handles] += ~judgement.top_is_legal
        return runs.best(judgement.scores, choices.counts)

    return choose


def _one_by_one(
    rulesheet: Rulesheet,
    players: Sequence[PlayerSpec],
    games: int,
    settings: MatchSettings,
    on_progress: OnProgress,
) -> list[_Games]:
    seats = [role for role in range(len(rulesheet.roles)) if role != rulesheet.chance_role]
    generator, parts = np.random.default_rng(settings.seed), []
    judge = players[0].judge(rulesheet)
    batched = BatchedGame(rulesheet) if judge else None
    with GameMaster() as master:
        for game in range(games):
            own = seats[game % len(seats)]
            if own == seats[0]:
                seed = int(generator.integers(2**32))
            lineup = [players[seat != own] for seat in seats]
            record = master.play(rulesheet, lineup, dataclasses.replace(settings, seed=seed))
            goals: Sequence[float] = record.goals or [NEUTRAL_GOAL] * len(rulesheet.roles)
            faults = sum(bool(errors[own]) for errors in record.errors[1:])
            tally = _tally_of(record, own, batched, judge) if batched and judge else (0, 0)
            row = own, goals, record.scores or [np.nan] * len(goals), *tally, faults
            parts.append(_Games(*(np.array([each]) for each in row)))
            on_progress("games", game + 1, games, "")
    return parts


def _tally_of(
    record: MatchRecord, role: int, batched: BatchedGame, judge: Judge
) -> tuple[int, int]:
    """Return the choices that a role had in a match, and the judge's illegal top moves in them."""
    states = map(record.state, range(record.opening_turns, len(record.moves)))
    open_states = [each for each in states if len(batched.game.all_legal_moves(each)[role]) > 1]
    if not open_states:
        return 0, 0
    flags = np.array([batched.flags_of(state) for state in open_states[:MOST_STATES]])
    is_legal = judge(batched.choices(flags, np.full(len(flags), role))).top_is_legal
    return (0, 0) if is_legal is None else (len(is_legal), int((~is_legal).sum()))


def _mean(values: _Numbers, worst: float, best: float) -> Interval:
    return mean_interval([[(value, 1) for value in values.tolist()]], worst, best)


def _share(happened: _Numbers, games: NDArray[np.int32]) -> Interval:
    _, owners, sizes = np.unique(games, return_inverse=True, return_counts=True)
    return mean_interval(
        [list(zip(np.bincount(owners, happened).tolist(), sizes.tolist(), strict=True))], 0, 1
    )


def _illegal_share(happened: _Numbers, games: NDArray[np.int32]) -> Interval | None:
    return None if np.isnan(happened).any() else _share(happened, games)

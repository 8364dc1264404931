"""Have a player label the positions of its own games, into which some random moves are thrown."""

import functools
import itertools
import random
import time
from collections.abc import Callable

import numpy as np

import gdl
from gdl import JointMove, Move, State
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.errors import UsageError
from ggp_player.learning import arena
from ggp_player.learning.batched_game import BatchedGame
from ggp_player.learning.checkpoints import Checkpoints
from ggp_player.learning.positions import Positions, joined, mixed
from ggp_player.learning.settings import OnProgress, Training, without_folders
from ggp_player.match.computers import Computer, LocalComputer, RemoteComputer
from ggp_player.match.workers.orders import Assignment
from ggp_player.networks import runs
from ggp_player.networks.choices import Choices, Judge
from ggp_player.networks.runs import Places
from ggp_player.players import Clock, PlayerSpec
from ggp_player.players.memory import DEFAULT_MEGABYTES, plan_memory
from ggp_player.players.uct import UctPlayer
from ggp_player.search.tree import mean_goal
from ggp_player.search.warm_up import warm_up

_GAMES_AT_ONCE = 64
_MOST_IDLE_ROUNDS = 20


def label_positions(
    bench: BatchedGame,
    teacher: PlayerSpec,
    settings: Training,
    checkpoints: Checkpoints,
    on_progress: OnProgress,
) -> Positions:
    play: Callable[[int], list[Positions]]
    if judge := teacher.judge(bench.rulesheet):
        play = functools.partial(_judged_games, bench, judge, settings)
    else:
        warm_up()
        play = _Lessons(bench, teacher, settings).play
    parts, first = [], 0
    if saved := checkpoints.load("labels"):
        parts, first = [Positions(bench.vocabulary, **saved[1], sources=())], saved[0]["rounds"]
    count = sum(map(len, parts))
    for number in itertools.count(first):
        if count >= settings.labels:
            break
        with teacher.blamed():
            found = play(number)
        if found:
            part = joined(found)
            by_game = np.argsort(part.games, kind="stable")
            parts.append(part.take(by_game[: settings.labels - count]))
            count += len(parts[-1])
        elif not count and number >= _MOST_IDLE_ROUNDS:
            raise UsageError("no role ever has a choice in this game, so there is nothing to learn")
        if parts and (checkpoints.is_due or count >= settings.labels):
            parts = [mixed(parts)]
            checkpoints.save("labels", {"rounds": number + 1}, parts[0].tensors())
        on_progress("labels", count, settings.labels, "")
    return mixed(parts).replace(
        sources=(f"{count:,} labelled by {without_folders(teacher.label)}",)
    )


def _judged_games(
    bench: BatchedGame, judge: Judge, settings: Training, number: int
) -> list[Positions]:
    """A judge's scores become a label by softmax, so that near misses count for something."""
    generator, found = np.random.default_rng([settings.seed, number]), []

    def choose(choices: Choices) -> Places:
        judgement = judge(choices)
        labelled = Positions.of(
            bench.vocabulary,
            flags=bench.simulator.flags(choices.handles),
            roles=choices.roles,
            games=choices.handles,
            values=judgement.values,
            counts=choices.counts,
            moves=choices.moves,
            weights=runs.softmax(judgement.scores / settings.temperature, choices.counts),
        )
        found.append(labelled)
        explores = generator.random(len(choices.rows)) < settings.explore
        return np.where(
            explores,
            arena.at_random(generator)(choices),
            runs.best(judgement.scores, choices.counts),
        )

    arena.play_games(
        bench, arena.random_starts(bench, _GAMES_AT_ONCE, generator), choose, generator
    )
    return found


class _Lessons:
    """Games of any other player, one at a time."""

    def __init__(self, bench: BatchedGame, teacher: PlayerSpec, settings: Training) -> None:
        self._bench, self._teacher, self._settings = bench, teacher, settings
        self._numbers = bench.vocabulary.move_numbers()
        self._game = (
            gdl.load(bench.rulesheet, "prolog") if teacher.engine == "prolog" else bench.game
        )

    def play(self, number: int) -> list[Positions]:
        """A remote player can take only one seat in a match, so the others move at random."""
        bench, game = self._bench, self._game
        chooser = random.Random(f"{self._settings.seed} {number}")
        is_remote = self._teacher.is_remote
        state = bench.state_of(
            bench.starts[0 if is_remote else chooser.randrange(len(bench.starts))]
        )
        seats = [bench.seats[number % len(bench.seats)]] if is_remote else bench.seats
        history: list[JointMove] = []
        computers, found = {}, []
        try:
            for seat in seats:
                computers[seat] = self._seat(seat, state, chooser.getrandbits(63))
            while len(history) < DEFAULT_STEP_LIMIT and not game.is_terminal(state):
                if not all(legal := game.all_legal_moves(state)):
                    break
                moves = list(map(chooser.choice, legal))
                for seat in (seat for seat in seats if len(legal[seat]) > 1):
                    move, label = self._ask(computers[seat], seat, history, state)
                    found.append(label)
                    moves[seat] = moves[seat] if chooser.random() < self._settings.explore else move
                history.append(tuple(moves))
                state = game.next_state(state, moves)
        finally:
            for computer in computers.values():
                computer.leave(history, is_over=game.is_terminal(state))
        for label in found if game.is_terminal(state) else ():
            np.copyto(label.values, game.scores(state), where=np.isnan(label.values))
        return found

    def _seat(self, seat: int, state: State, seed: int) -> Computer:
        rules, seconds = self._bench.rulesheet, self._settings.play_clock
        memory = plan_memory(DEFAULT_MEGABYTES, len(self._bench.seats))
        assignment = Assignment(
            rules.kif, rules.source, rules.roles[seat], self._teacher, memory, seed
        )
        if self._teacher.is_remote:
            return RemoteComputer(assignment, self._game, f"lesson.{seed:x}", seconds)
        return LocalComputer(assignment, self._game, state, 0, Clock(time.monotonic() + seconds))

    def _ask(
        self, computer: Computer, seat: int, history: list[JointMove], state: State
    ) -> tuple[Move, Positions]:
        """A search's label is its visits and values; any other's is its move, and the outcome."""
        clock = Clock(time.monotonic() + self._settings.play_clock)
        move = computer.decide(history, state, clock).move
        if move not in self._game.legal_moves(state, self._game.roles[seat]):
            raise UsageError(f"the teacher {self._teacher.label} chose {move}, which is not legal")
        weights, values = {move: 1.0}, [np.nan] * len(self._game.roles)
        player = computer.seated.player if isinstance(computer, LocalComputer) else None
        if isinstance(player, UctPlayer):
            search = player.search
            visits = {each.move: each.visits for each in search.moves()}
            values = [mean_goal(search.tree, search.root, role) for role in range(len(values))]
            # A proof or a plan overrules the visits.
            if (most := max(visits.values())) and visits[move] == most and not search.solution:
                weights = {
                    each: (count / most) ** (1 / self._settings.temperature)
                    for each, count in visits.items()
                }
        return move, Positions.of(
            self._bench.vocabulary,
            flags=self._bench.flags_of(state)[None],
            roles=np.array([seat]),
            games=np.array([0]),
            values=np.array([values]),
            counts=np.array([len(weights)]),
            moves=np.array([self._numbers[seat, each.key] for each in weights]),
            weights=np.array(list(weights.values())) / sum(weights.values()),
        )

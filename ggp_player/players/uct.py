"""The players behind `uct` and `plain`: a search, and the use of the clock."""

import dataclasses
import math
import random
import time

from gdl import JointMove, State
from ggp_player.players.base import Clock, Decision, Player, Seat, wait_for_circuit
from ggp_player.players.kept_nets import SavedNet, keep_net, kept_net
from ggp_player.search import trial
from ggp_player.search.evaluation import Evaluator, Guide, random_playouts
from ggp_player.search.puzzles.planner import Planner
from ggp_player.search.settings import SearchSettings
from ggp_player.search.uct import Search
from ggp_player.search.user_selection import SelectionRule
from ggp_player.search.value_net.trainer import NetTrainer

_OFFER_SECONDS = 0.05
_SEARCHING_PER_OFFER = 4
"""An offer ranks every move. Among very many, the search goes on this many times as long."""
_MOVES_SHOWN = 3
_PONDER_PAUSE_SHARE = 0.25
_AFTER_STUDY_SHARE = 0.05
_LEAST_KEPT_SECONDS = 1.0
_WAITING_SHARE = 0.7
_TREE_SHARE = 0.15
"""In a puzzle, the share of the time that goes to the tree rather than to the planner."""
_LONGEST_SLICE = 1.0
"""Seconds in which a puzzle's tree and its planner take one turn each."""


class UctPlayer(Player):
    """With `settings.playouts_per_move`, nothing that this player does depends on time."""

    def __init__(
        self,
        seat: Seat,
        settings: SearchSettings,
        *,
        evaluator: Evaluator = random_playouts,
        select: SelectionRule | None = None,
        ponders: bool = True,
        guide: Guide | None = None,
        holds_trials: bool = True,
        keeps: bool = False,
        start_net: SavedNet | None = None,
    ) -> None:
        """If it `keeps`, it goes on from the last match's value net. `start_net` comes first."""
        super().__init__(seat)
        self._holds_trials, self._keeps, self._start_net = holds_trials, keeps, start_net
        self._budget = settings.playouts_per_move
        game = seat.game if self._budget is None else seat.game.best_engine(math.inf)
        self.search = Search(
            game,
            seat.role,
            settings,
            state=seat.state,
            seed=seat.seed,
            evaluator=evaluator,
            select=select,
            watcher=seat.watcher,
            guide=guide,
            on_new_trainer=self._fill_net,
        )
        self._random = random.Random(seat.seed)
        self._thinks_ahead = self._budget is None and settings.reuse
        self._ponders, self._has_one_core = ponders, settings.threads == 1
        self._last_thinking_seconds = 1.0

    def prepare(self, clock: Clock) -> None:
        if not self._thinks_ahead or clock.deadline == math.inf:
            return

        def is_wanted(_: int = 0) -> bool:
            return not clock.interrupted()

        self._let_the_circuit_be_built(clock)
        if self._holds_trials and clock.seconds_left >= trial.FEWEST_SECONDS:
            self.search.run(
                deadline=clock.deadline,
                keep_going=lambda _: is_wanted() and self.search.engine != "circuit",
            )
            trial.choose_by_trial(self.search, clock.deadline, is_wanted)
        most_of_the_clock = clock.deadline - _AFTER_STUDY_SHARE * clock.seconds_left
        self.search.run(deadline=most_of_the_clock, keep_going=is_wanted, study_share=1)
        # In the match it learns from one line of play, which would be of less use to the next.
        trainer = self.search.trained
        if self._keeps and trainer and trainer.seconds >= _LEAST_KEPT_SECONDS:
            keep_net(SavedNet.of(trainer, self.game.best_engine()), self.game.rulesheet)
        self.search.run(deadline=clock.deadline, keep_going=is_wanted, study_share=0)

    def _let_the_circuit_be_built(self, clock: Clock) -> None:
        """On one core a search on Prolog would double the time that the build takes."""
        if self._has_one_core:
            wait_for_circuit(self.game, clock, _WAITING_SHARE)

    def ponder(self, clock: Clock) -> None:
        if self._thinks_ahead and self._ponders:
            # The next turn can begin at any moment, and must not find the search in a long pause.
            pause = _PONDER_PAUSE_SHARE * self._last_thinking_seconds
            self.search.run(
                deadline=clock.deadline,
                longest_pause=pause,
                keep_going=lambda _: not clock.interrupted(),
            )

    def observe(self, moves: JointMove) -> None:
        self.search.advance(moves)

    def choose(self, state: State, clock: Clock) -> Decision:
        if self._budget is None and clock.deadline == math.inf:
            raise ValueError("a search needs a deadline, or a number of iterations")
        self._last_thinking_seconds = clock.seconds_left
        # A forced move goes out at once, unless somebody is watching the search grow.
        if self._move_count == 1 and not (self.seat.watcher and self._thinks_ahead):
            return self._decision(playouts=0)
        next_offer = 0.0

        def keep_going(playouts: int) -> bool:
            nonlocal next_offer
            if (began := time.monotonic()) >= next_offer:
                clock.offer(self._decision(playouts))
                now = time.monotonic()
                next_offer = now + max(_OFFER_SECONDS, _SEARCHING_PER_OFFER * (now - began))
            return not clock.interrupted()

        deadline = clock.deadline if self._budget is None else math.inf
        playouts = self.search.run(self._budget, deadline=deadline, keep_going=keep_going)
        self.search.quicken(deadline, lambda: keep_going(playouts))
        strategy = self.search.strategy()
        (move,) = self._random.choices(list(strategy), list(strategy.values()))
        return self._decision(playouts)._replace(move=move)

    def _fill_net(self, trainer: NetTrainer) -> None:
        if net := self._start_net or (kept_net(self.game.rulesheet) if self._keeps else None):
            net.load_into(trainer, self.game.best_engine())

    @property
    def _move_count(self) -> int:
        return int(self.search.tree.arm_counts[self.search.root, self.search.role])

    def _decision(self, playouts: int) -> Decision:
        moves, solution = self.search.moves(most=_MOVES_SHOWN), self.search.solution
        return Decision(
            moves[0].move,
            engine=self.search.engine,
            playouts=playouts,
            nodes=self.search.node_count,
            confidence=solution.goals[self.search.role] if solution else moves[0].value,
            best_moves=tuple(move for move in moves if move.visits),
            is_proven=solution is not None,
        )


class PuzzlePlayer(UctPlayer):
    """`uct` in a game with one role: a planner takes most of the time, and the tree the rest."""

    def __init__(self, seat: Seat, settings: SearchSettings, *, ponders: bool = True) -> None:
        tree_bytes = settings.memory_bytes // 4
        super().__init__(
            seat, dataclasses.replace(settings, memory_bytes=tree_bytes), ponders=ponders
        )
        self.planner = Planner(
            seat.game, seat.state, seed=seat.seed, memory_bytes=settings.memory_bytes - tree_bytes
        )

    def prepare(self, clock: Clock) -> None:
        if clock.deadline < math.inf:
            self._let_the_circuit_be_built(clock)
            self._think(clock, offers=False)

    def ponder(self, clock: Clock) -> None:
        if self._ponders:
            self._think(clock, offers=False)

    def observe(self, moves: JointMove) -> None:
        super().observe(moves)
        self.planner.advance(moves[0])

    def choose(self, state: State, clock: Clock) -> Decision:
        if clock.deadline == math.inf:
            raise ValueError("a search needs a deadline, or a number of iterations")
        tried = self._think(clock, offers=True) if self._move_count > 1 else 0
        return self._decision(tried)

    def _think(self, clock: Clock, *, offers: bool) -> int:
        def is_wanted(_: int = 0) -> bool:
            return not clock.interrupted()

        tried = 0
        while not (self.planner.is_solved or self.search.solution) and is_wanted():
            if offers:
                clock.offer(self._decision(tried))
            now, seconds = time.monotonic(), min(clock.seconds_left, _LONGEST_SLICE)
            tried += self.search.run(deadline=now + _TREE_SHARE * seconds, keep_going=is_wanted)
            if not self.search.solution:
                tried += self.planner.run(now + seconds, is_wanted)
            if seconds < _LONGEST_SLICE:
                break
        return tried

    def _decision(self, playouts: int) -> Decision:
        """A plan is certain, so it is followed unless the tree expects more."""
        decision, plan = super()._decision(playouts), self.planner.plan
        is_enough = plan and plan.goal > 0 and plan.goal >= (decision.confidence or 0)
        if plan and plan.moves and (is_enough or self.planner.is_solved):
            return decision._replace(
                move=plan.moves[0], confidence=plan.goal, is_proven=self.planner.is_solved
            )
        return decision

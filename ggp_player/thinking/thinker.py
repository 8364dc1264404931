"""The one object that thinks: it chooses the methods, gives each its time, and answers."""

import math
import random
import time
from dataclasses import replace

from gdl import Game, JointMove, Role, State
from gdl.policy import NO_ROLE
from gdl.simulator import DEFAULT_STEP_LIMIT
from ggp_player.search.evaluation import random_playouts
from ggp_player.search.events import Watcher
from ggp_player.search.settings import SearchSettings
from ggp_player.search.techniques import choosing
from ggp_player.search.techniques.base import Parts
from ggp_player.search.tree import arms_of
from ggp_player.search.uct import Search
from ggp_player.thinking import schedule, showing
from ggp_player.thinking.answer import MOVES_WATCHED, Activity, Answer
from ggp_player.thinking.learner import Learner
from ggp_player.thinking.provers import turns_left
from ggp_player.thinking.proving import Proofs
from ggp_player.thinking.reading import Reading, sole_chooser
from ggp_player.thinking.schedule import MOVE, PONDER, PREPARE, Limits
from ggp_player.thinking.trial import Trial

_WATCHER_SECONDS = 0.25
_SEARCHING_PER_REPORT = 4
"""A report ranks every move. Among very many, the search goes on this many times as long."""
_MOVES_WITH_LINES = 30
_PUZZLE_TREE_DIVISOR = 4
_BOLDNESS_GROWTH, _MOST_BOLDNESS = 4, 256
_NO_PARTS = Parts()


class Thinker:
    """It keeps its tree, its proofs and its net from one position to the next.

    With `settings.playouts_per_move`, nothing that it does depends on time.
    """

    def __init__(
        self,
        game: Game,
        role: Role,
        settings: SearchSettings,
        *,
        state: State | None = None,
        seed: int | None = None,
        watcher: Watcher | None = None,
        parts: Parts = _NO_PARTS,
        learner: Learner | None = None,
        plans: bool = False,
        holds_trials: bool = False,
    ) -> None:
        """A role that loses nothing by it is taken to play against `role`."""
        self._count, self.learner = settings.playouts_per_move, learner or Learner(game)
        game = game if self._count is None else game.best_engine(math.inf)
        tree_bytes = settings.memory_bytes // (_PUZZLE_TREE_DIVISOR if plans else 1)
        has_won = bool(self.learner.result and self.learner.result.beats_playouts)
        parts = parts._replace(trainer_for=self.learner.trainer_for, net_beats_playouts=has_won)
        self.search = Search(
            game,
            role,
            replace(settings, memory_bytes=tree_bytes),
            state=state,
            seed=seed,
            parts=parts,
            watcher=watcher,
        )
        self._proofs = Proofs(self.search, self.learner, seed, settings.memory_bytes - tree_bytes)
        self._random, self._holds_trials = random.Random(seed), holds_trials and not plans
        self._trial: Trial | None = None
        self._role, self._activity = self.search.role, Activity.PLAYING_OUT
        self._rule: str | None = None
        self._playouts_before, self._move_seconds, self._boldness = 0, 1.0, 1.0

    @property
    def thinks_ahead(self) -> bool:
        """Whether what it finds out between its moves is of use to it."""
        return self._count is None and (self.search.settings.reuse or self._proofs.plans)

    @property
    def is_forced(self) -> bool:
        return bool(self.search.tree.arm_counts[self.search.root, self.search.role] == 1)

    def advance(self, moves: JointMove) -> None:
        before = self.search.state
        self.search.advance(moves)
        self._proofs.advance(before, moves)
        self._playouts_before = self.search.playouts

    def think(self, limits: Limits, state: State | None = None, role: int | None = None) -> Answer:
        """By default it thinks about the position that the match has reached, for its own role."""
        search, aim = self.search, limits.aim
        if state is not None and state != search.state:
            search.go_to(state)
            self._proofs.arrive()
        self._role = search.role if role is None else role
        self._rule = "value" if aim.is_even else None
        self._playouts_before, began = search.playouts, time.monotonic()
        if aim.values_each_move:
            self._proofs.find_twins(self._role)
            limits = replace(limits, deadline=limits.deadline + time.monotonic() - began)
        if search.reporter:
            search.reporter.begin_thinking(limits.deadline)
        limits, seconds = self._reporting(limits), limits.seconds_left
        if self._count is not None:
            limits = replace(limits, deadline=math.inf)
            self._by_count(limits, self._count)
        elif seconds == math.inf and aim is not PONDER:
            raise ValueError("a search needs a deadline, or a number of iterations")
        else:
            self._move_seconds = seconds if aim is MOVE else self._move_seconds
            self._by_clock(limits)
        return self._conclude(limits, seconds)

    def answer(self, most: int | None = None, lines: int = 0) -> Answer:
        """Return what is known now, with only the `most` best moves if that is given."""
        search, proofs = self.search, self._proofs
        reading = Reading(search, proofs.findings, self._rule)
        moves, prospects = reading.read(self._role, most=most, lines=lines)
        activity = Activity.PROVING if prospects[self._role].proven else self._activity
        engine = search.shared.engine.engine
        return replace(
            Answer.of(search.game.roles, self._role, moves, prospects, activity, engine),
            playouts=search.playouts - self._playouts_before,
            nodes=search.node_count + proofs.positions,
            is_quickest=proofs.is_quickest,
        )

    def _by_count(self, limits: Limits, count: int) -> None:
        search, aim, end = self.search, limits.aim, self.search.playouts + count
        search.get_ready(math.inf)
        self._prove(limits)
        if search.uses("value_net") and not self._proofs.is_settled(self._role, aim):
            self._learn(limits)
        self._grow_tree(limits, count, evenly=aim.is_even)
        if aim.values_each_move and self.answer(1).proven:
            self._proofs.work_on_each_move(self.answer(), limits)
            self._grow_tree(limits, (end - search.playouts) // 2, evenly=True)
        if search.solution and search.solution.turns:
            search.shared.credit_playouts(end - search.playouts)
            search.playouts = end

    def _by_clock(self, limits: Limits) -> None:
        search, aim, proofs = self.search, limits.aim, self._proofs
        if aim is PREPARE and search.settings.threads == 1:
            schedule.wait_for_circuit(search.game, limits.share(schedule.WAITING_FOR_THE_CIRCUIT))
        limits = replace(limits, seconds_in_sight=limits.seconds_in_sight or limits.seconds_left)
        longest = schedule.LONGEST_PUZZLE_SPELL if proofs.plans else math.inf
        has_looked = not aim.first_look
        for spell in limits.spells(schedule.LONGEST_SPELL if aim.first_look else longest):
            search.get_ready(min(limits.seconds_left, 2 * self._longest_pause(aim)))
            if not has_looked:
                has_looked = True
                self._grow_tree(limits.share(aim.first_look), evenly=aim.is_even)
            self._hold_trial(limits)
            if not self._work_for_a_spell(spell):
                break
        if self._boldness > 1:
            self._boldness = 1.0
            search.explore(self._boldness)
        # A planner that turned to the other moves would lose its plan.
        if (
            aim is MOVE
            and search.reporter
            and not proofs.plans
            and proofs.is_settled(self._role, aim)
        ):
            proofs.work_on_each_move(self.answer(), limits.share(schedule.SHOWING_A_PROOF))

    def _work_for_a_spell(self, spell: Limits) -> bool:
        """Return whether another spell would be of use."""
        search, aim, proofs = self.search, spell.aim, self._proofs
        nodes, playouts, engine = search.node_count, search.playouts, search.shared.engine
        is_even = aim.is_even or (aim.values_each_move and self.answer(1).proven)
        if is_even:
            self._activity = proofs.activity
            proofs.work_on_each_move(self.answer(), spell.share(proofs.share(aim)))
            if all(each.proven for each in self.answer().moves):
                return False
        else:
            self._prove(spell)
            if proofs.is_settled(self._role, aim):
                return aim.values_each_move
            if search.reporter and proofs.findings.own and proofs.findings.own.is_exact:
                spell = spell.share(1 - schedule.SHOWING_A_PROOF)
        if aim.learning and search.uses("value_net"):
            self._learn(spell)
        if aim is PREPARE:  # Later it learns from one line of play, which is of less use to others.
            self.learner.keep()
        self._grow_tree(spell, evenly=is_even)
        if search.game.best_engine() is not engine or (search.solution and not is_even):
            return not search.solution or aim.values_each_move
        has_stalled = search.node_count == nodes and search.playouts > playouts
        if aim.first_look and has_stalled and search.settings.solver:
            # A proof now waits on moves that look so bad that UCB1 hardly tries them.
            self._boldness = min(_BOLDNESS_GROWTH * self._boldness, _MOST_BOLDNESS)
            search.explore(self._boldness)
        return bool(aim.first_look or proofs.plans) and not (is_even and self._is_exhausted)

    @property
    def _is_exhausted(self) -> bool:
        return bool(self.search.solution) and not self.search.has_unproven_moves(self._role)

    def _hold_trial(self, limits: Limits) -> None:
        """A trial for which the start clock has no room takes a share of the first moves."""
        search, aim, learner = self.search, limits.aim, self.learner
        is_on_circuit = search.shared.simulator.survey is not None
        if not (aim.trial and self._holds_trials and search.setup and is_on_circuit):
            return
        if self._trial is None:
            if not choosing.net_is_open(search.candidates, search.setup):
                return
            is_trained = learner.seconds >= schedule.FEWEST_TRIAL_SECONDS
            seconds = schedule.FEWEST_TRIAL_SECONDS / (2 if is_trained else 1)
            has_room = aim is PREPARE and limits.seconds_left >= schedule.FEWEST_TRIAL_SECONDS
            if has_room:
                seconds = limits.seconds_left
            elif learner.result or seconds > self._seconds_for_a_trial(limits):
                return
            self._grow_tree(limits.share(schedule.TRIAL_FIRST_LOOK))
            if search.solution:
                return
            seconds = min(seconds, limits.seconds_left) if has_room else seconds
            trains = has_room or not is_trained
            self._trial = Trial(search, learner, seconds, trains=trains)
        if not (self._trial.is_over or search.solution):
            self._activity = Activity.LEARNING
            self._trial.work(limits.share(aim.trial))
            search.get_ready(limits.seconds_left)

    def _seconds_for_a_trial(self, limits: Limits) -> float:
        seconds, search = limits.aim.trial * limits.seconds_left, self.search
        if limits.aim is not MOVE:
            return seconds
        own_turns = turns_left(search.shared.engine, search.state)[0] / len(search.game.roles)
        return max(seconds, schedule.TRIAL_OF_A_MATCH * own_turns * limits.seconds_left)

    def _prove(self, limits: Limits) -> None:
        if self._proofs.share(limits.aim) and not self._proofs.is_settled(self._role, limits.aim):
            before, self._activity = self._activity, self._proofs.activity
            if not self._proofs.work(limits):
                self._activity = before

    def _learn(self, limits: Limits) -> None:
        self._activity = Activity.LEARNING
        self.learner.learn(self.search, limits)

    def _grow_tree(self, limits: Limits, count: int | None = None, *, evenly: bool = False) -> None:
        search, engine = self.search, self.search.shared.engine
        self._activity = Activity.PLAYING_OUT
        if search.uses("value_net") or search.parts.guide:
            self._activity = Activity.SEARCHING_BY_NET
        elif search.parts.evaluator is not random_playouts:
            self._activity = Activity.SEARCHING
        search.run(
            count,
            deadline=limits.deadline,
            longest_pause=self._longest_pause(limits.aim),
            keep_going=lambda: not limits.interrupted() and search.game.best_engine() is engine,
            evenly_for=self._role if evenly else NO_ROLE,
        )

    def _longest_pause(self, aim: schedule.Aim) -> float:
        return schedule.PONDERING_PAUSE * self._move_seconds if aim is PONDER else math.inf

    def _reporting(self, limits: Limits) -> Limits:
        """Return limits that pass on the answer so far, whenever a method asks whether to go on."""
        reporter = self.search.reporter if self._count is None else None
        # With a count no clock can run out, so the first report need not come at once.
        next_report = next_showing = time.monotonic() + schedule.REPORT_SECONDS * bool(self._count)

        def interrupted() -> bool:
            nonlocal next_report, next_showing
            if (began := time.monotonic()) >= next_report and (limits.report or reporter):
                shows = reporter and began >= next_showing
                so_far = self.answer(MOVES_WATCHED, lines=1 if shows else 0)
                if reporter and shows:
                    reporter.answered(so_far.as_event())
                    next_showing = began + _WATCHER_SECONDS
                if limits.report:
                    limits.report(so_far)
                now = time.monotonic()
                next_report = now + max(
                    schedule.REPORT_SECONDS, _SEARCHING_PER_REPORT * (now - began)
                )
            return limits.interrupted()

        return replace(limits, interrupted=interrupted)

    def _conclude(self, limits: Limits, seconds: float) -> Answer:
        search, aim, is_watched = self.search, limits.aim, self.search.reporter is not None
        if aim.quickening and self._proofs.is_settled(self._role, aim):
            # Where only the proof is wanted, its line is worth about as long again.
            spare = max(aim.quickening, (seconds - limits.seconds_left) * aim.insists)
            own = limits.share(1 - is_watched * schedule.SHOWING_A_PROOF).at_most(spare)
            self._proofs.quicken(limits if self._count else own)
        has_lines = aim.values_each_move or aim.insists
        if has_lines and self._count is None:
            limits = replace(limits, deadline=limits.deadline + schedule.LAST_TOUCHES * seconds)
        while aim.values_each_move and not self._count and limits.allow():
            if not (unsearched := sum(each.value is None for each in self.answer().moves)):
                break
            playouts = search.playouts
            self._grow_tree(limits, unsearched, evenly=True)
            if search.playouts == playouts:
                break
        most = MOVES_WATCHED if aim in (PREPARE, PONDER) else None
        may_mix = is_watched and sole_chooser(search, search.root) is None
        lines = int(is_watched or aim is not MOVE)  # Nobody reads that of a move in a match.
        answer = self.answer(most, _MOVES_WITH_LINES if aim.values_each_move or may_mix else lines)
        if aim.first_look and answer.proven:
            self._proofs.check_dead_ends()
        if answer.proven and (has_lines or is_watched):
            line = self._proofs.whole_line(answer, limits)[:DEFAULT_STEP_LIMIT]
            answer.moves[0] = replace(answer.moves[0], line=line)
        answer = self._mixed(answer, draws=aim is MOVE)
        if search.reporter and aim is not PONDER:
            if answer.proven:
                showing.show_proof(search, answer)
            search.reporter.answered(answer.as_event())
        return answer

    def _mixed(self, answer: Answer, *, draws: bool) -> Answer:
        """Where several roles choose, a technique may give each move a chance."""
        search, role = self.search, self._role
        if answer.proven or not (strategy := search.strategy(role)):
            return answer
        own = list(map(search.shared.arm_move, arms_of(search.tree, search.root, role)))
        mixed = dict(zip(own, zip(strategy.chances, strategy.values, strict=True), strict=True))
        moves = [
            replace(each, chance=mixed[each.move][0], estimate=mixed[each.move][1])
            for each in answer.moves
        ]
        moves.sort(key=lambda each: -(each.chance or 0))
        if draws:
            (drawn,) = self._random.choices(own, strategy.chances)
            moves.sort(key=lambda each: each.move != drawn)
        prospects = tuple(
            replace(each, estimate=goal)
            for each, goal in zip(answer.prospects, strategy.goals, strict=True)
        )
        return replace(answer, estimate=strategy.goals[role], moves=moves, prospects=prospects)

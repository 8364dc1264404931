"""The player behind `ggp serve`: it has a reply for each of a game master's messages.

It runs no engine itself, so nothing that the rules do can keep it from replying.
"""

import contextlib
import logging
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gdl
from gdl.checks.analysis import analyse
from gdl.language.writing import WAIT
from gdl.rules import OPERATIONS
from ggp_player.boards.notations.notation import Notation
from ggp_player.errors import OtherGameError, UsageError
from ggp_player.hidden.sight import News, Sight
from ggp_player.match.assignment import Assignment
from ggp_player.match.clocks import NETWORK_MARGIN_SECONDS, SafetyMargin
from ggp_player.match.served import CHOSEN, FALLBACK, GUESS, Archive, SentMove, ServedMatch
from ggp_player.match.spectator import Spectator
from ggp_player.match.workers.commands import Offer
from ggp_player.match.workers.supervisor import Supervisor
from ggp_player.players import Decision, PlayerSpec
from ggp_player.players.resources import DEFAULT_MEGABYTES, plan_memory
from ggp_player.plumbing.cores import available_cores
from ggp_player.plumbing.text import escape_controls
from ggp_player.protocol import messages, stanford
from ggp_player.protocol.messages import MessageError
from ggp_player.view.log_writer import LogRequest

_logger = logging.getLogger(__name__)

_RECENT_MATCHES = 20
_TURNS_SHOWN = 10
_OWN_MEGABYTES = 80
_RESTART_SECONDS = 0.5
_TRANSCRIPT_VERSION = 1
_CARRIES_RULES = re.compile(r"\s*\(\s*(?:(preview)\b|start\s+([^\s()]+))", re.IGNORECASE)

MoveObserver = Callable[[int, gdl.Role, Decision, float, Notation], None]
"""A function that is told the turn, the role, its decision, its seconds, and how to write it."""


def _told(news: News) -> tuple[gdl.Term, ...]:
    return news.percepts if isinstance(news, Sight) else news


class _FairLock:
    """A lock that threads get in the order in which they ask for it.

    It calls `on_wait` whenever a thread asks, and `on_last` when the last in the queue gets it.
    """

    def __init__(self, on_wait: Callable[[], None], on_last: Callable[[], None]) -> None:
        self._on_wait, self._on_last = on_wait, on_last
        self._condition = threading.Condition()
        self._requests = self._releases = 0

    @contextlib.contextmanager
    def hold(self, *, only_if_free: bool = False) -> Iterator[bool]:
        """Yield whether the caller has the lock, which it always does unless `only_if_free`."""
        with self._condition:
            place = self._requests
            is_held = place == self._releases or not only_if_free
            if is_held:
                self._requests += 1
                self._on_wait()
                self._condition.wait_for(lambda: self._releases == place)
                if self._requests == place + 1:
                    self._on_last()
        try:
            yield is_held
        finally:
            with self._condition:
                self._releases += is_held
                self._condition.notify_all()


class PlayerHost:
    """Plays one match at a time. `reply` may be called from many threads.

    Each match leaves a record and a transcript in `record_folder`, and a search log beside
    `log.path`, all named after it. The role `random` is an ordinary one, unless `chance` is set.
    With `hidden`, all rules are taken for GDL-II, even if they have no `sees`.
    """

    def __init__(
        self,
        spec: PlayerSpec,
        *,
        name: str = "ggp-player",
        memory_megabytes: int = DEFAULT_MEGABYTES,
        margin: float = NETWORK_MARGIN_SECONDS,
        record_folder: Path | None = None,
        log: LogRequest | None = None,
        on_move: MoveObserver = lambda *_: None,
        chance: bool = False,
        hidden: bool = False,
    ) -> None:
        if spec.is_remote or spec.is_human:
            raise UsageError(f"{spec} cannot be served; seat it with `ggp match --player`")
        if not name or any(letter in "();" or letter.isspace() for letter in name):
            raise UsageError(f"the name {name!r} must be one word, without parentheses or ';'")
        spec.check_code()
        self.name = name
        self.spec = spec
        self.margin = SafetyMargin(margin)
        self.match: ServedMatch | None = None
        self.results: deque[dict[str, Any]] = deque(maxlen=_RECENT_MATCHES)
        """The matches that have ended, newest first, as the status page lists them."""
        self._memory = plan_memory(memory_megabytes)
        self._log = log if spec.searches else None
        self._on_move = on_move
        self._spectator = Spectator()
        self._latest_match: ServedMatch | None = None
        self._chance, self._hidden = chance, hidden
        self._is_closed = False
        self._archive = Archive(record_folder)
        children_bytes = (memory_megabytes - _OWN_MEGABYTES) * 2**20
        self.supervisor = Supervisor(spec, with_fallback=True, memory_bytes=children_bytes)
        # A message that has to wait cuts short the thinking for the one before it.
        self._lock = _FairLock(self.supervisor.hurry, self.supervisor.take_time)

    def reply(self, text: str, received: float, round_trip: float = 0.0) -> str:
        """Answer a message that began to arrive at `received`. Raises `GdlError`, `UsageError`."""
        if stanford.is_infix(text):
            return self._reply_in_infix(text, received, round_trip)
        # Parsing a stranger's rules could take time from the match that is being played.
        if (peek := _CARRIES_RULES.match(text)) and self._is_busy():
            if peek[1]:
                return "ready"
            if not self._is_playing(peek[2]):
                return "busy"
        return self._reply_to(messages.parse_message(text), received, round_trip)

    def _reply_in_infix(self, text: str, received: float, round_trip: float) -> str:
        envelope = stanford.parse_message(text)
        reply: str | None = self._reply_to(envelope.message, received, round_trip)
        if envelope.message is messages.Query.PING and self._is_playing(stanford.MATCH_ID):
            reply = "available"  # A manager that was reloaded has forgotten its match.
        is_play = isinstance(envelope.message, messages.Play) and envelope.has_single_moves
        if is_play and (reply == "busy" or (reply == WAIT.name and not self._is_in_control())):
            reply = None
        return envelope.answer(reply)

    def _is_in_control(self) -> bool:
        """In some games `noop` is a real move."""
        match, reports = self.match, self.supervisor.states
        state = next((report.state for report in reversed(reports) if report.state), "")
        return match is not None and f"(control {match.role.key})" in state.lower()

    def _is_unwanted(self, offer: Offer) -> bool:
        """Stanford's manager asks every role for a move, but waits only for the one in control."""
        match, is_waiting = self.match, bool(offer.decision and offer.decision.move == WAIT)
        takes_turns = match is not None and match.rulesheet.language == OPERATIONS
        is_managed = takes_turns and self._is_playing(stanford.MATCH_ID)
        return is_managed and is_waiting and not self._is_in_control()

    def _reply_to(
        self, message: messages.Message | messages.Query, received: float, round_trip: float
    ) -> str:
        status = "busy" if self._is_busy() else "available"
        match message:
            case messages.Query.INFO:
                return f"( ( name {self.name} ) ( status {status} ) )"
            case messages.Query.PING:
                return status
            case messages.Query.PREVIEW:
                return "ready"
        if not self._accepts(message):
            return "busy"
        with self._lock.hold():
            if not self._accepts(message):
                return "busy"
            if isinstance(message, messages.Start):
                return self._start(message, received)
            return self._continue(message, received, round_trip)

    def wait_until_ready(self) -> None:
        self.supervisor.wait_until_warm()

    def status(self) -> dict[str, Any]:
        """Return the current match and the recent results, fit for JSON."""
        current = None
        if match := self.match:
            replies = [*enumerate([*(turn.reply for turn in match.turns), match.reply], start=1)]
            current = {
                "match_id": match.start.match_id,
                "role": str(match.role),
                "start_clock": match.start.start_clock,
                "play_clock": match.start.play_clock,
                "turn": len(replies),
                "engine": self.supervisor.player.engine,
                "moves": [
                    {
                        "turn": turn,
                        "move": str(reply.decision.move),
                        "source": reply.source,
                        "playouts": reply.decision.playouts,
                        "confidence": reply.decision.confidence,
                        "seconds": reply.seconds,
                    }
                    for turn, reply in replies[: -_TURNS_SHOWN - 1 : -1]
                    if reply
                ],
                "played": [list(map(str, _told(turn.moves))) for turn in match.turns],
            }
        return {
            "name": self.name,
            "player": self.spec.label,
            "margin": self.margin.seconds,
            "match": current,
            "results": list(self.results),
        }

    def picture(self) -> dict[str, Any]:
        """Return the latest match's board and both sides' moves, for the status page."""
        return self._spectator.picture(self._latest_match, _TURNS_SHOWN)

    def tidy(self) -> None:
        """Expire a quiet match and restart what has failed. Call this now and then."""
        with self._lock.hold(only_if_free=True) as is_held:
            if is_held and not self._is_closed:
                if self.match and not self._is_busy():
                    self._end("expired")
                self.supervisor.check_health()
                self.supervisor.revive()

    def close(self) -> None:
        with self._lock.hold():
            self._is_closed = True
            if self.match:
                self._end("cut short")
            self.supervisor.close()
            self._archive.close()
        self._spectator.close()

    def _is_busy(self) -> bool:
        match = self.match
        return self._is_closed or bool(match and time.monotonic() < match.expires)

    def _is_playing(self, match_id: str) -> bool:
        match = self.match
        return match is not None and match.start.match_id.lower() == match_id.lower()

    def _accepts(self, message: messages.Message) -> bool:
        is_start = isinstance(message, messages.Start)
        return self._is_playing(message.match_id) or (is_start and not self._is_busy())

    def _spec_for(self, rulesheet: gdl.Rulesheet) -> PlayerSpec:
        """A game master may send any game, and to refuse it would be to lose."""
        try:
            self.spec.check_game(rulesheet)
        except OtherGameError as error:
            _logger.warning("warning: %s. Playing this match by uct, with no model.", error)
            return self.spec.without_model()
        return self.spec

    def _start(self, start: messages.Start, received: float) -> str:
        if self.match and self.match.start == start and not self.match.turns:
            return self._transcribe(self.match, start, received, "ready")
        is_again = self._is_playing(start.match_id) and start.match_id != stanford.MATCH_ID
        if is_again and self.match and self.match.role != start.role:
            return "busy"
        rulesheet = gdl.parse(start.rules, "rules")
        rulesheet = rulesheet.as_hidden() if self._hidden else rulesheet
        analyse(rulesheet)
        if start.role not in rulesheet.roles:
            roles = ", ".join(map(str, rulesheet.roles))
            raise MessageError(f"{start.role} is not a role of this game; its roles are {roles}")
        if self.match:
            self._end("begun again" if self._is_busy() else "expired")
        self.match = match = ServedMatch(start, rulesheet, received, self._spec_for(rulesheet))
        self._latest_match = match
        self._archive.append(f"{match.stem}.txt", f"# format {_TRANSCRIPT_VERSION}\n")
        self._join(match)
        try:
            self.supervisor.prepare(self.margin.deadline(received, start.start_clock))
        except UsageError as error:
            self._transcribe(match, start, received, f"refused: {error}")
            self._end("refused")
            raise
        match.note_activity(max(start.start_clock, start.play_clock))
        engine = self.supervisor.player.engine or "an engine that is still being built"
        _logger.info("Match %s: playing %s, starting on %s.", start.match_id, match.role, engine)
        return self._transcribe(match, start, received, "ready")

    def _join(self, match: ServedMatch) -> None:
        log = self._log and self._log._replace(path=self._log.path.with_name(f"{match.stem}.log"))
        rulesheet, match_id = match.rulesheet, match.start.match_id
        assignment = Assignment(rulesheet.kif, match_id, match.role, match.spec, self._memory)
        chance = self._chance or rulesheet.is_hidden or match.open_rules is not None
        self.supervisor.join(
            assignment._replace(is_served=True, log=log, cores=available_cores(), chance=chance),
            is_hidden=rulesheet.is_hidden,
        )

    def _continue(
        self,
        message: messages.Play | messages.Stop | messages.Abort,
        received: float,
        round_trip: float,
    ) -> str:
        match = self.match
        assert match is not None
        match.note_activity(match.start.play_clock)
        if not isinstance(message, messages.Abort):
            self._follow(match, message)
        if isinstance(message, messages.Play):
            move = self._play(match, received, round_trip)
            return self._transcribe(match, message, received, str(move))
        is_over = isinstance(message, messages.Stop)
        reply = self._transcribe(match, message, received, "done" if is_over else "aborted")
        self._end("finished" if is_over else "aborted")
        return reply

    def _follow(self, match: ServedMatch, message: messages.Play | messages.Stop) -> None:
        has_percepts = message.turn is not None or (message.moves == () and bool(match.reply))
        if has_percepts and not (match.rulesheet.is_hidden or match.open_rules or match.turns):
            # Rules without `sees` do not say that they are GDL-II, but these messages do.
            match.rulesheet = match.rulesheet.as_hidden()
            self._join(match)
        if match.rulesheet.is_hidden:
            if sight := match.sight_in(message):
                match.add_turn(sight)
                self.supervisor.apply(sight)
        elif moves := message.moves:
            self._apply(match, match.open_rules.joint_move(moves) if match.open_rules else moves)

    def _apply(self, match: ServedMatch, moves: gdl.JointMove) -> None:
        roles = len(match.rulesheet.roles)
        is_single = len(moves) == 1 and match.rulesheet.language == OPERATIONS
        if (len(moves) != roles and not is_single) or not all(move.is_ground for move in moves):
            raise MessageError(f"expected {roles} moves without variables, one for each role")
        sent = match.reply
        was_slow = sent and sent.source != GUESS and sent.seconds >= match.start.play_clock / 2
        if sent and was_slow and sent.decision.move != moves[0 if is_single else match.seat]:
            self.margin.note_overruled()
        match.add_turn(moves)
        self.supervisor.apply(moves)

    def _play(self, match: ServedMatch, received: float, round_trip: float) -> gdl.Move:
        turn = len(match.turns) + 1
        deadline = self.margin.deadline(received, match.start.play_clock)
        offer = self._think(deadline)
        if offer and offer.decision:
            is_lost = offer.is_fallback and not self._is_unwanted(offer)
            decision, source = offer.decision, FALLBACK if is_lost else CHOSEN
        else:
            decision, source = Decision(match.guess()), GUESS
        now = time.monotonic()
        match.reply = SentMove(decision, source, now - received)
        self.margin.note_delay(max(0.0, now - deadline) + round_trip)
        if source == GUESS:
            _logger.warning("Turn %d: no engine gave a legal move, so this is a guess.", turn)
        elif source == FALLBACK:
            _logger.warning("Turn %d: the player gave no move, so this is any legal one.", turn)
        self._on_move(turn, match.role, decision, now - received, match.presentation.notation)
        return decision.move

    def _think(self, deadline: float) -> Offer | None:
        """If processes are lost before the player has offered anything, new ones get the rest."""
        self.supervisor.revive()
        offer = self.supervisor.think(deadline, self._is_unwanted)
        lacks_a_choice = offer is None or offer.is_fallback
        has_time = time.monotonic() < deadline - _RESTART_SECONDS
        if lacks_a_choice and self.supervisor.player.is_lost and has_time:
            self.supervisor.revive()
            offer = self.supervisor.think(deadline, self._is_unwanted) or offer
        return offer

    def _transcribe(
        self, match: ServedMatch, message: messages.Message, received: float, reply: str
    ) -> str:
        """Note a message and its reply, with their seconds since the match began."""
        asked, answered = received - match.began, time.monotonic() - match.began
        lines = f"{asked:9.3f} < {message}\n{answered:9.3f} > {' '.join(reply.split())}\n"
        self._archive.append(f"{match.stem}.txt", escape_controls(lines))
        return reply

    def _end(self, ending: str) -> None:
        match, self.match = self.match, None
        assert match is not None
        record = match.record(self.supervisor.stop(), is_over=ending == "finished")
        record.warnings += self.supervisor.incidents
        self._archive.append(f"{match.stem}.json", record.to_bytes().decode())
        goal = record.goals[match.seat] if record.goals else None
        self.results.appendleft(
            {
                "match_id": record.match_id,
                "role": str(match.role),
                "turns": len(record.moves),
                "goal": goal,
                "ending": ending,
                "warnings": record.warnings,
            }
        )
        for warning in dict.fromkeys(record.warnings):
            _logger.warning("Match %s: %s", record.match_id, warning)
        _logger.info(
            "Match %s: %s%s.", record.match_id, ending, f", goal {goal}" * (goal is not None)
        )

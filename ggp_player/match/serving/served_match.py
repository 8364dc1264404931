"""What the server knows of a match without running an engine, and the record made from it."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import gdl
from gdl.rules import LEGAL
from ggp_player.match.record import MatchRecord, describe_search, milliseconds_now
from ggp_player.match.serving.archive import file_stem
from ggp_player.match.workers.orders import Position
from ggp_player.players import Decision, PlayerSpec
from ggp_player.protocol import messages

# Where a move came from, in a record's `searches`.
CHOSEN, FALLBACK, GUESS = "player", "fallback", "guess"

_QUIET_CLOCKS, _QUIET_SECONDS = 3, 30.0
"""Some masters never send ABORT, so a match expires after this many clocks and this long."""


@dataclass
class Reply:
    decision: Decision
    source: str
    seconds: float


@dataclass
class Turn:
    """A joint move from the master, and what this player had sent for it."""

    moves: gdl.JointMove
    reply: Reply | None
    time: int = field(default_factory=milliseconds_now)


class ServedMatch:
    def __init__(
        self, start: messages.Start, rulesheet: gdl.Rulesheet, began: float, spec: PlayerSpec
    ) -> None:
        self.spec = spec
        self.start = start
        self.rulesheet = rulesheet
        self.role = start.role.respelled(rulesheet.spelling)
        self.seat = rulesheet.roles.index(self.role)
        self.stem = file_stem(start.match_id)
        self.began = began
        self.turns: list[Turn] = []
        self.reply: Reply | None = None
        """For the turn that is being played."""
        self.expires = self.began
        self._start_time = milliseconds_now()
        self.note_activity(start.start_clock)

    def note_activity(self, clock: float) -> None:
        self.expires = time.monotonic() + _QUIET_CLOCKS * clock + _QUIET_SECONDS

    def add_turn(self, moves: gdl.JointMove) -> None:
        self.turns.append(Turn(moves, self.reply))
        self.reply = None

    def guess(self) -> gdl.Move:
        """Return a move without an engine: one that this role keeps making, or that the rules name.

        A move with no arguments comes first, since a wait or a pass is what is most often legal.
        """
        made = Counter(turn.moves[self.seat] for turn in self.turns)
        heads = [rule.head.args for rule in self.rulesheet.rules if rule.head.signature == LEGAL]
        named = [move for role, move in heads if role.is_variable or role == self.role]
        candidates = [*made, *(move for move in named if move.is_ground)]
        best = max(candidates, key=lambda m: (made[m] > 1, not m.args), default=gdl.Term("nil"))
        return best.respelled(self.rulesheet.spelling)

    def record(self, positions: Sequence[Position], is_over: bool) -> MatchRecord:
        """States and goals come from `positions`, and so stop where the engines did."""
        roles = self.rulesheet.roles
        states = [position.state for position in positions]
        turns = [turn for n, turn in enumerate(self.turns, 1) if n >= len(states) or states[n]]
        replies = [turn.reply for turn in turns] + ([self.reply] if self.reply else [])
        known = [position for position in positions if position.state]
        scores = known[-1].scores if len(known) > len(turns) else None
        return MatchRecord(
            match_id=self.start.match_id,
            game_name=self.start.match_id,
            rules=self.rulesheet.kif,
            rules_hash=self.rulesheet.digest,
            roles=list(map(str, roles)),
            players=[str(self.spec) if role == self.role else "" for role in roles],
            code_hashes=self.spec.code_hashes,
            start_clock=self.start.start_clock,
            play_clock=self.start.play_clock,
            start_time=self._start_time,
            is_completed=is_over,
            is_aborted=not is_over,
            goals=list(scores) if scores else None,
            states=[state for state in states if state],
            state_times=[self._start_time, *(turn.time for turn in turns)][: len(known)],
            moves=[list(map(str, turn.moves)) for turn in turns],
            errors=[[""] * len(roles) for _ in range(len(turns) + 1)],
            searches=list(map(self._searches, replies)),
            warnings=[position.warning for position in known if position.warning],
        )

    def _searches(self, reply: Reply | None) -> list[dict[str, Any]]:
        searches = [describe_search(None, 0.0) for _ in self.rulesheet.roles]
        if reply:
            sent = {"sent": str(reply.decision.move), "source": reply.source}
            searches[self.seat] = describe_search(reply.decision, reply.seconds) | sent
        return searches

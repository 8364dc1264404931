"""Keep the panel's board and curve up to date, on a thread, since they take an engine."""

import contextlib
import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import gdl
from ggp_player.errors import UsageError
from ggp_player.view.graph3d import cards
from ggp_player.view.graph3d.logged_game import LoggedGame
from ggp_player.view.graph3d.nodes import NodeFacts
from ggp_player.view.graph3d.rpc import Course

_REST_SECONDS = 0.2


class Subject(NamedTuple):
    """What the panel is to explain."""

    game: Mapping[str, str]
    course: Course
    turns_played: int
    node: NodeFacts | None
    is_clicked: bool = False


class Explainer:
    def __init__(self, show: Callable[[str, str], None]) -> None:
        """`show` is given the position's card and the match's."""
        self._show = show
        self._subject: Subject | None = None
        self._is_stale = threading.Event()
        self._lock = threading.Lock()
        self._header: Mapping[str, str] = {}
        self._logged: LoggedGame | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def explain(self, subject: Subject) -> None:
        if subject != self._subject:
            self._subject = subject
            self._is_stale.set()

    def write(self, move: str) -> str:
        return self._logged.write(move) if self._logged else cards.bare_move(move)

    @property
    def has_rules(self) -> bool:
        return self._logged is not None

    def card_for(self, subject: Subject) -> str:
        node, role = subject.node, subject.game.get("role", "")

        def draw(logged: LoggedGame | None) -> str:
            if not node:
                return ""
            heading = cards.clicked_heading(node, subject.turns_played, logged)
            return cards.position_card(node, logged, role, heading if subject.is_clicked else "")

        return self._with_game(subject.game, draw)

    def course_for(self, subject: Subject, *, seeks: bool = True) -> str:
        game, course, turn, *_ = subject
        role = game.get("role", "")
        return self._with_game(
            game, lambda logged: cards.course_card(course, turn, logged, role, seeks)
        )

    def _with_game(
        self, header: Mapping[str, str], draw: Callable[[LoggedGame | None], str]
    ) -> str:
        """If the rules fail, there is still what the log itself says."""
        with self._lock:
            self._load(header)
            with contextlib.suppress(gdl.GdlError):
                return draw(self._logged)
            return draw(None)

    def _run(self) -> None:
        while self._is_stale.wait():
            self._is_stale.clear()
            if subject := self._subject:
                self._show(self.card_for(subject), self.course_for(subject))
            time.sleep(_REST_SECONDS)

    def _load(self, header: Mapping[str, str]) -> None:
        if header != self._header:
            old, self._logged, self._header = self._logged, None, header
            if old:
                old.game.close()
            with contextlib.suppress(gdl.GdlError, UsageError):
                logged = LoggedGame(header)
                logged.presenter.notice(logged.game.initial_state)  # So `write` needs no engine.
                self._logged = logged

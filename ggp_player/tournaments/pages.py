"""A tournament as HTML: its front page, live or final, and a page for each match."""

import contextlib
import functools
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

import gdl
from gdl.language.kif import parse_list
from ggp_player.boards.drawing.notebook import match_html
from ggp_player.boards.presenter import presenter_of
from ggp_player.catalogue import load_at_once
from ggp_player.experiments.design import Fixture, Matchup
from ggp_player.experiments.folder import by_seat
from ggp_player.experiments.watchdog import Glimpse
from ggp_player.match.failures import lost_moves
from ggp_player.plumbing.outputs import TOURNAMENT_FOLDER
from ggp_player.plumbing.spreadsheets import as_csv
from ggp_player.plumbing.text import escape_controls
from ggp_player.records.match_record import MatchRecord
from ggp_player.tournaments.director import Director
from ggp_player.tournaments.points import Score, written


class _Result(NamedTuple):
    text: str
    is_forfeit: bool
    line: int | None
    """That of its record, if it may be shown."""


class _Pairing(NamedTuple):
    """A row of the schedule."""

    names: list[str]
    game: str
    results: list[_Result]
    playing: int
    left: int


@functools.cache
def _template() -> Any:
    text = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return jinja2.Template(text, autoescape=True, trim_blocks=True)


class Pages(contextlib.ExitStack):
    """For one thread at a time. A game's engine is loaded when its first board is drawn."""

    def __init__(self, director: Director) -> None:
        super().__init__()
        self._director = director
        self._games: dict[int, gdl.Game] = {}

    def front(self) -> bytes:
        director = self._director
        scores, boards = director.scores(), director.boards.copy()
        sections = self._schedule(scores, boards)
        rows = [row for own in sections.values() for row in own]
        return self._render(
            is_live=not director.is_over,
            design=director.design,
            table=director.table(),
            absent=[director.design.players[n].label for n in director.absent.copy()],
            boards=[self._board(*each) for each in sorted(boards.items())],
            sections=sections,
            byes={
                f"Round {n}": [director.design.players[player].label for player in own]
                for n, own in enumerate(director.ledger.byes, start=1)
            },
            done=len(scores),
            left=sum(row.left + row.playing for row in rows),
        )

    def match(self, line: int) -> bytes | None:
        """Return the page of the match on that line of the records, if it may be shown."""
        for fixture, score in self._director.scores().items():
            if score.line == line and not self._is_secret(fixture):
                for text in itertools.islice(self._director.folder.match_lines(), line - 1, line):
                    return self._match(fixture, score, text)
        return None

    def publish(self) -> Path:
        """Write the static site, and return its front page. That comes last, so no link is dead."""
        director = self._director
        TOURNAMENT_FOLDER.claim(director.out)
        by_line = {score.line: (fixture, score) for fixture, score in director.scores().items()}
        for line, text in enumerate(director.folder.match_lines(), start=1):
            if line in by_line:
                page, path = self._match(*by_line[line], text), director.out / f"games/{line}.html"
                TOURNAMENT_FOLDER.reports["games/[0-9]*.html"].write(path, page)
        table = as_csv(row._asdict() for row in director.table())
        TOURNAMENT_FOLDER.write(director.out, {"standings.csv": table, "index.html": self.front()})
        return director.out / "index.html"

    def _schedule(
        self, scores: dict[Fixture, Score], boards: dict[Fixture, Glimpse]
    ) -> dict[str, list[_Pairing]]:
        """Return the rows by Swiss round, or else by game."""
        design, sections = self._director.design, defaultdict(list)
        rounds = {pair: n for n, pairs in enumerate(design.pairings, 1) for pair in pairs}
        is_wanted = self._director.results.is_wanted
        for matchup, players, fixtures in self._rows():
            game = self._game_name(matchup)
            ended = [each for each in fixtures if each in scores]
            playing = sum(each in boards and each not in scores for each in fixtures)
            left = sum(each not in scores and is_wanted(each) for each in fixtures) - playing
            is_paired = design.swiss and len(players) == 2
            sections[f"Round {rounds[players[0], players[1]]}" if is_paired else game].append(
                _Pairing(
                    [design.players[player].label for player in players],
                    game if is_paired and len(design.games) * len(design.budgets) > 1 else "",
                    [self._result(each, scores[each], players) for each in ended],
                    playing,
                    max(left, 0),
                )
            )
        return sections

    def _rows(self) -> Iterator[tuple[Matchup, tuple[int, ...], list[Fixture]]]:
        """In a game for one, each entrant has a row of its own."""
        design = self._director.design
        for place, matchup in enumerate(design.matchups):
            fixtures = [Fixture(place, number) for number in range(design.match_count(place))]
            if design.games[matchup.game].roles > 1:
                yield matchup, matchup.players, fixtures
            else:
                for turn, player in enumerate(matchup.players):
                    yield matchup, (player,), fixtures[turn :: len(matchup.players)]

    def _result(self, fixture: Fixture, score: Score, players: tuple[int, ...]) -> _Result:
        points = (written(score.points[player]) for player in players if score.points)
        line = None if self._is_secret(fixture) else score.line
        return _Result("\N{EN DASH}".join(points) or "no result", bool(score.forfeiters), line)

    def _board(self, fixture: Fixture, glimpse: Glimpse) -> dict[str, Any]:
        design = self._director.design
        matchup = design.matchups[fixture.matchup]
        board = {"game": self._game_name(matchup), "turn": glimpse.turns + 1}
        board["seats"] = self._seats(fixture)
        if self._is_secret(fixture):
            return board | {"caption": "Hidden until the tournament is over"}
        presenter = presenter_of(self._game(fixture))
        states = [frozenset(parse_list(each)) for each in glimpse.states]
        last = (states[0], tuple(map(gdl.parse_term, glimpse.moves))) if glimpse.moves else None
        return board | {
            "svg": presenter.svg(states[-1], last),
            "caption": presenter.caption(states[-1]),
            "facts": presenter.facts(states[-1]),
        }

    def _match(self, fixture: Fixture, score: Score, text: bytes) -> bytes:
        """A record's specs and warnings stay out, since they may hold paths."""
        fields, design = json.loads(text), self._director.design
        record, lineup = MatchRecord.from_json(fields), design.lineup(fixture)
        states = list(map(record.state, range(len(record.states))))
        faults = by_seat([lost_moves(record, n) for n in range(len(record.roles))], fields)
        game, goals = self._game(fixture), record.goals
        return self._render(
            game=self._game_name(design.matchups[fixture.matchup]),
            seats=[
                (*seat, score.points.get(player), player in score.forfeiters, lost)
                for seat, player, lost in zip(self._seats(fixture), lineup, faults, strict=True)
            ],
            player=states and match_html(game, states, record.joint_moves(), goals),
        )

    def _seats(self, fixture: Fixture) -> list[tuple[str, str]]:
        """Return the role and the entrant's name for each."""
        design = self._director.design
        rulesheet = self._rulesheet(fixture)
        names = [design.players[player].label for player in design.lineup(fixture)]
        roles = [str(role) for n, role in enumerate(rulesheet.roles) if n != rulesheet.chance_role]
        return list(zip(roles, names, strict=True))

    def _is_secret(self, fixture: Fixture) -> bool:
        """Even a finished match would tell too much, since others are dealt the same cards."""
        return self._rulesheet(fixture).is_hidden and not self._director.is_over

    def _game_name(self, matchup: Matchup) -> str:
        design = self._director.design
        name = design.games[matchup.game].name
        return f"{name}, {design.budgets[matchup.budget]}" if len(design.budgets) > 1 else name

    def _rulesheet(self, fixture: Fixture) -> gdl.Rulesheet:
        director = self._director
        return director.schedule.rulesheets[director.design.matchups[fixture.matchup].game]

    def _game(self, fixture: Fixture) -> gdl.Game:
        place = self._director.design.matchups[fixture.matchup].game
        if place not in self._games:
            self._games[place] = self.enter_context(load_at_once(self._rulesheet(fixture)))
        return self._games[place]

    def _render(self, **values: Any) -> bytes:
        page = _template().render(title=self._director.title, written=written, **values)
        return escape_controls(page).encode()

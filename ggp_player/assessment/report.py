"""What an assessment found: as a few sentences, as JSON, and as a page that stands alone."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from gdl import Game
from ggp_player.assessment.balance import Balance, best_play, strong_play
from ggp_player.assessment.drama import Example
from ggp_player.assessment.ladder import skill
from ggp_player.assessment.openings import Opening
from ggp_player.assessment.replays import players_of
from ggp_player.assessment.sections import Section, chart, percent
from ggp_player.boards.drawing.notebook import game_player_html
from ggp_player.boards.presenter import presenter_of
from ggp_player.boards.wording.names import listed
from ggp_player.experiments.report.tables import TextTable, written
from ggp_player.experiments.statistics import Interval

PAGE = "report.html"
_MOST_VARIANTS_DRAWN = 8


class Variant(NamedTuple):
    name: str
    game: Game
    strong: Balance | None
    """Under the strongest play that was afforded. None if no match came to an end."""
    proven: Sequence[float] | None
    """Each role's goal with best play."""
    length: Interval | None
    """In turns, of the games that ended."""
    openings: Sequence[Opening]
    sections: Sequence[Section]
    examples: Sequence[Example]
    lead: Sequence[str]
    """What the openings say of who leads, if they say it clearly."""

    @property
    def results(self) -> list[str]:
        strong = strong_play(self.game, self.strong) if self.strong else "No match came to an end."
        return [strong, *([best_play(self.game, self.proven)] if self.proven else self.lead)]

    @property
    def proven_spread(self) -> float:
        goals = [self.proven[role] for role in players_of(self.game)] if self.proven else [0]
        return max(goals) - min(goals)

    def section(self, title: str) -> Section:
        return next(each for each in self.sections if each.title == title)

    def to_json(self) -> dict[str, Any]:
        strong, players = self.strong, players_of(self.game)
        goals = dict(zip(players, strong.goals, strict=True)) if strong else {}
        by_role = [goals.get(role, Interval(0, 0, 0)) for role in range(len(self.game.roles))]
        return {
            "name": self.name,
            "roles": list(map(str, self.game.roles)),
            "skill": strong and skill(strong.rung),
            "matches": strong.matches if strong else 0,
            "mean_goals": strong and [each.mean for each in by_role],
            "mean_goals_low": strong and [each.low for each in by_role],
            "mean_goals_high": strong and [each.high for each in by_role],
            "proven_goals": self.proven,
            "draws": strong and (strong.draws.mean if len(players) > 1 else 0.0),
            "mean_length": self.length and self.length.mean,
            "openings": [each._asdict() for each in self.openings],
            "sections": {
                title: {"sentences": sentences, "tables": [each._asdict() for each in tables]}
                for title, sentences, tables, _ in self.sections
            },
        }


class Assessment(NamedTuple):
    games: Sequence[Variant]
    page: Path | None

    @property
    def fairest(self) -> Variant | None:
        """A proof outranks matches, if every variant has one."""
        rivals = self._contests
        is_solved = all(each.proven for each in rivals)

        def unfairness(variant: Variant) -> tuple[float, float]:
            assert variant.strong
            return variant.proven_spread if is_solved else 0, variant.strong.spread

        return min(rivals, key=unfairness) if len(rivals) > 1 else None

    @property
    def _contests(self) -> list[Variant]:
        """Those that can be fair or not: they have results, and several players."""
        return [each for each in self.games if each.strong and len(each.strong.goals) > 1]

    @property
    def summary(self) -> list[str]:
        """The few sentences with which it opens."""
        if len(self.games) > 1:
            each = [f"{variant.name}: {' '.join(variant.results)}" for variant in self.games]
            return [*self._verdict(), *each]
        (only,) = self.games
        titles = ["Shape", "Faults"]
        if only.game.rulesheet.seat_count > 1:
            titles.insert(0, "Depth")
        return [*only.results, *(only.section(title).sentences[0] for title in titles)]

    @property
    def comparison(self) -> Section | None:
        known = [(each, each.strong) for each in self.games if each.strong]
        if len(self.games) < 2 or not known:
            return None
        rows = [_row(variant, strong) for variant, strong in known]
        headers = ["variant", "skill", "mean goals", "draws", "turns", "proven goals"]
        names = [each.name for each, _ in known]
        stems = {name.partition(" ")[0] for name in names}
        picture = chart(
            "The first role's mean goal, at each variant's best level of skill",
            {"": [strong.goals[0] for _, strong in known]},
            [name.partition(" ")[2] or name if len(stems) == 1 else name for name in names],
            x_label="",
            y_label="mean goal",
            y_range=(-2, 102),
        )
        pictures = [picture] if len(known) <= _MOST_VARIANTS_DRAWN else []
        return Section("Side by side", [], [TextTable("Variants", headers, rows, 3)], pictures)

    def to_json(self) -> dict[str, Any]:
        return {
            "summary": self.summary,
            "fairest": self.fairest and self.fairest.name,
            "games": [each.to_json() for each in self.games],
            "report": self.page and str(self.page),
        }

    def to_html(self) -> str:
        text = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        template: jinja2.Template = jinja2.Template(text, autoescape=True)
        return template.render(
            assessment=self,
            stepper=_stepper,
            encoded=lambda svg: b64encode(svg.encode(errors="replace")).decode(),
        )

    def _repr_html_(self) -> str:
        """In a frame, so that the page's styles and the notebook's leave each other alone."""
        style, page = "width:100%;height:44em;border:0;background:#fff", escape(self.to_html())
        return f'<iframe title="Assessment" style="{style}" srcdoc="{page}"></iframe>'

    def _verdict(self) -> Iterator[str]:
        if not ((fairest := self.fairest) and fairest.strong):
            return
        is_solved = all(each.proven for each in self._contests)
        others = [each for each in self._contests if each is not fairest]
        if is_solved:
            others = [each for each in others if each.proven_spread == fairest.proven_spread]
        spread = fairest.strong.spread
        close = [each.name for each in others if each.strong and each.strong.least_spread <= spread]
        doubt = f", though {listed(close)} may be as fair" if close else ""
        yield f"{fairest.name} is the fairest{doubt}."
        if is_solved and fairest.proven_spread:
            yield "With best play none of them is even, which is proven."


def _row(variant: Variant, strong: Balance) -> list[str]:
    players, proven = players_of(variant.game), variant.proven
    goals = zip(players, strong.goals, strict=True)
    return [
        variant.name,
        skill(strong.rung),
        ", ".join(f"{variant.game.roles[role]} {written(goal, '.0f')}" for role, goal in goals),
        percent(strong.draws) if len(players) > 1 else "",
        written(variant.length),
        ", ".join(f"{proven[role]:.4g}" for role in players) if proven else "",
    ]


def _stepper(variant: Variant, example: Example) -> str:
    presenter, (_, moves, states, *_) = presenter_of(variant.game), example.match
    lines = (presenter.write_line([e], state) for e, state in zip(moves, states, strict=False))
    played = ["", *(f"Turn {turn}: {line}. " for turn, line in enumerate(lines, 1))]
    captions = [f"{last}{presenter.caption(e)}" for last, e in zip(played, states, strict=True)]
    return game_player_html(presenter, states, captions)

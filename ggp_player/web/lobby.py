"""The games that the front page offers: the bundled ones, and people's own."""

import functools
from pathlib import Path
from typing import Any

import gdl
from gdl import Rulesheet
from ggp_player.boards.presentation import Presentation, file_beside, presentation_from
from ggp_player.boards.presenter import Presenter
from ggp_player.catalogue import bundled_games, games_folder, load_at_once
from ggp_player.errors import UsageError
from ggp_player.web.levels import levels
from ggp_player.web.seats import specialists
from ggp_player.web.shelf import File, OwnGame, Shelf
from ggp_player.web.thumbnails import thumbnail

Json = dict[str, Any]

_MOST_MOVES_LISTED = 40


class Lobby:
    """A bundled game's name has no suffix, and that of a game on the shelf has one."""

    def __init__(self, shelf: Shelf) -> None:
        self.bundled = {name: gdl.read(path) for name, path in bundled_games().items()}
        self.shelf = shelf

    def entries(self) -> list[Json]:
        """An opening names the game that it is `of`."""
        entries = []
        for name, rules in self.bundled.items():
            main = self._main_game(name)
            opening = {"of": main, "opening": name.removeprefix(f"{main}_")} if main != name else {}
            entries.append(_entry(name, rules, presentation_from(None, rules)) | opening)
        return [*entries, *map(_own_entry, self.shelf)]

    def rulesheet(self, name: str) -> Rulesheet:
        return self.bundled[name] if name in self.bundled else self.shelf[name].rulesheet()

    def files(self, name: str) -> OwnGame:
        """A bundled game comes as a copy."""
        if name not in self.bundled:
            return self.shelf[name]
        rules = self.bundled[name]
        board = file_beside(self.bundled[self._main_game(name)])
        return OwnGame(
            File(f"my_{name}.kif", Path(rules.source).read_bytes()),
            File(board.name, board.read_bytes()) if board else None,
        )

    def picture(self, name: str) -> bytes:
        """Return the SVG beside the rules, or else a board with some play on it."""
        if name in self.bundled and (drawn := games_folder() / f"{name}.svg").is_file():
            return drawn.read_bytes()
        return thumbnail(self.files(name))

    def _main_game(self, name: str) -> str:
        family = self.bundled[name].family
        return min((key for key, rules in self.bundled.items() if rules.family == family), key=len)


def described(rulesheet: Rulesheet) -> Json:
    roles = [role for seat, role in enumerate(rulesheet.roles) if seat != rulesheet.chance_role]
    return {
        "roles": list(map(str, roles)),
        "specialists": specialists(rulesheet),
        "levels": [each._asdict() for each in levels(rulesheet)],
        "isHidden": rulesheet.is_hidden,
    }


def preview(game: OwnGame) -> Json:
    """Return the first position of some rules, with its moves."""
    rulesheet, warnings = game.rulesheet(), list[str]()
    with load_at_once(rulesheet) as loaded:
        presenter = Presenter(loaded, game.presentation(rulesheet, warnings))
        state = loaded.initial_state
        legal = loaded.all_legal_moves(state)
        own = next((legal[seat] for seat in presenter.to_move(legal)), ())
        return {
            "svg": presenter.svg(state),
            "facts": presenter.facts(state),
            "caption": presenter.caption(state),
            "moves": [presenter.phrase(move, own) for move in own[:_MOST_MOVES_LISTED]],
            "moveCount": len(own),
            "warnings": warnings,
        }


def _entry(name: str, rulesheet: Rulesheet, presentation: Presentation) -> Json:
    about = presentation.about
    words = {"title": about.title, "summary": about.summary, "rules": about.rules}
    return {"name": name} | words | described(rulesheet)


@functools.lru_cache(maxsize=1000)
def _own_entry(game: OwnGame) -> Json:
    name = game.rules.name
    try:
        rulesheet = game.rulesheet()
        entry = _entry(name, rulesheet, game.presentation(rulesheet))
    except (gdl.GdlError, UsageError):
        entry = {"name": name, "hasErrors": True}
    # It may have borrowed a bundled game's board file, and must not pass for that game.
    return entry | {"title": name, "isOwn": True}

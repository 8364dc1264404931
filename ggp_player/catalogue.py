"""Find a rulesheet by its path or its bundled name."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import replace
from importlib import resources
from pathlib import Path

import gdl
from gdl.files import cache_home, write_atomically
from gdl.language.facts import facts_by_kind
from gdl.language.writing import as_written
from gdl.prolog.installation import PrologUnavailableError
from gdl.rules import INIT, NO_LINE, Rule
from ggp_player.errors import UsageError, unknown
from ggp_player.plumbing.files import on_os_error, scratch_folder


def games_folder() -> Path:
    return Path(str(resources.files("ggp_player.games")))


def bundled_names() -> list[str]:
    return list(_sources())


def bundled_games() -> dict[str, Path]:
    return {name: _whole_rulesheet(source) for name, source in _sources().items()}


def _sources() -> dict[str, Path]:
    """`GAME/OPENING.kif` holds another `init` for `GAME.kif`, and is named `GAME_OPENING`."""
    games = {path.stem: path for path in games_folder().glob("*.kif")}
    openings = {f"{path.parent.name}_{path.stem}": path for path in games_folder().glob("*/*.kif")}
    return dict(sorted((games | openings).items()))


def _whole_rulesheet(source: Path) -> Path:
    """Return a file that stands alone. For an opening, it is put together in the cache."""
    if source.parent == games_folder():
        return source
    shared = gdl.read(source.parent.with_suffix(".kif")).rules
    rules = [str(rule) for rule in shared if rule.head.signature != INIT]
    text = "\n".join([source.read_text(encoding="utf-8"), *rules, ""])
    name = f"{source.parent.name}_{source.stem}.kif"
    try:
        return _written(cache_home() / "games" / name, text)
    except OSError:
        with on_os_error(f"cannot write {name} in the cache or in the temporary folder"):
            return _written(Path(scratch_folder().name, name), text)


def _written(path: Path, text: str) -> Path:
    if not path.is_file() or path.read_bytes() != text.encode():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
    return path


def find_game(game: str | os.PathLike[str]) -> Path:
    """Return the rulesheet that `game` names. A file wins over a bundled game of its name."""
    path, bundled = Path(game), _sources()
    if path.exists() and not path.is_dir():
        return path
    if str(game) in bundled:
        return _whole_rulesheet(bundled[str(game)])
    if path.is_dir():
        raise UsageError(f"{path} is a folder, not a rulesheet")
    if len(path.parts) == 1 and not path.suffix:
        raise unknown("file or bundled game", str(game), bundled)
    neighbours = [str(other) for other in path.parent.glob("*") if other.suffix == path.suffix]
    raise unknown("file", str(path), neighbours, list_choices=False)


def read_game(game: str | os.PathLike[str], facts: Sequence[str] = ()) -> gdl.Rulesheet:
    return gdl.read(find_game(game), [facts] if isinstance(facts, str) else facts)


def with_facts_of(played: gdl.Rulesheet, rulesheet: gdl.Rulesheet) -> gdl.Rulesheet:
    """Read a file's rules again with the facts of `played`, if only those tell the two apart."""
    own = facts_by_kind(rule for rule in rulesheet.rules if rule.line != NO_LINE)
    facts = [
        str(as_written(rulesheet, fact))
        for kind, theirs in facts_by_kind(played.rules).items()
        if kind in own and set(theirs) != set(own[kind])
        for fact in theirs
    ]
    if facts and Path(rulesheet.source).is_file():
        with contextlib.suppress(gdl.GdlError):
            variant = gdl.read(rulesheet.source, facts)
            if played.family in (variant.family, variant.as_hidden().family):
                return variant
    return rulesheet


def without_start(played: gdl.Rulesheet) -> gdl.Rulesheet:
    """For `with_facts_of`, where a match's start is to be a state and no fact of the rules."""
    return opening_at(played, frozenset())


def opening_at(rulesheet: gdl.Rulesheet, state: gdl.State | None) -> gdl.Rulesheet:
    """Return the rules with this state, if one is given, as their `init`."""
    if state is None:
        return rulesheet
    kept = [rule for rule in rulesheet.rules if rule.head.signature != INIT]
    facts = [Rule(gdl.Term(INIT[0], [fluent]), (), NO_LINE) for fluent in sorted(state)]
    return replace(rulesheet, rules=(*kept, *facts))


def load(
    game: str | os.PathLike[str], engine: str = "auto", *, facts: Sequence[str] = ()
) -> gdl.Game:
    """Like `gdl.load`, for a bundled name too. `facts` replace the rules' own, as in `--set`."""
    return gdl.load(read_game(game, facts), engine)


def load_at_once(rulesheet: gdl.Rulesheet) -> gdl.Game:
    """Return the game on Prolog, which needs no build, unless that is missing."""
    try:
        return gdl.load(rulesheet, "prolog")
    except PrologUnavailableError:
        return gdl.load(rulesheet, "auto")

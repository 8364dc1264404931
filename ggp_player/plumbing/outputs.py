"""The one rule for outputs: never write over an input, or over a file of another kind."""

import json
import mmap
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ggp_player.errors import UsageError
from ggp_player.plumbing.files import AnyPath, on_os_error, write_bytes


class Output(NamedTuple):
    """A kind of file that we write. It may replace an earlier one of its kind, and nothing else."""

    name: str
    recognises: Callable[[Any], object]
    """Whether these bytes are such a file, as we write it."""

    def claim(self, path: AnyPath, inputs: Iterable[AnyPath | None] = ()) -> Path:
        """Fail before the work is done, rather than after it. An existing file is left as it is."""
        path = Path(path)
        with on_os_error(f"cannot write {path}"):
            if any(each and is_same_file(path, Path(each)) for each in inputs):
                raise UsageError(
                    f"{path} is in use by this run, so it is left alone; choose another name"
                )
            if not self.may_replace(path):
                raise UsageError(
                    f"{path} exists and is not a {self.name}, so it is left alone; "
                    "choose another name"
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch()
                path.resolve().unlink()
            elif not path.is_fifo():  # Its reader would take the closing for the end.
                path.open("a").close()
        return path

    def write(self, path: AnyPath, content: bytes) -> None:
        write_bytes(self.claim(path), content)

    def may_replace(self, path: Path) -> bool:
        """A pipe, a device and an empty file hold nothing that could be lost."""
        if not has_content(path):
            return True
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            return bool(self.recognises(content))


def has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    return first.resolve() == second.resolve()


def _is_one_record(content: bytes) -> bool:
    """Several records that were joined are a collection, which one match must not replace."""
    return bool(re.fullmatch(rb'\{"formatVersion": \d+, "matchId": [^\n]*\}\s*', content))


def _is_key(content: bytes) -> bool:
    from gdl.language.converting import NONSENSE_WORD

    try:
        return all(map(NONSENSE_WORD.fullmatch, json.loads(content[:]).values()))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return False


def _beginning_with(pattern: bytes) -> Callable[[bytes], object]:
    return re.compile(pattern, re.DOTALL).match


MATCH_RECORD = Output("match record", _is_one_record)
PGN_RECORD = Output(
    "game in PGN as ggp writes it",
    # One game, and no comment or variation that somebody has added.
    re.compile(rb'\[Event .*\n\[Site "ggp-player"\]\n(\[\w+ .*\n)+\n[^\[{(;$]*').fullmatch,
)
SGF_RECORD = Output(
    "game in SGF as ggp writes it",
    re.compile(
        rb"\(;FF\[4\]GM\[\d+\]CA\[UTF-8\]AP\[ggp-player:.*\nPB\[.*\n(.*PL\[.\]\n)?"
        rb"(;[BW]\[[\w-]*\]\n?)*\)\s*"
    ).fullmatch,
)
SEARCH_LOG = Output("search log", _beginning_with(rb"# format \d+\r?\n# game "))
BOARD_PICTURE = Output(
    "picture of `ggp show`", _beginning_with(rb'<svg [^>]* role="img" aria-label="The board" ')
)
REVIEW_PAGE = Output(
    "page of `ggp review`",
    _beginning_with(rb'<!doctype html>.{,80}"generator" content="ggp review"'),
)
SCRAMBLING_KEY = Output("key of `ggp convert`", _is_key)
SEARCH_GRAPH = Output(
    "graph of `ggp replay`",
    _beginning_with(rb'<\?xml(?=.{,2000}?"node" attr.name="turn")(?=.{,2000}?attr.name="color")'),
)
CURVE = Output(
    "plot of `ggp train`",
    # By matplotlib, and 408 pixels high.
    _beginning_with(rb"\x89PNG.{12}....\0\0\x01\x98.{,64}Software\0Matplotlib"),
)


class OutputFolder(NamedTuple):
    """A kind of folder that we fill. The user's files may lie in it, but not under our names."""

    name: str
    marker: str
    """The file that makes a folder one of this kind."""
    reports: dict[str, Output]
    """The files that can be made again, by patterns of their names."""

    def claim(self, folder: AnyPath, *, with_reports: bool = True) -> None:
        """Fail before the work is done, rather than after it. Nothing is made or changed."""
        folder = Path(folder)
        with on_os_error(f"cannot write in {folder}"):
            held = [kind for kind in _FOLDERS if has_content(folder / kind.marker)]
            if held and self not in held:
                raise UsageError(
                    f"{folder} holds {held[0].name}, not {self.name}, so it is left alone; "
                    "choose another folder"
                )
            files = {self.marker: _SETTINGS} | (self.reports if with_reports else {})
            for pattern, output in files.items():
                for path in folder.glob(pattern):
                    output.claim(path)

    def write(self, folder: AnyPath, reports: Mapping[str, bytes]) -> None:
        """Write files by name. If one of the user's is in the way, none is written."""
        self.claim(folder)
        for name, content in reports.items():
            pattern = next(each for each in self.reports if Path(name).match(each))
            self.reports[pattern].write(Path(folder, name), content)


def _is_settings(content: bytes) -> bool:
    try:
        return {"formatVersion", "settings"} <= set(json.loads(content[:]).keys())
    except (ValueError, AttributeError, RecursionError):
        return False


def _table(header: bytes) -> Output:
    return Output("table of `ggp report`", _beginning_with(header))


def _plots(*names: str) -> dict[str, Output]:
    """Ours are told from other plots by matplotlib by their having no date."""
    svg = rb"<\?xml.{,900}?<cc:Work>(?!.{,400}?<dc:(date|creator)).{,400}?</cc:Work>"
    pdf = rb"%PDF(?!.*/CreationDate).*/Producer \(Matplotlib"
    return {
        f"{name}.{suffix}": Output("plot of `ggp report`", _beginning_with(pattern))
        for name in names
        for suffix, pattern in (("svg", svg), ("pdf", pdf))
    }


_SETTINGS = Output("file of `ggp experiment`, `tune`, `assess` or `tournament`", _is_settings)
_PAGE = Output(
    "report of `ggp experiment` or `ggp tune`",
    _beginning_with(rb"<!doctype html>.*<h2>Method</h2>.{,40}Matches are played in groups"),
)
EXPERIMENT_FOLDER = OutputFolder(
    "an experiment",
    "experiment.json",
    {
        "report.html": _PAGE,
        "standings.csv": _table(rb"game,budget,label,spec,matches,[\w,]*,elo_high\r?\n"),
        "comparisons.csv": _table(rb"game,budget,first,second,[\w,]*,elo_high\r?\n"),
        "ratings.csv": _table(rb"label,spec,rating,rating_low,rating_high\r?\n"),
        "roles.csv": _table(rb"game,budget,role,player,matches,[\w,]*,mean_goal_high\r?\n"),
        "matches.csv": _table(rb"match,game,budget,seed,seat,player,goal,faults(,role)?\r?\n"),
        "tables.md": _table(rb"\*\*Ratings in Elo, and mean goal by game"),
        "tables.tex": _table(rb"% Needs \\usepackage\{booktabs,adjustbox\}"),
        **_plots("ratings", "scores", "cross-table", "score-by-*"),
    },
)
TUNING_FOLDER = OutputFolder(
    "a tuning", "tuning.json", {"report.html": _PAGE, **_plots("history", "goal-by-*")}
)
_ASSESSMENT_PAGE = Output(
    "page of `ggp assess`",
    _beginning_with(rb'<!doctype html>.{,80}"generator" content="ggp assess"'),
)
ASSESSMENT_FOLDER = OutputFolder(
    "an assessment", "assessment.json", {"report.html": _ASSESSMENT_PAGE}
)
_TOURNAMENT_PAGE = Output(
    "page of `ggp tournament`",
    _beginning_with(rb'<!doctype html>.{,80}"generator" content="ggp tournament"'),
)
TOURNAMENT_FOLDER = OutputFolder(
    "a tournament",
    "tournament.json",
    {
        "index.html": _TOURNAMENT_PAGE,
        "games/[0-9]*.html": _TOURNAMENT_PAGE,
        "standings.csv": Output(
            "table of `ggp tournament`", _beginning_with(rb"rank,name,points,matches,")
        ),
    },
)
_FOLDERS = (EXPERIMENT_FOLDER, TUNING_FOLDER, ASSESSMENT_FOLDER, TOURNAMENT_FOLDER)

"""Specs that stand for many players, as `uct:c=10..80`, and facts for many games: `(komi 0..4)`."""

import itertools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from gdl import Rulesheet, Term
from gdl.language.facts import read_fact, subject_of, sweeps_in
from ggp_player.catalogue import read_game
from ggp_player.errors import UsageError
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.spec import split_name, split_settings
from ggp_player.plumbing.files import AnyPath
from ggp_player.plumbing.quoting import COMMA_HINT, split_outside_quotes

MOST_VALUES = 200

_DEFAULT_POINTS = 8
_NUMBER = r"\d+(?:\.\d+)?(?:e\d+)?"
RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?:([+x])({_NUMBER}))?")
_SIGNED_RANGE = re.compile(rf"(-?{_NUMBER})\.\.(-?{_NUMBER})(?:([+x])({_NUMBER}))?")


def game_variants(game: AnyPath, facts: Sequence[str]) -> list[tuple[str, Rulesheet]]:
    """Return a name, such as `hex size=5`, and the rules for each combination of swept values."""
    variants = []
    for chosen in _combinations([_expand_fact(fact) for fact in facts], " ".join(facts)):
        rulesheet = read_game(game, chosen)
        settings = (_as_setting(subject_of(read_fact(fact))) for fact in chosen)
        variants.append((" ".join([Path(rulesheet.source).stem, *settings]), rulesheet))
    return variants


def _expand_fact(fact: str) -> list[str]:
    parts = enumerate(sweeps_in(fact))
    choices = [_argument_values(part, fact) if place % 2 else [part] for place, part in parts]
    return list(map("".join, _combinations(choices, fact)))


def _argument_values(sweep: str, fact: str) -> list[str]:
    """Unlike a player's setting, an argument takes every whole number of a range with no step."""
    values: list[str] = []
    for item in re.split(r"[,|]", "".join(sweep.split())):
        if found := _SIGNED_RANGE.fullmatch(item):
            values += [f"{value:.10g}" for value in _range(found, usual_step=1)]
        elif item and ".." not in item:
            values.append(item)
        else:
            raise UsageError(f"cannot set {fact!r}: write a sweep as 0..4, 0..8+2 or 1|3|5")
    return list(dict.fromkeys(values))


def _combinations(choices: list[list[str]], sweep: str) -> list[tuple[str, ...]]:
    if math.prod(map(len, choices)) > MOST_VALUES:
        raise UsageError(f"{sweep} stands for more than {MOST_VALUES} games")
    return list(itertools.product(*choices))


def _as_setting(fact: Term) -> str:
    return f"{fact.name}={','.join(map(str, fact.args))}" if fact.args else fact.name


def split_named(text: str) -> tuple[str, str]:
    """Split `NAME=SPEC`. The name is empty where there is none.

    Both a name and the path of a user's file may hold `=`, so the longest path that exists wins.
    """
    head = text.partition(":")[0]
    starts = [0, *(found.end() for found in re.finditer("=", head))]
    start = next((each for each in starts if Path(head[each:].strip()).is_file()), starts[-1])
    return text[: max(start - 1, 0)].strip(), text[start:].strip()


def swept_settings(sweep: str) -> tuple[str, list[tuple[str, str, str]]]:
    """Return the kind of player, and for each setting its key, its `=` and its values."""
    name, settings = split_name(sweep)
    # A comma that is not followed by `key=` goes on with a list of values.
    pairs = split_outside_quotes(settings, ",(?=[^,=]*=)")
    return name, [pair.partition("=") for pair in pairs if pair]


def expand_spec(sweep: str) -> list[PlayerSpec]:
    """Return a player for each combination of the values that a spec sweeps over."""
    name, pairs = swept_settings(sweep)
    if any(key.strip() == "command" and split_outside_quotes(text)[1:] for key, _, text in pairs):
        raise UsageError(f"{sweep}: put | between several commands. {COMMA_HINT}")
    choices = [
        [key + equals + value for value in expand_values(text)] for key, equals, text in pairs
    ]
    if math.prod(map(len, choices)) > MOST_VALUES:
        raise UsageError(f"{sweep} stands for more than {MOST_VALUES} players")
    combinations = map(",".join, itertools.product(*choices))
    return [parse_spec(f"{name}:{each}" if each else name) for each in combinations]


def label_of(spec: PlayerSpec, name: str, sweep: str) -> str:
    """A swept value is always shown, even if it is the default."""
    swept = [key.strip() for key, _, text in swept_settings(sweep)[1] if expand_values(text)[1:]]
    label = spec.label_with(swept)
    values = split_settings(label, split_name(label)[1])
    return " ".join([name, *(f"{key}={values[key]}" for key in swept)]) if name else label


def expand_values(text: str) -> list[str]:
    """Expand `1,2`, `1|2`, `10..80` (eight points), `10..80+5` (a step) or `1..64x2` (a factor)."""
    values: list[str] = []
    for item in split_outside_quotes(text.strip("[] ").rstrip(","), "[,|]"):
        found = RANGE.fullmatch(item.strip())
        values += [f"{value:.10g}" for value in _range(found)] if found else [item.strip()]
    return list(dict.fromkeys(values))


def _range(found: re.Match[str], usual_step: float = 0) -> list[float]:
    low, high, kind, step = float(found[1]), float(found[2]), found[3], float(found[4] or 0)
    if not low < high < math.inf:
        raise UsageError(f"the range {found[0]} must run upwards")
    if kind is None and usual_step:
        kind, step = "+", usual_step
    elif kind is None:
        points = [low + (high - low) * n / (_DEFAULT_POINTS - 1) for n in range(_DEFAULT_POINTS)]
        # `1..3` is whole numbers, as a depth must be; `1.0..3.0` is not.
        is_whole = "." not in found[1] + found[2]
        return [round(point) if is_whole else float(f"{point:.4g}") for point in points]
    values = [low]
    while len(values) <= MOST_VALUES:
        following = values[-1] + step if kind == "+" else values[-1] * step
        if following > high + abs(high) * 1e-9:
            return values
        values.append(following)
    raise UsageError(f"the range {found[0]} has more than {MOST_VALUES} values")

"""Infer a board from a game's fluents, in the form that a `.board.json` would give it."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from gdl import Rulesheet, State, Term
from gdl.game import goal_value
from gdl.terms import Signature

_SIDES = range(2, 26)
_FEWEST_SQUARES = 6
_MOST_SHARED = 0.1
"""Of a relation's fluents, those that may lie on a square with another."""
_BLANK_SHARE = 0.3


def infer_grid(rulesheet: Rulesheet, states: Sequence[State]) -> dict[str, Any] | None:
    """Find the relation that fills most squares, two arguments of which name the square."""
    relations: dict[Signature, list[list[Term]]] = defaultdict(lambda: [[] for _ in states])
    for number, state in enumerate(states):
        for fluent in state:
            relations[fluent.signature][number].append(fluent)
    grids = (_as_grid(rulesheet, relations[signature]) for signature in sorted(relations))
    return max(filter(None, grids), key=lambda each: each[0], default=(0, None))[1]


def _as_grid(rulesheet: Rulesheet, by_state: list[list[Term]]) -> tuple[int, dict[str, Any]] | None:
    fluents = set(itertools.chain(*by_state))
    name, arity = next(iter(fluents)).signature
    for x, y in itertools.pairwise(range(arity)):
        columns, rows = (_axis(rulesheet, {each.args[n] for each in fluents}) for n in (x, y))
        taken = [len({(each.args[x], each.args[y]) for each in own}) for own in by_state]
        is_large = min(len(columns), len(rows)) in _SIDES and max(len(columns), len(rows)) in _SIDES
        is_board = sum(taken) >= (1 - _MOST_SHARED) * sum(map(len, by_state))
        # A column of counters, such as each role's score, has two arguments too.
        is_list = arity == 2 and (max(taken) <= max(len(columns), len(rows)))
        names_roles = any(each.args[n] in rulesheet.roles for each in fluents for n in (x, y))
        if not is_large or not is_board or is_list or names_roles:
            continue
        if (squares := len(columns) * len(rows)) >= _FEWEST_SQUARES:
            board = {"fluent": name, "x": x, "y": y, "columns": columns, "rows": rows[::-1]}
            return max(taken), board | {"blank": _blank(by_state, x, squares), "inferred": True}
    return None


def _blank(by_state: list[list[Term]], x: int, squares: int) -> str | None:
    """Where every square always holds something, the commonest thing at first is nothing.

    Elsewhere only custom tells: authors write `b` for blank, unless it is black beside a `w`.
    """

    def piece_of(fluent: Term) -> str:
        return " ".join(arg.key for arg in (*fluent.args[:x], *fluent.args[x + 2 :]))

    if min(map(len, by_state)) < squares:
        pieces = set(map(piece_of, itertools.chain(*by_state)))
        return min(pieces & ({"blank"} if "w" in pieces else {"b", "blank"}), default=None)
    ((piece, count),) = Counter(map(piece_of, by_state[0])).most_common(1)
    return piece if count >= _BLANK_SHARE * squares else None


def _axis(rulesheet: Rulesheet, values: Iterable[Term]) -> list[str]:
    """Order numbers and letters, with any gaps filled; and other names as the rules bring them."""
    terms = list(values)
    keys = [term.key for term in terms]
    numbers = [number for term in terms if (number := goal_value(term)) is not None]
    if len(numbers) == len(keys):
        span = range(min(numbers), max(numbers) + 1)
        is_plain = len(span) in _SIDES and all(key == str(int(key)) for key in keys)
        return list(map(str, span)) if is_plain else sorted(keys, key=int)
    if all(len(key) == 1 for key in keys):
        return sorted(keys)
    words = rulesheet.kif.lower().replace("(", " ").replace(")", " ").split()
    first_seen = {word: place for place, word in reversed(list(enumerate(words)))}
    return sorted(keys, key=lambda key: (first_seen.get(key, 0), key))

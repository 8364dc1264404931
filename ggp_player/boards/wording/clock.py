"""The fluents that count a game's turns, and the turn at which one of them ends it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdl import Rulesheet, Term
from gdl.terms import Signature, matched, most_general
from ggp_player.boards.samples import SampledTurn
from ggp_player.boards.wording.proofs import Prover, fluents_read

_MOST_TICKS = 1000
_TERMINAL = Term("terminal")


class Clock(NamedTuple):
    counters: frozenset[Signature] = frozenset()
    limit: int | None = None
    alarm: Term | None = None
    """The counter at the `limit`, such as `(step 24)`."""


def find_clock(rulesheet: Rulesheet, steps: Sequence[SampledTurn]) -> Clock:
    """A counter takes a new value at each turn, whatever is played."""
    if not steps:
        return Clock()
    first, counters, alarms = steps[0], set(), []
    renewed = set.intersection(*({e.signature for e in s.after - s.before} for s in steps))
    for kind in sorted(renewed):
        if len(own := [each for each in first.before if each.signature == kind]) != 1:
            continue
        rest = first.before - {*own}
        prover = Prover(rulesheet, rest)
        values = list(_ticks(prover, first, own[0]))
        following = dict(itertools.pairwise(values))
        if all(any(following.get(e) in s.after for e in s.before - s.after) for s in steps):
            counters.add(kind)
            patterns = [e for e in fluents_read(rulesheet, _TERMINAL) if e.signature == kind]
            for turn, value in enumerate(values):
                if any(matched(each, value) is not None for each in patterns):
                    prover.move_to(rest | {value})
                    if (is_over := prover.answers(_TERMINAL)) != []:
                        alarms += [(turn, value)] if is_over else []
                        break
    return Clock(frozenset(counters), *min(alarms, default=(None, None)))


def _ticks(prover: Prover, first: SampledTurn, start: Term) -> Iterator[Term]:
    """Yield the values of a fluent if the first turn were played again and again."""
    rest, pattern = first.before - {start}, Term("next", [most_general(start.signature)])
    seen, values = set[Term](), [start]
    while len(values) == 1 and values[0] not in seen and len(seen) <= _MOST_TICKS:
        yield values[0]
        seen.add(values[0])
        prover.move_to(rest | {values[0]}, first.moves)
        values = [each.args[0] for each in prover.answers(pattern) or ()]

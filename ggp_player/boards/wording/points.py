"""A game's own points: a number in a fluent, or a count of pieces, that its goals follow."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gdl import State, Term
from gdl.rules import GOAL
from gdl.simulator import BEST_GOAL
from gdl.terms import matched, most_general, unifiable
from ggp_player.boards.inferring.axes import split_number
from ggp_player.boards.wording.names import is_tally, plural, words_of_name
from ggp_player.boards.wording.proofs import Proof, Prover, fluents_read
from ggp_player.boards.wording.survey import Survey

_AMOUNT = Term("?n")
_MOST_KIN = 20
"""Fluents of one kind. Where there are more, they are a board."""
_COUNTING = {"count", "num", "number", "total", "of"}
_UNITS = {"capture": "capture", "captured": "capture", "coin": "coin"}


class Points(NamedTuple):
    survey: Survey
    tallies: dict[int, Term]
    """The pattern of each seat's fluent. With none, the pieces are counted."""
    thing: str
    """One of what is counted, such as `box`."""

    @property
    def unit(self) -> str:
        return plural(self.thing)

    def of(self, state: State) -> list[float] | None:
        """Return None for a state that lacks them, as one that is partly hidden may."""
        seats = range(len(self.survey.roles))
        if not self.tallies:
            holdings = self.survey.holdings(state)
            return [len(holdings.get(seat, ())) for seat in seats]
        amounts = {
            seat: number[1]
            for seat, pattern in self.tallies.items()
            for fluent in state
            if fluent.functor == pattern.functor and (found := matched(pattern, fluent))
            if (number := split_number(found[_AMOUNT].key))
        }
        return (
            [amounts.get(seat, 0) for seat in seats] if len(amounts) == len(self.tallies) else None
        )

    def fluents(self, among: Iterable[Term]) -> set[Term]:
        """Return those that keep a seat's tally."""
        pairs = itertools.product(self.tallies.values(), among)
        return {fluent for pattern, fluent in pairs if matched(pattern, fluent)}

    def are_read_by(self, proof: Proof, state: State) -> bool:
        if self.tallies:
            return bool(self.fluents(proof.fluents))
        whole, read = self.survey.holdings(state), self.survey.holdings(proof.fluents)
        return all(whole.get(seat) == read.get(seat) for seat in self.survey.seats)


def find_points(survey: Survey) -> Points | None:
    ends = [(step.after, step.goals) for step in survey.steps if step.goals]
    if not survey.steps:
        return None
    late, goals = ends[0] if ends else (survey.steps[-1].after, None)
    prover = Prover(survey.rulesheet, late)

    @functools.cache
    def proof(seat: int) -> Proof:
        if goals:
            return prover.proof_of_goals({seat: goals[seat]})
        return prover.proof(*prover.answers(Term("goal", [survey.roles[seat], _AMOUNT])) or ())

    def candidates() -> Iterator[Points]:
        yield from _tallied(survey, proof)
        if len(survey.seats) > 1 and survey.holdings(late).keys() >= set(survey.seats):
            read = Proof(frozenset().union(*(proof(seat).fluents for seat in survey.seats)))
            if (counted := Points(survey, {}, "piece")).are_read_by(read, late):
                yield counted

    return next((each for each in candidates() if _are_followed(each, ends)), None)


def _tallied(survey: Survey, proof: Callable[[int], Proof]) -> Iterator[Points]:
    """Yield each way to give every seat a number of its own, those with telling names first.

    A number is the seat's that it names, or else that of the one seat whose goal reads it.
    """
    families: dict[tuple[str, ...], dict[int, list[Term]]] = defaultdict(lambda: defaultdict(list))
    for pattern in _numbers(survey):
        if (seat := survey.seat_named(each.name for each in pattern.subterms())) is not None:
            seats = [seat]
        else:
            seats = [s for s in survey.seats if any(matched(pattern, e) for e in proof(s).fluents)]
        if len(seats) == 1:
            role = survey.roles[seats[0]].key
            words = [word.removeprefix(role) for word in words_of_name(pattern.name)]
            families[tuple(filter(None, words))][seats[0]].append(pattern)
    for name, family in sorted(families.items(), key=lambda each: not is_tally(" ".join(each[0]))):
        tallies = {seat: own[0] for seat, own in family.items() if len(own) == 1}
        if len(tallies) == len(survey.seats) and (len(tallies) > 1 or is_tally(" ".join(name))):
            yield Points(survey, tallies, _thing_counted(name))


def _numbers(survey: Survey) -> Iterator[Term]:
    """Yield the patterns, such as `(score red ?n)`, that the goals read and all states have."""
    read = fluents_read(survey.rulesheet, most_general(GOAL))
    for fluent in sorted(survey.start):
        states = survey.sightings[fluent.signature]
        is_plausible = fluent.signature not in survey.clock.counters and len(states[0]) <= _MOST_KIN
        for place, arg in enumerate(fluent.args if is_plausible else ()):
            pattern = Term(fluent.name, [*fluent.args[:place], _AMOUNT, *fluent.args[place + 1 :]])
            counts = (sum(bool(matched(pattern, each)) for each in own) for own in states)
            is_read = split_number(arg.key) and any(unifiable(pattern, each) for each in read)
            if is_read and all(count == 1 for count in counts):
                yield pattern


def _thing_counted(words: Sequence[str]) -> str:
    """`box count` counts boxes, and a `pit` points."""
    words = re.sub(r"(?<=[a-z]{3})count\b", " count", " ".join(words)).split()
    things = [word.removesuffix("s") for word in words if word not in _COUNTING]
    if len(things) == 1 < len(words) and things[0].isalpha() and not is_tally(things[0]):
        return things[0]
    return next((_UNITS[each] for each in things if each in _UNITS), "point")


def _are_followed(points: Points, ends: Sequence[tuple[State, Sequence[int]]]) -> bool:
    """Whether more was always better, or always worse. A tie may be broken, but not by much."""
    trends = set()
    for state, goals in ends:
        amounts = points.of(state) or [0] * len(goals)
        for one, other in itertools.permutations(points.survey.seats, 2):
            lead, trend = goals[one] - goals[other], compared(amounts[one], amounts[other])
            if lead > (0 if trend else BEST_GOAL / 2):
                trends.add(trend)
    return trends in (set(), {1}, {-1})


def compared(one: float, other: float) -> int:
    return (one > other) - (one < other)

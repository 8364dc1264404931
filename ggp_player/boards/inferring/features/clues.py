"""Find the numbers that a puzzle's rules give for each row and column, and put them beside it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gdl import Rulesheet, Term
from gdl.reasoner import head_binding
from gdl.rules import TRUE
from gdl.terms import integer
from ggp_player.boards.board import Board, Label, Layer
from ggp_player.boards.inferring.features.tracing import Tracer, filled
from ggp_player.boards.inferring.statics import Statics

_LABEL_DISTANCE, _CLUE_DISTANCE, _CLUE_STEP = 0.78, 1.0, 0.5
_FAR_WORDS = ("right", "east", "bottom", "south")


class Clues(NamedTuple):
    """One table of facts, such as (row 3 1 2) and (row 3 2 5) for the runs 2 and 5 in row 3."""

    name: str
    axis: int
    """Which word of a spot's key names the line."""
    by_line: dict[str, list[int]]

    @property
    def are_of_rows(self) -> bool:
        return "row" in self.name


def find_clues(rulesheet: Rulesheet, statics: Statics, layer: Layer) -> list[Clues]:
    """Return none unless both the rows and the columns have some."""
    tracer, tables = Tracer(rulesheet, statics), defaultdict(list)
    for head, body, _ in rulesheet.played.clauses:
        if not body and statics.defines(head) and len(head.args) > 1:
            tables[head.signature].append(head)
    found: dict[tuple[str, int], Clues] = {}
    for facts in tables.values():
        for name, axis, by_line in _clues_in(facts, tracer, layer):
            found.setdefault((name, axis), Clues(name, axis, {})).by_line.update(by_line)
    # A mere count of a line's runs says less than their lengths.
    by_detail = sorted(found.values(), key=lambda each: sum(map(len, each.by_line.values())))
    best = {(each.axis, _is_far(each)): each for each in by_detail}
    return list(best.values()) if len({axis for axis, _ in best}) == 2 else []


def add_clues(board: Board, clues: Sequence[Clues]) -> None:
    """They go to the left and on top, so the names of the lines go to the right and underneath."""
    right = max(spot.x for spot in board.spots.values())
    bottom = max(spot.y for spot in board.spots.values())
    board.labels = [
        label._replace(x=right + _LABEL_DISTANCE) if label.x < 0 else label
        for label in board.labels
    ]
    for table in clues:
        is_wide = any(number > 9 for own in table.by_line.values() for number in own)
        for line, numbers in table.by_line.items():
            spots = [s for key, s in board.spots.items() if key.split()[table.axis] == line]
            is_row = len({spot.y for spot in spots}) == 1
            step = _CLUE_STEP * (1.5 if is_row and is_wide else 1)
            for place, number in enumerate(numbers if spots else ()):
                at = -_CLUE_DISTANCE - step * (len(numbers) - 1 - place)
                if _is_far(table):
                    at = (right if is_row else bottom) + _CLUE_DISTANCE + step * (place + 1)
                x, y = (at, spots[0].y) if is_row else (spots[0].x, at)
                board.clues.append(Label(x, y, str(number)))


def _is_far(clues: Clues) -> bool:
    return any(word in clues.name for word in _FAR_WORDS)


def _clues_in(facts: Sequence[Term], tracer: Tracer, layer: Layer) -> Iterator[Clues]:
    """One argument must be a line of the board, and no other: that rules out (succ 1 2)."""
    for place in range(len(facts[0].args)):
        groups: dict[Term, list[Term]] = defaultdict(list)
        for fact in facts:
            groups[_marked(fact, place)].append(fact)
        for pattern, own in groups.items():
            others = [arg for n, arg in enumerate(pattern.args) if n != place]
            words = [arg.key for arg in others if arg.key[0] not in "*?"]
            if len(own) < 2 or len(words) == len(others):
                continue
            uses = set(_uses_as_lines(pattern, tracer, layer))
            if [mark for mark, _ in uses] == [pattern.args[place]]:
                yield Clues(" ".join([pattern.functor, *words]), min(uses)[1], _by_line(own, place))


def _marked(fact: Term, place: int) -> Term:
    """Put marks such as `*0` for its line and its numbers, and a variable for a list of them."""
    args = (
        Term(f"{'?' if arg.args else '*'}{n}") if n == place or _numbers([arg]) else arg
        for n, arg in enumerate(fact.args)
    )
    return Term(fact.name, args)


def _uses_as_lines(pattern: Term, tracer: Tracer, layer: Layer) -> Iterator[tuple[Term, int]]:
    """Yield each mark that the rules pass to the board, with the axis on which it lands."""
    marks = {arg for arg in pattern.args if arg.key.startswith("*")}
    for _, start, _ in itertools.chain(*tracer.rules.values()):
        for atom, _ in start:
            binding = head_binding(atom, pattern) if atom.signature == pattern.signature else None
            for body in tracer.bodies(filled(start, binding)) if binding else ():
                for fluent in (each.args[0] for each, _ in body if each.signature == TRUE):
                    if fluent.signature == (layer.relation, layer.arity):
                        spot = (fluent.args[place] for place in layer.places)
                        yield from ((arg, axis) for axis, arg in enumerate(spot) if arg in marks)


def _by_line(facts: Sequence[Term], place: int) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for fact in facts:
        rows[fact.args[place].key].append(_numbers(fact.args[:place] + fact.args[place + 1 :]))
    are_pairs = all(len(each) == 2 for own in rows.values() for each in own)
    for rank in (0, 1) if are_pairs else ():
        if all(min(pair[rank] for pair in own) <= 1 for own in rows.values()):
            ranked = {line: sorted(own, key=lambda pair: pair[rank]) for line, own in rows.items()}
            return {line: [pair[1 - rank] for pair in own] for line, own in ranked.items()}
    # Lists of one length are padded with zeros.
    return {line: list(filter(None, itertools.chain(*own))) or [0] for line, own in rows.items()}


def _numbers(terms: Sequence[Term]) -> list[int]:
    found = (integer(each) for term in terms for each in term.subterms())
    return [each for each in found if each is not None]

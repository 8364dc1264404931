"""Find pieces that are every combination of a few traits, and give each trait a look of its own."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gdl import Move, Rulesheet
from ggp_player.boards.board import Look, words_of
from ggp_player.boards.inferring.looks import COLOURS

_SIZES = (8, 16)
"""Of a set with three traits, and with four. Two are just two sides with two kinds of piece."""
_COLOURS = COLOURS | {"dark": COLOURS["black"], "light": COLOURS["white"]}
_NOBODYS_COLOURS = ("#f4c430", "#6b2fa0")
_WORDS = {
    "colour": (set(_COLOURS), set()),
    "shape": ({"square", "cube", "box"}, {"round", "circle", "circular", "cylinder"}),
    "size": ({"small", "short", "little", "low"}, {"large", "tall", "big", "high"}),
    "hole": ({"hollow", "hole", "holed", "pierced"}, {"solid", "full", "filled", "flat"}),
}
"""For each way to show a trait, the words for having it and for lacking it."""


class _Trait(NamedTuple):
    having: frozenset[str]
    words: frozenset[str]


def trait_looks(
    rulesheet: Rulesheet, seen: Collection[str], moves: Collection[Move]
) -> dict[str, Look]:
    """Return those of the whole set, of which only some may have been `seen` on the board."""
    pieces = _whole_set(seen, moves)
    if len(pieces) not in _SIZES:
        return {}
    halves = [
        _Trait(frozenset(having), frozenset(words))
        for words, having in [*_in_facts(rulesheet, pieces), *_in_names(pieces)]
        if 2 * len(having) == len(pieces)
    ]
    if not (traits := _telling(halves, pieces)):
        return {}
    shown, colours = _ways_to_show(traits, halves, pieces)

    def look(piece: str) -> Look:
        has = {way for way, having in shown.items() if piece in having}
        shape, colour = "square" if "shape" in has else "round", colours["colour" in has]
        return Look(shape, colour, is_small="size" in has, is_hollow="hole" in has)

    return {piece: look(piece) for piece in pieces}


def _whole_set(seen: Collection[str], moves: Collection[Move]) -> frozenset[str]:
    """Moves that pick a piece name those too that no random game has placed."""
    width, columns = max((len(_parts(each)) for each in seen), default=0), defaultdict(set)
    for move in moves:
        for start in range(len(move.args) - width + 1):
            columns[move.signature, start].add(" ".join(words_of(move)[start : start + width]))
    fitting = (each for each in columns.values() if each.issuperset(seen))
    return max(map(frozenset, fitting), key=len, default=frozenset(seen))


def _parts(piece: str) -> list[str]:
    """Return the arguments that make up its name."""
    return re.findall(r"\(.*\)|\S+", piece)


def _in_facts(
    rulesheet: Rulesheet, pieces: Collection[str]
) -> Iterable[tuple[tuple[str, ...], set[str]]]:
    """Group the pieces by what is said of them, as in (height p3 tall) or (piece p3 tall dark)."""
    groups: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for head, body, _ in rulesheet.clauses:
        words = words_of(head)
        if not body and len(own := [word for word in words if word in pieces]) == 1:
            rest = [word for word in words if word not in own]
            groups[*rest, head.functor].update(own)
            for place, word in enumerate(rest):
                groups[word, f"{head.functor} {place}"].update(own)
    return groups.items()


def _in_names(pieces: Collection[str]) -> Iterator[tuple[tuple[str, ...], set[str]]]:
    """Group them by each word of names such as `tall_dark`, and each sign of ones like `p0101`."""
    for pattern in (r"[^\s_()-]+", r"."):
        groups = defaultdict(set)
        for piece in sorted(pieces):
            for place, word in enumerate(re.findall(pattern, piece)):
                groups[place, word].add(piece)
        yield from (((word,), having) for (_, word), having in sorted(groups.items()))


def _telling(halves: Iterable[_Trait], pieces: Collection[str]) -> list[frozenset[str]]:
    """Return halves that together tell every piece from every other, if there are such."""
    traits: list[frozenset[str]] = []
    for having, _ in halves:
        kinds = {tuple(piece in each for each in (*traits, having)) for piece in pieces}
        if len(kinds) == 2 ** (len(traits) + 1):
            traits.append(having)
    return traits if 2 ** len(traits) == len(pieces) else []


def _ways_to_show(
    traits: list[frozenset[str]], halves: Collection[_Trait], pieces: frozenset[str]
) -> tuple[dict[str, frozenset[str]], tuple[str, str]]:
    """Return who has each way's feature, and the two colours. What is called hollow is drawn so."""

    def words(having: frozenset[str]) -> set[str]:
        return {word for half in halves if half.having == having for word in half.words}

    shown, unnamed, colours = {}, [], _NOBODYS_COLOURS
    for trait in traits:
        named = (
            (way, having)
            for way, (for_it, against_it) in _WORDS.items()
            for having in (trait, pieces - trait)
            if way not in shown and (words(having) & for_it or words(pieces - having) & against_it)
        )
        if found := next(named, None):
            shown[found[0]] = found[1]
        else:
            unnamed.append(pieces - trait)
    if having := shown.get("colour"):
        lacks, has = (
            min(words(e) & _COLOURS.keys(), default="") for e in (pieces - having, having)
        )
        opposite = "black" if _COLOURS[has] == COLOURS["white"] else "white"
        colours = (_COLOURS[lacks or opposite], _COLOURS[has])
    shown |= zip([way for way in _WORDS if way not in shown], unnamed, strict=False)
    return shown, colours

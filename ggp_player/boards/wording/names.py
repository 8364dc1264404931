"""The rules' names as words."""

import re

from gdl import Term

_WORD_BREAK = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z])-(?=[a-z]{2})")


def spoken(name: str) -> str:
    """`boxCount` and `box_count` are `box count`."""
    words = _WORD_BREAK.sub(" ", name).split()
    return " ".join(words).lower() if len(words) > 1 else name


def in_words(term: Term) -> str:
    return " ".join(spoken(each.name) for each in term.subterms())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(words: list[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

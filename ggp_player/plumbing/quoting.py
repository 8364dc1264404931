"""Quotes in a player spec. They keep a comma from ending a value."""

import re

COMMA_HINT = 'A comma ends a value, unless it is within quotes, as in key="a,b"'

_QUOTED = re.compile(r"""(?<![^\s=,|\[])(?:"[^"]*"|'[^']*')""")
"""A quote opens only where a word begins, so the apostrophe of `ada's.json` is none."""


def split_outside_quotes(text: str, separator: str = ",") -> list[str]:
    """The separator is a regular expression."""
    masked = _QUOTED.sub(lambda found: "_" * len(found[0]), text)
    ends = [0, *(end for found in re.finditer(separator, masked) for end in found.span())]
    return [text[start:stop] for start, stop in zip(ends[::2], [*ends[1::2], None], strict=True)]


def unquoted(value: str) -> str:
    return value[1:-1] if _QUOTED.fullmatch(value) else value


def quoted(value: str) -> str:
    """Return a value as a spec must have it, to be read as it is."""
    if split_outside_quotes(value) == [unquoted(value)]:
        return value
    return f"'{value}'" if '"' in value else f'"{value}"'

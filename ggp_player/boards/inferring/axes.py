"""Put the names of rows, columns or points in order."""

import re
from collections.abc import Collection

from gdl import Rulesheet

LONGEST_AXIS = 32

_NUMBERED = re.compile(r"([^0-9]*?)(-?(?:0|[1-9][0-9]{0,5}))")


def split_number(name: str) -> tuple[str, int] | None:
    """`c12` is `c` and 12."""
    found = _NUMBERED.fullmatch(name)
    return (found[1], int(found[2])) if found else None


def common_prefix(names: Collection[str]) -> str | None:
    """Return the letters, if any, that come before a number in every name."""
    parts = list(map(split_number, names))
    prefixes = {part and part[0] for part in parts}
    return prefixes.pop() if len(prefixes) == 1 else None


def is_orderly(names: Collection[str]) -> bool:
    return common_prefix(names) is not None or _are_letters(names)


def ordered(rulesheet: Rulesheet, names: Collection[str]) -> list[str]:
    """Order numbers and letters, with any gaps filled; and other names as the rules bring them."""
    if (prefix := common_prefix(names)) is not None:
        numbers = sorted(int(name.removeprefix(prefix)) for name in names)
        span = range(numbers[0], numbers[-1] + 1)
        return [f"{prefix}{n}" for n in (span if len(span) <= LONGEST_AXIS else numbers)]
    if _are_letters(names):
        letters = map(chr, range(ord(min(names)), ord(max(names)) + 1))
        return [each for each in letters if each in names or each in rulesheet.spelling]
    if chain := _chain(rulesheet, set(names)):
        return chain
    first_seen = {word: place for place, word in enumerate(rulesheet.spelling)}
    return sorted(names, key=lambda name: (first_seen.get(name, 0), name))


def _are_letters(names: Collection[str]) -> bool:
    return all(len(name) == 1 and "a" <= name <= "z" for name in names)


def _chain(rulesheet: Rulesheet, names: set[str]) -> list[str] | None:
    """Follow facts such as (succ one two), which give the order of scrambled names."""
    successors: dict[str, dict[str, str]] = {}
    for head, body, _ in rulesheet.rules:
        if not body and len(head.args) == 2 and {arg.key for arg in head.args} <= names:
            successors.setdefault(head.functor, {})[head.args[0].key] = head.args[1].key
    for following in successors.values():
        chain = list(names - set(following.values()))[:1]
        while chain and chain[-1] in following and len(chain) < len(names):
            chain.append(following[chain[-1]])
        if set(chain) == names:
            return chain
    return None

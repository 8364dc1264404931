"""The rules' names as words, and a little grammar."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gdl import Role, Term

_WORD_BREAK = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[a-z])-(?=[a-z]{2})")
_TIME_WORDS = {"step", "turn", "round", "move", "ply", "time", "timer", "clock", "counter"}
_TALLY_WORDS = {"score", "point", "capture", "captured", "money", "coin", "pot", "reward", "payoff"}
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


class Voice(NamedTuple):
    """Speaks of the players of a finished game, to the one in the seat `you` if there is one."""

    roles: Sequence[Role]
    goals: dict[int, int]
    """By seat, without chance."""
    you: int | None

    @property
    def winners(self) -> list[int]:
        """There are none in a draw."""
        best = [seat for seat in self.goals if not self.has_lost(seat)]
        return best if len(best) < len(self.goals) else []

    def has_lost(self, seat: int) -> bool:
        return self.goals.get(seat, 0) < max(self.goals.values())

    def name(self, seat: int) -> str:
        return "you" if seat == self.you else str(self.roles[seat])

    def names(self, seats: Iterable[int]) -> str:
        return listed(list(map(self.name, seats)))

    def has(self, seat: int) -> str:
        return "you have" if seat == self.you else f"{self.roles[seat]} has"

    def whose(self, seat: int) -> str:
        return "your" if seat == self.you else f"{self.roles[seat]}'s"


def spoken(name: str) -> str:
    """`boxCount` and `box_count` are `box count`."""
    words = _WORD_BREAK.sub(" ", name).split()
    return " ".join(words).lower() if len(words) > 1 else name


def words_of_name(name: str) -> list[str]:
    return spoken(name).lower().split()


def is_of_time(name: str) -> bool:
    """Whether it counts the time that has passed."""
    words = {word.removesuffix("s") for word in words_of_name(name)}
    return bool(words & _TIME_WORDS) and not words & {"left", "remaining"}


def is_tally(name: str) -> bool:
    return any(word.removesuffix("s") in _TALLY_WORDS for word in words_of_name(name))


def number_in_words(number: int) -> str:
    return _NUMBERS[number] if number < len(_NUMBERS) else str(number)


def plural(noun: str) -> str:
    return noun + ("es" if noun.endswith(("x", "s", "ch", "sh")) else "s")


def in_words(term: Term) -> str:
    return " ".join(spoken(each.name) for each in term.subterms())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(names: Sequence[str], most: int = 6, last: str = "and") -> str:
    comma = "; " if any("," in each for each in names) else ", "
    if len(names) > most:
        return f"{comma.join(names[:most])} and {len(names) - most:,} more"
    return f" {last} ".join(filter(None, (comma.join(names[:-1]), *names[-1:])))

"""Find names that look like slips of the hand, and the names that were meant."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from gdl.errors import Problem
from gdl.language.writing import quoted
from gdl.rules import DISTINCT, NO_LINE, Rule, Rulesheet
from gdl.terms import Signature, Term

_LONGEST_NAME = 40
_MOST_CANDIDATES = 2000


def is_a_slip(typed: str, meant: str) -> bool:
    """Whether one letter was added, left out or changed, or two were swapped."""
    if typed == meant or abs(len(typed) - len(meant)) > 1:
        return False
    start = next((n for n, (a, b) in enumerate(zip(typed, meant, strict=False)) if a != b), None)
    if start is None:
        return True
    typed, meant = typed[start:], meant[start:]
    is_swap = typed[1::-1] + typed[2:] == meant
    return is_swap or typed[1:] in (meant, meant[1:]) or typed == meant[1:]


def suggestion(wrong: Signature, known: Iterable[Signature]) -> str:
    """Return the end of a message, which may be empty."""
    (name, arity), known = wrong, sorted(known)[:_MOST_CANDIDATES]
    if arities := [count for other, count in known if other == name and count != arity]:
        counts = " or ".join(map(str, arities))
        return f"; elsewhere `{name}` has {counts} argument{'' if arities == [1] else 's'}"
    near = [other for other, count in known if count == arity and is_a_slip(name, other)]
    near = [
        other for other in near if name[0] == other[0] or len(name) != len(other) or len(name) > 4
    ]
    is_telling = len(near) == 1 or (near and len(name) > 2)
    return f"; did you mean `{near[0]}`?" if is_telling and not name.isdecimal() else ""


def stray_variables(rulesheet: Rulesheet) -> Iterator[Problem]:
    """Many a variable is used once on purpose, but such names are used in other rules too."""
    sentences = _written_sentences(rulesheet)
    in_rules = Counter(name for uses in sentences.values() for name in uses)
    for line, uses in sentences.items():
        for variable in [each for each, count in uses.items() if count == 1][:_MOST_CANDIDATES]:
            name = variable.key[1:]
            if in_rules[variable] > 1 or name.startswith("_") or "#" in name or len(uses) > 100:
                continue
            near = [
                each for each in uses if _is_a_stray(name, each.key[1:], uses[each], in_rules[each])
            ]
            if near:
                meant = max(near, key=lambda each: (len(each.key), in_rules[each]))
                yield Problem(
                    rulesheet.line_of(line[0], variable),
                    f"{quoted(rulesheet, variable)} is used only once; "
                    f"did you mean {quoted(rulesheet, meant)}?",
                )


def stray_constants(rulesheet: Rulesheet) -> Iterator[Problem]:
    """A name that is written once, where another that is a slip away is usual."""
    uses: Counter[str] = Counter()
    by_place: dict[tuple[str, int], set[str]] = defaultdict(set)
    seen: dict[str, tuple[tuple[str, int], Term, int]] = {}
    for rule in (each for each in rulesheet.rules if each.line != NO_LINE):
        for term in (inner for each in (rule.head, *rule.body) for inner in each.subterms()):
            uses[term.functor] += 1
            for number, arg in enumerate(term.args):
                if arg.is_ground and not arg.args and term.functor not in ("not", "or", "and"):
                    by_place[term.functor, number].add(arg.key)
                    seen[arg.key] = (term.functor, number), term, rule.line
    usual = {name for name in seen if uses[name] > 1}
    for name, (place, term, line) in seen.items():
        if uses[name] > 1 or not 2 < len(name) <= _LONGEST_NAME or len(seen) > _MOST_CANDIDATES:
            continue
        rivals = (
            usual
            if place[0] == DISTINCT[0] or len(name) > 6
            else by_place[place] | set(map(str, rulesheet.roles))
        )
        near = [each for each in rivals if is_a_slip(name, each.lower())]
        if (
            len(near) == 1
            and near[0].lower() in usual
            and not _is_of_a_series(name, near[0].lower())
        ):
            message = f"`{name}` occurs nowhere else; did you mean `{near[0]}`?"
            yield Problem(rulesheet.line_of(line, Term(name), term), message)


def _written_sentences(rulesheet: Rulesheet) -> dict[tuple[int, int], Counter[Term]]:
    """Count each sentence's variables. One operation or wildcard is read as several rules."""
    sentences: dict[tuple[int, int], Counter[Term]] = defaultdict(Counter)
    for number, rule in enumerate(rulesheet.rules):
        if rule.line != NO_LINE and not _is_ground(rule):
            terms = (rule.head, *rule.body)
            uses = Counter(variable for term in terms for variable in term.variables())
            sentences[rule.line, 0 if rulesheet.aliases else number] |= uses
    return sentences


def _is_ground(rule: Rule) -> bool:
    return all(term.is_ground for term in (rule.head, *rule.body))


def _is_a_stray(name: str, other: str, uses: int, rules: int) -> bool:
    is_doubled = name == other + other[-1:]
    if not is_a_slip(name, other) or (_is_of_a_series(name, other) and not is_doubled):
        return False
    if uses == rules == 1 and len(name) <= len(other):
        return False
    return len(name) > 1 and (
        len(name) != len(other) or len(name) > 3 or sorted(name) == sorted(other)
    )


def _is_of_a_series(name: str, other: str) -> bool:
    """Such as `x1` and `x2`, or `xplayer` and `oplayer`."""
    if re.sub(r"\d", "", name) == re.sub(r"\d", "", other):
        return sorted(name) != sorted(other) or name[-2:].isdecimal()
    return len(name) == len(other) and (
        name[1:] == other[1:] or (len(name) < 5 and name[:-1] == other[:-1])
    )

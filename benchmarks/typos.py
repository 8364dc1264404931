"""Make seeded slips in public rulesheets, and count those that `ggp check` blames on their line."""

import argparse
import hashlib
import json
import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import gdl
from gdl.checks.analysis import check
from gdl.files import read_text

Slip = Callable[[str, random.Random], str]

_NAME = r"[A-Za-z][\w-]{2,}"
_KEYWORD = r"(?:legal|next|init|goal|terminal|role|base|input|true|does|not|or|distinct)\b"


def mistyped(word: str, dice: random.Random) -> str:
    place, letter = dice.randrange(1, len(word) - 1), dice.choice(string.ascii_lowercase)
    left, one, two, right = word[:place], word[place], word[place + 1], word[place + 2 :]
    return left + dice.choice([two, two + one, one + one + two, letter + two]) + right


_SLIPS: dict[str, tuple[str, Slip]] = {
    "fluent": (rf"\(true\s+\(({_NAME})", mistyped),
    "arity": (r"\(true\s+\([^\s()]+(?: +[^\s()]+)*?( +[^\s()]+)(?: +[^\s()]+)+ *\)", lambda *_: ""),
    "variable": (r"(\?\w+)", lambda word, dice: word + dice.choice([word[-1], "q"])),
    "relation": (rf"\(<=\s+\(?(?!{_KEYWORD})({_NAME})", mistyped),
    "move": (rf"\(does\s+[^\s()]+\s+\(?({_NAME})", mistyped),
    "constant": (rf"\((?!<=|init|role|not|or\b)[^\s()]+(?: +[^\s()]+)*? +({_NAME})[ )]", mistyped),
    "goal": (r"\(goal\s+[^\s()]+\s+(100)\)", lambda *_: "10"),
}


def disagrees(text: str, trace: dict[str, Any], new_names: Mapping[str, str] | None = None) -> bool:
    """Whether rules are refused, or depart from their reference matches, under any `new_names`."""
    old_names = {new: old for old, new in (new_names or {}).items()}

    def renamed(kif: str, names: Mapping[str, str]) -> str:
        return re.sub(r"[^\s()]+", lambda word: names.get(word[0], word[0]), kif)

    def digest(terms: Iterable[gdl.Term]) -> str:
        lines = sorted(renamed(term.key, old_names) for term in terms)
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]

    try:
        with gdl.load(gdl.parse(text), "prolog") as game:
            for match in trace["matches"]:
                state = game.initial_state
                for step in match["steps"]:
                    found = digest(state), list(map(digest, game.all_legal_moves(state)))
                    expected = step["state"], [each[1] for each in step["legal"]]
                    if found != expected or game.is_terminal(state):
                        return True
                    moves = [renamed(move, new_names or {}) for move in step["moves"]]
                    state = game.next_state(state, moves)
                if digest(state) != match["final_state"] or not game.is_terminal(state):
                    return True
                if None not in match["goals"] and list(game.goals(state)) != match["goals"]:
                    return True
    except gdl.GdlError:
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder of GGP.org's rulesheets")
    parser.add_argument("--seed", type=int, default=18)
    args = parser.parse_args()
    dice, blamed, changed = random.Random(args.seed), Counter[str](), Counter[str]()
    for trace in dice.sample(sorted(args.corpus.glob("*.json")), 30):
        text = re.sub(
            r";.*",
            "",
            read_text(trace.with_suffix(".kif")).replace("\r\n", "\n").replace("\r", "\n"),
        )
        before = set(check(text).warnings)
        for kind, (pattern, slip) in _SLIPS.items():
            if not (places := list(re.finditer(pattern, text))):
                continue
            start, end = dice.choice(places).span(1)
            edited = text[:start] + slip(text[start:end], dice) + text[end:]
            if disagrees(edited, json.loads(trace.read_bytes())):
                line, report = text.count("\n", 0, start) + 1, check(edited)
                lines = {each.line for each in {*report.errors, *report.warnings} - before}
                changed[kind] += 1
                blamed[kind] += line in lines
                if line not in lines:
                    print(f"missed: {trace.stem}:{line}: {edited.splitlines()[line - 1].strip()}")
    for kind in _SLIPS:
        print(f"{kind:10}{blamed[kind]} of {changed[kind]}")
    print(f"{'all':10}{blamed.total()} of {changed.total()}")


if __name__ == "__main__":
    main()

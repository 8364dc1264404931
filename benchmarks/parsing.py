"""Whether the time to parse and analyse a rulesheet is proportionate to its size.

python benchmarks/parsing.py CORPUS_FOLDER
"""

import functools
import sys
import time
from collections.abc import Callable
from pathlib import Path

import gdl
from gdl.checks.analysis import check

FACTOR = 10
PARTS = 1000
"""Rules, conditions or roles in the smaller rulesheet of each shape."""
KEYWORDS = {"role", "init", "true", "next", "legal", "does", "goal", "terminal"}
CONNECTIVES = {"distinct", "not", "or", "and"}


def repeated(part: str, scale: int) -> str:
    return " ".join(part.format(n=n, m=n + 1) for n in range(scale * PARTS))


SHAPES: dict[str, Callable[[int], str]] = {
    "a long body": lambda scale: f"(<= (p ?x0) {repeated('(q ?x{n}) (p ?x{m})', scale)})",
    "one relation": lambda scale: repeated("(<= (p {m} ?x) (p {n} ?x))", scale),
    "all heads match": lambda scale: repeated("(<= (p {n} ?x) (p ?x {n}))", scale),
    "roles": lambda scale: repeated("(role r{n}) (legal r{n} go)", scale),
    "unsafe variables": lambda scale: f"(p {repeated('?x{n}', scale)})",
    "negative cycles": lambda scale: repeated("(<= p{n} p{m} (not p0))", scale),
    "infix": lambda scale: repeated("p({m},X) :- q(X) & ~p({n},X).", scale),
}


def copies(rulesheet: gdl.Rulesheet, scale: int) -> str:
    """Repeat the rules with new names in each copy, since equal rules would share their work."""
    names = [name for name in rulesheet.spelling if name not in {"<=", *KEYWORDS, *CONNECTIVES}]
    sentences = [gdl.parse_term(str(rule)) for rule in rulesheet.rules]
    spellings = [{name: f"{name}_{copy}" for name in names} for copy in range(scale)]
    return "\n".join(str(each.respelled(spelling)) for spelling in spellings for each in sentences)


def seconds_to_check(text: str) -> float:
    start = time.process_time()
    check(text)
    return time.process_time() - start


def main(corpus: Path) -> None:
    largest = max(corpus.glob("*.kif"), key=lambda path: path.stat().st_size)
    shapes: dict[str, Callable[[int], str]]
    shapes = {largest.stem: functools.partial(copies, gdl.read(largest)), **SHAPES}
    print(f"{'rulesheet':22}{'characters':>22}{'CPU seconds':>16}{'time per character':>20}")
    for name, make in shapes.items():
        small, large = make(1), make(FACTOR)
        short, long = seconds_to_check(small), seconds_to_check(large)
        growth = (long / len(large)) / (short / len(small))
        print(f"{name:22}{len(small):11,}{len(large):11,}{short:8.2f}{long:8.2f}{growth:19.2f}x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))

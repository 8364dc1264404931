"""Run clingo's grounder, and read what it writes in its own format, aspif.

Going through a file is several times quicker than a call into Python for each rule and symbol.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import clingo

ALWAYS = 0
"""Stands for the atom of a fact, which has no number of its own."""

_RULE = b"1 0 1 "
"""Followed by the head, 0, the length of the body, and its literals."""

_SHOWN = b"4 "
"""Followed by the length of a text, the text, and either 0 or 1 and an atom."""

_END = b"\n0\n"


class Output(NamedTuple):
    """Atoms are positive numbers, and their negations negative."""

    bodies: dict[int, list[Sequence[int]]]
    """Choice rules are left out: they would tie `true` to `next`, and make the game one cycle."""
    shown: dict[str, list[tuple[str, int]]]
    """For each name that `#show` prints, the text of the arguments and the atom of each use."""


def run_grounder(source: str) -> Output:
    # The file has no name, so a build that is killed leaves nothing behind.
    with tempfile.TemporaryFile() as file:
        control = clingo.Control(["--warn=none"])
        control.register_backend(clingo.BackendType.Aspif, f"/dev/fd/{file.fileno()}", replace=True)
        control.add(source)
        control.ground([("base", [])])
        control.solve()  # The file has replaced the solver, so this only writes the last line.
        del control  # This flushes the file, and frees the grounder's memory for the rules.
        # clingo does not notice a full disk, and part of a program would be another game.
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(_END)))
        if file.read() != _END:
            raise RuntimeError(f"its ground rules do not fit in {tempfile.gettempdir()}")
        file.seek(0)
        return _read(file)


def _read(lines: Iterable[bytes]) -> Output:
    bodies: dict[int, list[Sequence[int]]] = defaultdict(list)
    shown = defaultdict(list)
    for line in lines:
        if line.startswith(_RULE):
            fields = line.split()
            bodies[int(fields[3])].append(tuple(map(int, fields[6:])))
        elif line.startswith(_SHOWN):
            _, _, text, *condition = line.decode().split()
            name, _, arguments = text.partition("(")
            shown[name].append((arguments[:-1], int(condition[-1])))
    return Output(dict(bodies), shown)

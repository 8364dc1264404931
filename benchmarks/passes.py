"""What each pass of the compiler is worth: build and play with one switched off at a time.

    python benchmarks/passes.py CORPUS

Each pass is tried on games where it acts. A cell is the ratio to the whole compiler.
"""

import argparse
import contextlib
import gc
import math
import sys
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import gdl
from gdl.bench import measure_playouts
from gdl.circuit import compiler
from gdl.circuit.engine import CircuitGame
from gdl.circuit.rewrite.program import Program
from gdl.process import Child, ChildGoneError, connect_to_parent


class Switch(NamedTuple):
    target: str
    """Within `gdl.circuit`."""
    stand_in: object
    games: str


def unchanged(first: object, *_: object) -> object:
    return first


PASSES = {
    "automata": Switch("compiler.replace_wide_tests", unchanged, "sudoku"),
    "free arguments": Switch("compiler.drop_free_arguments", unchanged, "chess"),
    "alternatives": Switch("compiler.join_alternatives", unchanged, "chess"),
    "unfolding": Switch("compiler.unfold_calls", unchanged, "chess"),
    "demand": Switch("compiler.restrict_to_demand", lambda c: Program(c, [], []), "merrills"),
    "splitting": Switch("compiler.split_bodies", unchanged, "hex"),
    "merging of moves": Switch("gates.shrink.MoveMerger.merge", lambda _, b: set(b), "checkers"),
    "inlining of helpers": Switch("gates.wiring._MAX_INLINED_BODIES", 0, "checkers speedChess"),
    "stages": Switch("compiler._MOST_STAGED_GATES", 0, "connectFour speedChess"),
    "draws by rejection": Switch("codegen.turns.cheapest_tries", lambda *_: None, "connectFour"),
    "choice in a kernel": Switch("codegen.turns._MOST_MOVES_IN_GATES", math.inf, "speedChess"),
    "order of moves": Switch("codegen.turns.move_order", lambda _: None, "chess"),
    "guarded terms": Switch("codegen.turns.with_guarded_terms", unchanged, "hex"),
    "updates in place": Switch("codegen.turns.with_updates_in_place", unchanged, "hex"),
    "ternary merging": Switch("codegen.ternary.merged", unchanged, "connectFour speedChess"),
    "prefetching of code": Switch("codegen.x86._LONG_TAPE", math.inf, "chess"),
    "native code": Switch("codegen.native.this_processor", lambda: None, "connectFour"),
}


def measure(rules: Path, name: str | None) -> tuple[float, float]:
    """Return the seconds to build, and the playouts a second."""
    rulesheet, started = gdl.read(rules), time.process_time()
    switch = PASSES.get(name or "")
    patch = switch and mock.patch(f"gdl.circuit.{switch.target}", switch.stand_in)
    with patch or contextlib.nullcontext():
        game = CircuitGame(rulesheet, compiler.compile_rules(rulesheet))
    seconds = time.process_time() - started
    return seconds, max(measure_playouts(game, 0.4).playouts_per_second for _ in range(3))


def in_a_child(rules: Path, name: str | None, seconds: float) -> tuple[float, float] | None:
    """Without a pass, a build may never end."""
    child = Child(Path(__file__).stem)
    with contextlib.closing(child), contextlib.suppress(TimeoutError, ChildGoneError):
        child.send((rules, name))
        found: tuple[float, float] = child.receive(seconds)
        return found
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder of GGP.org's rulesheets")
    parser.add_argument("--passes", nargs="+", default=list(PASSES), choices=PASSES, metavar="NAME")
    parser.add_argument("--games", nargs="+", help="in place of each pass's own")
    parser.add_argument("--seconds", type=float, default=60, help="after which a build is given up")
    args = parser.parse_args()
    print("| Without | Game | Time to build | Playouts |\n|---|---|--:|--:|")
    whole = {}
    for name in args.passes:
        for game in args.games or PASSES[name].games.split():
            rules = args.corpus / f"{game}.kif"
            if game not in whole:
                whole[game] = in_a_child(rules, None, 10 * args.seconds)
            cells = f"over {args.seconds:g} s |"
            if (found := in_a_child(rules, name, args.seconds)) and (usual := whole[game]):
                cells = f"{found[0] / usual[0]:.2f} | {found[1] / usual[1]:.2f}"
            print(f"| {name} | {game} | {cells} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].isdigit():  # A child is given the number of its socket.
        gc.disable()
        parent = connect_to_parent()
        parent.send(measure(*parent.recv()))
    else:
        main()

"""The circuit on the twelve benchmark games, against the fastest other reasoners.

    python benchmarks/twelve_games.py CORPUS [--sancho COMMAND] [--prolog]

COMMAND RULES SECONDS must print Sancho's rate as JSON: {"playouts_per_second": ...}. The two sides
then take turns, and ggplib's published rate is scaled as Sancho's is. Without it, both published
rates are scaled by OpenSpiel's rate here over its rate there.
"""

import argparse
import json
import math
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from machine_limit import gates_per_second
from openspiel import openspiel_rate

import gdl
from gdl.bench import measure_playouts
from gdl.circuit.codegen.machine import gates_a_step
from gdl.circuit.engine import CircuitGame
from gdl.circuit.runtime.vector import VECTOR_LANES

OPENSPIEL_THERE = {"connect_four": 97_000, "breakthrough": 17_000, "othello": 3_700}


class Published(NamedTuple):
    """Playouts a second on a 2.6 GHz Xeon."""

    ggplib: float
    sancho: float
    prover: float


PEERS_THERE = {
    "ticTacToe": Published(331_000, 151_000, 771),
    "connectFour": Published(101_000, 66_000, 62),
    "breakthrough": Published(23_000, 17_900, 9.6),
    "reversi": Published(1_537, 1_546, 0.29),
    "hex": Published(1_874, 1_003, 3.2),
    "checkers": Published(5_836, 3_691, 2.2),
    "englishDraughts": Published(7_942, 6_160, 6.1),
    "chineseCheckers3": Published(25_900, 13_800, 47),
    "pentago": Published(15_800, 9_727, 8.0),
    "nineBoardTicTacToe": Published(25_500, 29_700, 15),
    "speedChess": Published(4_825, 1_912, 0.73),
    "amazons_8x8": Published(6_566, 1_082, 3.2),
}


def machine_scale() -> float:
    rates = (openspiel_rate(name) / there for name, there in OPENSPIEL_THERE.items())
    return statistics.geometric_mean(rates)


def sancho_rate(command: str, rules: Path, seconds: float) -> float:
    words = [*shlex.split(command), str(rules), str(math.ceil(seconds))]
    output = subprocess.run(words, check=True, capture_output=True, text=True).stdout
    return float(json.loads(output.splitlines()[-1])["playouts_per_second"])


def set_up(rules: Path) -> tuple[CircuitGame, float]:
    """Load a game as a player does: built, compared with Prolog, and asked a first question."""
    started = time.monotonic()
    with gdl.load(rules) as loaded:
        game = loaded.best_engine(math.inf)
        game.is_terminal(game.initial_state)
    assert isinstance(game, CircuitGame)
    return game, time.monotonic() - started


def circuit_table(corpus: Path, seconds: float, sancho: str | None) -> None:
    set_up(corpus / "ticTacToe.kif")  # Compiles the kernels, which a player does before it listens.
    limit = gates_per_second()
    print(f"This core's limit is {limit:.3g} gates a second, each for {VECTOR_LANES} lanes.\n")
    print("| Game | Set-up s | Again s | Ours | Sancho | Faster peer | Ratio ", end="")
    print("| Gates a step | Of the limit | Mean length | Mean goal |\n|---" + "|--:" * 10 + "|")
    ratios = []
    for name, there in PEERS_THERE.items():
        # A fact that no rule reads makes the game new to the cache.
        with tempfile.TemporaryDirectory() as folder:
            rules = Path(folder, f"{name}.kif")
            text = gdl.read(corpus / rules.name).kif
            rules.write_text(f"{text}\n(unread {os.urandom(8).hex()})", encoding="utf-8")
            (_, first_seconds), (game, later_seconds) = set_up(rules), set_up(rules)
        ours = measure_playouts(game, seconds)
        theirs = sancho_rate(sancho, corpus / rules.name, seconds) if sancho else None
        scale = theirs / there.sancho if theirs else machine_scale()
        peer = scale * max(there.ggplib, there.sancho)
        ratios.append(ours.playouts_per_second / peer)
        gates = gates_a_step(game.circuit.machine)
        share = ours.playouts_per_second * ours.mean_length * gates / VECTOR_LANES / limit
        print(
            f"| {name} | {first_seconds:.1f} | {later_seconds:.2f} "
            f"| {ours.playouts_per_second:,.0f} | {scale * there.sancho:,.0f} | {peer:,.0f} "
            f"| {ratios[-1]:.1f} | {gates:,.0f} | {share:.0%} "
            f"| {ours.mean_length:.2f} | {ours.mean_goals[0]:.1f} |",
            flush=True,
        )
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f} times the faster peer")


def prolog_table(corpus: Path, seconds: float) -> None:
    print("| Game | Prolog | Ratio |\n|---|--:|--:|")
    ratios = []
    for name, there in PEERS_THERE.items():
        with gdl.load(corpus / f"{name}.kif", "prolog") as game:
            rate = measure_playouts(game, seconds).playouts_per_second
        ratios.append(rate / (there.prover * machine_scale()))
        print(f"| {name} | {rate:,.1f} | {ratios[-1]:.0f} |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f} times ggp-base's prover")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder of GGP.org's rulesheets")
    parser.add_argument("--seconds", type=float, default=2.0, help="for each game and side")
    parser.add_argument("--sancho", metavar="COMMAND", help="measures Sancho on this machine")
    parser.add_argument("--prolog", action="store_true", help="measure Prolog instead")
    args = parser.parse_args()
    if args.prolog:
        prolog_table(args.corpus, args.seconds)
    else:
        circuit_table(args.corpus, args.seconds, args.sancho)


if __name__ == "__main__":
    main()

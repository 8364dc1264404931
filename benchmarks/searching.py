"""How much of the bare speed reaches the search, and what a second thread adds to each.

    python benchmarks/searching.py CORPUS

The searches use uniform playouts, so that their rate can be set beside the bare one.
"""

import argparse
import statistics
import time
from pathlib import Path

from twelve_games import PEERS_THERE

import gdl
from gdl.bench import measure_playouts
from ggp_player.search.settings import SearchSettings
from ggp_player.search.uct import Search
from ggp_player.search.warm_up import warm_up


def search_rate(game: gdl.Game, seconds: float, threads: int) -> float:
    search = Search(game, game.roles[0], SearchSettings(threads=threads))
    started = time.monotonic()
    return search.run(deadline=started + seconds) / (time.monotonic() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder of GGP.org's rulesheets")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is taken")
    parser.add_argument("--games", nargs="+", default=list(PEERS_THERE))
    args = parser.parse_args()
    warm_up()
    print("| Game | Bare | In UCT | Share | Two threads, bare | Two threads, UCT |")
    print("|---|--:|--:|--:|--:|--:|")
    gains = []
    for name in args.games:
        game = gdl.load(args.corpus / f"{name}.kif", "circuit")
        rounds = [
            [
                *(
                    measure_playouts(game, args.seconds, threads=n).playouts_per_second
                    for n in (1, 2)
                ),
                *(search_rate(game, args.seconds, threads=n) for n in (1, 2)),
            ]
            for _ in range(args.rounds)
        ]
        bare, bare_on_two, in_uct, in_uct_on_two = map(statistics.median, zip(*rounds, strict=True))
        gains.append((bare_on_two / bare, in_uct_on_two / in_uct))
        print(
            f"| {name} | {bare:,.0f} | {in_uct:,.0f} | {in_uct / bare:.0%} "
            f"| {gains[-1][0]:.2f} | {gains[-1][1]:.2f} |",
            flush=True,
        )
    bare_gain, search_gain = map(statistics.geometric_mean, zip(*gains, strict=True))
    print(f"\nTwo threads, geometric means: {bare_gain:.2f} bare, {search_gain:.2f} in UCT")


if __name__ == "__main__":
    main()

"""Our bare playouts, and the growth of our tree, beside OpenSpiel's C++ MCTS on one core.

pip install '.[benchmark]' && python benchmarks/openspiel.py
"""

import statistics
import time

import pyspiel

from gdl import Game
from gdl.bench import measure_playouts
from ggp_player.catalogue import load_game
from ggp_player.search.uct import Search
from ggp_player.search.warm_up import warm_up

GAMES = ("connect_four", "breakthrough", "othello")
ROUNDS = 5
"""The two sides take turns, so that a change in the machine's speed reaches both."""

SIMULATIONS = 5_000
ROUND_SECONDS = 0.6


def openspiel_rate(name: str, seconds: float = ROUND_SECONDS) -> float:
    """Return simulations a second from the initial state, with one random rollout each."""
    game = pyspiel.load_game(name)
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
    bot = pyspiel.MCTSBot(game, evaluator, 2.0, SIMULATIONS, 1000, False, 0, False)
    started, simulations = time.monotonic(), 0
    while time.monotonic() - started < seconds:
        simulations += bot.mcts_search(game.new_initial_state()).explore_count
    return simulations / (time.monotonic() - started)


def growth_rate(game: Game) -> float:
    """Return new nodes a second. OpenSpiel reaches at most one new position a simulation."""
    search, started = Search(game, game.roles[0]), time.monotonic()
    search.run(deadline=started + ROUND_SECONDS)
    return search.node_count / (time.monotonic() - started)


def main() -> None:
    warm_up()
    print("| Game | OpenSpiel | Our playouts | Ratio | Our new nodes | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    ratios = []
    for name in GAMES:
        game = load_game(name, "circuit")
        rounds = [
            (
                openspiel_rate(name),
                measure_playouts(game, ROUND_SECONDS).playouts_per_second,
                growth_rate(game),
            )
            for _ in range(ROUNDS)
        ]
        theirs, playouts, nodes = map(statistics.median, zip(*rounds, strict=True))
        ratios.append(playouts / theirs)
        print(
            f"| {name} | {theirs:,.0f} | {playouts:,.0f} | {ratios[-1]:.0f} "
            f"| {nodes:,.0f} | {nodes / theirs:.1f} |",
            flush=True,
        )
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()

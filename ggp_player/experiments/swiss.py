"""Swiss pairing: in each round, players of like rating meet, and no two meet twice."""

import itertools
import random
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ggp_player.experiments.results import Results


def next_round(results: Results, points: Sequence[float] | None = None) -> list[tuple[int, int]]:
    """Pair as many as can be. Of an odd number, one that has not yet sat out does so.

    With `points`, they take the place of the ratings, and it is the lowest such that sits out.
    """
    import networkx

    design = results.design
    players, met = range(len(design.players)), {*itertools.chain(*design.pairings)}
    ratings = points or np.nan_to_num(results.ratings().means).tolist()
    lots = random.Random(design.seed)
    ranking = sorted(players, key=lambda player: (round(ratings[player], 3), lots.random()))
    rounds = Counter(itertools.chain(*met))
    graph = networkx.Graph()
    for pair in itertools.combinations(players, 2):
        first, second = map(ranking.index, pair)
        if pair not in met:
            wish_to_rest = rounds[pair[0]] + rounds[pair[1]]
            if points:
                wish_to_rest = (wish_to_rest + 2) * len(players) - first - second
            # Any difference in that outweighs all the gaps.
            cost = (first - second) ** 2 + len(players) ** 3 * wish_to_rest
            graph.add_edge(*pair, weight=cost)
    return sorted((min(pair), max(pair)) for pair in networkx.min_weight_matching(graph))

"""Swiss pairing: in each round, players of like rating meet, and no two meet twice."""

import itertools
import random
from collections import Counter

import numpy as np

from ggp_player.experiments.results import Results


def next_round(results: Results) -> list[tuple[int, int]]:
    """Pair as many as can be. Of an odd number, one that has not yet sat out does so."""
    import networkx

    design = results.design
    players, met = range(len(design.players)), {*itertools.chain(*design.pairings)}
    ratings, lots = np.nan_to_num(results.ratings().means).tolist(), random.Random(design.seed)
    ranking = sorted(players, key=lambda player: (round(ratings[player], 3), lots.random()))
    rounds = Counter(itertools.chain(*met))
    graph = networkx.Graph()
    for pair in itertools.combinations(players, 2):
        gap = ranking.index(pair[0]) - ranking.index(pair[1])
        if pair not in met:
            # Any difference in rounds played outweighs all the gaps.
            cost = gap**2 + len(players) ** 3 * (rounds[pair[0]] + rounds[pair[1]])
            graph.add_edge(*pair, weight=cost)
    return sorted((min(pair), max(pair)) for pair in networkx.min_weight_matching(graph))

"""The figures that pieces make on a board: lines, chains from side to side, a far row."""

import itertools
import math
import statistics
from collections.abc import Collection, Iterator

import networkx as nx

from ggp_player.boards.board import Board

_SHORTEST_LINE = 3
_REACH = 1.5
"""Of a spot to those that it touches, be it only at a corner."""


def is_line(board: Board, keys: Collection[str]) -> bool:
    """Whether spots follow each other in a straight line, on the page or by their names."""
    if len(keys) < _SHORTEST_LINE:
        return False
    centres = {key: (round(spot.x, 3), round(spot.y, 3)) for key, spot in board.spots.items()}
    xs, ys = (sorted(set(each)) for each in zip(*centres.values(), strict=True))
    drawn = [centres[key] for key in keys]
    ways: list[list[tuple[float, ...]]] = [[(xs.index(x), ys.index(y)) for x, y in drawn]]
    if all(word.isdecimal() for key in keys for word in key.split()):
        ways.append([tuple(map(int, key.split())) for key in keys])
    longest = 2 if next(iter(board.spots.values())).shape == "hexagon" else 1
    for places in ways:
        pairs = itertools.pairwise(sorted(places))
        strides = {tuple(b - a for a, b in zip(*pair, strict=False)) for pair in pairs}
        if len(strides) == 1 and max(map(abs, strides.pop())) <= longest:
            return True
    return False


def chains(board: Board, keys: Collection[str]) -> Iterator[list[str]]:
    """Yield a shortest chain of these spots from top to bottom, and one from left to right."""
    places = {key: spot[:2] for key, spot in board.spots.items()}
    touching = nx.empty_graph(keys)
    pairs = itertools.combinations(sorted(keys), 2)
    touching.add_edges_from((a, b) for a, b in pairs if math.dist(places[a], places[b]) <= _REACH)
    in_order = sorted(places, key=lambda key: places[key][::-1])
    rows = [list(row) for _, row in itertools.groupby(in_order, lambda key: places[key][1])]
    for near, far in ((rows[0], rows[-1]), ([r[0] for r in rows], [r[-1] for r in rows])):
        if starts := touching.nodes & near:
            paths = nx.multi_source_dijkstra_path(touching, sorted(starts))
            found = (paths[key] for key in far if len(paths.get(key, ())) >= _SHORTEST_LINE)
            yield from sorted(found, key=len)[:1]


def far_edge(board: Board, key: str, homes: Collection[str]) -> str:
    """Return `row` or `side` if a spot is on the edge that lies across from all the `homes`."""
    for axis, name in ((1, "row"), (0, "side")):
        places = [float(spot[axis]) for spot in board.spots.values()]
        here, middle = float(board.spots[key][axis]), statistics.fmean(places)
        offsets = [(float(board.spots[home][axis]) - middle) * (here - middle) for home in homes]
        if here in (min(places), max(places)) and max(offsets, default=0) < 0:
            return name
    return ""

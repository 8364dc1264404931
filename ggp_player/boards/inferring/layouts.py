"""Give spots their places on the page: in squares, hexagons, rings, rows or a graph."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import networkx as nx

from ggp_player.boards.board import SIDES, Label, Spot, Words
from ggp_player.boards.inferring.axes import common_prefix, split_number

ROW_HEIGHT = math.sqrt(3) / 2
"""Of hexagons that are 1 wide."""
COMPASS = {
    **{"n": (0, -1), "ne": (1, -1), "e": (1, 0), "se": (1, 1)},
    **{"s": (0, 1), "sw": (-1, 1), "w": (-1, 0), "nw": (-1, -1)},
}

_LABEL_DISTANCE = 0.78
_PANEL_GAP = 0.6
_BLOCK_GAP = 0.25
_DOT_DISTANCE = 1.5
_DOT_LABEL_DISTANCE = 0.5
_POINT_DISTANCE = 1.25


class Layout(NamedTuple):
    spots: dict[Words, Spot]
    labels: Sequence[Label] = ()
    links: Sequence[tuple[Words, Words]] = ()

    def transposed(self) -> "Layout":
        """Return it for keys whose two words are the other way round."""
        return self._replace(spots={words[::-1]: spot for words, spot in self.spots.items()})

    def only(self, words: Collection[Words]) -> "Layout":
        return self._replace(spots={key: spot for key, spot in self.spots.items() if key in words})


def squares(columns: Sequence[str], rows: Sequence[str]) -> Layout:
    """Columns go from the left and rows from the top. The bottom left square is dark."""
    spots: dict[Words, Spot] = {
        (column, row): Spot(x, y, is_dark=(x + len(rows) - y) % 2 == 1)
        for (y, row), (x, column) in itertools.product(enumerate(rows), enumerate(columns))
    }
    labels = [Label(-_LABEL_DISTANCE, y, row) for y, row in enumerate(rows)]
    labels += [Label(x, len(rows) - 1 + _LABEL_DISTANCE, name) for x, name in enumerate(columns)]
    return Layout(spots, labels)


def row_shifts(grid: Layout, neighbours: nx.Graph) -> list[float] | None:
    """Return how far each row must slide for a spot to touch its six neighbours, if it has six."""
    steps_down: dict[float, set[float]] = defaultdict(set)
    for ends in neighbours.subgraph(grid.spots).edges:
        upper, lower = sorted((grid.spots[end] for end in ends), key=lambda spot: spot.y)
        if lower.y - upper.y == 1:
            steps_down[upper.y].add(lower.x - upper.x)
        elif lower.y != upper.y or abs(lower.x - upper.x) != 1:
            return None
    shifts = [0.0]
    for row in range(int(max(spot.y for spot in grid.spots.values()))):
        if len(steps := steps_down[row]) != 2 or max(steps) - min(steps) != 1:
            return None
        shifts.append(shifts[-1] - sum(steps) / 2)
    return shifts if len(shifts) > 2 else None


def shifts_by_outline(grid: Layout, present: Collection[Words]) -> list[float] | None:
    """A hexagon or a triangle is numbered as a square with its corners cut off."""
    for slope in (1, -1):
        diagonals = {words: spot.x + slope * spot.y for words, spot in grid.spots.items()}
        kept = [diagonals[words] for words in present]
        inside = {words for words, each in diagonals.items() if min(kept) <= each <= max(kept)}
        places = {grid.spots[words][:2] for words in inside}
        has_rim = all(
            (grid.spots[hole].x + across, grid.spots[hole].y + down) in places
            for hole in inside - set(present)
            for across, down in SIDES.values()
        )
        if has_rim and len(inside) < len(grid.spots) - 2:
            return [slope * row / 2 for row in range(len({s.y for s in grid.spots.values()}))]
    return None


def hexagons(grid: Layout, shifts: Sequence[float]) -> Layout:
    spots = {
        words: Spot(x + shifts[int(y)], y * ROW_HEIGHT, "hexagon", caption="".join(words))
        for words, (x, y, *_) in grid.spots.items()
    }
    return Layout(spots)


def rhombus(columns: Sequence[str], rows: Sequence[str]) -> Layout:
    """Hexagons, with each row half a spot further right than the one above."""
    spots: dict[Words, Spot] = {
        (column, row): Spot(x + y / 2, y * ROW_HEIGHT, "hexagon")
        for (y, row), (x, column) in itertools.product(enumerate(rows), enumerate(columns))
    }
    labels = [Label(y / 2 - 1, y * ROW_HEIGHT, row) for y, row in enumerate(rows)]
    labels += [Label(x - 0.5, -ROW_HEIGHT, name) for x, name in enumerate(columns)]
    return Layout(spots, labels)


def rings(sizes: Sequence[str], directions: Sequence[str]) -> Layout:
    """Squares within squares, whose points are named by the compass."""
    spots: dict[Words, Spot] = {}
    for (number, size), direction in itertools.product(enumerate(sizes, 1), directions):
        x, y = (number * _POINT_DISTANCE * each for each in COMPASS[direction])
        spots[size, direction] = Spot(x, y, "point")
    return Layout(spots)


def blocks(axes: Sequence[Sequence[str]]) -> Layout:
    """Boards within a board. The first two words name the inner board."""
    outer, inner = squares(axes[0], axes[1][::-1]), squares(axes[2], axes[3][::-1])
    width, height = len(axes[2]) + _BLOCK_GAP, len(axes[3]) + _BLOCK_GAP
    spots = {
        (*big, *small): Spot(block.x * width + spot.x, block.y * height + spot.y)
        for (big, block), (small, spot) in itertools.product(
            outer.spots.items(), inner.spots.items()
        )
    }
    return Layout(spots)


def by_coordinates(places: dict[Words, Words], grid: Layout) -> Layout:
    """Spots that share their first word get one shade, so that such parts can be told apart."""
    spots = {words: grid.spots[place] for words, place in places.items()}
    labels = []
    for name in sorted({words[0] for words in spots}):
        own = {words: spot for words, spot in spots.items() if words[0] == name}
        left, top = min(s.x for s in own.values()), min(s.y for s in own.values())
        right, bottom = max(s.x for s in own.values()), max(s.y for s in own.values())
        across, down = left // (right - left + 1), top // (bottom - top + 1)
        for words, spot in own.items():
            spots[words] = Spot(spot.x + _BLOCK_GAP * across, spot.y + _BLOCK_GAP * down)
        y = bottom + _BLOCK_GAP * down + _LABEL_DISTANCE if down else top - _LABEL_DISTANCE
        labels.append(Label((left + right) / 2 + _BLOCK_GAP * across, y, name))
    return Layout(spots, labels)


def lines_between_dots(lines: Collection[Words]) -> Layout:
    """The box that four lines enclose has the name of its lowest corner."""
    spots = {}
    for words in lines:
        x1, y1, x2, y2 = map(int, words)
        x, y = _DOT_DISTANCE * (x1 + x2) / 2, -_DOT_DISTANCE * (y1 + y2) / 2
        spots[words] = Spot(x, y, "across" if y1 == y2 else "down")
    columns, rows = ({int(words[n]) for words in lines for n in pair} for pair in ((0, 2), (1, 3)))
    for column, row in itertools.product(sorted(columns)[:-1], sorted(rows)[:-1]):
        x, y = _DOT_DISTANCE * (column + 0.5), -_DOT_DISTANCE * (row + 0.5)
        spots[str(column), str(row)] = Spot(x, y)
    left, bottom = _DOT_DISTANCE * min(columns), -_DOT_DISTANCE * min(rows)
    labels = [Label(left - _DOT_LABEL_DISTANCE, -_DOT_DISTANCE * y, str(y)) for y in sorted(rows)]
    labels += [
        Label(_DOT_DISTANCE * x, bottom + _DOT_LABEL_DISTANCE, str(x)) for x in sorted(columns)
    ]
    return Layout(spots, labels)


def lettered_rows(names: Collection[str]) -> Layout | None:
    """Names such as `a1`, `b1` and `b2` are rows, which are centred. So a star comes out as one."""
    rows: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for name in names:
        if not (parts := split_number(name)):
            return None
        rows[parts[0]].append((parts[1], name))
    in_order = [[(name,) for _, name in sorted(row)] for _, row in sorted(rows.items())]
    return centred_rows(in_order) if len(rows) > 1 else None


def centred_rows(rows: Sequence[Sequence[Words]]) -> Layout:
    """Rows of odd and even lengths stand half a spot apart, which makes hexagons."""
    is_staggered = len({len(row) % 2 for row in rows}) > 1
    spots: dict[Words, Spot] = {}
    for y, row in enumerate(rows):
        for x, words in enumerate(row):
            spot = Spot(x - len(row) / 2, y, caption="".join(words))
            spots[words] = (
                spot._replace(y=y * ROW_HEIGHT, shape="hexagon") if is_staggered else spot
            )
    return Layout(spots)


def in_reading_order(names: Sequence[str]) -> Layout:
    """Nine names make a square of three by three. Numbers, and any other count, make a row."""
    side = math.isqrt(len(names))
    is_square = side * side == len(names) and (common_prefix(names) is None or side == 3)
    width = side if is_square else min(len(names), 12)
    return Layout(
        {(name,): Spot(n % width, n // width, caption=name) for n, name in enumerate(names)}
    )


def graph(neighbours: nx.Graph) -> Layout:
    """Keep distances on the page as they are in the graph (Kamada and Kawai, 1989)."""
    in_order = nx.empty_graph(nx.dfs_preorder_nodes(neighbours, min(neighbours)))
    points = nx.kamada_kawai_layout(neighbours, pos=nx.circular_layout(in_order))
    closest = min(math.dist(*pair) for pair in itertools.combinations(points.values(), 2))
    scale = _POINT_DISTANCE / max(closest, 0.05)
    spots = {
        words: Spot(scale * float(x), scale * float(y), "point", caption=" ".join(words))
        for words, (x, y) in points.items()
    }
    return Layout(spots, links=list(neighbours.edges))


def side_by_side(panels: Iterable[tuple[str, Layout]], place: int | None = 0) -> Layout:
    """Each panel's name stands above it, and goes into its spots' keys at `place`."""
    panels = list(panels)
    in_a_row = len(panels) if len(panels) <= 3 else math.ceil(math.sqrt(len(panels)))
    spots, labels, left, top, next_top = {}, [], 0.0, 0.0, 0.0
    for number, (name, layout) in enumerate(panels):
        if number % in_a_row == 0:
            left, top = 0.0, next_top
        xs, ys = [s.x for s in layout.spots.values()], [s.y for s in layout.spots.values()]
        for words, spot in layout.spots.items():
            at = len(words) if place is None else place
            moved = spot._replace(x=spot.x - min(xs) + left, y=spot.y - min(ys) + top)
            spots[(*words[:at], name, *words[at:])] = moved
        labels.append(Label(left + (max(xs) - min(xs)) / 2, top - _LABEL_DISTANCE, name))
        left += max(xs) - min(xs) + 1 + _PANEL_GAP
        next_top = max(next_top, top + max(ys) - min(ys) + 1 + _PANEL_GAP)
    return Layout(spots, labels)

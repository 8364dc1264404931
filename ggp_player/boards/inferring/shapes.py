"""Work out the shape of the board that one relation describes."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import networkx as nx

from gdl import Rulesheet
from ggp_player.boards.board import Words
from ggp_player.boards.inferring import layouts
from ggp_player.boards.inferring.addressing import Addressing, is_line
from ggp_player.boards.inferring.axes import common_prefix, is_orderly, ordered
from ggp_player.boards.inferring.layouts import Layout
from ggp_player.boards.inferring.statics import Statics

_MOST_HOLES = 0.45
"""Of a grid. Draughts never uses half of its squares, and they are part of the board."""
_FEWEST_GAMES_A_SPOT = 3


class Orientation(NamedTuple):
    """By custom the first word is the column, and the first row is at the bottom."""

    is_row_first: bool = False
    is_top_down: bool = False


class Evidence(NamedTuple):
    rulesheet: Rulesheet
    statics: Statics
    games_by_spot: Counter[Words]
    """In how many games a piece stood on each spot, or a legal move named it."""
    orientation: Orientation
    panel_places: Collection[int | None]
    """For each kind of move, the word of a spot that it shows to be the panel."""


def find_layout(way: Addressing, evidence: Evidence) -> Layout:
    spots = set(evidence.games_by_spot)
    if way.width == 1:
        return _of_names(spots, evidence)
    if all(map(is_line, spots)):
        return layouts.lines_between_dots(spots)
    axes = [ordered(evidence.rulesheet, set(names)) for names in zip(*spots, strict=True)]
    if way.width == 2:
        return _of_two_axes(way, axes, evidence)
    layout = layouts.blocks(axes) if way.width == 4 else _of_three_axes(axes, evidence)
    return layout.only(spots) if way.is_dense else layout


def _of_names(seen: Collection[Words], evidence: Evidence) -> Layout:
    names = [name for (name,) in seen]
    if layouts.lettered_rows(names):
        names = [name for (name,) in evidence.statics.all_names(seen)]
    if layout := layouts.lettered_rows(names):
        for graph in evidence.statics.graphs(layout.spots):
            if shifts := layouts.row_shifts(layout, graph):
                return layouts.hexagons(layout, shifts)
        return layout
    joined = _as_a_graph(seen, evidence.statics.graphs(seen))
    return joined or layouts.in_reading_order(ordered(evidence.rulesheet, names))


def _as_a_graph(spots: Collection[Words], graphs: Iterable[nx.Graph]) -> Layout | None:
    """A mere chain of spots is better shown as a row."""
    own = (each.subgraph(spots) for each in graphs)
    whole = [each for each in own if len(each) == len(spots) and nx.is_connected(each)]
    with_cycles = [each for each in whole if not nx.is_tree(each)]
    return layouts.graph(min(with_cycles, key=nx.number_of_edges)) if with_cycles else None


def _of_two_axes(way: Addressing, axes: list[list[str]], evidence: Evidence) -> Layout:
    spots, (first, second) = set(evidence.games_by_spot), axes
    graphs = list(evidence.statics.graphs(spots))
    if set(second) == layouts.COMPASS.keys():
        links = max(graphs, key=nx.number_of_edges, default=nx.Graph()).subgraph(spots).edges
        return layouts.rings(first, second)._replace(links=list(links))
    if len(first) == 9 and len(second) <= 3 and common_prefix(first) is None:
        panels = [(name, layouts.in_reading_order(first)) for name in second]
        return layouts.side_by_side(panels, place=None)
    if way.is_dense and not is_orderly(second):
        rows = [{name for row, name in spots if row == each} for each in first]
        if all(not a & b and abs(len(a) - len(b)) == 1 for a, b in itertools.pairwise(rows)):
            # The long rows and the short ones have names of their own for their spots.
            names = (ordered(evidence.rulesheet, each) for each in rows)
            return layouts.centred_rows(
                [[(row, name) for name in own] for row, own in zip(first, names, strict=True)]
            )
    in_rows = layouts.squares(second, first[::-1]).transposed()
    for grid, graph in itertools.product((in_rows, _squares(axes, Orientation())), graphs):
        if shifts := layouts.row_shifts(grid, graph):
            return layouts.hexagons(grid.only(spots if way.is_dense else graph.nodes), shifts)
    grid = _squares(axes, evidence.orientation)
    is_scattered = way.is_dense and len(spots) <= (1 - _MOST_HOLES) * len(grid.spots)
    has_both_shades = len({grid.spots[words].is_dark for words in spots}) > 1
    if is_scattered and has_both_shades and (joined := _as_a_graph(spots, graphs)):
        return joined
    is_well_known = min(evidence.games_by_spot.values()) >= _FEWEST_GAMES_A_SPOT
    is_complete = way.is_dense or (way.is_named and is_well_known)
    if is_complete and (shifts := layouts.shifts_by_outline(in_rows, spots)):
        return layouts.hexagons(in_rows.only(spots), shifts)
    has_holes = way.is_dense or (is_complete and len(spots) > (1 - _MOST_HOLES) * len(grid.spots))
    return grid.only(spots) if has_holes else grid


def _of_three_axes(axes: list[list[str]], evidence: Evidence) -> Layout:
    if places := evidence.statics.coordinates(evidence.games_by_spot):
        whole = [
            ordered(evidence.rulesheet, set(each)) for each in zip(*places.values(), strict=True)
        ]
        return layouts.by_coordinates(places, _squares(whole, Orientation()))
    first, middle, last = map(len, axes)
    seems_last = middle != last and (first == middle or last < first)
    is_last = 2 in evidence.panel_places or (seems_last and 0 not in evidence.panel_places)
    grid = _squares(axes[:2] if is_last else axes[1:], evidence.orientation)
    panels = [(name, grid) for name in axes[2 if is_last else 0]]
    return layouts.side_by_side(panels, place=None if is_last else 0)


def _squares(axes: Sequence[Sequence[str]], orientation: Orientation) -> Layout:
    columns, rows = axes[::-1] if orientation.is_row_first else axes
    grid = layouts.squares(columns, rows if orientation.is_top_down else rows[::-1])
    return grid.transposed() if orientation.is_row_first else grid

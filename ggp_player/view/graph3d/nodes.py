"""What the graph says of one node: how it is reached, and the moves that lead on from it."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ggp_player.view.colours import PROVEN_SHAPE
from ggp_player.view.graph3d.graph import SHAPES, Edge, Vertex
from ggp_player.view.graph3d.snapshot import Snapshot

Line = tuple[str, ...]
"""Joint moves from the start of the log, as KIF."""


class Figures(NamedTuple):
    move: str
    visits: float | None
    value: float | None
    is_proven: bool


class NodeFacts(NamedTuple):
    """Plain values, which another thread may read while the graph changes."""

    line: Line | None
    """None where the graph does not tell."""
    own: Figures
    choices: tuple[Figures, ...]
    """The best first."""


def lines_to_nodes(graph: Snapshot) -> dict[int, Line]:
    """Return a line for each row that the end of the played path leads to, and for the path."""
    lines = {int(row): line_along_path(graph, turn) for turn, row in enumerate(graph.path)}
    onward: dict[int, list[tuple[int, Edge]]] = {}
    for (source, target), edge in zip(graph.ends.tolist(), graph.edge_items, strict=True):
        onward.setdefault(source, []).append((target, edge))
    pending = deque(reversed(lines))
    while pending:
        source = pending.popleft()
        for target, edge in onward.get(source, ()):
            if target not in lines:
                lines[target] = (*lines[source], _move_of(edge))
                pending.append(target)
    return lines


def line_along_path(graph: Snapshot, turn: int) -> Line:
    return tuple(
        graph.vertex_items[row].own.get("ggp.move", "") for row in graph.path[1 : turn + 1]
    )


def facts_of(graph: Snapshot, row: int, line: Line | None) -> NodeFacts:
    vertex = graph.vertex_items[row]
    own = _figures(vertex, vertex.own.get("ggp.move", ""))
    edges = (graph.edge_items[each] for each in np.flatnonzero(graph.ends[:, 0] == row))
    choices = [_figures(edge.target, _move_of(edge)) for edge in edges]

    def merit(choice: Figures) -> tuple[bool, float]:
        if own.is_proven:
            return choice.is_proven and choice.value == own.value, choice.visits or 0
        # Had it been a win for whoever chooses, the node would be proven too.
        return not (choice.is_proven and choice.value in (0, 100)), choice.visits or 0

    return NodeFacts(line, own, tuple(sorted(choices, key=merit, reverse=True)))


def _figures(vertex: Vertex, move: str) -> Figures:
    own = vertex.own
    is_proven = "ggp.value" in own and own.get("shape") == SHAPES.index(PROVEN_SHAPE)
    return Figures(move, own.get("ggp.visits"), own.get("ggp.value"), is_proven)


def _move_of(edge: Edge) -> str:
    return str(edge.own.get("ggp.move") or edge.target.own.get("ggp.move", ""))

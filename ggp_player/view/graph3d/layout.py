"""A force-directed layout that follows a changing graph, and comes to rest when it stops.

Vertices repel each other and edges are springs. Moving each vertex by its own force would take
thousands of steps to shift a large branch, so each branch of a spanning forest moves as a whole,
by the sum of the forces on it. Lengths are in units of the drop from a leaf's parent to the leaf.
"""

import numpy as np

from gdl.jit import kernel
from ggp_player.view.graph3d.graph import UNSET
from ggp_player.view.graph3d.repulsion import repulsion
from ggp_player.view.graph3d.snapshot import Floats, Indices, Snapshot, find_rows

_CHARGE = 0.4
_BRANCH_STIFFNESS_POWER = 0.55
"""An edge is as stiff as the size of its branch to this power, so trunks stretch a little."""

_BRANCH_DROP_POWER = 0.26
_VERTICAL_STIFFNESS = 6.0
"""Oriented edges yield sideways more easily than up, so that children fan out below."""

_SHORTCUT_STIFFNESS = 0.15
"""Of an oriented edge outside the forest, such as a transposition."""

_UNORIENTED_STIFFNESS = 0.3
_CENTRING = 0.02
"""The pull that keeps separate pieces of the graph near each other."""

# The played path is wound into a coil, or it would be many times as long as the search is wide.
_COIL_RADIUS = 3.8
_COIL_DROP = 0.25
_COIL_RADIANS = 2 * np.pi / 18
_COIL_STIFFNESS = 30.0
_PATH_CLEARANCE = 1.0
"""The extra drop from the path to a search, which leaves room to label the moves on offer."""

_BIRTH_SCATTER = 0.25
_DRAG, _DRAG_POWER = 1.0, 0.75
"""A branch resists by its size to this power too, which stands for its neighbours' repulsion."""

_GAIN, _LONE_GAIN = 0.22, 0.25
"""The share of the way to balance that a step goes. At twice this, deep searches quiver."""

_LONGEST_STEP = 0.3
_INERTIA = 0.6
_COOLING = 0.97
_QUIET_STEPS = 30
_WARM_STEPS = 90
"""Steps after the last change before cooling begins."""

_COLD = 0.02

NO_PARENT = -1

_UNREACHED = -2


class SpanningForest:
    """Trees that cover the graph, grown breadth first, and along edges before against them."""

    def __init__(self, vertex_count: int, ends: Indices, is_trunk: np.ndarray) -> None:
        """`ends` is [m, 2]. The edges marked in `is_trunk` [m] are tried before the others."""
        exits = np.concatenate([ends[:, 0], ends[:, 1] + vertex_count])
        by_exit = np.lexsort((~np.tile(is_trunk, 2), exits))
        starts = np.searchsorted(exits[by_exit], np.arange(2 * vertex_count + 1))
        neighbours = np.concatenate([ends[:, 1], ends[:, 0]])[by_exit]
        self.order = np.empty(vertex_count, np.intp)
        """Every vertex, each after its parent."""
        self.parents = np.full(vertex_count, _UNREACHED)
        entrances = np.empty(vertex_count, np.intp)
        _grow(starts, neighbours, self.order, self.parents, entrances)
        self.children = np.flatnonzero(self.parents != NO_PARENT)
        self.edges = by_exit[entrances[self.children]] % max(len(ends), 1)
        """The edge that each of `children` hangs from."""
        self.sizes = self.sum_below(np.ones(vertex_count))
        """The number of vertices in the branch that each one heads."""

    def sum_below(self, values: Floats) -> Floats:
        """Return for each vertex the sum of `values`, [n] or [n, k], over its branch."""
        sums = np.array(values, np.float64, order="C")
        _add_to_parents(self.order, self.parents, sums if sums.ndim == 2 else sums[:, None])
        return sums

    def sum_above(self, values: Floats) -> Floats:
        """Return for each vertex the sum of `values` over itself and its ancestors."""
        sums = np.array(values, np.float64, order="C")
        _add_to_children(self.order, self.parents, sums if sums.ndim == 2 else sums[:, None])
        return sums


class Layout:
    def __init__(self) -> None:
        self.positions: Floats = np.zeros((0, 3))
        """[n, 3], in the rows of the last snapshot; z is up."""
        self.forest = SpanningForest(0, np.zeros((0, 2), np.intp), np.zeros(0, np.bool_))
        self._velocities: Floats = np.zeros((0, 3))
        self._ids: Floats = np.zeros(0)
        self._was_alone = np.zeros(0, np.bool_)
        self._structure: list[bytes] = []
        self._steps_since_change = 0
        self._random = np.random.default_rng(0)

    @property
    def is_settled(self) -> bool:
        return not len(self.positions) or self._heat < _COLD

    @property
    def is_changing(self) -> bool:
        return self._steps_since_change < _QUIET_STEPS

    @property
    def _heat(self) -> float:
        return _COOLING ** max(self._steps_since_change - _WARM_STEPS, 0)

    def follow(self, graph: Snapshot) -> None:
        """Take on a new graph. A vertex keeps its place if its id was in the last one."""
        columns = (graph.vertices["id"], graph.vertices["ggp.path"], graph.ends)
        structure = [c.tobytes() for c in (*columns, graph.edges["oriented"])]
        structure.append(graph.edges["strength"].tobytes())
        if structure == self._structure:
            return
        self._structure, self._steps_since_change = structure, 0
        pulling = (graph.edges["strength"] > 0)[:, None]
        # An edge with no strength is treated as a loop, which pulls on nothing.
        self._ends = np.where(pulling, graph.ends, graph.ends[:, :1])
        self.forest = SpanningForest(len(graph.vertices), self._ends, graph.is_path_edge)
        self._set_springs(graph)
        self._set_resistance()
        self._place(graph.vertices["id"])

    def step(self) -> None:
        positions, forest = self.positions, self.forest
        sources, targets = self._ends.T
        pulls = self._stiffness * (positions[targets] - positions[sources] - self._rest)
        forces = _CHARGE * repulsion(positions)
        # The exact forces sum to nothing. What the approximation leaves would shake the trunk.
        forces -= forces.mean(axis=0)
        forces += self._sum_at(sources, pulls) - self._sum_at(targets, pulls)
        loads = forest.sum_below(forces)
        self._gather_pieces(loads)
        # Where there are many cycles branches are hard to shift, so each vertex also moves alone.
        alone = _LONE_GAIN * forces / self._lone_resistance
        moves = _GAIN * loads / self._resistance + alone
        moves[forest.children] -= alone[forest.parents[forest.children]]
        moves /= np.maximum(np.linalg.norm(moves, axis=1, keepdims=True) / _LONGEST_STEP, 1)
        self._velocities = _INERTIA * self._velocities + (1 - _INERTIA) * moves
        self.positions = positions + self._heat * forest.sum_above(self._velocities)
        self._steps_since_change += 1

    def _set_springs(self, graph: Snapshot) -> None:
        """Give each edge a stiffness on each axis, and the offset at which it is slack."""
        forest, oriented = self.forest, graph.edges["oriented"] > 0
        load = np.ones(len(oriented))
        load[forest.edges] = forest.sizes[forest.children]
        stiffness = np.full(len(oriented), _SHORTCUT_STIFFNESS)
        stiffness[forest.edges] = 1.0
        stiffness[~oriented] = _UNORIENTED_STIFFNESS
        stiffness *= graph.edges["strength"] * load ** (_BRANCH_STIFFNESS_POWER * oriented)
        self._stiffness = np.repeat(stiffness[:, None], 3, axis=1)
        self._stiffness[oriented, 2] *= _VERTICAL_STIFFNESS
        self._rest = np.zeros((len(oriented), 3))
        self._rest[oriented, 2] = -(load[oriented] ** _BRANCH_DROP_POWER)
        self._rest[oriented & np.isin(graph.ends[:, 0], graph.path), 2] -= _PATH_CLEARANCE

        played = graph.is_path_edge
        turns = graph.vertices["ggp.path"][graph.ends[played, 1]]
        self._rest[played] = _coil(turns) - _coil(turns - 1)
        self._stiffness[played] = _COIL_STIFFNESS + stiffness[played, None]

    def _set_resistance(self) -> None:
        """Estimate how fast the force falls as a branch, or a lone vertex, gives way to it."""
        forest = self.forest
        outside = self._stiffness.copy()
        outside[forest.edges] = 0
        self._resistance = forest.sum_below(self._sum_at_both_ends(outside))
        self._resistance += _DRAG * forest.sizes[:, None] ** _DRAG_POWER
        self._resistance[forest.children] += self._stiffness[forest.edges]
        self._lone_resistance = _DRAG + self._sum_at_both_ends(self._stiffness)

    def _place(self, ids: Floats) -> None:
        """Keep the old vertices where they are, and put each new one beside its parent."""
        forest = self.forest
        is_root = forest.parents == NO_PARENT
        is_alone = is_root & (forest.sizes == 1)
        before = find_rows(self._ids, ids)
        is_old = before != UNSET
        # A vertex often arrives a moment before the edge that says where it belongs.
        is_old[is_old] = ~self._was_alone[before[is_old]] | is_root[is_old]

        positions = self._random.normal(0, _BIRTH_SCATTER, (len(ids), 3))
        positions[is_root] *= 4 * np.cbrt(is_root.sum())
        if len(self.positions):
            positions[is_root] += self.positions.mean(axis=0)
        downward = np.where(self._ends[forest.edges, 1] == forest.children, 1, -1)
        positions[forest.children] += downward[:, None] * self._rest[forest.edges]
        positions[is_old] = self.positions[before[is_old]]
        for vertex in forest.order[(~is_old & ~is_root)[forest.order]]:
            positions[vertex] += positions[forest.parents[vertex]]

        velocities = np.zeros_like(positions)
        velocities[is_old] = self._velocities[before[is_old]]
        self.positions, self._velocities = positions, velocities
        self._ids, self._was_alone = ids, is_alone

    def _gather_pieces(self, loads: Floats) -> None:
        """Hold the oldest tree still, and add a pull towards the middle to the other roots."""
        roots = np.flatnonzero(self.forest.parents == NO_PARENT)[1:]
        if len(roots):
            offsets = self.forest.sum_below(self.positions - self.positions.mean(axis=0))
            loads[roots] -= _CENTRING * offsets[roots]
        loads[0] = 0

    def _sum_at_both_ends(self, vectors: Floats) -> Floats:
        return self._sum_at(self._ends[:, 0], vectors) + self._sum_at(self._ends[:, 1], vectors)

    def _sum_at(self, vertices: Indices, vectors: Floats) -> Floats:
        count = len(self.forest.sizes)
        sums = [np.bincount(vertices, column, minlength=count) for column in vectors.T]
        return np.column_stack(sums).astype(np.float64)


def _coil(turns: Floats) -> Floats:
    angles = turns * _COIL_RADIANS
    across = _COIL_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.column_stack([across, -_COIL_DROP * turns])


@kernel
def _grow(
    starts: Indices, neighbours: Indices, order: Indices, parents: Indices, entrances: Indices
) -> None:
    """Fill `order`, `parents`, and the place in `neighbours` by which each vertex was reached.

    The targets of vertex v begin at `starts[v]` in `neighbours`, and its sources at `starts[n+v]`.
    """
    count = len(order)
    reached = forward = backward = root = 0
    while reached < count:
        if forward < reached:
            vertex = run = order[forward]
            forward += 1
        elif backward < reached:
            vertex, run = order[backward], count + order[backward]
            backward += 1
        else:
            while parents[root] != _UNREACHED:
                root += 1
            order[reached], parents[root] = root, NO_PARENT
            reached += 1
            continue
        for place in range(starts[run], starts[run + 1]):
            other = neighbours[place]
            if parents[other] == _UNREACHED:
                order[reached], parents[other], entrances[other] = other, vertex, place
                reached += 1


@kernel
def _add_to_parents(order: Indices, parents: Indices, sums: Floats) -> None:
    for vertex in order[::-1]:
        if parents[vertex] != NO_PARENT:
            for column in range(sums.shape[1]):
                sums[parents[vertex], column] += sums[vertex, column]


@kernel
def _add_to_children(order: Indices, parents: Indices, sums: Floats) -> None:
    for vertex in order:
        if parents[vertex] != NO_PARENT:
            for column in range(sums.shape[1]):
                sums[vertex, column] += sums[parents[vertex], column]

"""Read a search's tree as a line of play, or as a networkx graph."""

from typing import TYPE_CHECKING

from gdl import JointMove
from gdl.terms import kif_list
from ggp_player.search import tree as trees
from ggp_player.search.uct import Search

if TYPE_CHECKING:
    import networkx as nx


def main_line(search: Search) -> list[JointMove]:
    """Follow each role's best move from the root, for as long as the tree goes."""
    tree, roles = search.tree, range(len(search.game.roles))
    line, node, seen = [], search.root, set()
    while node not in seen and tree.status[node] != trees.FINAL:
        seen.add(node)
        best = tuple(search.moves(role, node)[0].move for role in roles)
        edges = [edge for edge in trees.edges_of(tree, node) if search.edge_moves(edge) == best]
        if not edges:
            break
        line.append(best)
        node = int(tree.edge_child[edges[0]])
    return line


def to_networkx(search: Search, fewest_visits: int = 0) -> "nx.DiGraph":
    """Return what the root reaches through nodes with at least `fewest_visits`.

    A node has `visits`, `value` (for the searching role), `terminal` and `state` (as KIF); an edge
    has `move` (a joint move as KIF). The graph's `root` names the root.
    """
    import networkx as nx

    tree = search.tree
    graph = nx.DiGraph(root=search.root)
    graph.add_node(search.root)
    pending = [search.root]
    while pending:
        node = pending.pop()
        graph.nodes[node].update(
            visits=int(tree.visits[node]),
            value=trees.mean_goal(tree, node, search.role),
            terminal=bool(tree.status[node] == trees.FINAL),
            state=kif_list(sorted(search.simulator.state(node))),
        )
        for edge in trees.edges_of(tree, node):
            child = int(tree.edge_child[edge])
            if tree.visits[child] >= fewest_visits:
                if child not in graph:
                    pending.append(child)
                graph.add_edge(node, child, move=kif_list(search.edge_moves(edge)))
    return graph

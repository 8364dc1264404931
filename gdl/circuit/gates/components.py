"""Order a large graph by its strongly connected components, without storing its edges."""

from collections.abc import Callable, Iterable, Iterator, Sequence

_DONE = -1


def components(
    roots: Iterable[int], successors: Callable[[int], Sequence[int]]
) -> Iterator[tuple[list[int], bool]]:
    """Yield each component below `roots` after all that it leads to, and whether it has a cycle.

    This is Gabow's path-based search. networkx needs the whole graph first, which for a million
    ground rules takes longer than building their gates.
    """
    places: dict[int, int] = {}
    open_nodes: list[int] = []
    starts: list[int] = []  # The places in `open_nodes` at which a component may begin.
    revisited = set()
    path = [(_DONE, iter(roots))]
    while path:
        for node in path[-1][1]:
            if node not in places:
                places[node] = len(open_nodes)
                open_nodes.append(node)
                starts.append(places[node])
                path.append((places[node], iter(successors(node))))
                break
            if places[node] != _DONE:
                revisited.add(node)
                while starts[-1] > places[node]:
                    starts.pop()
        else:
            place, _ = path.pop()
            if starts and starts[-1] == place:
                members = open_nodes[starts.pop() :]
                del open_nodes[place:]
                places.update(dict.fromkeys(members, _DONE))
                yield members, members[0] in revisited

"""The viewer's layout on a large search graph, and the rate at which it takes calls.

python benchmarks/layout.py [NODES]
"""

import json
import sys
import time
import xmlrpc.client

import numpy as np

from ggp_player.view.graph3d.graph import Graph
from ggp_player.view.graph3d.layout import Layout
from ggp_player.view.graph3d.rpc import Api, ReplayChannel
from ggp_player.view.graph3d.snapshot import take_snapshot
from ggp_player.view.launcher import start_viewer
from ggp_player.view.picture import Call

NODES = 20_000
TARGET_STEPS_A_SECOND = 10
TRANSPOSITION_SHARE = 0.05
BATCH_CALLS = 2000


def search_graph(nodes: int) -> list[Call]:
    """Return the calls that draw a random tree, with a few second parents."""
    random = np.random.default_rng(0)
    calls: list[Call] = [("new_vertex_w_id", 0)]
    for child in range(1, nodes):
        calls += [("new_vertex_w_id", child), ("set_vertex_attribute", child, "color", "#0000ff")]
        for second in range(1 + (random.random() < TRANSPOSITION_SHARE)):
            edge = 2 * child + second
            calls.append(("new_edge_w_id", edge, int(random.integers(child)), child))
            calls.append(("set_edge_attribute", edge, "oriented", "true"))
    return calls


def layout_rate(calls: list[Call]) -> float:
    """Return steps a second, from the first step until the layout has settled."""
    graph, layout = Graph(), Layout()
    Api(graph, ReplayChannel()).batch(json.dumps(calls))
    layout.follow(take_snapshot(graph))
    layout.step()  # Compiles the kernels.
    started, steps = time.perf_counter(), 0
    while not layout.is_settled:
        layout.step()
        steps += 1
    return steps / (time.perf_counter() - started)


def call_rate(calls: list[Call], rounds: int = 5) -> float:
    """Return calls a second through `ggp.batch`, to a viewer that is laying them out."""
    with start_viewer(browser=False) as viewer:
        server = xmlrpc.client.ServerProxy(viewer.client.url)
        started = time.perf_counter()
        for _ in range(rounds):
            server.ubigraph.clear()
            for first in range(0, len(calls), BATCH_CALLS):
                server.ggp.batch(json.dumps(calls[first : first + BATCH_CALLS]))
        return rounds * len(calls) / (time.perf_counter() - started)


def main() -> None:
    nodes = int(sys.argv[1]) if sys.argv[1:] else NODES
    calls = search_graph(nodes)
    print(f"{nodes:,} nodes")
    print(f"layout: {layout_rate(calls):.1f} steps a second (target {TARGET_STEPS_A_SECOND})")
    print(f"ggp.batch: {call_rate(calls):,.0f} calls a second")


if __name__ == "__main__":
    main()

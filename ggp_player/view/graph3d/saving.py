"""A view as one HTML file, in which nodes can still be clicked."""

import json
import re
from collections.abc import Sequence
from importlib import resources

from ggp_player.view.graph3d.snapshot import Floats

MOST_NODES = 3000
"""That keep their cards: the most visited."""

_PANEL = """
<style>
#ggp-panel { position: fixed; top: 0; right: 0; width: 320px; max-height: 100vh; overflow: auto;
  z-index: 10; padding: 8px 0; background: #fffe; color: #000; box-shadow: 0 0 6px #0004; }
@media (max-width: 600px) { #ggp-panel { top: auto; bottom: 0; width: 100%; max-height: 45vh; } }
</style>
"""


def saved_page(
    scene: str, heading: str, card: str, footer: str, nodes: Sequence[tuple[Floats, float, str]]
) -> str:
    """`nodes` has a place, a radius and a card for each. Cards share most of their markup."""
    fragments: dict[str, int] = {}

    def packed(markup: str) -> list[int]:
        return [
            fragments.setdefault(each, len(fragments))
            for each in re.split("(?=<(?:g|rect) )", markup)
        ]

    rows = [
        [*point.round(4).tolist(), round(radius, 4), packed(own)] for point, radius, own in nodes
    ]
    data = json.dumps({"nodes": rows, "fragments": list(fragments)}).replace("<", "\\u003c")
    script = resources.files(__package__).joinpath("saved.js").read_text(encoding="utf-8")
    return (
        f'{scene}{_PANEL}<div id="ggp-panel">{heading}<div id="ggp-card">{card}</div>{footer}</div>'
        f'<script type="application/json" id="ggp-nodes">{data}</script><script>{script}</script>'
    )

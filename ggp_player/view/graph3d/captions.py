"""All the HTML that we write. Text from outside is escaped here, and never goes into markdown."""

from html import escape
from typing import Any

import numpy as np

from ggp_player.view.graph3d.palettes import Palette, confidence_colours, css, path_colours
from ggp_player.view.graph3d.snapshot import Snapshot

_BLOCK = "padding:4px 12px 8px;font:13px/1.5 Inter,system-ui,sans-serif;overflow-wrap:anywhere"
_MUTED = "color:#6b7280"
_SPREAD = "display:flex;justify-content:space-between;gap:12px"
_CORNER = "position:fixed;left:12px;bottom:12px;width:260px;z-index:10;background:#fffd;color:#000"


def heading(title: str, graph: Snapshot) -> str:
    counts = f"{len(graph.vertices):,} nodes, {len(graph.edges):,} edges"
    return _block(f'<b>{escape(title)}</b><div style="{_MUTED}">{counts}</div>')


def legend(palette: Palette) -> str:
    ramp = ",".join(map(css, confidence_colours(np.linspace(0, 100, 5), palette)))
    dots = "".join(
        '<span style="display:inline-block;width:11px;height:11px;margin-right:3px;'
        f'border-radius:50%;border:1px solid #0003;background:{css(colour)}"></span>'
        for colour in path_colours(palette)
    )
    return _block(
        f'<div style="{_SPREAD}"><span>Win confidence</span><span>{dots} Played</span></div>'
        '<div style="height:10px;margin-top:4px;border-radius:5px;'
        f'background:linear-gradient(to right,{ramp})"></div>'
        f'<div style="{_SPREAD};{_MUTED}"><span>0</span><span>50</span><span>100</span></div>'
    )


def details(vertex_id: int, attributes: dict[str, Any]) -> str:
    rows = {"Vertex": str(vertex_id)}
    for name, attribute, form in (
        ("Turn", "ggp.path", ".0f"),
        ("Move", "ggp.move", ""),
        ("Visits", "ggp.visits", ",.0f"),
        ("Confidence", "ggp.value", ".2f"),
        ("Label", "label", ""),
    ):
        if attribute in attributes:
            rows[name] = format(attributes[attribute], form)
    if rows.get("Label") == rows.get("Confidence"):
        rows.pop("Label", None)
    return _block(
        "".join(
            f'<div style="{_SPREAD}"><span style="{_MUTED};flex:none">{name}</span>'
            f"<span>{escape(text)}</span></div>"
            for name, text in rows.items()
        )
    )


def hint() -> str:
    text = "Drag to orbit, scroll to zoom, and click a node for its details."
    return _block(f'<span style="{_MUTED}">{text}</span>')


def with_caption(document: str, caption: str) -> str:
    """Lay `caption` over a corner of a saved page, which has no panel."""
    return f'{document}<div style="{_CORNER}">{caption}</div>'


def _block(content: str) -> str:
    return f'<div style="{_BLOCK}">{content}</div>'

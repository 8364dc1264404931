"""Draw small curves: a role's confidence over a match, and a net's strength as it learns."""

import itertools
import math
from collections.abc import Collection, Sequence

_WIDTH, _HEIGHT, _LEFT, _EDGE = 300, 72, 22, 5


def curve_svg(
    values: Sequence[float | None],
    current: int | None = None,
    marked: Collection[int] = (),
    proven_from: int | None = None,
) -> str:
    """Each turn has a strip with its number in `data-turn`, for a page to take clicks on.

    A `marked` turn gets a dot where it begins. With `proven_from`, the line is dashed up to that
    turn and shaded from there on, and it has gaps where nothing is known.
    """
    step = (_WIDTH - _LEFT - _EDGE) / max(len(values) - 1, 1)
    places = {
        turn: (_LEFT + step * turn, _height_of(value))
        for turn, value in enumerate(values)
        if value is not None
    }
    parts = []
    for level in (0, 50, 100):
        y = _height_of(level)
        parts.append(f'<path d="M{_LEFT} {y}H{_WIDTH - _EDGE}" stroke="#8886"/>')
        parts.append(f'<text x="{_LEFT - 4}" y="{y + 3}" font-size="9" fill="#888">{level}</text>')
    if current is not None:
        x = _LEFT + step * current
        parts.append(f'<path d="M{x:.1f} 0V{_HEIGHT}" stroke="#d23cb4" stroke-width="2"/>')
    lines: dict[str, list[str]] = {"3 2": [], "none": []}
    for (turn, (x, y)), (later, (to_x, to_y)) in itertools.pairwise(places.items()):
        if proven_from is None or later == turn + 1:
            dashes = "3 2" if turn < (proven_from or 0) else "none"
            lines[dashes].append(f"M{x:.1f} {y:.1f}L{to_x:.1f} {to_y:.1f}")
    for dashes, line in lines.items():
        stroke = f'stroke="#2f6fd6" stroke-width="2" stroke-dasharray="{dashes}"'
        parts.append(f'<path d="{"".join(line)}" {stroke}/>')
    if proven_from is not None and proven_from < len(values):
        x = round(_LEFT + step * proven_from, 1)
        parts.append(f'<path d="M{x} 0H{_WIDTH}V{_HEIGHT}H{x}" fill="#2f6fd622"/>')
    for x, y in (places[turn - 1] for turn in marked if turn - 1 in places):
        parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="#d63c3c"/>')
    for turn, value in enumerate(values):
        note = f"After turn {turn}" + ("" if value is None else f": {value:.0f}")
        strip = f'x="{_LEFT + step * (turn - 0.5):.1f}" width="{step:.1f}" height="{_HEIGHT}"'
        parts.append(f'<rect data-turn="{turn}" {strip} fill="#0000"><title>{note}</title></rect>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="Confidence over the match" cursor="pointer" text-anchor="end">'
        f"{''.join(parts)}</svg>"
    )


def strength_svg(points: Sequence[tuple[float, float, float, float]]) -> str:
    """Each point is the seconds of training, an Elo, and the ends of its interval."""
    longest = points[-1][0]
    least, most = min(0, *(each[2] for each in points)), max(1, *(each[3] for each in points))
    left, width = _LEFT + 10, _WIDTH - _LEFT - 10 - _EDGE

    def height(elo: float) -> float:
        return round(_height_of(100 * (elo - least) / (most - least)), 1)

    def places(column: int) -> list[str]:
        shares = (math.log1p(each[0]) / (math.log1p(longest) or 1) for each in points)
        heights = (height(each[column]) for each in points)
        return [f"{left + width * x:.1f},{y}" for x, y in zip(shares, heights, strict=True)]

    band, line = " ".join(places(3) + places(2)[::-1]), " ".join(places(1))
    labels = [(left - 4, height(elo) + 3, f"{elo:.0f}") for elo in (0, most)]
    labels.append(
        (_WIDTH - _EDGE, _HEIGHT + 7, f"Elo over {longest:,.0f} s of study, on a log scale")
    )
    texts = (
        f'<text x="{x}" y="{y}" font-size="9" fill="#888">{text}</text>' for x, y, text in labels
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT + 10}" role="img" '
        f'aria-label="Strength as it studies" text-anchor="end">{"".join(texts)}'
        f'<path d="M{left} {height(0)}h{width}" stroke="#8886"/>'
        f'<polygon points="{band}" fill="#2f6fd622"/>'
        f'<polyline points="{line}" fill="none" stroke="#2f6fd6" stroke-width="2"/></svg>'
    )


def curve_text(values: Sequence[float | None], width: int) -> str:
    """Return five lines, from 100 down to 0."""
    shown = values[:: -(-len(values) // width)]
    lines = []
    for level in (100, 75, 50, 25, 0):
        empty = "." if level == 50 else " "
        marks = ("*" if v is not None and round(v / 25) * 25 == level else empty for v in shown)
        lines.append(f"{level:3} |{''.join(marks)}".rstrip())
    return "\n".join(lines)


def _height_of(value: float) -> float:
    return _EDGE + (_HEIGHT - 2 * _EDGE) * (1 - value / 100)

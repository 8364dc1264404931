"""The parts of an assessment, as the terminal and the page both show them."""

import io
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure

from ggp_player.boards.board import Board, Look
from ggp_player.boards.drawing.svg import board_svg
from ggp_player.experiments.report.plots import COLOURS, STYLE, error_bars
from ggp_player.experiments.report.tables import TextTable
from ggp_player.experiments.statistics import Interval, mean_interval

_MOST_POINTS_WITH_BARS = 12
_LEAST_REACH = 5.0
"""In goal points. Smaller differences stay pale."""


class Picture(NamedTuple):
    caption: str
    svg: str


class Section(NamedTuple):
    """One that does not apply has only a sentence, which says why."""

    title: str
    sentences: Sequence[str]
    tables: Sequence[TextTable] = ()
    pictures: Sequence[Picture] = ()

    @classmethod
    def from_json(cls, fields: Sequence[Any]) -> "Section":
        title, sentences, tables, pictures = fields
        return cls(
            title,
            sentences,
            [TextTable(*each) for each in tables],
            [Picture(*each) for each in pictures],
        )


def mean_of(values: Iterable[float], worst: float, best: float, share: float = 1.0) -> Interval:
    """The values are independent, and `share` of them are no repeats."""
    return mean_interval([[(value, 1) for value in values]], worst, best, [share])


def percent(share: Interval) -> str:
    return f"{share.mean:.0%} [{100 * share.low:.0f}, {100 * share.high:.0f}]"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def chart(
    caption: str,
    lines: Mapping[str, Sequence[Interval]],
    places: Sequence[float] | Sequence[str],
    *,
    x_label: str,
    y_label: str,
    y_range: tuple[float | None, float | None] = (None, None),
) -> Picture:
    """Few points get error bars, and many a band."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure(figsize=(5.2, 3), layout="constrained")
        panel = figure.subplots()
        for number, (label, points) in enumerate(lines.items()):
            colour, (means, errors) = COLOURS[number % len(COLOURS)], error_bars(points)
            if len(points) <= _MOST_POINTS_WITH_BARS:
                panel.errorbar(
                    places, means, errors, fmt="o-", color=colour, capsize=3, label=label
                )
            else:
                _, lows, highs = zip(*points, strict=True)
                panel.plot(places, means, color=colour, label=label)
                panel.fill_between(places, lows, highs, color=colour, alpha=0.2, linewidth=0)
        panel.set(xlabel=x_label, ylabel=y_label, ylim=y_range)
        panel.grid(axis="y", alpha=0.25)
        if len(lines) > 1:
            panel.legend(frameon=False)
        figure.savefig(svg := io.StringIO(), format="svg", metadata={"Date": None})
    return Picture(caption, svg.getvalue())


def heat_map(
    caption: str, board: Board, values: Mapping[str, float], *, middle: float, style: str
) -> Picture:
    """Write a value on each spot: in blue above the `middle`, and in red below it."""
    shades, reach = matplotlib.colormaps["RdBu"], max(abs(e - middle) for e in values.values())

    def look(value: float) -> Look:
        shade = shades(0.5 + 0.4 * (value - middle) / max(reach, _LEAST_REACH))
        return Look("disc", matplotlib.colors.to_hex(shade), format(round(value), style))

    marked = replace(board, looks={key: look(value) for key, value in values.items()})
    return Picture(caption, board_svg(marked, {key: [key] for key in values}))

"""The things on a table as pieces of SVG, and the ways to put them together."""

import zlib
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from ggp_player.boards.drawing.markup import lettering, tag
from ggp_player.boards.tabletop.cards import COURTS, SUITS, Card
from ggp_player.boards.wording.names import capitalised

INK, IVORY, GOLD = "#1b1d21", "#fffdf7", "#ffd166"
CARD_WIDTH, CARD_HEIGHT, DIE_SIZE = 100, 140, 96

_RED, _BACK = "#c92a2a", "#27408b"
_TINTS = ("#b4561d", "#2f7d4f", "#5d6775", "#7d3fb0", "#1c6fa8", "#b0306a", "#8a6d0b")
_FIGURES = {"jack": "♞", "queen": "♛", "king": "♚", "ace": "★"}
_AS_TEXT = "\ufe0e"
_PIPS = {1: "4", 2: "26", 3: "246", 4: "0268", 5: "02468", 6: "023568"}
"""On a grid of three by three."""
_LETTER_WIDTH = 0.66
"""In font sizes. It is a guess on the wide side, since the font is the viewer's."""
_LONGEST_TEXT, _MOST_CHIPS = 18, 5


class Sprite(NamedTuple):
    """A drawing around the origin. The default is nothing, which takes no room."""

    markup: str = ""
    width: float = 0
    height: float = 0

    def at(self, x: float, y: float) -> str:
        return self.markup and tag("g", self.markup, transform=f"translate({x:.0f} {y:.0f})")

    def scaled(self, scale: float) -> "Sprite":
        markup = self.markup and tag("g", self.markup, transform=f"scale({scale:.3f})")
        return Sprite(markup, self.width * scale, self.height * scale)

    def within(self, width: float, height: float) -> "Sprite":
        scale = min(width / (self.width or 1), height / (self.height or 1))
        return self.scaled(scale) if scale < 1 else self

    def marked(self, **attributes: object) -> "Sprite":
        return self._replace(markup=self.markup and tag("g", self.markup, **attributes))

    def titled(self, title: str) -> "Sprite":
        shown = "".join(filter(str.isprintable, title))
        return self._replace(markup=tag("title", escape(shown)) + self.markup)


def row(sprites: Iterable[Sprite], gap: float = 10) -> Sprite:
    own = [each for each in sprites if each.width]
    width = sum(each.width + gap for each in own) - gap if own else 0
    markup, left = "", -width / 2
    for each in own:
        markup += each.at(left + each.width / 2, 0)
        left += each.width + gap
    return Sprite(markup, width, max((each.height for each in own), default=0))


def column(sprites: Iterable[Sprite], gap: float = 6) -> Sprite:
    own = [each for each in sprites if each.height]
    height = sum(each.height + gap for each in own) - gap if own else 0
    markup, top = "", -height / 2
    for each in own:
        markup += each.at(0, top + each.height / 2)
        top += each.height + gap
    return Sprite(markup, max((each.width for each in own), default=0), height)


def fan(cards: Sequence[Sprite], width: float) -> Sprite:
    """Cards overlap where they must, but never hide each other's corners."""
    spare = (width - sum(each.width for each in cards)) / max(len(cards) - 1, 1)
    return row(cards, min(10, max(spare, -0.6 * CARD_WIDTH)))


def label(words: str, size: int = 26, colour: str = "#ffffffd9") -> Sprite:
    words = words if len(words) <= _LONGEST_TEXT else words[: _LONGEST_TEXT - 1] + "…"
    width = _LETTER_WIDTH * size * len(words)
    return Sprite(lettering(words, size, colour), width, size) if words else Sprite()


def plate(content: Sprite, fill: str, height: float = 48, **paint: object) -> Sprite:
    width = max(content.width + 32, height)
    ground = _box(width, height, min(height / 2, 24), fill=fill, **paint)
    return Sprite(ground + content.markup, width, height)


def bubble(words: str, *, points_up: bool) -> Sprite:
    said = plate(label(words, 32, INK), IVORY, 58)
    side = -1 if points_up else 1
    tail = tag("path", d=f"M-20 {27 * side}l-6 {18 * side}L4 {27 * side}", fill=IVORY)
    return said._replace(markup=tail + said.markup)


def disc(colour: str) -> Sprite:
    return Sprite(tag("circle", r=10, fill=colour, stroke="#fff", stroke_width=2), 22, 22)


def card(shown: Card, colour: str = INK, paper: str = IVORY) -> Sprite:
    """`colour` is for a card that has neither a suit nor a name."""
    rank, suit = shown
    if not rank:
        lattice = "".join(
            f"M{x} {y - 14}l11 14-11 14-11-14z" for x in (-24, 0, 24) for y in (-42, -14, 14, 42)
        )
        back = _box(86, 126, 6, fill=_BACK) + tag("path", d=lattice, fill="#ffffff38")
        return _card(back).titled("a hidden card")
    sign = SUITS[suit] + _AS_TEXT if suit else ""
    colour = {"hearts": _RED, "diamonds": _RED, "": colour}.get(suit, INK)
    if rank not in COURTS and not rank.isdecimal():
        tint = _TINTS[zlib.crc32(rank.encode(errors="replace")) % len(_TINTS)]
        initial = label(sign or rank[0].upper(), 56, "#fff").at(0, -18)
        name = label(capitalised(rank), 24, INK).within(90, 24).at(0, 46)
        art = Sprite(_box(86, 88, 6, fill=tint)).at(0, -19)
        return _card(art + initial + name).titled(str(shown))
    index = label(rank if rank.isdecimal() else rank[0].upper(), 30, colour).within(34, 30)
    corner = index.at(-31, -50) + label(sign, 24, colour).at(-31, -24)
    figure = _FIGURES[rank] + _AS_TEXT if rank in _FIGURES else rank
    middle = lettering(
        sign or figure, 62 if len(sign or rank) < 3 or rank in COURTS else 36, colour
    )
    # This corner is not turned over, or a 6 would read as a 9.
    opposite = index.at(31, 50) + label(sign, 24, colour).at(31, 24)
    return _card(corner + middle + opposite, paper).titled(str(shown))


def die(face: int, fill: str = IVORY) -> Sprite:
    """The face 0 is a die under its cup."""
    if not face:
        cup = tag("path", d="M-36 -50Q0 -60 36 -50L52 44H-52z", fill="#7a4526")
        shine = tag("path", d="M-28 -48l10 -2L-28 44h-13z", fill="#ffffff22")
        rim = Sprite(_box(116, 16, 8, fill="#4a2814")).at(0, 46)
        mark = lettering("?", 52, "#f3dcb8")
        return Sprite(cup + shine + rim + mark, 116, 112).titled("a hidden die")
    spots = (divmod(int(each), 3) for each in _PIPS[face])
    pips = (tag("circle", cx=25 * x - 25, cy=25 * y - 25, r=9.5, fill=INK) for y, x in spots)
    body = _raised(DIE_SIZE, DIE_SIZE, 18, fill)
    return Sprite(body + "".join(pips), DIE_SIZE, DIE_SIZE).titled(f"a die that shows {face}")


def chips(number: int, ink: str = "#fff") -> Sprite:
    """A stack, with its number beside it."""
    chip = (
        tag("ellipse", cy=7, rx=32, ry=17, fill="#7d1717")
        + tag("ellipse", rx=32, ry=17, fill="#d63c3c")
        + tag(
            "ellipse",
            rx=28,
            ry=14,
            fill="none",
            stroke="#fff",
            stroke_width=5,
            stroke_dasharray="8 9",
        )
        + tag("ellipse", rx=16, ry=8, fill="#ee6b6b")
    )
    count = min(max(number, 0), _MOST_CHIPS)
    stack = "".join(Sprite(chip).at(0, 5 * count - 8 - 10 * level) for level in range(count))
    empty = tag("ellipse", rx=30, ry=16, fill="none", stroke="#8888", stroke_width=3)
    return row([Sprite(stack or empty, 64, 32 + 10 * _MOST_CHIPS), label(str(number), 36, ink)], 8)


def vacancy(width: float, height: float) -> Sprite:
    outline = _box(
        width,
        height,
        12,
        fill="#00000014",
        stroke="#ffffff40",
        stroke_width=3,
        stroke_dasharray="10 8",
    )
    return Sprite(outline, width, height)


def felt(width: float, height: float) -> str:
    layers = [(0, 44, "#3b2416"), (5, 40, "#6a4226"), (18, 30, "#14532f"), (24, 26, "#1c6b40")]
    cloth = (_box(width - 2 * by, height - 2 * by, rx, fill=fill) for by, rx, fill in layers)
    lamp = (
        tag("ellipse", rx=round(width * share), ry=round(height * share), fill="#ffffff04")
        for share in (0.46, 0.42, 0.38, 0.34, 0.3, 0.26, 0.22)
    )
    return "".join([*cloth, *lamp])


def _card(face: str, paper: str = IVORY) -> Sprite:
    return Sprite(_raised(CARD_WIDTH, CARD_HEIGHT, 10, paper) + face, CARD_WIDTH, CARD_HEIGHT)


def _raised(width: float, height: float, radius: float, fill: str) -> str:
    shadow = Sprite(_box(width, height, radius, fill="#0004")).at(0, 4)
    return shadow + _box(width, height, radius, fill=fill, stroke="#0005", stroke_width=1.5)


def _box(width: float, height: float, radius: float, **paint: object) -> str:
    size = {"width": round(width), "height": round(height), "rx": radius}
    return tag("rect", x=round(-width / 2), y=round(-height / 2), **size, **paint)

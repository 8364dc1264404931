"""Draw the items that lie together: a hand, a bid, a stack of chips."""

from collections import Counter
from collections.abc import Sequence

from ggp_player.boards.tabletop import sprites
from ggp_player.boards.tabletop.cards import Card
from ggp_player.boards.tabletop.parts import Item, Place
from ggp_player.boards.tabletop.sprites import GOLD, INK, IVORY, Sprite, column, label, row
from ggp_player.boards.wording.names import capitalised

_TIMES = "\N{MULTIPLICATION SIGN}"
_MOST_STACKS = 5


def group(place: Place, items: Sequence[Item], width: float, colour: str = INK) -> Sprite:
    """`colour` is that of the owner. An empty hand leaves its outline."""
    if place.kind == "cards":
        paper = GOLD if "prize" in place.label else IVORY
        drawn = _cards(items, width, colour, paper)
        return drawn if drawn.width else sprites.vacancy(sprites.CARD_WIDTH, sprites.CARD_HEIGHT)
    drawn = row(map(single, items), 14)
    is_vacant = place.kind == "dice" and not drawn.width
    return sprites.vacancy(sprites.DIE_SIZE, sprites.DIE_SIZE) if is_vacant else drawn


def single(item: Item, colour: str = INK, ink: str = "#fff") -> Sprite:
    """`ink` is for the numbers that stand beside things."""
    kind, number = item.place.kind, item.number
    if kind == "cards":
        return row(sprites.card(card, colour) for card in item.cards)
    if kind == "chips":
        return sprites.chips(number or 0, ink)
    if kind == "points":
        return label(str(number), 56, ink)
    dice = row(sprites.die(face, GOLD if kind == "claim" else IVORY) for face in item.faces)
    return row([label(f"{number}{_TIMES}", 64, ink), dice], 14) if number and item.faces else dice


def captioned(caption: str, sprite: Sprite) -> Sprite:
    words = label(capitalised(caption)).within(max(sprite.width, 120), 26)
    return column([words, sprite], 8) if sprite.width else sprite


def _cards(items: Sequence[Item], width: float, colour: str, paper: str) -> Sprite:
    """Many cards of few kinds make a stack for each kind, with its size under it."""
    counts: Counter[Card] = Counter()
    for item in items:
        for card in item.cards:
            counts[card] += 1 if item.number is None else item.number
    order = sorted(counts, key=lambda card: (not card.rank, card.order))
    drawn = {e: sprites.card(e, colour, paper).marked(data_card=e) for e in order}
    is_counted = any(item.number is not None for item in items)
    if is_counted or len(counts) <= _MOST_STACKS < counts.total():
        return row(column([drawn[e], label(f"{_TIMES}{counts[e]}", 30)], 10) for e in order)
    return sprites.fan([drawn[card] for card in order for _ in range(counts[card])], width)

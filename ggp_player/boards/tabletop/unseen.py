"""The cards and dice that a player knows to be there, but cannot see."""

from collections import Counter
from collections.abc import Iterable, Mapping

from gdl import State
from ggp_player.boards.tabletop.cards import Card
from ggp_player.boards.tabletop.parts import Item, Place


class Unseen:
    """What a player is sure of does not say how many there are, so sampled states must."""

    def __init__(self, samples: Mapping[State, list[Item]]) -> None:
        self._samples = [(state, _sizes(items)) for state, items in samples.items()]
        self._sizes: dict[Place, set[int]] = {}
        for _, sizes in self._samples:
            for place, size in (+sizes).items():
                self._sizes.setdefault(place, set()).add(size)

    def beside(self, items: list[Item], public: State, viewer: int) -> list[Item]:
        """Return what the sampled states that are most like the known one all have besides."""
        seen = _sizes(items)

        def likeness(state: State, sizes: Counter[Place]) -> int:
            gaps = (abs(sizes[at] - seen[at]) for at in self._sizes if at.seat == viewer)
            return len(public & state) - sum(gaps)

        best = max(likeness(*each) for each in self._samples)
        alike = [sizes for state, sizes in self._samples if likeness(state, sizes) == best]
        unseen = []
        for place, usual in self._sizes.items():
            # Where a hand's size varies, one that shows is taken to be whole.
            if len(usual) == 1 or not seen[place]:
                is_dice = place.kind == "dice"
                blank = Item(place, faces=(0,)) if is_dice else Item(place, cards=(Card(""),))
                unseen += [blank] * (min(sizes[place] for sizes in alike) - seen[place])
        return unseen


def _sizes(items: Iterable[Item]) -> Counter[Place]:
    sizes: Counter[Place] = Counter()
    for item in items:
        if item.place.is_hand and item.number is None:
            sizes[item.place] += len(item.cards) + len(item.faces)
    return sizes

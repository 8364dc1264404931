"""A position as a table: each player's hand at a seat, and what is common in the middle."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from gdl import EngineError, JointMove, Move, Rulesheet, State, Term
from gdl.reasoner import Reasoner
from ggp_player.boards.looks import role_colours
from ggp_player.boards.presentation import Stakes
from ggp_player.boards.samples import SampledTurn, waiting_moves
from ggp_player.boards.svg import Box, picture
from ggp_player.boards.tabletop import sprites
from ggp_player.boards.tabletop.cards import Card
from ggp_player.boards.tabletop.parts import Item, Kind, Parts, words_in
from ggp_player.boards.tabletop.sprites import GOLD, INK, Sprite, column, label, row
from ggp_player.boards.tabletop.talk import Talk
from ggp_player.boards.wording.names import capitalised, in_words

_WIDTH, _HEIGHT, _RIM = 720, 640, 32
_PLATE_Y, _HAND_Y, _ROW_HEIGHT = 290, 182, 150
"""Of a seat's name and hand, from the middle."""
_MIDDLE_HEIGHT = 186
_MOST_SEATS_OPPOSITE, _MOST_CARDS_UNSTACKED = 3, 5
_PILES = {"deck", "stock", "talon"}
_MOST_STEPS = 20_000
_TIMES = "\N{MULTIPLICATION SIGN}"

_Place = tuple[Kind, str, int | None]
"""The items of one kind and label that a seat has, or the middle."""


class Tabletop:
    """It never uses an engine, and draws nothing but the fluents that it is given."""

    def __init__(
        self,
        rulesheet: Rulesheet,
        parts: Parts,
        steps: Sequence[SampledTurn],
        stakes: Stakes | None,
    ) -> None:
        self._rulesheet, self._parts, self._stakes = rulesheet, parts, stakes
        self._roles, self._colours = rulesheet.roles, role_colours(rulesheet.roles)
        self._seats = [seat for seat in range(len(self._roles)) if seat != rulesheet.chance_role]
        self._waiting = waiting_moves(step.legal for step in steps)
        moves = {move for step in steps for own in step.legal for move in own}
        self._talk = Talk(self._roles, self._seats, moves)
        states = dict.fromkeys(state for step in steps for state in (step.before, step.after))
        self._samples = [(state, _sizes(self._items(state))) for state in states]
        self._places = sorted(
            {each[:3] for state in states for each in self._items(state)}, key=str
        )

    def undrawn(self, state: State) -> State:
        return frozenset(each for each in state if each.signature not in self._parts.fluents)

    def is_hand(self, relation: str) -> bool:
        """Whether a relation holds cards or dice, however like a board it may look."""
        parts = (part for (name, _), part in self._parts.fluents.items() if name == relation)
        return any(part.kind in ("cards", "dice", "claim") for part in parts)

    def svg(
        self, state: State, viewer: int | None = None, last: tuple[State, JointMove] | None = None
    ) -> str:
        """The `viewer` sits at the bottom. In a hidden game, what `state` lacks lies face down.

        The moves of the `last` turn are shown at their seats.
        """
        items = self._items(state)
        if viewer is not None and self._rulesheet.is_hidden:
            items += self._unseen(state, items, viewer)
        places: dict[_Place, list[Item]] = {place: [] for place in self._places}
        for item in items:
            places.setdefault(item[:3], []).append(item)
        stakes, markup = self._staked(state), sprites.felt(_WIDTH, _HEIGHT)
        for side, seats in zip((-1, 1), self._sides(viewer), strict=True):
            width = (_WIDTH - 2 * _RIM) / max(len(seats), 1)
            for number, seat in enumerate(seats):
                x = (number - (len(seats) - 1) / 2) * width
                own = {place: each for place, each in places.items() if place[2] == seat}
                deed = self._deed(seat, state, items, last, is_at_top=side < 0)
                stake = sprites.chips(round(stakes[seat])) if stakes else Sprite()
                markup += self._hand(own, stake, deed, width - 16).at(x, side * _HAND_Y)
                markup += self._plate(seat, own).within(width - 8, 48).at(x, side * _PLATE_Y)
        markup += self._middle(places, stakes, last).at(0, 0)
        return picture(markup, Box(-_WIDTH // 2, -_HEIGHT // 2, _WIDTH, _HEIGHT), "The table")

    def move_svg(self, move: Move) -> str:
        """Return the cards, dice or chips that a move names, if it names any."""
        if not (sprite := self._move(move, ink="currentColor")).width:
            return ""
        width, height = round(sprite.width) + 12, round(sprite.height) + 12
        return picture(sprite.markup, Box(-width // 2, -height // 2, width, height), in_words(move))

    def move_name(self, move: Move, state: State) -> str:
        """Return `Fold`, `Call` or `Check` for a `pass` or a `bet` that means that, or else ``."""
        return self._talk.name(move, self._items(state))

    def reason(self, state: State, goals: Sequence[int]) -> str:
        """Say who folded, whose cards won or whether the bid was true, if the game ended so."""
        return self._talk.reason(self._items(state), goals, self._staked(state))

    def _items(self, state: State) -> list[Item]:
        parts = self._parts.fluents
        items = (
            parts[e.signature].read(e, self._roles) for e in sorted(state) if e.signature in parts
        )
        return [each if each.seat in self._seats else each._replace(seat=None) for each in items]

    def _staked(self, state: State) -> list[float]:
        if not self._stakes:
            return []
        bets = self._stakes.bets.of_state(state, self._roles)
        return [(bet + self._stakes.ante) * (seat in self._seats) for seat, bet in enumerate(bets)]

    def _unseen(self, known: State, items: list[Item], viewer: int) -> list[Item]:
        """Return as many cards and dice as are missing in the sampled states most like this."""
        seen = _sizes(items)
        public = {each for each in known if not self.is_hand(each.functor)}

        def likeness(sample: tuple[State, Counter[_Place]]) -> int:
            gaps = (abs(sample[1][at] - seen[at]) for at in self._places if at[2] == viewer)
            return len(public & sample[0]) - sum(gaps)

        best = max(map(likeness, self._samples))
        alike = [sample[1] for sample in self._samples if likeness(sample) == best]
        unseen = []
        for place in self._places:
            is_steady = len({sizes[place] for _, sizes in self._samples} - {0}) == 1
            if is_steady or not seen[place]:
                missing = min(sizes[place] for sizes in alike) - seen[place]
                blank = (
                    Item(*place, faces=(0,)) if place[0] == "dice" else Item(*place, (Card(""),))
                )
                unseen += [blank] * missing
        return unseen

    def _sides(self, viewer: int | None) -> tuple[list[int], list[int]]:
        """Return the seats at the top and at the bottom, so that play goes clockwise."""
        at = self._seats.index(viewer) if viewer in self._seats else len(self._seats) - 1
        others, own = self._seats[at + 1 :] + self._seats[:at], self._seats[at]
        if len(others) <= _MOST_SEATS_OPPOSITE:
            return others, [own]
        beside = (len(others) + 1) // 4
        return others[beside:-beside], [*others[:beside][::-1], own, *others[-beside:][::-1]]

    def _plate(self, seat: int, places: dict[_Place, list[Item]]) -> Sprite:
        name = [
            sprites.disc(self._colours[seat]),
            label(capitalised(str(self._roles[seat])), 28, "#fff"),
        ]
        points = [
            label(f"{capitalised(item.label)} {item.number}", 28, GOLD)
            for own in places.values()
            for item in own
            if item.kind == "points"
        ]
        return sprites.plate(
            row([row(name, 6), *points], 14), "#17191d", stroke="#ffffff30", stroke_width=2
        )

    def _hand(
        self, places: dict[_Place, list[Item]], stake: Sprite, deed: Sprite, width: float
    ) -> Sprite:
        """Chips lie to the left of the cards or dice, and the seat's latest move to their right."""
        held = [place for place in places if place[0] in ("cards", "dice")]
        money = [self._group(at, own, 0) for at, own in places.items() if at[0] == "chips" and own]
        left, right = (each.within(170, _ROW_HEIGHT) for each in (column([stake, *money]), deed))
        room = width - left.width - right.width - 48
        hands = [
            self._group(at, places[at], room / len(held), is_named=len(held) > 1) for at in held
        ]
        hand = row(hands, 24).within(max(room, width / 3), _ROW_HEIGHT)
        if hand.width and hand.width + 2 * (side := max(left.width, right.width)) + 48 <= width:
            left, right = left._replace(width=side), right._replace(width=side)
        return row([left, hand, right], 24).within(width, _ROW_HEIGHT)

    def _deed(
        self,
        seat: int,
        state: State,
        items: list[Item],
        last: tuple[State, JointMove] | None,
        *,
        is_at_top: bool,
    ) -> Sprite:
        """Return what a seat did in the last turn, or else what the state says that it did."""
        words = ""
        if last and (move := last[1][seat]) not in self._waiting:
            if (sprite := self._move(move, seat=seat)).width:
                caption = capitalised(self._parts.moves[move.signature].label)
                return column([label(caption), sprite.within(170, 100)])
            words = self.move_name(move, last[0]) or capitalised(in_words(move))
        own = [item for item in items if item.seat == seat]
        if not words and (said := [item.move for item in own if item.move]):
            words = self._talk.said(said[-1], items, is_over=self._is_over(state))
        if words:
            return sprites.bubble(words, points_up=is_at_top)
        return column(self._thing(item) for item in own if item.kind == "claim")

    def _is_over(self, state: State) -> bool:
        with contextlib.suppress(EngineError):
            return Reasoner(self._rulesheet, state, steps=_MOST_STEPS).holds(Term("terminal"))
        return False

    def _middle(
        self,
        places: dict[_Place, list[Item]],
        stakes: list[float],
        last: tuple[State, JointMove] | None,
    ) -> Sprite:
        common = [at for at, own in places.items() if at[2] is None and own]
        width = _WIDTH - 3 * _RIM
        groups = [self._group(at, places[at], width / len(common)) for at in common]
        if stakes:
            groups.append(sprites.plate(label(f"Pot {sum(stakes):g}", 34, GOLD), "#0004", 64))
        chance = self._rulesheet.chance_role
        is_untold = not any(place[0] in ("cards", "dice") for place in self._places)
        if last and chance is not None and is_untold:
            groups.append(self._move(last[1][chance]))
        return row(groups, 36).within(width, _MIDDLE_HEIGHT)

    def _group(
        self, place: _Place, items: list[Item], width: float, *, is_named: bool = True
    ) -> Sprite:
        kind, name, seat = place
        if kind == "cards":
            is_secret = self._rulesheet.is_hidden and seat is None and words_in(name) & _PILES
            shown = sprites.card(Card("")) if is_secret else self._cards(items, width, seat)
        else:
            shown = row(map(self._thing, items), 14)
        if not shown.width and kind in ("cards", "dice"):
            size = sprites.CARD_WIDTH, sprites.CARD_HEIGHT if kind == "cards" else sprites.DIE_SIZE
            shown = sprites.vacancy(*size)
        return column([label(capitalised(name)), shown], 8) if is_named and shown.width else shown

    def _cards(self, items: list[Item], width: float, seat: int | None) -> Sprite:
        """A long hand has a stack for each card, with their number under it."""
        counts: dict[Card, int] = defaultdict(int)
        for item in items:
            for card in item.cards:
                counts[card] += 1 if item.number is None else item.number
        colour = INK if seat is None else self._colours[seat]
        cards = sorted(counts, key=lambda card: (not card.rank, card.order))
        is_long = (
            sum(counts.values()) > _MOST_CARDS_UNSTACKED and len(counts) <= _MOST_CARDS_UNSTACKED
        )
        has_stacks = is_long and any(card.rank and counts[card] > 1 for card in cards)
        if has_stacks or any(item.number is not None for item in items):
            return row(
                column([sprites.card(e, colour), label(f"{_TIMES}{counts[e]}", 30)], 10)
                for e in cards
            )
        return sprites.fan(
            [sprites.card(e, colour) for e in cards for _ in range(counts[e])], width
        )

    def _thing(self, item: Item, ink: str = "#fff") -> Sprite:
        if item.kind == "cards":
            colour = INK if item.seat is None else self._colours[item.seat]
            return row(sprites.card(card, colour) for card in item.cards)
        if item.kind == "chips":
            return sprites.chips(item.number or 0, ink)
        if item.kind == "points":
            return label(str(item.number), 56, ink)
        dice = row(
            sprites.die(face, GOLD if item.kind == "claim" else sprites.IVORY)
            for face in item.faces
        )
        count = f"{item.number}{_TIMES}" if item.number is not None and item.faces else ""
        return row([label(count, 64, ink), dice], 8)

    def _move(self, move: Move, ink: str = "#fff", seat: int | None = None) -> Sprite:
        part = self._parts.moves.get(move.signature)
        return (
            self._thing(part.read(move, self._roles)._replace(seat=seat), ink) if part else Sprite()
        )


def _sizes(items: list[Item]) -> Counter[_Place]:
    sizes: Counter[_Place] = Counter()
    for item in items:
        if item.kind in ("cards", "dice") and item.number is None:
            sizes[item[:3]] += len(item.cards) + len(item.faces)
    return sizes

"""A position as a table: each player's hand at a seat, and what is common in the middle."""

import contextlib
from collections.abc import Sequence

from gdl import EngineError, JointMove, Move, Rulesheet, State, Term
from gdl.reasoner import Reasoner
from ggp_player.boards.drawing.svg import Box, picture
from ggp_player.boards.inferring.looks import role_colours
from ggp_player.boards.presentation import Stakes
from ggp_player.boards.samples import SampledTurn, waiting_moves
from ggp_player.boards.tabletop import sprites
from ggp_player.boards.tabletop.cards import Card
from ggp_player.boards.tabletop.groups import captioned, group, single
from ggp_player.boards.tabletop.parts import Item, Parts, Place, words_in
from ggp_player.boards.tabletop.sprites import GOLD, INK, Sprite, column, label, row
from ggp_player.boards.tabletop.talk import Talk
from ggp_player.boards.tabletop.unseen import Unseen
from ggp_player.boards.wording.names import Voice, capitalised, in_words

_WIDTH, _HEIGHT, _RIM, _GAP = 720, 640, 32, 30
_PLATE_Y, _HAND_Y = 290, 182
"""Of a seat's name and hand, from the middle."""
_HAND_HEIGHT, _MIDDLE_HEIGHT, _SIDE_WIDTH = 150, 186, 190
_MOST_SEATS_OPPOSITE = 3
_PILES = {"deck", "stock", "talon"}
_MOST_STEPS = 20_000

_Turn = tuple[State, JointMove]
_Places = dict[Place, list[Item]]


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
        self._talk = Talk(self._seats, moves)
        samples = {each: self._items(each) for step in steps for each in (step.before, step.after)}
        self._unseen = Unseen(samples)
        self._places = sorted({item.place for own in samples.values() for item in own}, key=str)

    def undrawn(self, state: State) -> State:
        return frozenset(each for each in state if each.signature not in self._parts.fluents)

    def is_hand(self, relation: str) -> bool:
        """Whether a relation holds cards or dice, however like a board it may look."""
        parts = (part for (name, _), part in self._parts.fluents.items() if name == relation)
        return any(part.kind in ("cards", "dice", "claim") for part in parts)

    def svg(self, state: State, viewer: int | None = None, last: _Turn | None = None) -> str:
        """The `viewer` sits at the bottom. In a hidden game, what `state` lacks lies face down.

        The moves of the `last` turn are shown at their seats.
        """
        items = self._items(state)
        if viewer is not None and self._rulesheet.is_hidden:
            public = frozenset(each for each in state if not self.is_hand(each.functor))
            items += self._unseen.beside(items, public, viewer)
        places: _Places = {place: [] for place in self._places}
        for item in items:
            places.setdefault(item.place, []).append(item)
        stakes, markup = self._staked(state), sprites.felt(_WIDTH, _HEIGHT)
        for side, seats in zip((-1, 1), self._sides(viewer), strict=True):
            for number, seat in enumerate(seats):
                width = (_WIDTH - 2 * _RIM) / len(seats)
                x = (number - (len(seats) - 1) / 2) * width
                own = {place: each for place, each in places.items() if place.seat == seat}
                deed = self._deed(seat, state, items, last, is_at_top=side < 0)
                stake = sprites.chips(round(stakes[seat])) if stakes else Sprite()
                markup += self._hand(seat, own, stake, deed, width - _GAP).at(x, side * _HAND_Y)
                markup += self._plate(seat, own).within(width - 8, _HEIGHT).at(x, side * _PLATE_Y)
        markup += self._middle(places, stakes, last).at(0, 0)
        return picture(markup, Box(-_WIDTH // 2, -_HEIGHT // 2, _WIDTH, _HEIGHT), "The table")

    def move_svg(self, move: Move) -> str:
        """Return the cards, dice or chips that a move names, if it names any."""
        if not (sprite := self._move(move, ink="currentColor")).width:
            return ""
        width, height = round(sprite.width) + 12, round(sprite.height) + 12
        return picture(sprite.markup, Box(-width // 2, -height // 2, width, height), in_words(move))

    def move_name(self, move: Move, state: State) -> str:
        """Return `Check`, `Bet`, `Fold` or `Call`, where the rules have only `pass` and `bet`."""
        return self._talk.name(move, self._items(state))

    def card_played(self, move: Move) -> str:
        """Return the `data-card` of the one card that a move names, if it names one."""
        part = self._parts.moves.get(move.signature)
        cards = part.read(move, {}).cards if part else ()
        return str(cards[0]) if len(cards) == 1 else ""

    def reason(self, state: State, goals: Sequence[int], you: int | None) -> str:
        """Say who folded, whose cards won or whether the bid was true, if the game ended so."""
        voice = Voice(self._roles, {seat: goals[seat] for seat in self._seats}, you)
        return capitalised(self._talk.reason(self._items(state), voice, self._staked(state)))

    def _items(self, state: State) -> list[Item]:
        parts, seats = self._parts.fluents, {self._roles[seat]: seat for seat in self._seats}
        return [parts[e.signature].read(e, seats) for e in sorted(state) if e.signature in parts]

    def _staked(self, state: State) -> list[float]:
        if not self._stakes:
            return []
        bets = self._stakes.bets.of_state(state, self._roles)
        return [(bet + self._stakes.ante) * (seat in self._seats) for seat, bet in enumerate(bets)]

    def _sides(self, viewer: int | None) -> tuple[list[int], list[int]]:
        """Return the seats at the top and at the bottom, so that play goes clockwise."""
        at = self._seats.index(viewer) if viewer in self._seats else len(self._seats) - 1
        others, own = self._seats[at + 1 :] + self._seats[:at], self._seats[at]
        if len(others) <= _MOST_SEATS_OPPOSITE:
            return others, [own]
        beside = (len(others) + 1) // 4
        return others[beside:-beside], [*others[:beside][::-1], own, *others[-beside:][::-1]]

    def _plate(self, seat: int, places: _Places) -> Sprite:
        name = label(capitalised(in_words(self._roles[seat])), 28, "#fff")
        points = [
            label(f"{capitalised(place.label)} {item.number}", 28, GOLD)
            for place, own in places.items()
            for item in own
            if place.kind == "points"
        ]
        content = row([sprites.disc(self._colours[seat]), name, *points], 12)
        return sprites.plate(content, "#17191d", stroke="#ffffff30", stroke_width=2)

    def _hand(
        self, seat: int, places: _Places, stake: Sprite, deed: Sprite, width: float
    ) -> Sprite:
        """Chips lie to the left of the cards or dice, and the seat's latest move to their right."""
        money = [
            captioned(place.label, group(place, own, width))
            for place, own in places.items()
            if place.kind == "chips"
        ]
        sides = column([stake, *money]), deed
        left, right = (each.within(min(_SIDE_WIDTH, width / 3), _HAND_HEIGHT) for each in sides)
        room = width - sum(each.width + _GAP for each in (left, right) if each.width)
        usual = [place for place in places if place.is_hand]
        held = [place for place in usual if places[place]] or usual[:1]
        hands = [group(at, places[at], room / len(held), self._colours[seat]) for at in held]
        if len(usual) > 1:
            hands = [captioned(at.label, each) for at, each in zip(held, hands, strict=True)]
        hand = row(hands, _GAP).within(room, _HAND_HEIGHT).marked(data_hand=seat)
        # With equal sides, the hand stays in the middle as things come and go beside it.
        if hand.width and hand.width + 2 * ((side := max(left.width, right.width)) + _GAP) <= width:
            left = row([Sprite(width=side - left.width), left], 0)
            right = row([right, Sprite(width=side - right.width)], 0)
        return row([left, hand, right], _GAP)

    def _deed(
        self, seat: int, state: State, items: list[Item], last: _Turn | None, *, is_at_top: bool
    ) -> Sprite:
        """Return what a seat did in the last turn, or else what the state says that it did."""
        own = [item for item in items if item.place.seat == seat]
        if last and last[1][seat] not in self._waiting:
            move = last[1][seat]
            words = self.move_name(move, last[0])
        elif said := [item.move for item in own if item.move and item.move not in self._waiting]:
            move = said[-1]
            words = self._talk.said(move, items, is_over=self._is_over(state))
        else:
            return column(single(item) for item in own if item.place.kind == "claim")
        if (sprite := self._move(move, self._colours[seat])).width:
            verb = self._parts.moves[move.signature].label.partition(" ")[0]
            return captioned(f"last {verb}", sprite.within(_SIDE_WIDTH, 100))
        return sprites.bubble(words or capitalised(in_words(move)), points_up=is_at_top)

    def _is_over(self, state: State) -> bool:
        with contextlib.suppress(EngineError):
            return Reasoner(self._rulesheet, state, steps=_MOST_STEPS).holds(Term("terminal"))
        return False

    def _middle(self, places: _Places, stakes: list[float], last: _Turn | None) -> Sprite:
        common = {place: own for place, own in places.items() if place.seat is None and own}
        width, groups = _WIDTH - 3 * _RIM, []
        for place, own in common.items():
            is_pile = place.kind == "cards" and words_in(place.label) & _PILES
            is_secret = is_pile and self._rulesheet.is_hidden
            drawn = sprites.card(Card("")) if is_secret else group(place, own, width / len(common))
            groups.append(captioned(place.label, drawn))
        if stakes:
            groups.append(sprites.plate(label(f"Pot {sum(stakes):g}", 38, GOLD), "#0004", 72))
        # Where the state keeps no dice, only the last turn shows what was thrown.
        chance, kinds = self._rulesheet.chance_role, {e.kind for e in self._parts.moves.values()}
        if chance is not None and "dice" in kinds and not any(each.is_hand for each in places):
            groups.append(self._move(last[1][chance]) if last else sprites.die(0))
        return row(groups, _GAP).within(width, _MIDDLE_HEIGHT)

    def _move(self, move: Move, colour: str = INK, ink: str = "#fff") -> Sprite:
        part = self._parts.moves.get(move.signature)
        return single(part.read(move, {}), colour, ink) if part else Sprite()

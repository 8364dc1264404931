"""What players say at a table, and why a hand ended as it did."""

from collections.abc import Collection, Sequence

from gdl import Move
from ggp_player.boards.tabletop.cards import NUMBERS
from ggp_player.boards.tabletop.parts import Item, words_in
from ggp_player.boards.wording.names import Voice, capitalised, in_words, listed

_FOLDS = {"fold", "folded", "folds"}
_DOUBTS = {"liar", "lie", "bluff", "doubt", "challenge", "dudo", "call"}
_BETS = {"bet", "raise", "fold", "check"}
_OPENINGS, _ANSWERS = {"pass": "Check", "bet": "Bet"}, {"pass": "Fold", "bet": "Call"}
_WILD_FACES = (1, 6)


class Talk:
    def __init__(self, seats: list[int], moves: Collection[Move]) -> None:
        self._seats = seats
        names = {move.functor for move in moves}
        self._has_betting = bool(names & _BETS)
        self._is_terse = {"pass", "bet"} <= names and not names & {"fold", "call", "check"}
        """Whether `pass` stands for both check and fold, and `bet` for both bet and call."""

    def name(self, move: Move, items: Sequence[Item]) -> str:
        """Return a player's word for a move, where the rules' own would mislead."""
        if not self._is_terse:
            return ""
        names = _ANSWERS if self._is_bet_open(items) else _OPENINGS
        return names.get(move.key, "")

    def said(self, move: Move, items: Sequence[Item], *, is_over: bool) -> str:
        """Like `name`, for a move that has been made."""
        if self._is_terse and move.key == "pass":
            return "Fold" if is_over and self._is_bet_open(items) else "Check"
        return capitalised(in_words(move))

    def reason(self, items: Sequence[Item], voice: Voice, stakes: Sequence[float]) -> str:
        if len(voice.winners) != 1:
            return ""
        losers = list(filter(voice.has_lost, self._seats))
        said = {
            item.place.seat: words_in(self.said(item.move, items, is_over=True))
            for item in items
            if item.move and item.place.seat is not None
        }
        doubters = [seat for seat, words in said.items() if words & _DOUBTS]
        claims = [item for item in items if item.place.kind == "claim" and item.faces]
        if claims and len(doubters) == 1:
            claim = max(claims, key=lambda item: (item.number or 0, item.faces))
            verdict = _verdict(claim, items, is_true=doubters[0] in losers)
            return f"{voice.names(doubters)} challenged, and {verdict}"
        lost = sum(stakes[seat] for seat in losers) if stakes else 0
        chips = f"{lost:g} chip{'s' * (lost != 1)}"
        if not (staying := [seat for seat in losers if not said.get(seat, set()) & _FOLDS]):
            return f"{voice.names(losers)} folded" + (f" and lost {chips}" if lost else "")
        showdown = self._showdown(items, voice, staying)
        return f"{showdown}, for {chips}" if showdown and lost else showdown

    def _showdown(self, items: Sequence[Item], voice: Voice, losers: list[int]) -> str:
        def cards(seat: int | None) -> list[str]:
            return [str(card) for item in items if item.place.seat == seat for card in item.cards]

        winner = voice.winners[0]
        if not self._has_betting or not all(0 < len(cards(s)) <= 2 for s in (winner, *losers)):
            return ""
        own, beaten = cards(winner), [f"the {listed(cards(seat))}" for seat in losers]
        ranks = [
            card.rank for item in items if item.place.seat in (winner, None) for card in item.cards
        ]
        if len(ranks) == 2 and ranks[0] == ranks[1]:
            own = [f"pair of {ranks[0]}s"]
        verb = "beats" if len(own) == 1 else "beat"
        return f"{voice.whose(winner)} {listed(own)} {verb} {listed(beaten)}"

    def _is_bet_open(self, items: Sequence[Item]) -> bool:
        bettors = {item.place.seat for item in items if item.move and item.move.key == "bet"}
        return 0 < len(bettors) < len(self._seats)


def _verdict(claim: Item, items: Sequence[Item], *, is_true: bool) -> str:
    """Who won shows whether a bid was true, whatever the rules count."""
    truth = "true" if is_true else "false"
    if claim.number is None:
        return f"the claim of {listed(list(map(str, claim.faces)))} was {truth}"
    face, name = claim.faces[0], NUMBERS[claim.faces[0] - 1]
    bid = f"{claim.number} {name if claim.number == 1 else _plural(name)}"
    faces = [each for item in items if item.place.kind == "dice" for each in item.faces]
    missing = claim.number - faces.count(face)
    wild = [each for each in _WILD_FACES if each != face and faces.count(each) >= missing > 0]
    note = f", as {_plural(NUMBERS[wild[0] - 1])} are wild" if is_true and len(wild) == 1 else ""
    return f"the bid of {bid} was {truth}{note}"


def _plural(number: str) -> str:
    return "sixes" if number == "six" else f"{number}s"

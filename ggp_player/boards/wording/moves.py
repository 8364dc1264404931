"""Moves for people: `d3-c4` for `(move wp d 3 c 4)`, and what kind of move is wanted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from gdl import Move, Term
from gdl.terms import Signature
from ggp_player.boards.board import Board
from ggp_player.boards.clicks import find_namings, named_spots
from ggp_player.boards.inferring.looks import CHESS
from ggp_player.boards.samples import SampledTurn
from ggp_player.boards.wording.names import capitalised, in_words, listed, spoken

_PASS = re.compile(r"no[_-]?op|pass")
_PLAIN_VERB = re.compile(
    r"(move|mark|place|put|play|drop|add|set|go|goto|draw|claim|slide)(?!.{2})"
)
"""Those that say no more than a move's spots do."""
_JOURNEYS = ("move", "go", "goto", "slide")
_CHOOSING_VERBS = ("select", "choose", "pick", "give")
_ACCUSATIONS = ("liar", "lie", "cheat", "you bluff")
_DIRECTION = re.compile(r"up|down|left|right|(north|south)(east|west)?|east|west|[ns][ew]")
_MOST_KINDS = 3
_STEPS_READ = 60
_VERB = -1
"""Its place among the arguments of a move."""


def is_pass(move: Move) -> bool:
    return not move.args and bool(_PASS.fullmatch(move.key))


def spot_name(board: Board, key: str) -> str:
    """Return `c4` or `3,4`: as on the board's labels, the column comes first."""
    spot, words = board.spots[key], re.sub(r"\(\S+|\)", "", key).split()
    if spot.caption and "(" not in key and len(words) <= 2 and not spot.caption.isdecimal():
        return spot.caption
    if spot.shape in ("across", "down") and len(words) == 4:
        return "{},{}-{},{}".format(*words)
    titles = {label.text for label in board.labels}
    has_panel = board.layers[0].panel or (len(words) == 3 and words[0] in titles)
    panel = [re.sub(r"\d$", r"\g<0>:", spoken(words.pop(0)))] if has_panel else []
    rows = {label.text for label in board.labels if label.y == spot.y}
    if len(words) == 2 and words[0] in rows and words[1] not in rows:
        words.reverse()
    text = re.sub(r"^([a-z]),(\d+)$|^(\d+),([a-z])$", r"\1\2\4\3", ",".join(words))
    if len(words) == 4:
        text = "{},{}/{},{}".format(*words)
    return " ".join([*panel, text])


class Phrases:
    def __init__(self, board: Board | None, steps: Sequence[SampledTurn]) -> None:
        self.board, self._steps = board, steps
        self._routes: dict[Move, tuple[str, list[int]]] = {}
        self._latest: tuple[tuple[Move, ...], dict[Move, set[int]]] = ((), {})
        self._telling: dict[Signature, set[int]] = defaultdict(set)
        """For each kind of move, the words that have been needed besides its spots."""
        for step in steps[:: 1 + len(steps) // _STEPS_READ]:
            for own in step.legal:
                for move, places in self._differences(own).items():
                    self._telling[move.signature] |= places - {_VERB}

    def phrase(self, move: Move, legal: Iterable[Move] = ()) -> str:
        route, others = self._route(move)
        if not route:
            return in_words(move) if move.args or not move.key[2:] else capitalised(in_words(move))
        latest = self._latest
        if (legal := tuple(legal)) != latest[0]:
            latest = self._latest = legal, self._differences(legal)
        # What comes before the spots is mostly the piece that moves.
        unseen = {place for n, place in enumerate(others) if place != n}
        needed = latest[1].get(move, set()) | self._telling.get(move.signature, unseen)
        is_path = "-" in route
        is_plain = (is_path or _PLAIN_VERB.match(move.functor)) and _VERB not in needed
        extras = [self._word(move.args[place]) for place in others if place in needed]
        if is_plain and extras and not is_path:
            return " ".join([*extras, "to" if move.functor == "move" else "at", route])
        return " ".join([*([] if is_plain else [spoken(move.name)]), route, *extras])

    def wanted(self, moves: Iterable[Move]) -> str:
        kinds: dict[Signature, list[Move]] = defaultdict(list)
        for move in sorted(moves, key=is_pass):
            kinds[move.signature].append(move)
        deeds = list(dict.fromkeys(map(self._deed, kinds.values())))
        if not deeds or not all(deeds) or len(deeds) > _MOST_KINDS:
            return "Choose a move"
        return capitalised(listed(deeds, last="or"))

    def _deed(self, moves: list[Move]) -> str:
        """For moves of one kind. It is empty if their name says nothing."""
        move, board = moves[0], self.board
        if is_pass(move):
            return "pass"
        verb, is_plain = spoken(move.name).lower(), _PLAIN_VERB.match(move.functor)
        spots = named_spots(board, move) if board else []
        if board and spots and board.spots[spots[0]].shape in ("across", "down"):
            return "draw a line"
        if len(spots) > 1 and (verb in _JOURNEYS or not self._adds_pieces(move.signature)):
            return "move a piece"
        if spots and is_plain and not spots[2:]:
            is_journey = verb in _JOURNEYS and not self._adds_pieces(move.signature)
            return "move a piece" if is_journey else "place a piece"
        if (
            board
            and len(move.args) == 1
            and (verb == "drop" or (board.style == "rack" and is_plain))
        ):
            return "drop a piece in a column"
        ways = (part.key for each in moves for part in each.args) if is_plain else verb.split()
        if any(map(_DIRECTION.fullmatch, ways)):
            return "choose a direction"
        if verb in _ACCUSATIONS:
            return f"call “{verb}”"
        if verb in _CHOOSING_VERBS and move.args:
            is_piece = board and any(each.args[0].key in board.looks for each in moves)
            return f"{verb} {'a piece' if is_piece and not spots else 'one'}"
        is_word = re.fullmatch(r"[a-z ]{3,}", verb) and re.search("[aeiouy]", verb)
        return verb if is_word and not (is_plain and move.args) else ""

    def _adds_pieces(self, kind: Signature) -> bool:
        board = self.board
        made = (step for step in self._steps if any(m.signature == kind for m in step.moves))
        if not (board and (step := next(made, None))):
            return False
        return len(board.pieces(step.after)) > len(board.pieces(step.before))

    def _route(self, move: Move) -> tuple[str, list[int]]:
        """Return a move's spots in words, and the places of its other arguments."""
        if move not in self._routes:
            board, others = self.board, set(range(len(move.args)))
            spots = named_spots(board, move) if board else []
            if board and spots:
                for each in board.namings.get(move.signature) or find_namings(board, [move]):
                    others -= set(each.places)
            names = [spot_name(board, key) for key in spots if board]
            panels = {key.split()[0] for key in spots if board and board.layers[0].panel}
            if len(names) > 1 and len({name.rpartition(" ")[0] for name in names}) == 1:
                names[1:] = [name.rpartition(" ")[2] for name in names[1:]]
            self._routes[move] = (" and " if len(panels) > 1 else "-").join(names), sorted(others)
        return self._routes[move]

    def _differences(self, legal: Iterable[Move]) -> dict[Move, set[int]]:
        """Return the words by which each move differs from others with the same spots."""
        alike = defaultdict(list)
        for move in legal:
            alike[self._route(move)[0]].append(move)
        alike.pop("", None)
        found = {}
        for group in alike.values():
            for kind in (kinds := {move.signature for move in group}):
                own = [move for move in group if move.signature == kind]
                places = {n for n in range(kind[1]) if len({move.args[n] for move in own}) > 1}
                if len(kinds) > 1:
                    is_namesake = any(kind[0] == other[0] for other in kinds - {kind})
                    places |= set(range(kind[1])) if is_namesake else {_VERB}
                found.update(dict.fromkeys(own, places))
        return found

    def _word(self, arg: Term) -> str:
        shape = self.board.look(arg.key).shape if self.board else ""
        return shape if shape in CHESS.values() else in_words(arg)

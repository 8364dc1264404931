"""Infer a board from a few games, by the structure of their fluents and moves."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from gdl import Move, Rulesheet, State, Term
from gdl.terms import Signature
from ggp_player.boards.board import Board, Layer, Look, Naming, Pieces, Words, words_of
from ggp_player.boards.clicks import find_namings, named_spots, place_of_panel
from ggp_player.boards.inferring import layouts, looks
from ggp_player.boards.inferring.addressing import Addressing, find_addressings, sightings_in
from ggp_player.boards.inferring.axes import is_orderly, ordered
from ggp_player.boards.inferring.features.clues import Clues, add_clues, find_clues
from ggp_player.boards.inferring.features.edges import find_edges
from ggp_player.boards.inferring.features.markers import gait_looks, marker_looks
from ggp_player.boards.inferring.features.traits import trait_looks
from ggp_player.boards.inferring.features.turning import find_turnings
from ggp_player.boards.inferring.shapes import Evidence, Orientation, find_layout
from ggp_player.boards.inferring.statics import Statics
from ggp_player.boards.samples import SampledTurn, waiting_moves

_FEWEST_SPOTS_OF_A_PANEL = 9
_MOST_NEW_LINES = 3
"""Rows or columns that may be added to those on which pieces were seen."""
_ON_THE_BOARD = 0.7
"""Of the spots that some arguments name, those that must be known for them to be spots at all."""
_MOST_KINDS_OF_MARKER = 12
_BLANK_SHARE = 0.3
_OWNERS_SHARE = 0.8
_FEWEST_TO_CHEQUER = 16
_UPWARDS = {"north": 1, "up": 1, "south": -1, "down": -1}


def infer_board(
    rulesheet: Rulesheet, steps: Sequence[SampledTurn], states: Sequence[State]
) -> Board | None:
    """`states` are any that the `steps` do not have. The first is the initial one."""
    inference = _Inference(rulesheet, steps, states)
    return inference.board() if inference.ways else None


class _Inference:
    def __init__(
        self, rulesheet: Rulesheet, steps: Sequence[SampledTurn], states: Sequence[State]
    ) -> None:
        self._rulesheet, self._steps = rulesheet, steps
        self._states = [*states, *(step.after for step in steps)]
        self._relations = sightings_in(self._states)
        self._waiting = waiting_moves(step.legal for step in steps)
        self._games: list[tuple[set[Term], set[Move]]] = []
        """The fluents and the legal moves that each game had."""
        for step in steps:
            if step.before == states[0] or not self._games:
                self._games.append((set(step.before), set()))
            self._games[-1][0].update(step.after)
            self._games[-1][1].update(*step.legal)
        self._moves: dict[Signature, set[Move]] = defaultdict(set)
        for move in set().union(*(moves for _, moves in self._games)):
            self._moves[move.signature].add(move)
        self.ways = find_addressings(rulesheet, self._relations, set().union(*self._moves.values()))

    def board(self) -> Board:
        echoes = {
            a.signature for a, b in itertools.permutations(self.ways, 2) if self._echoes(a, b)
        }
        self._relations = {k: own for k, own in self._relations.items() if k not in echoes}
        main, *others = self.ways = [way for way in self.ways if way.signature not in echoes]
        panels = [main, *(each for each in others if self._is_another_panel(each, main))]
        panels.sort(
            key=lambda way: (-len(way.spots) if way.width != main.width else 0, way.signature)
        )
        drawn = [(way.signature[0], find_layout(way, self._evidence(way))) for way in panels]
        layout = layouts.side_by_side(drawn) if len(panels) > 1 else drawn[0][1]
        tints = self._statics.colours(layout.spots)
        board = Board(
            {" ".join(at): s._replace(tint=tints.get(at, "")) for at, s in layout.spots.items()},
            [way.layer(way.signature[0] if len(panels) > 1 else "") for way in panels],
            list(layout.labels),
            [(" ".join(one), " ".join(other)) for one, other in layout.links],
        )
        board.blanks = self._blanks(board, main)
        board.layers += list(self._markers(board)) if len(panels) == 1 else []
        self._dress(board)
        self._add_features(board)
        return board

    def _echoes(self, way: Addressing, other: Addressing) -> bool:
        """Whether a relation only notes some of another's pieces, such as the joined ones."""

        def placed(of: Addressing, sighting: list[Words]) -> set[tuple[Words, Words]]:
            end = of.start + of.width
            return {(each[of.start : end], each[: of.start] + each[end:]) for each in sighting}

        own, others = self._relations[way.signature], self._relations[other.signature]
        return (
            () not in way.pieces
            and sum(map(len, own)) < sum(map(len, others))
            and all(placed(way, a) <= placed(other, b) for a, b in zip(own, others, strict=True))
        )

    def _is_another_panel(self, way: Addressing, main: Addressing) -> bool:
        is_twin = way.width == main.width and 2 * len(way.spots) >= len(main.spots)
        is_alike = bool((way.pieces & main.pieces) - {()}) and way.is_named
        return is_alike and len(way.spots) >= _FEWEST_SPOTS_OF_A_PANEL and (is_twin or way.is_dense)

    def _evidence(self, way: Addressing) -> Evidence:
        places = way.layer().places
        games_by_spot = Counter(way.spots)
        if not way.is_dense:
            kinds = {way.signature: [way.start], **self._other_mentions(way)}
            for fluents, moves in self._games:
                games_by_spot.update(
                    {
                        words_of(term)[start : start + way.width]
                        for term in fluents | moves
                        for start in kinds.get(term.signature, ())
                    }
                )
        orientation = self._fall(way)
        if orientation:
            # Random games seldom fill a column to the top.
            declared = self._statics.declared_fluents(way.signature)
            games_by_spot.update({tuple(words[n] for n in places) for words in declared})
        orientation = orientation or self._compass(way)
        keys = {" ".join(spot) for spot in games_by_spot}
        panel_places = {place_of_panel(keys, own) for own in self._moves.values()}
        return Evidence(self._rulesheet, self._statics, games_by_spot, orientation, panel_places)

    def _other_mentions(self, way: Addressing) -> dict[Signature, list[int]]:
        """Return where moves and other fluents name spots, some of which no piece has reached."""
        instances = {kind: set(map(words_of, own)) for kind, own in self._moves.items()}
        if not way.is_named:
            instances |= {kind: set().union(*own) for kind, own in self._relations.items()}
        instances.pop(way.signature, None)
        mentions: dict[Signature, list[int]] = defaultdict(list)
        for kind, own in instances.items():
            start = 0
            while start + way.width <= kind[1]:
                spots = {words[start : start + way.width] for words in own}
                if is_mention := self._could_be_spots(spots, way):
                    mentions[kind].append(start)
                start += way.width if is_mention else 1
        return mentions

    def _could_be_spots(self, spots: set[Words], way: Addressing) -> bool:
        if way.width == 1:
            are_numbers = any(name.isdecimal() for (name,) in spots)
            return len(spots & way.spots) >= len(spots) * (1 if are_numbers else _ON_THE_BOARD)
        for names, known in zip(zip(*spots, strict=True), way.axes, strict=True):
            before, after = (ordered(self._rulesheet, each) for each in (known, known | set(names)))
            may_grow = _MOST_NEW_LINES if is_orderly(after) else 0
            if len(after) > len(before) + may_grow:
                return False
        return True

    def _fall(self, way: Addressing) -> Orientation | None:
        """Where a move names only a line, and its piece lands at one end, that end is down."""
        if way.width < 2 or way.is_named or not self._steps:
            return None
        lost = set().union(*(step.before - step.after for step in self._steps))
        if not way.is_dense and any(each.signature == way.signature for each in lost):
            return None
        first, layer = self._steps[0], way.layer()
        arrivals = [
            words_of(each) for each in first.after - first.before if each.signature == way.signature
        ]
        for arrival, move in itertools.product(arrivals, first.moves):
            spot = [arrival[place] for place in layer.places]
            for column, row in ((0, 1), (1, 0)):
                rows = ordered(self._rulesheet, way.axes[row])
                if words_of(move)[:1] == (spot[column],) and spot[row] in (rows[0], rows[-1]):
                    return Orientation(is_row_first=column == 1, is_top_down=spot[row] == rows[-1])
        return None

    def _compass(self, way: Addressing) -> Orientation:
        """A piece that goes `north` should go up the page."""
        if self._clues:
            # Runs are given in reading order.
            is_row_first = any(each.are_of_rows and each.axis == 0 for each in self._clues)
            return Orientation(is_row_first, is_top_down=True)
        if any("below" in looks.words_in(name) for name, _ in self._relations):
            return Orientation(is_row_first=True, is_top_down=True)
        if way.width != 2 or way.is_named:
            return Orientation()
        rise = [0, 0]
        order = [
            {name: n for n, name in enumerate(ordered(self._rulesheet, axis))} for axis in way.axes
        ]
        for step in self._steps:
            words = [word.key for move in step.moves for word in (Term(move.name), *move.args)]
            upwards = sum(_UPWARDS.get(word, 0) for word in words)
            for old, new in itertools.product(step.before - step.after, step.after - step.before):
                pairs = list(zip(words_of(old), words_of(new), strict=False))
                if old.signature == new.signature and len(pairs) == 3 and len(set(pairs[0])) == 1:
                    for axis, (was, now) in enumerate(pairs[1:]):
                        if was in order[axis] and now in order[axis]:
                            rise[axis] += upwards * (order[axis][now] - order[axis][was])
        is_row_first = abs(rise[0]) > abs(rise[1])
        return Orientation(is_row_first, is_top_down=rise[not is_row_first] < 0)

    def _blanks(self, board: Board, main: Addressing) -> frozenset[str]:
        """Authors write `b` for blank, unless it is black. Failing that, a board begins empty."""
        pieces = {piece for state in self._states for piece in _all(board.pieces(state))}
        if named := pieces & looks.BLANK_WORDS:
            return frozenset(named)
        roles = self._rulesheet.roles
        owners = self._owners(board) if len(roles) > 1 else {}
        is_black = "b" in owners or (not main.is_dense and "w" in pieces)
        if "b" in pieces and not is_black:
            return frozenset(["b"])
        for piece, count in Counter(_all(board.pieces(self._states[0]))).most_common(1):
            is_count = bool(set(piece) & set("123456789"))
            is_plain = not (piece in owners or is_count or looks.is_coloured(piece, roles))
            is_grid = main.is_dense and main.width > 1
            if is_grid and is_plain and count >= _BLANK_SHARE * len(board.spots):
                return frozenset([piece])
        return frozenset()

    def _markers(self, board: Board) -> Iterator[Layer]:
        """Yield the other relations that put something on the board, such as a wall or an owner."""
        main, roles = board.layers[0], self._rulesheet.roles
        occupied = [board.pieces(state).keys() for state in self._states]
        widths = {len(key.split()) for key in board.spots}
        for (name, arity), sightings in self._relations.items():
            fluents = {Term(name, map(Term, words)) for words in set().union(*sightings)}
            for width, start in itertools.product(widths, range(arity)):
                layer = Layer(name, tuple(range(start, start + width)), arity, is_main=False)
                found = [layer.read(fluent) or ("", "") for fluent in fluents]
                if name == main.relation or any(key not in board.spots for key, _ in found):
                    continue
                kinds = {piece for _, piece in found}
                stands_alone = any(
                    " ".join(words[start : start + width]) not in taken
                    for own, taken in zip(sightings, occupied, strict=True)
                    for words in own
                )
                has_colours = all(looks.is_coloured(piece, roles) for piece in kinds)
                is_rare = width == 1 and max(map(len, sightings)) <= len(roles)
                is_counter = is_rare and (arity > 1 or found[0][0].isdecimal())
                is_note = (
                    any(map(looks.is_chess_piece, kinds)) or len(kinds) > _MOST_KINDS_OF_MARKER
                )
                if (stands_alone or has_colours) and not (is_note or is_counter):
                    board.blanks |= {
                        each for each in kinds if each.split()[-1] in looks.BLANK_WORDS
                    }
                    yield layer
                    break

    def _dress(self, board: Board) -> None:
        """Give the board its style, the looks of its pieces, and the namings of its moves."""
        seen = [board.pieces(state) for state in self._states]
        pieces = {piece for each in seen for piece in _all(each)}
        shades = {board.spots[key].is_dark for each in seen for key in each}
        is_chequered = len({spot.is_dark for spot in board.spots.values()}) > 1
        if is_chequered and {board.spots[key].is_dark for key in seen[0]} == {False}:
            board.spots = {k: s._replace(is_dark=not s.is_dark) for k, s in board.spots.items()}
        board.looks = looks.choose_looks(
            pieces,
            self._rulesheet.roles,
            self._owners(board),
            at_first=set(_all(seen[0])),
            is_draughts=is_chequered and (len(shades) == 1 or self._only_slides_diagonally(board)),
        )
        changed = [board.pieces(step.before ^ step.after) for step in self._steps]

        def changes(kind: Signature, naming: Naming) -> int:
            played = zip(self._steps, changed, strict=True)
            moves = ((move, keys) for step, keys in played for move in step.moves)
            return sum(move.signature == kind and naming.key(move) in keys for move, keys in moves)

        board.namings = {
            kind: find_namings(board, own, partial(changes, kind))
            for kind, own in self._moves.items()
        }
        has_journeys = any(len(namings) > 1 for namings in board.namings.values())
        if is_chequered and has_journeys and len(board.spots) >= _FEWEST_TO_CHEQUER:
            board.style = "chequered"
        elif self._fall(self.ways[0]):
            board.style = "rack"

    def _add_features(self, board: Board) -> None:
        rulesheet, moves = self._rulesheet, set().union(*self._moves.values())
        if traits := trait_looks(rulesheet, board.looks, moves):
            board.looks = traits
        elif markers := marker_looks(board, self._steps):
            board.looks |= markers | gait_looks(board, self._journeys(board))
        if board.layers[0].panel:
            return
        board.turnings = find_turnings(rulesheet, board, self._solo_steps)
        if len(rulesheet.roles) > 1 and board.style == "wood":
            board.edges = find_edges(rulesheet, board)
        if self._clues and board.labels:
            add_clues(board, self._clues)
            board.style = "paper"
            if len(board.looks) == 1:
                board.looks = dict.fromkeys(board.looks, Look("fill", looks.COLOURS["black"]))

    def _journeys(self, board: Board) -> list[list[str]]:
        paths = (named_spots(board, move) for move in itertools.chain(*self._moves.values()))
        return [path for path in paths if len(path) > 1]

    def _only_slides_diagonally(self, board: Board) -> bool:
        journeys = [{board.spots[key].is_dark for key in path} for path in self._journeys(board)]
        return bool(journeys) and all(len(shades) == 1 for shades in journeys)

    @cached_property
    def _statics(self) -> Statics:
        return Statics(self._rulesheet)

    @cached_property
    def _clues(self) -> list[Clues]:
        is_a_puzzle = len(self._rulesheet.roles) == 1 and self.ways[0].width == 2
        layer = self.ways[0].layer()
        return find_clues(self._rulesheet, self._statics, layer) if is_a_puzzle else []

    @cached_property
    def _solo_steps(self) -> list[tuple[int, SampledTurn]]:
        """The steps in which one role did more than wait, with its seat."""
        busy = [
            ([seat for seat, move in enumerate(step.moves) if move not in self._waiting], step)
            for step in self._steps
        ]
        return [(seats[0], step) for seats, step in busy if len(seats) == 1]

    def _owners(self, board: Board) -> dict[str, int]:
        """A piece is that role's whose moves bring it to new spots. Roles of one colour are one."""
        colours = looks.role_colours(self._rulesheet.roles)
        bringers: dict[str, Counter[int]] = defaultdict(Counter)
        for seat, step in self._solo_steps:
            for piece in _all(board.pieces(step.after - step.before)):
                bringers[piece][colours.index(colours[seat])] += 1
        leaders = {piece: counts.most_common(1)[0] for piece, counts in bringers.items()}
        return {
            piece: seat
            for piece, (seat, count) in leaders.items()
            if count >= _OWNERS_SHARE * bringers[piece].total() and piece not in self._for_anyone
        }

    @cached_property
    def _for_anyone(self) -> set[str]:
        """The words in moves that every role may make, such as a piece from a common stock."""
        seats = range(len(self._rulesheet.roles))
        legal = (set().union(*(step.legal[seat] for step in self._steps)) for seat in seats)
        common = set.intersection(*legal) if len(seats) > 1 else ()
        words = {word for move in common for word in words_of(move)}
        return words - set().union(*self.ways[0].axes)


def _all(pieces: Pieces) -> Iterator[str]:
    return itertools.chain(*pieces.values())

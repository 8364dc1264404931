"""Moves and fluents. Terms go as nested lists: `(mark 1 2)` is ["mark", "1", "2"]."""

from collections.abc import Callable
from typing import Any

from gdl import Move, Term
from ggp_player.boards.clicks import Clicks, picked_piece
from ggp_player.boards.presenter import Presenter
from ggp_player.boards.wording.names import capitalised, in_words, spoken
from ggp_player.match.state import Position
from ggp_player.web.previews import NO_PREVIEWS
from ggp_player.web.session import PlaySession
from ggp_player.web.views.picture import move_picture, turning

Json = dict[str, Any]

_ONLY_A_BUTTON = Clicks([], needs_button=True)


def spelled(term: Term) -> Json:
    return {"text": str(term), "term": _nested(term) if term.args else [term.key]}


def writer(
    presenter: Presenter, position: Position, seat: int, after: Position | None = None
) -> Callable[[Move], Json]:
    """Return what describes a seat's moves in a position. Only with `after` are checks marked."""
    outcome = (lambda _: (after.state, after.goals)) if after else None
    notation = presenter.presentation.notation.among(position.state, position.legal, outcome)
    legal = position.legal[seat] if position.legal else ()
    return lambda move: (
        spelled(move) | {"written": presenter.phrase(move, legal, notation, position.state)}
    )


def played(session: PlaySession) -> list[Json]:
    """List the moves that are more than waiting."""
    match, presenter = session.match, session.presenter
    board = presenter.board
    turns = zip(match.history, match.positions, match.positions[1:], strict=False)
    return [
        {"turn": turn, "seat": seat, **writer(presenter, before, seat, after)(move)}
        | {"picture": board and move_picture(presenter, move, picked_piece(board, move))}
        for turn, (moves, before, after) in enumerate(turns, start=1)
        for seat, move in enumerate(moves)
        if session.is_asked(seat, before)
    ]


def seen(session: PlaySession, seat: int) -> list[Json]:
    """List one role's own moves, and those of its percepts that are news, and not on the board."""
    presenter, entries = session.presenter, []
    for turn, (move, percepts, _) in enumerate(session.match.sights(seat), start=1):
        place = {"turn": turn, "seat": seat}
        if move and move not in presenter.waiting:
            entries.append(place | writer(presenter, session.shown_position(turn - 1), seat)(move))
        before, known = (session.shown_position(each).state for each in (turn - 1, turn))
        drawn = known.difference(presenter.board.read(known)[1]) if presenter.board else set()
        news = []
        for percept in (each for each in percepts if each not in drawn | (before & known)):
            if deed := presenter.deed_in(percept):
                if deed[0] != seat and deed[1] not in presenter.waiting:
                    describe = writer(presenter, session.shown_position(turn - 1), deed[0])
                    entries.append({"turn": turn, "seat": deed[0]} | describe(deed[1]))
            elif not presenter.tells_the_turn(percept):
                details = " ".join(map(in_words, percept.args))
                news.append(spoken(percept.name) + (details and f": {details}"))
        if text := capitalised(", ".join(news)):
            entries.append(place | {"text": text, "term": ["sees"], "written": text})
    return entries


def asked(session: PlaySession, position: Position) -> Json | None:
    """Return the moves among which a person must choose, and how each is made on the board."""
    if not session.awaited:
        return None
    seat, presenter = session.awaited[0], session.presenter
    previews, legal = session.previews or NO_PREVIEWS, position.legal[seat]
    describe = writer(presenter, position, seat)

    def entry(move: Move) -> Json:
        clicks, board = previews.clicks.get(move, _ONLY_A_BUTTON), presenter.board
        return describe(move) | {
            "paths": clicks.paths,
            "column": list(clicks.column),
            "needsButton": clicks.needs_button,
            "isJump": move in previews.jumps,
            "picture": move_picture(presenter, move, clicks.piece),
            "card": presenter.tabletop and presenter.tabletop.card_played(move),
            "turn": board and clicks.turn and turning(board, clicks.turn),
            "gain": previews.gains.get(move),
        }

    wanted = presenter.wanted(legal, position.state)
    return {"seat": seat, "wanted": wanted, "moves": list(map(entry, legal))}


def _nested(term: Term) -> Any:
    return [term.functor, *map(_nested, term.args)] if term.args else term.key

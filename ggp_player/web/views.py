"""A session as the page sees it. Terms go as nested lists: `(mark 1 2)` is ["mark", "1", "2"]."""

import contextlib
from typing import Any, NamedTuple

import gdl
from gdl import Move, State, Term
from ggp_player.analysis.review_page import review_panel
from ggp_player.boards import svg
from ggp_player.boards.board import SIDES
from ggp_player.boards.declared import description_of
from ggp_player.boards.notation import Notation
from ggp_player.boards.presenter import Presenter, Turn, by_relation
from ggp_player.match.state import Position
from ggp_player.players.stored import stored_label
from ggp_player.records.match_record import describe_search
from ggp_player.thinking.answer import describe_effort
from ggp_player.web.seats import specialists
from ggp_player.web.session import PlaySession, Previews, would_know_secrets

Json = dict[str, Any]

_FEWEST_VISITS = 20
"""Of the best move, for its value to be shown as a confidence."""


class _Shown(NamedTuple):
    """All of a match that goes into a view."""

    position: Position
    before: State
    last: Turn | None
    played: list[Json]


def _whole_truth(session: PlaySession, turn: int) -> _Shown:
    positions, history = session.match.positions, session.match.history
    before = positions[max(turn - 1, 0)].state
    last = (before, history[turn - 1]) if turn else None
    return _Shown(positions[turn], before, last, _played(session))


def _own_view(session: PlaySession, seat: int, turn: int) -> _Shown:
    """Of the truth, this has only the person's legal moves, which follow from what was seen."""
    known, match = session.known or [frozenset()], session.match
    before, state = (known[min(max(each, 0), len(known) - 1)] for each in (turn - 1, turn))
    legal = tuple(own * (each == seat) for each, own in enumerate(match.positions[turn].legal))
    played = []
    for number, (move, percepts, _) in enumerate(match.sights(seat), start=1):
        place = {"turn": number, "seat": seat}
        if move and move not in session.presenter.waiting:
            played.append(place | _move(session.presenter, move))
        if percepts:
            text = ", ".join(_move(session.presenter, each)["written"] for each in percepts)
            played.append(place | {"text": text, "term": ["sees"], "written": f"sees {text}"})
    return _Shown(Position(state, legal), before, None, played)


def view_of(session: PlaySession, turn: int | None = None) -> Json:
    """Show the position after `turn` turns, or the present one. Hold `session.changed`."""
    match, turns = session.match, len(session.match.history)
    turn = turns if turn is None else min(max(turn, 0), turns)
    seat, is_live = session.seat_in_fog, turn == turns
    shown = _whole_truth(session, turn) if seat is None else _own_view(session, seat, turn)
    position, before, played = shown.position, shown.before, shown.played
    earlier = [entry for entry in played if entry["turn"] <= turn]
    presenter, limit = session.presenter, session.presenter.move_limit
    inferred = presenter.board and description_of(presenter.board)
    hint = session.hint
    can_go_back = not would_know_secrets(match.rulesheet, session.specs)
    return {
        "id": session.id,
        "version": session.version,
        "stamp": session.stamp,
        "game": match.record.game_name,
        "title": presenter.title if match.presentation.about.title else "",
        "rules": match.presentation.about.rules,
        "board": match.presentation.board or inferred,
        "picture": _picture(session, position.state, shown.last),
        "facts": presenter.facts(position.state),
        "allFacts": None if match.presentation.board else by_relation(sorted(position.state)),
        "moveLimit": limit,
        "turn": turn,
        "turns": turns,
        "specialists": specialists(match.rulesheet),
        "seats": _seats(session, position),
        "fluents": [_spelled(fluent) for fluent in sorted(position.state)],
        "fluentsBefore": [_spelled(fluent) for fluent in sorted(before)],
        "played": played,
        "lastMoves": [entry for entry in earlier if entry["turn"] == earlier[-1]["turn"]],
        "asked": _asked(session) if is_live else None,
        "search": _search(session, turn, is_live) if seat is None else None,
        "hint": hint
        and _searched(presenter, describe_search(hint, 0)) | _move(presenter, hint.move),
        "result": _result(session, turn),
        "isOver": position.goals is not None,
        "isStuck": position.goals is None and not match.positions[turn].is_playable,
        "isHidden": match.rulesheet.is_hidden,
        "isInFog": seat is not None,
        "isPaused": session.is_paused,
        "activity": session.activity if seat is None or session.wants_hint else "",
        "notice": session.notice,
        "canGoBack": can_go_back,
        "canUndo": can_go_back and session.undo_turn is not None,
        "canWatch": session.log is not None and seat is None,
        "series": session.series and session.series.tally(_player_seats(session)),
        "isFinished": session.is_over,
        "review": _review(session),
        "isReviewing": session.wants_review,
    }


def _nested(term: Term) -> Any:
    return [term.functor, *map(_nested, term.args)] if term.args else term.key


def _spelled(term: Term) -> Json:
    return {"text": str(term), "term": _nested(term) if term.args else [term.key]}


def _move(presenter: Presenter, move: Move, notation: Notation | None = None) -> Json:
    """`(place d 3)` reads as `place d 3`, unless the game has a notation."""
    written = notation.write(move) if notation else presenter.write(move)
    is_kif_list = written == str(move) and move.args
    return _spelled(move) | {"written": written[1:-1] if is_kif_list else written}


def _player_seats(session: PlaySession) -> list[int]:
    return [session.presenter.roles.index(role) for role in session.presenter.players]


def _picture(session: PlaySession, state: State, last: Turn | None) -> Json | None:
    """The board as SVG, and where on it each spot lies, in shares of its width and height."""
    match, presenter = session.match, session.presenter
    if not presenter.board or "script" in (match.presentation.board or {}):
        return None
    drawing, board = presenter.svg(state, last), presenter.board
    frame, pieces = svg.frame_of(board), board.pieces(state)
    spots, touched = [], presenter.touched(last, state)
    for key, spot in board.spots.items():
        left, top, width, height = svg.box_of(spot)
        across, down = (left - frame.left) / frame.width, (top - frame.top) / frame.height
        box = across, down, width / frame.width, height / frame.height
        standing = [each for each in pieces.get(key, []) if board.look(each).shape not in SIDES]
        spots.append(
            {
                "key": key,
                "box": [round(each, 5) for each in box],
                "shape": "point" if board.style == "rack" else spot.shape,
                "pieces": standing,
                "isLast": key in touched,
            }
        )
    return {"svg": drawing, "width": frame.width, "height": frame.height, "spots": spots}


def _result(session: PlaySession, turn: int) -> str | None:
    state, _, goals, _ = session.match.positions[turn]
    people = [seat for seat, spec in enumerate(session.match.record.players) if spec == "human"]
    you = people[0] if len(people) == 1 else None
    return (goals and session.presenter.result(state, goals, you)) or None


def _review(session: PlaySession) -> Json | None:
    if not (review := session.review):
        return None
    panel = review_panel(review, session.presenter)
    return review.to_json() | {"progress": review.progress, "html": panel}


def _seats(session: PlaySession, position: Position) -> list[Json]:
    match, is_open = session.match, session.seat_in_fog is None
    scores = match.presentation.scores(match.rulesheet, position.state) if is_open else None
    is_playable = position.is_playable if is_open else True
    seats = []
    for seat, (spec, written) in enumerate(zip(session.specs, match.record.players, strict=True)):
        is_stand_in = spec.is_human and written != str(spec)
        seats.append(
            {
                "role": match.record.roles[seat],
                "spec": spec.label,
                "player": stored_label(written) if is_stand_in else spec.label,
                "isChance": seat == match.rulesheet.chance_role and spec.is_random,
                "isToMove": is_playable
                and bool(position.legal[seat])
                and session.is_asked(seat, position),
                "score": scores[seat] if scores else None,
                "goal": position.goals[seat] if position.goals else None,
            }
        )
    return seats


def _played(session: PlaySession) -> list[Json]:
    """List the moves that are more than waiting."""
    match = session.match

    def notation(before: Position, after: Position) -> Notation:
        outcome = after.state, after.goals
        return match.presentation.notation.among(before.state, before.legal, lambda _: outcome)

    turns = zip(match.history, match.positions, match.positions[1:], strict=False)
    return [
        {"turn": turn, "seat": seat, **_move(session.presenter, move, notation(before, after))}
        for turn, (moves, before, after) in enumerate(turns, start=1)
        for seat, move in enumerate(moves)
        if session.is_asked(seat, before)
    ]


def _asked(session: PlaySession) -> Json | None:
    if not session.awaited:
        return None
    seat, (clicks, gains) = session.awaited[0], session.previews or Previews({}, {})
    moves, position = [], session.match.position
    notation = session.match.presentation.notation.among(position.state, position.legal)
    for move in position.legal[seat]:
        paths, column, needs_button, *_ = clicks.get(move, ([], (), True))
        how = {"paths": paths, "column": list(column), "needsButton": needs_button}
        moves.append(_move(session.presenter, move, notation) | how | {"gain": gains.get(move)})
    return {"seat": seat, "moves": moves}


def _search(session: PlaySession, turn: int, is_live: bool) -> Json | None:
    """Return what a computer is thinking, or else last thought. It thinks after people move."""
    presenter = session.presenter
    if is_live and session.thought:
        seat, decision = session.thought
        return _searched(presenter, describe_search(decision, 0)) | {"seat": seat}
    for searches in reversed(session.match.record.searches[:turn]):
        for seat, search in enumerate(searches[: len(session.specs)]):
            if isinstance(search.get("confidence"), int | float):
                return _searched(presenter, search) | {"seat": seat}
    return None


def _searched(presenter: Presenter, search: Json) -> Json:
    """A few playouts say nothing yet. The entry may come from anybody's record."""
    best: list[Json] = []
    effort = ""
    with contextlib.suppress(gdl.GdlError, LookupError, TypeError, ValueError, AttributeError):
        for each in search["bestMoves"]:
            written = _move(presenter, gdl.parse_term(each["move"]))["written"]
            is_proven = bool(search.get("isProven")) and not best
            value = each["value"] if is_proven or not 0 < each["visits"] < _FEWEST_VISITS else None
            best.append(each | {"written": written, "value": value, "isProven": is_proven})
        effort = describe_effort(search.get("activity", ""), search["playouts"], search["nodes"])
    if best and best[0]["value"] is None:
        search = search | {"confidence": None}
    return search | {"bestMoves": best, "effort": effort}

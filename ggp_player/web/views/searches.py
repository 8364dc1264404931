"""What searches have found: a computer's for its move, a hint's, and an analysis's."""

import contextlib

import gdl
from ggp_player.players.answering import VISITS_FOR_CHANCES
from ggp_player.records.match_record import describe_search
from ggp_player.thinking.answer import Activity, Answer, describe_effort
from ggp_player.web.session import PlaySession
from ggp_player.web.views.moves import Json, writer

_MOVES_SHOWN = 4
_FEWEST_VISITS = 20
"""Of the best move, for its value to be shown as a confidence."""


def advice(session: PlaySession, answer: Answer | None, turn: int) -> Json | None:
    """`values` has what each role can expect. The first move's description stands at the top."""
    if answer is None:
        return None
    seat = session.presenter.roles.index(answer.role)
    describe = writer(session.presenter, session.shown_position(turn), seat)
    has_policy = answer.activity == Activity.JUDGING
    best = [
        describe(each.move)
        | {"move": str(each.move), "visits": each.visits, "value": each.value}
        | {"isProven": each.proven, "chance": None if has_policy else each.chance}
        for each in answer.moves[:_MOVES_SHOWN]
    ]
    return describe(answer.moves[0].move) | {
        "seat": seat,
        "confidence": answer.value,
        "isProven": answer.proven,
        "values": [each.value for each in answer.prospects],
        "bestMoves": best,
        "effort": describe_effort(answer.activity, answer.playouts, answer.nodes),
    }


def last_search(session: PlaySession, turn: int) -> Json | None:
    """Return what a computer is thinking, or else last thought. It thinks after people move."""
    if turn == len(session.match.history) and session.thought:
        seat, decision = session.thought
        return _searched(session, describe_search(decision, 0), seat, turn)
    for before, searches in reversed(list(enumerate(session.match.record.searches[:turn]))):
        for seat, search in enumerate(searches[: len(session.specs)]):
            if isinstance(search.get("confidence"), int | float):
                return _searched(session, search, seat, before)
    return None


def _searched(session: PlaySession, search: Json, seat: int, turn: int) -> Json:
    """A few playouts say nothing yet. The entry may come from anybody's record."""
    describe = writer(session.presenter, session.match.positions[turn], seat)
    is_balanced = search.get("activity") == Activity.BALANCING
    best: list[Json] = []
    effort = ""
    with contextlib.suppress(gdl.GdlError, LookupError, TypeError, ValueError, AttributeError):
        for each in search["bestMoves"]:
            is_proven = bool(search.get("isProven")) and not best
            is_known = is_proven or is_balanced or not 0 < each["visits"] < _FEWEST_VISITS
            best.append(
                each
                | describe(gdl.parse_term(each["move"]))
                | {"value": each["value"] if is_known else None, "isProven": is_proven}
                | {"chance": each["visits"] / VISITS_FOR_CHANCES if is_balanced else None}
            )
        effort = describe_effort(search.get("activity", ""), search["playouts"], search["nodes"])
    if best and best[0]["value"] is None:
        search = search | {"confidence": None}
    return search | {"bestMoves": best, "effort": effort, "seat": seat}

"""The whole view of a match."""

from typing import NamedTuple

from gdl import State
from ggp_player.analysis.review_page import review_panel
from ggp_player.boards.declared import description_of
from ggp_player.boards.inferring.looks import role_colours
from ggp_player.boards.presenter import Turn, by_relation
from ggp_player.match.state import Position
from ggp_player.players.stored import stored_label
from ggp_player.web.levels import levels
from ggp_player.web.seats import specialists
from ggp_player.web.session import PlaySession, would_know_secrets
from ggp_player.web.views import moves, searches
from ggp_player.web.views.moves import Json
from ggp_player.web.views.picture import picture, pieces_among


class _Shown(NamedTuple):
    """All of a match that goes into a view."""

    position: Position
    before: State
    last: Turn | None
    played: list[Json]


def _shown(session: PlaySession, turn: int) -> _Shown:
    position, before = session.shown_position(turn), session.shown_position(max(turn - 1, 0)).state
    if (seat := session.seat_in_fog) is not None:
        return _Shown(position, before, None, moves.seen(session, seat))
    last = (before, session.match.history[turn - 1]) if turn else None
    return _Shown(position, before, last, moves.played(session))


def view_of(session: PlaySession, turn: int | None = None) -> Json:
    """Show the position after `turn` turns, or the present one. Hold `session.changed`."""
    match, turns = session.match, len(session.match.history)
    turn = turns if turn is None else min(max(turn, 0), turns)
    seat, is_live = session.seat_in_fog, turn == turns
    shown = _shown(session, turn)
    earlier = [entry for entry in shown.played if entry["turn"] <= turn]
    presenter, position = session.presenter, shown.position
    can_go_back = not would_know_secrets(match.rulesheet, session.specs)
    players = [presenter.roles.index(role) for role in presenter.players]
    return _position(session, shown) | {
        "id": session.id,
        "version": session.version,
        "stamp": session.stamp,
        "game": match.record.game_name,
        "title": presenter.title if match.presentation.about.title else "",
        "rules": match.presentation.about.rules,
        "moveLimit": presenter.move_limit,
        "playClock": match.record.play_clock,
        "turn": turn,
        "turns": turns,
        "specialists": specialists(match.rulesheet),
        "levels": [each._asdict() for each in levels(match.rulesheet)],
        "seats": _seats(session, position),
        "played": shown.played,
        "lastMoves": [entry for entry in earlier if entry["turn"] == earlier[-1]["turn"]],
        "asked": moves.asked(session, position) if is_live else None,
        "search": searches.last_search(session, turn) if seat is None else None,
        "hint": searches.advice(session, session.hint, turns),
        "analysis": searches.advice(session, session.analyses.get(turn), turn),
        "canAnalyse": session.can_analyse(turn),
        "isAnalysing": session.turn_to_analyse == turn,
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
        "series": session.series and session.series.tally(players),
        "partOf": session.part_of and session.part_of._asdict(),
        "isFinished": session.is_over,
        "review": _review(session),
        "isReviewing": session.wants_review,
    }


def _position(session: PlaySession, shown: _Shown) -> Json:
    presenter, (state, _, goals, _) = session.presenter, shown.position
    people = [seat for seat, spec in enumerate(session.match.record.players) if spec == "human"]
    you = people[0] if len(people) == 1 else session.seat_in_fog
    ending = presenter.ending(state, goals, you, shown.last) if goals else None
    facts = presenter.facts(state, shows_points=session.seat_in_fog is None)
    declared = presenter.presentation.board
    return {
        "you": you,
        "board": declared or (presenter.board and description_of(presenter.board)),
        "picture": picture(presenter, state, shown.last, ending.spots if ending else (), you),
        "facts": facts,
        "pieces": pieces_among(presenter, facts),
        "allFacts": by_relation(sorted(state)),
        "unit": presenter.unit,
        "fluents": list(map(moves.spelled, sorted(state))),
        "fluentsBefore": list(map(moves.spelled, sorted(shown.before))),
        "result": ending and str(ending),
        "ending": ending and {"headline": ending.headline, "reason": ending.reason},
    }


def _review(session: PlaySession) -> Json | None:
    if not (review := session.review):
        return None
    panel = review_panel(review, session.presenter)
    return review.to_json() | {"progress": review.progress, "html": panel}


def _seats(session: PlaySession, position: Position) -> list[Json]:
    match, is_open = session.match, session.seat_in_fog is None
    points = session.presenter.points(position.state) if is_open else None
    is_playable = position.is_playable if is_open else True
    seats, colours = [], role_colours(session.presenter.roles)
    for seat, (spec, written) in enumerate(zip(session.specs, match.record.players, strict=True)):
        is_stand_in = spec.is_human and written != str(spec)
        seats.append(
            {
                "role": match.record.roles[seat],
                "colour": colours[seat],
                "spec": spec.label,
                "player": stored_label(written) if is_stand_in else spec.label,
                "isChance": seat == match.rulesheet.chance_role and spec.is_random,
                "isToMove": is_playable
                and bool(position.legal[seat])
                and session.is_asked(seat, position),
                "isTimed": spec.is_timed,
                "isThinking": is_open and seat == session.thinking,
                "score": points[seat] if points else None,
                "goal": position.goals[seat] if position.goals else None,
            }
        )
    return seats

"""A session as the page sees it. Terms go as nested lists: `(mark 1 2)` is ["mark", "1", "2"]."""

from collections.abc import Sequence
from typing import Any

from gdl import Move, Term
from ggp_player.match.record import describe_search
from ggp_player.web.seats import specialists
from ggp_player.web.session import PlaySession

Json = dict[str, Any]


def view_of(session: PlaySession, turn: int | None = None) -> Json:
    """Show the position after `turn` turns, or the present one. Hold `session.changed`."""
    match, turns = session.match, len(session.match.history)
    turn = turns if turn is None else min(max(turn, 0), turns)
    position, is_live = match.positions[turn], turn == turns
    before, played = match.positions[max(turn - 1, 0)].state, _played(session)
    earlier = [entry for entry in played if entry["turn"] <= turn]
    return {
        "id": session.id,
        "version": session.version,
        "stamp": session.stamp,
        "game": match.record.game_name,
        "board": session.board,
        "turn": turn,
        "turns": turns,
        "specialists": specialists(match.rulesheet),
        "seats": _seats(session, turn),
        "fluents": [_spelled(fluent) for fluent in sorted(position.state)],
        "fluentsBefore": [_spelled(fluent) for fluent in sorted(before)],
        "played": played,
        "lastMoves": [entry for entry in earlier if entry["turn"] == earlier[-1]["turn"]],
        "asked": _asked(session) if is_live else None,
        "search": _search(session, turn, is_live),
        "hint": describe_search(session.hint, 0) | _spelled(session.hint.move)
        if session.hint
        else None,
        "isOver": position.goals is not None,
        "isStuck": position.goals is None and not position.is_playable,
        "isPaused": session.is_paused,
        "activity": session.activity,
        "notice": session.notice,
        "canUndo": session.undo_turn is not None,
        "canWatch": session.log is not None,
        "series": _series(session),
    }


def _nested(term: Term) -> Any:
    return [term.functor, *map(_nested, term.args)] if term.args else term.key


def _spelled(term: Term) -> Json:
    return {"text": str(term), "term": _nested(term) if term.args else [term.key]}


def _seats(session: PlaySession, turn: int) -> list[Json]:
    match, position = session.match, session.match.positions[turn]
    scores = match.presentation.scores(match.rulesheet, position.state)
    seats = []
    for seat, (spec, written) in enumerate(zip(session.specs, match.record.players, strict=True)):
        is_stand_in = spec.is_human and written != str(spec)
        seats.append(
            {
                "role": match.record.roles[seat],
                "spec": spec.label,
                "player": written.partition(":c=")[0] if is_stand_in else spec.label,
                "isChance": seat == match.rulesheet.chance_role and spec.is_random,
                "isToMove": position.is_playable and session.is_asked(seat, position),
                "score": scores[seat] if scores else None,
                "goal": position.goals[seat] if position.goals else None,
            }
        )
    return seats


def _played(session: PlaySession) -> list[Json]:
    """List the moves that are more than waiting."""
    return [
        {"turn": turn, "seat": seat, **_spelled(move)}
        for turn, (moves, before) in enumerate(
            zip(session.match.history, session.match.positions, strict=False), start=1
        )
        for seat, move in enumerate(moves)
        if session.is_asked(seat, before)
    ]


def _asked(session: PlaySession) -> Json | None:
    if not session.awaited:
        return None
    seat, gains = session.awaited[0], session.gains or dict[Move, float]()
    legal = session.match.position.legal[seat]
    return {"seat": seat, "moves": [_spelled(move) | {"gain": gains.get(move)} for move in legal]}


def _search(session: PlaySession, turn: int, is_live: bool) -> Json | None:
    """Return what a computer is thinking, or else last thought. It thinks after people move."""
    if is_live and session.thought:
        return describe_search(session.thought[1], 0) | {"seat": session.thought[0]}
    for searches in reversed(session.match.record.searches[:turn]):
        for seat, search in enumerate(searches[: len(session.specs)]):
            if isinstance(search.get("confidence"), int | float):
                return {**search, "seat": seat}
    return None


def _series(session: PlaySession) -> Json | None:
    """Tally the games in a row. A draw is a shared first place; a lone player has only means."""
    if session.games == 1:
        return None
    results = session.earlier_games + [session.result] * session.match.record.is_completed
    seats = [
        seat for seat in range(len(session.specs)) if seat != session.match.rulesheet.chance_role
    ]
    tally = []
    for seat in seats:
        rivals = [other for other in seats if other != seat]
        leads = [goals[seat] - max((goals[r] for r in rivals), default=0) for goals, _ in results]
        counts = {
            "wins": sum(lead > 0 for lead in leads),
            "draws": sum(lead == 0 for lead in leads),
            "losses": sum(lead < 0 for lead in leads),
        }
        means = {
            "meanGoal": _mean([goals[seat] for goals, _ in results]),
            "meanScore": _mean([scores[seat] for _, scores in results if scores]),
        }
        tally.append({"seat": seat, **means, **(counts if rivals else {})})
    return {"games": session.games, "played": len(results), "tally": tally}


def _mean(numbers: Sequence[float]) -> float | None:
    return sum(numbers) / len(numbers) if numbers else None

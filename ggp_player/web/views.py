"""A table as the page sees it. Terms go as nested lists: `(mark 1 2)` is ["mark", "1", "2"]."""

from collections.abc import Sequence
from typing import Any

from gdl import Move, Term
from ggp_player.match.record import describe_search
from ggp_player.web.seats import HUMAN, specialists
from ggp_player.web.table import Table

Json = dict[str, Any]


def view_of(table: Table, turn: int | None = None) -> Json:
    """Show the position after `turn` turns, or the present one. Hold `table.changed`."""
    match, turns = table.match, len(table.match.history)
    turn = turns if turn is None else min(max(turn, 0), turns)
    position, is_live = match.positions[turn], turn == turns
    before, played = match.positions[max(turn - 1, 0)].state, _played(table)
    earlier = [entry for entry in played if entry["turn"] <= turn]
    return {
        "id": table.id,
        "version": table.version,
        "stamp": table.stamp,
        "game": match.record.game_name,
        "board": table.board,
        "turn": turn,
        "turns": turns,
        "specialists": specialists(match.rulesheet),
        "seats": _seats(table, turn),
        "fluents": [_spelled(fluent) for fluent in sorted(position.state)],
        "fluentsBefore": [_spelled(fluent) for fluent in sorted(before)],
        "played": played,
        "lastMoves": [entry for entry in earlier if entry["turn"] == earlier[-1]["turn"]],
        "asked": _asked(table) if is_live else None,
        "search": _search(table, turn, is_live),
        "hint": describe_search(table.hint, 0) | _spelled(table.hint.move) if table.hint else None,
        "isOver": position.goals is not None,
        "isStuck": position.goals is None and not position.is_playable,
        "isPaused": table.is_paused,
        "activity": table.activity,
        "notice": table.notice,
        "canUndo": table.undo_turn is not None,
        "canWatch": table.log is not None,
        "series": _series(table),
    }


def _nested(term: Term) -> Any:
    return [term.functor, *map(_nested, term.args)] if term.args else term.key


def _spelled(term: Term) -> Json:
    return {"text": str(term), "term": _nested(term) if term.args else [term.key]}


def _seats(table: Table, turn: int) -> list[Json]:
    match, position = table.match, table.match.positions[turn]
    scores = match.presentation.scores(match.rulesheet, position.state)
    seats = []
    for seat, (spec, written) in enumerate(zip(table.specs, match.record.players, strict=True)):
        is_stand_in = spec == HUMAN and written != str(HUMAN)
        seats.append(
            {
                "role": match.record.roles[seat],
                "spec": spec.label,
                "player": written.partition(":c=")[0] if is_stand_in else spec.label,
                "isChance": seat == match.rulesheet.chance_role and spec.name == "random",
                "isToMove": position.is_playable and table.is_asked(seat, position),
                "score": scores[seat] if scores else None,
                "goal": position.goals[seat] if position.goals else None,
            }
        )
    return seats


def _played(table: Table) -> list[Json]:
    """List the moves that are more than waiting."""
    return [
        {"turn": turn, "seat": seat, **_spelled(move)}
        for turn, (moves, before) in enumerate(
            zip(table.match.history, table.match.positions, strict=False), start=1
        )
        for seat, move in enumerate(moves)
        if table.is_asked(seat, before)
    ]


def _asked(table: Table) -> Json | None:
    if not table.awaited:
        return None
    seat, gains = table.awaited[0], table.gains or dict[Move, float]()
    legal = table.match.position.legal[seat]
    return {"seat": seat, "moves": [_spelled(move) | {"gain": gains.get(move)} for move in legal]}


def _search(table: Table, turn: int, is_live: bool) -> Json | None:
    """Return what a computer is thinking, or else last thought. It thinks after people move."""
    if is_live and table.thought:
        return describe_search(table.thought[1], 0) | {"seat": table.thought[0]}
    for searches in reversed(table.match.record.searches[:turn]):
        for seat, search in enumerate(searches[: len(table.specs)]):
            if isinstance(search.get("confidence"), int | float):
                return {**search, "seat": seat}
    return None


def _series(table: Table) -> Json | None:
    """A draw is a shared first place. One who plays alone has only a mean."""
    if table.series.games == 1:
        return None
    results = table.series.results + [table.match.result] * table.match.record.is_completed
    seats = [seat for seat in range(len(table.specs)) if seat != table.match.rulesheet.chance_role]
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
    return {"games": table.series.games, "played": len(results), "tally": tally}


def _mean(numbers: Sequence[float]) -> float | None:
    return sum(numbers) / len(numbers) if numbers else None

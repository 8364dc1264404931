"""The routes of a match."""

from typing import Any

from flask import Flask, Response, jsonify, redirect, request
from flask.typing import ResponseReturnValue

from ggp_player.analysis.questions import explain
from ggp_player.errors import UsageError
from ggp_player.match.master import fill_seats
from ggp_player.web.routes.bodies import body, field, players
from ggp_player.web.session import PlaySession
from ggp_player.web.store import SessionStore
from ggp_player.web.views.match import view_of

_LONGEST_WAIT, _PREVIEW_WAIT = 20.0, 3.0


def add_matches(app: Flask, store: SessionStore) -> None:
    @app.get("/api/matches/<session_id>")
    def look(session_id: str) -> ResponseReturnValue:
        """With `after`, wait for a version other than that."""
        session, after = store.find(session_id), request.args.get("after", type=int)
        with session.changed:
            session.changed.wait_for(lambda: session.version != after, _LONGEST_WAIT)
        return _view(session, request.args.get("turn", type=int))

    @app.post(
        "/api/matches/<session_id>/<any(move, hint, analyse, clock, pause, next, review):action>"
    )
    def act(session_id: str, action: str) -> ResponseReturnValue:
        session = store.find(session_id)
        with session.changed:
            if action == "move":
                session.move(field("stamp", str), field("seat", int), field("move", str))
            elif action == "hint":
                session.ask_for_hint(field("stamp", str))
            elif action == "analyse":
                session.ask_for_analysis(field("turn", int))
            elif action == "clock":
                session.set_clock(body().get("playClock"))
            elif action == "next":
                session.ask_for_next_game()
            elif action == "pause":
                session.pause(field("paused", bool))
            else:
                session.ask_for_review(not field("stop", bool, False))
            return view_of(session)

    @app.post("/api/matches/<session_id>/undo")
    def undo(session_id: str) -> ResponseReturnValue:
        session = store.find(session_id)
        with session.changed:
            turn = session.turn_to_undo(field("stamp", str))
            if not session.is_over:
                session.go_back_to(turn)
                return view_of(session)
        return _view(store.branch(session, turn))

    @app.post("/api/matches/<session_id>/players")
    def change_players(session_id: str) -> ResponseReturnValue:
        """After the end they begin the game anew, unless a series goes on."""
        session = store.find(session_id)
        specs = fill_seats(session.match.rulesheet, players(store.allowed))
        with session.changed:
            if not session.is_over or (session.series and session.series.has_more):
                session.change_players(specs)
                return view_of(session)
        return _view(store.branch(session, field("turn", int, 0), specs))

    @app.post("/api/matches/<session_id>/branch")
    def branch(session_id: str) -> ResponseReturnValue:
        return _view(store.branch(store.find(session_id), field("turn", int)))

    @app.get("/api/matches/<session_id>/why")
    def why(session_id: str) -> ResponseReturnValue:
        """The turn that followed, if any, serves for `does` and `next`."""
        session = store.find(session_id)
        with session.changed:
            session.check_not_in_fog("an explanation")
            match, turns = session.match, len(session.match.history)
            turn = min(max(request.args.get("turn", turns, type=int), 0), turns)
            position, moves = match.positions[turn], match.history[turn] if turn < turns else None
        question = request.args.get("atom", "")
        return explain(match.rulesheet, position.state, position.legal, question, moves).to_json()

    @app.get("/api/matches/<session_id>/record")
    def download(session_id: str) -> Response:
        session = store.find(session_id)
        with session.changed:
            session.check_not_in_fog("the record")
            record = session.match.record
            response = jsonify(record.to_json())
        response.headers.set(
            "Content-Disposition", "attachment", filename=f"{record.match_id}.json"
        )
        return response

    @app.get("/api/matches/<session_id>/search")
    def watch(session_id: str) -> ResponseReturnValue:
        session = store.find(session_id)
        session.check_not_in_fog("the other's search")
        if (log := session.log) is None:
            raise UsageError("no player in this match has searched")
        return redirect(store.viewer.show(log))


def _view(session: PlaySession, turn: int | None = None) -> dict[str, Any]:
    """Wait a moment for the clicks of a person's moves, so that the board takes them at once."""
    with session.changed:
        session.changed.wait_for(lambda: session.previews or not session.awaited, _PREVIEW_WAIT)
        return view_of(session, turn)

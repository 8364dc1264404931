"""The routes. `docs/browser.md` lists them."""

import base64
import binascii
from http import HTTPStatus
from typing import Any, TypeVar

from flask import Flask, Response, jsonify, redirect, request, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

import gdl
from gdl.checks.analysis import analyse
from gdl.files import decode
from ggp_player.catalogue import bundled_games, games_folder
from ggp_player.errors import UsageError, unknown
from ggp_player.match.master import fill_seats
from ggp_player.match.record import MatchRecord
from ggp_player.players import PlayerSpec
from ggp_player.web.guard import guard
from ggp_player.web.seats import specialists
from ggp_player.web.session import StaleError
from ggp_player.web.settings import PlaySettings
from ggp_player.web.store import NoSuchMatchError, SessionStore
from ggp_player.web.views import view_of

_MOST_BYTES = 32 * 2**20
_LONGEST_WAIT = 20.0
_SUGGESTED_PLAYERS = ("human", "uct", "plain", "minimax", "greedy", "random")
_STATUSES: dict[type, HTTPStatus] = {
    StaleError: HTTPStatus.CONFLICT,
    NoSuchMatchError: HTTPStatus.NOT_FOUND,
}

_Kind = TypeVar("_Kind")


def create_app(
    store: SessionStore, settings: PlaySettings, first_match: str | None = None
) -> Flask:
    """The front page leads to `first_match`, if there is one; the list of games is at /new."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES
    guard(app, settings.host)
    _add_errors(app)
    _add_front_page(app, store, settings)
    _add_matches(app, store)

    @app.get("/")
    @app.get("/new")
    @app.get("/matches/<session_id>")
    def page(session_id: str | None = None) -> ResponseReturnValue:
        if request.path == "/" and first_match:
            return redirect(f"/matches/{first_match}")
        return app.send_static_file("index.html")

    @app.get("/boards/<name>.js")
    def board_script(name: str) -> Response:
        return send_from_directory(games_folder(), f"{name}.js", mimetype="text/javascript")

    return app


def _add_errors(app: Flask) -> None:
    @app.errorhandler(gdl.GdlError)
    @app.errorhandler(UsageError)
    def mistake(error: Exception) -> ResponseReturnValue:
        return {"error": str(error)}, _STATUSES.get(type(error), HTTPStatus.BAD_REQUEST)

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or HTTPStatus.BAD_REQUEST


def _add_front_page(app: Flask, store: SessionStore, settings: PlaySettings) -> None:
    games = {name: gdl.read(path) for name, path in bundled_games().items()}

    @app.get("/api/lobby")
    def choices() -> ResponseReturnValue:
        own = [spec.label for spec in store.allowed.trusted]
        return {
            "games": [{"name": name} | _described(rules) for name, rules in games.items()],
            "players": list(dict.fromkeys([*_SUGGESTED_PLAYERS, *own])),
            "defaults": {"players": own, "playClock": settings.play_clock, "games": settings.games},
            "recent": store.recent(),
        }

    @app.post("/api/rules")
    def check_rules() -> ResponseReturnValue:
        return _described(_uploaded_rules())

    @app.post("/api/matches")
    def start() -> ResponseReturnValue:
        name = _field("game", str, "")
        if name and name not in games:
            raise unknown("bundled game", name, games)
        rulesheet = games[name] if name else _uploaded_rules()
        clock = _body().get("playClock", settings.play_clock)
        count, seed = _body().get("games", 1), settings.seed
        return {"id": store.start(rulesheet, _players(store), clock, count, seed).id}

    @app.post("/api/records")
    def open_record() -> ResponseReturnValue:
        name, content = _upload()
        record = MatchRecord.from_bytes(content, name)
        return {"id": store.open_copy(record, name, settings.play_clock).id}


def _add_matches(app: Flask, store: SessionStore) -> None:
    @app.get("/api/matches/<session_id>")
    def look(session_id: str) -> ResponseReturnValue:
        """With `after`, wait for a version other than that."""
        session, after = store.find(session_id), request.args.get("after", type=int)
        with session.changed:
            session.changed.wait_for(lambda: session.version != after, _LONGEST_WAIT)
            return view_of(session, request.args.get("turn", type=int))

    @app.post("/api/matches/<session_id>/<any(move, undo, hint, pause, players):action>")
    def act(session_id: str, action: str) -> ResponseReturnValue:
        session = store.find(session_id)
        with session.changed:
            if action == "move":
                session.move(_field("stamp", str), _field("seat", int), _field("move", str))
            elif action == "undo":
                session.undo(_field("stamp", str))
            elif action == "hint":
                session.ask_for_hint(_field("stamp", str))
            elif action == "pause":
                session.pause(_field("paused", bool))
            else:
                session.change_players(fill_seats(session.match.rulesheet, _players(store)))
            return view_of(session)

    @app.get("/api/matches/<session_id>/record")
    def download(session_id: str) -> Response:
        session = store.find(session_id)
        with session.changed:
            record = session.match.record
            response = jsonify(record.to_json())
        response.headers.set(
            "Content-Disposition", "attachment", filename=f"{record.match_id}.json"
        )
        return response

    @app.get("/api/matches/<session_id>/search")
    def watch(session_id: str) -> ResponseReturnValue:
        if (log := store.find(session_id).log) is None:
            raise UsageError("no player in this match has searched")
        return redirect(store.viewer.show(log))


def _described(rulesheet: gdl.Rulesheet) -> dict[str, list[str]]:
    roles = [role for seat, role in enumerate(rulesheet.roles) if seat != rulesheet.chance_role]
    return {"roles": list(map(str, roles)), "specialists": specialists(rulesheet)}


def _body() -> dict[str, Any]:
    if not isinstance(body := request.get_json(), dict):
        raise UsageError("send one JSON object")
    return body


def _field(key: str, kind: type[_Kind], default: _Kind | None = None) -> _Kind:
    if not isinstance(value := _body().get(key, default), kind):
        raise UsageError(f"`{key}` must be a {kind.__name__}")
    return value


def _players(store: SessionStore) -> list[PlayerSpec]:
    return [store.allowed.parse(str(text)) for text in _field("players", list)]


def _upload() -> tuple[str, bytes]:
    """A file comes as its name and its bytes, since the page cannot tell its encoding."""
    name = _field("name", str).replace("\\", "/").rpartition("/")[2].replace("\0", "")[:100]
    try:
        return name or "upload", base64.b64decode(_field("content", str), validate=True)
    except binascii.Error:
        raise UsageError("`content` must be base64") from None


def _uploaded_rules() -> gdl.Rulesheet:
    name, content = _upload()
    rulesheet = gdl.parse(decode(content), name)
    analyse(rulesheet)
    return rulesheet

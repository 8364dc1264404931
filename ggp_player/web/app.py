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
from gdl.language.parser import decode
from ggp_player.catalogue import bundled_games, games_folder
from ggp_player.errors import UsageError, unknown
from ggp_player.files import json_object
from ggp_player.match.master import fill_seats
from ggp_player.players import PlayerSpec
from ggp_player.web.guard import guard
from ggp_player.web.lobby import Lobby, NoSuchMatchError
from ggp_player.web.seats import specialists
from ggp_player.web.settings import PlaySettings
from ggp_player.web.table import StaleError
from ggp_player.web.views import view_of
from ggp_player.web.watching import SearchWindow

_MOST_BYTES = 32 * 2**20
_LONGEST_WAIT = 20.0
_SUGGESTED_PLAYERS = ("human", "uct", "plain", "minimax", "greedy", "random")
_STATUSES: dict[type, HTTPStatus] = {
    StaleError: HTTPStatus.CONFLICT,
    NoSuchMatchError: HTTPStatus.NOT_FOUND,
}

_Kind = TypeVar("_Kind")


def create_app(
    lobby: Lobby, window: SearchWindow, settings: PlaySettings, first_match: str | None = None
) -> Flask:
    """The front page leads to `first_match`, if there is one; the list of games is at /new."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES
    guard(app, settings.host)
    _add_errors(app)
    _add_lobby(app, lobby, settings)
    _add_matches(app, lobby, window)

    @app.get("/")
    @app.get("/new")
    @app.get("/matches/<table_id>")
    def page(table_id: str | None = None) -> ResponseReturnValue:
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


def _add_lobby(app: Flask, lobby: Lobby, settings: PlaySettings) -> None:
    games = {name: gdl.read(path) for name, path in bundled_games().items()}

    @app.get("/api/lobby")
    def choices() -> ResponseReturnValue:
        own = [spec.label for spec in lobby.guests.trusted]
        return {
            "games": [{"name": name} | _described(rules) for name, rules in games.items()],
            "players": list(dict.fromkeys([*_SUGGESTED_PLAYERS, *own])),
            "defaults": {"players": own, "playClock": settings.play_clock, "games": settings.games},
            "recent": lobby.recent(),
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
        return {"id": lobby.start(rulesheet, _players(lobby), clock, count, seed).id}

    @app.post("/api/records")
    def open_record() -> ResponseReturnValue:
        name, content = _upload()
        return {"id": lobby.open_copy(json_object(content, name), name, settings.play_clock).id}


def _add_matches(app: Flask, lobby: Lobby, window: SearchWindow) -> None:
    @app.get("/api/matches/<table_id>")
    def look(table_id: str) -> ResponseReturnValue:
        """With `after`, wait for a version other than that."""
        table, after = lobby.find(table_id), request.args.get("after", type=int)
        with table.changed:
            table.changed.wait_for(lambda: table.version != after, _LONGEST_WAIT)
            return view_of(table, request.args.get("turn", type=int))

    @app.post("/api/matches/<table_id>/<any(move, undo, hint, pause, players):action>")
    def act(table_id: str, action: str) -> ResponseReturnValue:
        table = lobby.find(table_id)
        with table.changed:
            if action == "move":
                table.move(_field("stamp", str), _field("seat", int), _field("move", str))
            elif action == "undo":
                table.undo(_field("stamp", str))
            elif action == "hint":
                table.ask_for_hint(_field("stamp", str))
            elif action == "pause":
                table.pause(_field("paused", bool))
            else:
                table.reseat(fill_seats(table.match.rulesheet, _players(lobby)))
            return view_of(table)

    @app.get("/api/matches/<table_id>/record")
    def download(table_id: str) -> Response:
        table = lobby.find(table_id)
        with table.changed:
            record = table.match.record
            response = jsonify(record.to_json())
        response.headers.set(
            "Content-Disposition", "attachment", filename=f"{record.match_id}.json"
        )
        return response

    @app.get("/api/matches/<table_id>/search")
    def watch(table_id: str) -> ResponseReturnValue:
        if (log := lobby.find(table_id).log) is None:
            raise UsageError("no player in this match has searched")
        return redirect(window.show(log))


def _described(rulesheet: gdl.Rulesheet) -> dict[str, list[str]]:
    return {"roles": _seats(rulesheet), "specialists": specialists(rulesheet)}


def _seats(rulesheet: gdl.Rulesheet) -> list[str]:
    return [str(role) for seat, role in enumerate(rulesheet.roles) if seat != rulesheet.chance_role]


def _body() -> dict[str, Any]:
    if not isinstance(body := request.get_json(), dict):
        raise UsageError("send one JSON object")
    return body


def _field(key: str, kind: type[_Kind], default: _Kind | None = None) -> _Kind:
    if not isinstance(value := _body().get(key, default), kind):
        raise UsageError(f"`{key}` must be a {kind.__name__}")
    return value


def _players(lobby: Lobby) -> list[PlayerSpec]:
    return [lobby.guests.admit(str(text)) for text in _field("players", list)]


def _upload() -> tuple[str, bytes]:
    """A file comes as its name and its bytes, since only we can tell its encoding."""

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

"""The web application: its pages, its routes, and how it answers a mistake."""

from http import HTTPStatus

from flask import Flask, Response, redirect, request, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

import gdl
from ggp_player.catalogue import games_folder
from ggp_player.errors import UsageError
from ggp_player.web.guard import guard
from ggp_player.web.lobby import Lobby
from ggp_player.web.preparation import Preparation
from ggp_player.web.routes.front import add_editor, add_lobby
from ggp_player.web.routes.matches import add_matches
from ggp_player.web.session import StaleError
from ggp_player.web.settings import PlaySettings
from ggp_player.web.store import NoSuchMatchError, SessionStore

_MOST_BYTES = 32 * 2**20
_STATUSES: dict[type, HTTPStatus] = {
    StaleError: HTTPStatus.CONFLICT,
    NoSuchMatchError: HTTPStatus.NOT_FOUND,
}


def create_app(
    store: SessionStore,
    settings: PlaySettings,
    first_match: str | None = None,
    preparation: Preparation | None = None,
) -> Flask:
    """The front page leads to `first_match`, if there is one; the list of games is at /new."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES
    guard(app, settings.host)
    _add_errors(app)
    lobby = Lobby(store.shelf)
    add_lobby(app, lobby, store, settings)
    add_editor(app, lobby)
    add_matches(app, store)

    @app.get("/")
    @app.get("/new")
    @app.get("/edit")
    @app.get("/matches/<session_id>")
    def page(session_id: str | None = None) -> ResponseReturnValue:
        if request.path == "/" and first_match:
            return redirect(f"/matches/{first_match}")
        return app.send_static_file("index.html")

    @app.get("/api/preparation")
    def progress() -> ResponseReturnValue:
        return {"progress": preparation and preparation.progress}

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

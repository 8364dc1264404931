"""The routes of the front page and the editor."""

import base64

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue

from gdl.checks.analysis import check
from gdl.files import decode
from ggp_player.records.files import record_in
from ggp_player.web.lobby import Lobby, described, preview
from ggp_player.web.routes.bodies import body, field, players, upload, uploaded_game
from ggp_player.web.settings import PlaySettings
from ggp_player.web.store import SessionStore

_SUGGESTED_PLAYERS = ("human", "uct", "plain", "minimax", "greedy", "random")
_STUDY_MINUTES = 2


def add_lobby(app: Flask, lobby: Lobby, store: SessionStore, settings: PlaySettings) -> None:
    usual_clock = settings.new_play_clock

    @app.get("/pictures/<name>.svg")
    def picture(name: str) -> Response:
        return Response(lobby.picture(name), mimetype="image/svg+xml")

    @app.get("/api/lobby")
    def choices() -> ResponseReturnValue:
        own = [spec.label for spec in store.allowed.trusted]
        named = [spec.label for spec in store.allowed.named]
        return {
            "games": lobby.entries(),
            "players": list(dict.fromkeys([*_SUGGESTED_PLAYERS, *named])),
            "defaults": {"players": own, "playClock": usual_clock, "games": settings.games},
            "recent": store.recent(),
        }

    @app.post("/api/matches")
    def start() -> ResponseReturnValue:
        name = field("game", str, "")
        own = None if name in lobby.bundled else lobby.shelf[name] if name else uploaded_game()
        rulesheet = own.rulesheet() if own else lobby.bundled[name]
        if own and own.board:
            store.keep_board(rulesheet, own.presentation(rulesheet))
        clock = usual_clock if (asked := body().get("playClock")) is None else asked
        count, specs = body().get("games", 1), players(store.allowed)
        return {"id": store.start(rulesheet, specs, clock, count, settings.seed).id}

    @app.post("/api/records")
    def open_record() -> ResponseReturnValue:
        name, content = upload()
        return {"id": store.open_copy(record_in(name, content), name).id}

    @app.route("/api/games/<name>/study", methods=["GET", "POST"])
    def study(name: str) -> ResponseReturnValue:
        rulesheet = lobby.rulesheet(name)
        if request.method == "POST" and field("stop", bool, False):
            store.study.stop()
        elif request.method == "POST":
            store.study.begin(name, rulesheet, body().get("minutes", _STUDY_MINUTES))
        return store.study.report(name, rulesheet)


def add_editor(app: Flask, lobby: Lobby) -> None:
    @app.post("/api/rules")
    def check_rules() -> ResponseReturnValue:
        game = uploaded_game()
        rulesheet, (name, content) = game.rulesheet(), game.rules
        warnings = [each.located(name) for each in check(decode(content), name).warnings]
        game.presentation(rulesheet, warnings)
        return described(rulesheet) | {"warnings": warnings}

    @app.post("/api/rules/problems")
    def problems() -> ResponseReturnValue:
        name, content = upload()
        errors, warnings = check(decode(content), name)
        return {
            "errors": [each._asdict() for each in errors],
            "warnings": [each._asdict() for each in warnings],
        }

    @app.post("/api/rules/preview")
    def first_position() -> ResponseReturnValue:
        return preview(uploaded_game())

    @app.get("/api/games/<name>")
    def source(name: str) -> ResponseReturnValue:
        rules, board = lobby.files(name)
        sent = board and {"name": board.name, "content": base64.b64encode(board.content).decode()}
        return {"name": rules.name, "text": decode(rules.content), "board": sent}

    @app.post("/api/games")
    def keep() -> ResponseReturnValue:
        return {"name": lobby.shelf.put(uploaded_game())}

    @app.post("/api/games/<name>/remove")
    def remove(name: str) -> ResponseReturnValue:
        lobby.shelf.remove(name)
        return {}

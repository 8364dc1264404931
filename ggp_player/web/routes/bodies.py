"""Read the JSON body of a request."""

import base64
import binascii
from typing import Any, TypeVar

from flask import request

from ggp_player.errors import UsageError
from ggp_player.players import PlayerSpec
from ggp_player.web.seats import AllowedPlayers
from ggp_player.web.shelf import File, OwnGame

_Kind = TypeVar("_Kind")


def body() -> dict[str, Any]:
    if not isinstance(fields := request.get_json(), dict):
        raise UsageError("send one JSON object")
    return fields


def field(key: str, kind: type[_Kind], default: _Kind | None = None) -> _Kind:
    if not isinstance(value := body().get(key, default), kind):
        raise UsageError(f"`{key}` must be a {kind.__name__}")
    return value


def players(allowed: AllowedPlayers) -> list[PlayerSpec]:
    return [allowed.parse(str(text)) for text in field("players", list)]


def upload(file: Any = None) -> File:
    """A file comes as its name and its bytes, since the page cannot tell its encoding."""
    file = body() if file is None else file
    if not isinstance(file, dict) or not all(
        isinstance(file.get(key), str) for key in ("name", "content")
    ):
        raise UsageError("a file is its `name` and its `content`, each a str")
    name = file["name"].replace("\\", "/").rpartition("/")[2].replace("\0", "")[:100]
    try:
        return File(name or "upload", base64.b64decode(file["content"], validate=True))
    except binascii.Error:
        raise UsageError("`content` must be base64") from None


def uploaded_game() -> OwnGame:
    board = body().get("board")
    return OwnGame(upload(), None if board is None else upload(board))

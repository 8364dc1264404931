"""A client for any server that has Ubigraph's API, which sends its calls in batches."""

import http.client
import json
import xmlrpc.client
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from xml.parsers.expat import ExpatError

from ggp_player.errors import UsageError
from ggp_player.view.picture import EXTRA_PREFIX, Call

DEFAULT_PORT = 20738
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}/RPC2"

_BATCH_CALLS = 2000
_TIMEOUT_SECONDS = 30.0
_BROKEN = (OSError, http.client.HTTPException, xmlrpc.client.Error, ExpatError)


class ViewerGoneError(UsageError):
    """No viewer answers at the address."""


class ReplacedError(UsageError):
    """Another replay has begun to draw in the same viewer."""


class _ImpatientTransport(xmlrpc.client.Transport):
    def make_connection(self, host: Any) -> http.client.HTTPConnection:
        connection = super().make_connection(host)
        connection.timeout = _TIMEOUT_SECONDS
        return connection


class Ubigraph:
    """Our own viewer is sent JSON batches, which cost a tenth of what multicall's XML does."""

    def __init__(self, url: str) -> None:
        try:
            is_sound = urlsplit(url).scheme == "http" and urlsplit(url).port != 0
        except ValueError:
            is_sound = False
        if not is_sound:
            raise UsageError(f"{url}: a viewer's address is like {DEFAULT_URL}")
        self.url = url
        self._server = xmlrpc.client.ServerProxy(url, transport=_ImpatientTransport())
        self._calls: list[Call] = []
        self._ticket: list[int] = []
        try:
            self._methods = self._try("system.listMethods") or ()
            self.is_ours = "ggp.batch" in self._methods
            self._has_multicall = self._try("system.multicall", []) is not None
        except _BROKEN as error:
            raise ViewerGoneError(
                f"no viewer answers at {url} ({_cause(error)}); start one with `ggp view`"
            ) from None

    def claim(self) -> None:
        """Have our viewer pass over whatever an earlier replay still sends."""
        if "ggp.claim" in self._methods:
            self._ticket = [self._call("ggp.claim")]

    def describe_game(self, game: dict[str, str]) -> None:
        if self._ticket:
            self._call("ggp.game", json.dumps(game), *self._ticket)

    def draw(self, calls: Iterable[Call]) -> None:
        for call in calls:
            if self.is_ours or not str(call[2:3] and call[2]).startswith(EXTRA_PREFIX):
                self._calls.append(call)
            if len(self._calls) >= _BATCH_CALLS:
                self.flush()

    def flush(self) -> None:
        calls, self._calls = self._calls, []
        if calls and self.is_ours:
            self._call("ggp.batch", json.dumps(calls), *self._ticket)
        elif calls and self._has_multicall:
            named = [{"methodName": f"ubigraph.{name}", "params": args} for name, *args in calls]
            self._call("system.multicall", named)
        else:
            for name, *args in calls:
                self._call(f"ubigraph.{name}", *args)

    def sync(self, status: dict[str, Any]) -> dict[str, Any]:
        """Tell our viewer where the replay is, and return what was asked for on its page."""
        asked = self._call("ggp.sync", status, *self._ticket) if self.is_ours else {}
        if "replaced" in asked:
            raise ReplacedError(f"another replay has taken over the viewer at {self.url}")
        return asked

    def _try(self, method: str, *args: Any) -> Any:
        try:
            answer = getattr(self._server, method)(*args)
        except xmlrpc.client.Fault:
            return None
        return answer if isinstance(answer, list) else None

    def _call(self, method: str, *args: Any) -> Any:
        try:
            return getattr(self._server, method)(*args)
        except xmlrpc.client.Fault as fault:
            raise UsageError(f"{self.url} refused {method}: {fault.faultString}") from None
        except _BROKEN as error:
            message = f"the viewer at {self.url} has gone away ({_cause(error)})"
            raise ViewerGoneError(message) from None


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error) or type(error).__name__

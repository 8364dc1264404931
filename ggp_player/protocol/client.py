"""Send a message to a remote player."""

import contextlib
import http.client
import socket
import threading
from urllib.parse import urlsplit

from gdl.files import decode
from gdl.language.kif import abbreviate
from ggp_player.errors import UsageError
from ggp_player.protocol.messages import Message, answer_in

_MAX_REPLY_BYTES = 2**16
_CONNECT_SECONDS = 10


def connect_once(url: str) -> None:
    """Raise `OSError` if no connection can be made. Not every player knows a message to ask."""
    address = urlsplit(url)
    socket.create_connection((address.hostname, address.port or 80), _CONNECT_SECONDS).close()


def check_listening(url: str) -> None:
    try:
        connect_once(url)
    except OSError as error:
        cause = error.strerror or error
        raise UsageError(f"cannot reach the remote player {url}: {cause}. Start it first") from None


def send(url: str, message: Message, seconds: float) -> str:
    """Return the answer. Raises `TimeoutError` after `seconds` in all, or another `OSError`."""
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.hostname or "", address.port, timeout=seconds)
    sockets: list[socket.socket] = []
    expired = threading.Event()

    def hang_up() -> None:
        """A socket's own timeout is for each read, so a trickle of bytes could outlast it."""
        expired.set()
        for open_socket in sockets:
            with contextlib.suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)

    alarm = threading.Timer(seconds, hang_up)
    alarm.daemon = True
    alarm.start()
    try:
        connection.connect()
        sockets.append(connection.sock)
        body = str(message).encode()
        connection.request("POST", address.path or "/", body, {"Content-Type": "text/acl"})
        with connection.getresponse() as response:
            status, reply = response.status, decode(response.read(_MAX_REPLY_BYTES))
    except (OSError, http.client.HTTPException) as error:
        if expired.is_set() or isinstance(error, TimeoutError):
            raise TimeoutError from error
        raise ConnectionError(getattr(error, "strerror", None) or repr(error)) from error
    finally:
        alarm.cancel()
        connection.close()
    if expired.is_set():
        raise TimeoutError
    if status != http.HTTPStatus.OK:
        raise ConnectionError(f"HTTP status {status}: {abbreviate(' '.join(reply.split()))}")
    return answer_in(reply)

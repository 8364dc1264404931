"""The rule by which the servers of our pages keep other sites' pages out."""

import ipaddress
import socket
from collections.abc import Callable
from urllib.parse import urlsplit


def reason_to_refuse(
    header: Callable[[str], str | None], listening_on: str, *, is_page: bool = False
) -> str | None:
    """Judge a request by its headers. Any site may link to a page, but use nothing behind it."""
    host = header("Host")
    # A site can point a name of its own at this machine, and then counts as the same origin.
    # No browser leaves the header out, but old clients do.
    if host is not None and not _is_this_machine(host, listening_on):
        return "reach this server by its address, or as localhost"
    is_sent_by_stranger = header("Origin") not in (None, f"http://{host}")
    is_led_by_stranger = header("Sec-Fetch-Site") in ("cross-site", "same-site")
    if is_sent_by_stranger or (is_led_by_stranger and not is_page):
        return "only this server's own page may use it"
    return None


def _is_this_machine(host: str, listening_on: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name not in ("localhost", listening_on.lower(), socket.gethostname().lower()):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

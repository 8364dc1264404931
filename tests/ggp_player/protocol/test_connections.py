import socket
import sys
import time

import pytest

from ggp_player.protocol import connections


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
def test_the_time_that_a_request_waits_to_be_accepted_is_known():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as sender,
    ):
        began = time.monotonic()
        sender.sendall(b"POST")
        time.sleep(0.3)
        with listener.accept()[0] as accepted:
            queued = connections.measure_delays(accepted).queued
    assert 0.2 < queued < time.monotonic() - began + 0.05

"""The one process that loads SWI-Prolog. It hands requests to runtime.pl, as text both ways."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Callable
from pathlib import Path

from gdl.process import connect_to_parent
from gdl.prolog.installation import search_path

_RUNTIME = Path(__file__).with_name("runtime.pl")
_NUL_TERMINATED = -1


def start_prolog() -> Callable[[str], str]:
    """Load the runtime, and return a function from a request to its answer."""
    os.environ["PATH"] = search_path()  # pyswip asks `swipl` where its library is.
    # Importing pyswip starts SWI-Prolog, which aborts the process if it is badly installed.
    from pyswip import Prolog, core

    # The path goes by the environment, since pyswip does not quote it for Prolog.
    os.environ["GDL_RUNTIME"] = str(_RUNTIME)
    list(Prolog.query("getenv('GDL_RUNTIME', File), load_files(File, [])"))
    predicate = core.PL_predicate("answer", 2, None)

    def answer(request: str) -> str:
        """Call answer/2 directly: pyswip's own queries cost more than a small game's turn."""
        frame = core.PL_open_foreign_frame()
        arguments = core.PL_new_term_refs(2)
        core.PL_put_chars(arguments, core.PL_STRING, _NUL_TERMINATED, request.encode())
        query = core.PL_open_query(None, core.PL_Q_NODEBUG, predicate, arguments)
        if not core.PL_next_solution(query):
            raise RuntimeError("the Prolog runtime gave no answer")
        # PL_get_chars would keep a copy of every answer until the process ends.
        characters, length = ctypes.c_char_p(), ctypes.c_size_t()
        core.PL_get_string_chars(arguments + 1, ctypes.byref(characters), ctypes.byref(length))
        text = ctypes.string_at(characters, length.value).decode("latin-1")
        core.PL_cut_query(query)
        core.PL_discard_foreign_frame(frame)
        return text

    return answer


def main() -> None:
    parent = connect_to_parent()
    try:
        answer = start_prolog()
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # pyswip's exit hook can crash in a half-started Prolog.
    with contextlib.suppress(EOFError, ConnectionError):
        parent.send("ready")
        while True:
            parent.send([answer(request) for request in parent.recv()])


if __name__ == "__main__":
    main()

"""An engine's process, spoken to in lines of text. It never outlives ours."""

import contextlib
import os
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time
import weakref
from collections import deque
from pathlib import Path

from ggp_player.errors import UsageError

_DEBIAN_GAMES = "/usr/games"
_EXIT_SECONDS, _QUIT_SECONDS = 1.0, 0.25
_LAST_LINES, _LAST_CHARACTERS = 4, 160
_LONGEST_LINE = 2**16

_GUARD = "import os; os.read(0, 1); os.killpg(0, 9)"
"""Leads the engine's process group, and ends it when our end of its input closes, however we die.
A hung engine would not notice that itself."""


class EngineError(Exception):
    """An outside engine has crashed, hung or broken the rules."""


def command_line(command: str) -> list[str]:
    """Return the words of a command, with its program found."""
    program, *arguments = shlex.split(command)
    program = os.path.expanduser(program)  # noqa: PTH111 - Path would drop a leading ./
    if found := shutil.which(program) or shutil.which(program, path=_DEBIAN_GAMES):
        return [found, *arguments]
    if not (arguments or Path(program).exists()) and program != command and " " in program:
        with contextlib.suppress(ValueError):  # The quotes may be around the whole command.
            return command_line(program)
    if Path(program).is_file():
        raise UsageError(f"the engine {program} must be executable, and named by a path or on PATH")
    places = "" if os.sep in program else f" on PATH or in {_DEBIAN_GAMES}"
    raise UsageError(f"there is no engine {program!r}{places}")


class Program:
    def __init__(self, command: str) -> None:
        self._command, words = command, command_line(command)
        self._unread, self._last_words = b"", deque[str](maxlen=_LAST_LINES)
        self._asked = ""
        guard = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GUARD], stdin=subprocess.PIPE, process_group=0
        )
        family = [guard]
        self.close = weakref.finalize(self, _end, family)
        try:
            self._process = subprocess.Popen(
                words,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=guard.pid,
            )
        except OSError as error:
            raise self.failure(f"cannot be started: {error.strerror}") from None
        family.append(self._process)
        assert self._process.stdin and self._process.stdout and self._process.stderr
        self._input, self._output = self._process.stdin, self._process.stdout
        self._open = [self._output, self._process.stderr]

    def send(self, line: str) -> None:
        self._asked = line
        with contextlib.suppress(BrokenPipeError):  # The next read tells how it ended.
            self._input.write(f"{line}\n".encode())

    def poll(self, deadline: float) -> str | None:
        """Return the next line of its output, or None if there is none by then."""
        while b"\n" not in self._unread:
            if self._output not in self._open:
                raise self._gone()
            if not self._read(deadline):
                return None
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").strip()

    def receive(self, deadline: float) -> str:
        if (line := self.poll(deadline)) is None:
            raise self.hung()
        return line

    def hung(self) -> EngineError:
        return self.failure(
            f"hangs: it has not answered `{self._asked}` (if it is only slow, raise `patience`)"
        )

    def failure(self, what: str) -> EngineError:
        """End the engine, and return the error that names it."""
        self.close()
        said = " | ".join(self._last_words)
        last_words = f"Its last words: {said}" if said else "It said nothing"
        return EngineError(f"the engine `{self._command}` {what}. {last_words}")

    def _read(self, deadline: float) -> bool:
        """Standard error is read too, for its last words and so that it cannot fill up."""
        if (seconds := deadline - time.monotonic()) <= 0 or not self._open:
            return False
        for pipe in select.select(self._open, [], [], seconds)[0]:
            if not (chunk := os.read(pipe.fileno(), _LONGEST_LINE)):
                self._open.remove(pipe)
            if pipe is self._output:
                self._unread = self._unread[-_LONGEST_LINE:] + chunk
            lines = chunk.decode(errors="replace").splitlines()
            self._last_words.extend(_printable(line) for line in lines if line.strip())
        return True

    def _gone(self) -> EngineError:
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._read(deadline):
            pass
        try:
            status = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return self.failure("has closed its output")
        cause = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return self.failure(f"{cause} after `{self._asked}`")


def _printable(line: str) -> str:
    return "".join(each if each.isprintable() else " " for each in line[:_LAST_CHARACTERS]).strip()


def _end(family: list[subprocess.Popen[bytes]]) -> None:
    """Both protocols end with `quit`, at which an engine may save what it has learned."""
    for engine in family[1:]:
        assert engine.stdin
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.set_blocking(engine.stdin.fileno(), False)
            engine.stdin.write(b"quit\n")
            engine.wait(_QUIT_SECONDS)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(family[0].pid, signal.SIGKILL)
    for process in family:
        with process:
            process.kill()

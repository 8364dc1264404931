"""Whether SWI-Prolog is there, and what to tell the user when it is not or will not load."""

import os
import shutil

from gdl.errors import EngineError

_OVERRIDES = ("SWI_HOME_DIR", "LIBSWIPL_PATH")
"""Variables that point pyswip at an installation. Without them it asks `swipl`."""

_MACOS_FOLDERS = [
    f"{applications}/{bundle}/Contents/MacOS"
    for applications in ("/Applications", "~/Applications")
    for bundle in ("SWI-Prolog.app", "swipl-win.app")
]
"""Where the application for macOS, under its old and its new name, keeps `swipl`."""

_HOW_TO_INSTALL = (
    "`apt-get install swi-prolog-nox` on Debian or Ubuntu, `brew install swi-prolog` on macOS"
)


class PrologUnavailableError(EngineError):
    """SWI-Prolog cannot be used: it `is_missing`, or else it is there but will not load."""

    def __init__(self, message: str, is_missing: bool = False) -> None:
        super().__init__(message)
        self.is_missing = is_missing


def search_path() -> str:
    """Return the PATH on which to look for `swipl`. The application for macOS is not on it."""
    folders = filter(os.path.isdir, map(os.path.expanduser, _MACOS_FOLDERS))
    return os.pathsep.join([*os.get_exec_path(), *folders])


def has_prolog() -> bool:
    return bool(shutil.which("swipl", path=search_path()) or _overrides())


def require_prolog() -> None:
    """Raise `PrologUnavailableError` if there is no sign of SWI-Prolog."""
    if not has_prolog():
        raise PrologUnavailableError(
            "the Prolog engine needs SWI-Prolog, and there is no `swipl` on the PATH; "
            f"install it: {_HOW_TO_INSTALL}",
            is_missing=True,
        )


def failure_to_load(cause: str) -> PrologUnavailableError:
    """Return the error for a worker that could not start SWI-Prolog, with the likely fix."""
    if "No module named 'pyswip'" in cause:
        fix = "install its Python bridge with `pip install pyswip`"
    elif overrides := _overrides():
        fix = (
            f"correct or unset {' and '.join(overrides)}; `swipl --dump-runtime-variables` prints "
            "the right SWI_HOME_DIR as PLBASE, and the right LIBSWIPL_PATH as PLLIBSWIPL"
        )
    else:
        fix = (
            f"reinstall it with its shared library, libswipl ({_HOW_TO_INSTALL}), or set both "
            "LIBSWIPL_PATH to that library and SWI_HOME_DIR to SWI-Prolog's home folder"
        )
    return PrologUnavailableError(f"SWI-Prolog will not load: {cause}. To mend this, {fix}")


def _overrides() -> list[str]:
    return [f"{name}={os.environ[name]}" for name in _OVERRIDES if os.environ.get(name)]

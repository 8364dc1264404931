"""The error for a user's mistake, and help with mistyped words."""

import contextlib
import difflib
import functools
import logging
from collections.abc import Iterable, Iterator


class UsageError(ValueError):
    """Something that the user can put right. Its text is fit to show as it is."""


class OtherGameError(UsageError):
    """What was learned, or is known, belongs to other rules."""


@contextlib.contextmanager
def missing_extra(extra: str) -> Iterator[None]:
    """Have an import that fails in the block say what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}; install this package's `{extra}` extra") from None


def unknown(kind: str, word: str, known: Iterable[str], *, list_choices: bool = True) -> UsageError:
    """Return the error for a word that is not among `known`, with the nearest one suggested."""
    choices = list(known)
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    suggestion = f"; did you mean {nearest[0]!r}?" if nearest else "."
    listing = f" Choices: {', '.join(choices)}" if list_choices and choices else ""
    return UsageError(f"there is no {kind} {word!r}{suggestion}{listing}")


@functools.cache
def warn_once(warning: str) -> None:
    logging.getLogger(__name__).warning("%s", warning)

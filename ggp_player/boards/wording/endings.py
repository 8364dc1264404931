"""Who has won, and why."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gdl import State
from gdl.simulator import BEST_GOAL
from ggp_player.boards.presentation import About
from ggp_player.boards.samples import Turn
from ggp_player.boards.wording.causes import Cause, Inquest
from ggp_player.boards.wording.names import Voice, capitalised, listed, plural
from ggp_player.boards.wording.points import Points, compared
from ggp_player.boards.wording.survey import Survey

_FIELD = re.compile(r"\{(\w+)\}( has\b| is\b| (?=[a-z]))?")
_VERBS_FOR_YOU = {" has": " have", " is": " are", "": ""}


class Ending(NamedTuple):
    headline: str
    """Such as `You lost` or `Red wins`."""
    reason: str = ""
    """Such as `Red has four in a row`, without a last full stop. It is empty if none is known."""
    spots: tuple[str, ...] = ()
    """Those of the line or chain that ended the game."""

    def __str__(self) -> str:
        return ". ".join(filter(None, (self.headline, self.reason)))


def tell_ending(
    survey: Survey,
    about: About,
    points: Points | None,
    scores: Sequence[float] | None,
    state: State,
    goals: Sequence[int],
    you: int | None,
    last: Turn | None,
) -> Ending:
    """`scores` are those of a board file, and `points` are inferred."""
    voice = Voice(survey.roles, {seat: goals[seat] for seat in survey.seats}, you)
    if len(survey.seats) == 1 and scores:
        return Ending(
            capitalised(f"{voice.name(survey.seats[0])} scored {scores[survey.seats[0]]:g}")
        )
    inquest = Inquest(survey, state, voice, last)
    cause = inquest.cause()
    if end := next((words for fluent, words in about.ends if inquest.rests_on(fluent)), ""):
        cause = Cause(end)
    if len(survey.seats) > 1 and (words := about.win if voice.winners else about.draw):
        reason = ". ".join(filter(None, (end, _filled(words, voice, scores or goals))))
        return Ending(_headline(voice), reason, tuple(cause.spots) if cause else ())
    standing = ""
    if points and points.are_read_by(inquest.verdict, state) and (amounts := points.of(state)):
        is_said = cause and points.thing == "piece" and 0 in (amounts[e] for e in survey.seats)
        standing = "" if is_said else _standing(voice, amounts, points.thing)
    values = set(voice.goals.values())
    is_plain = values <= {0, BEST_GOAL / 2, BEST_GOAL} or (cause and values >= {0, BEST_GOAL})
    if len(survey.seats) > 1 and not (standing or is_plain):
        standing = _standing(voice, goals, "point")
    cause = cause or (None if standing else inquest.rule()) or Cause("")
    sentences = [cause.text, standing] if standing else [cause.text + _twist(cause, voice)]
    reason = ". ".join(map(capitalised, filter(None, sentences)))
    return Ending(_headline(voice), reason, tuple(cause.spots))


def _twist(cause: Cause, voice: Voice) -> str:
    """What must be added in a game that is played to lose."""
    if cause.seat is None or not voice.winners or voice.has_lost(cause.seat) != cause.usually_wins:
        return ""
    return ", which loses" if cause.usually_wins else ", which wins"


def _headline(voice: Voice) -> str:
    if len(voice.goals) == 1:
        ((seat, goal),) = voice.goals.items()
        partly = f"{voice.name(seat)} scored {goal} of {BEST_GOAL:g}"
        return "Solved" if goal >= BEST_GOAL else capitalised(partly) if goal else "Not solved"
    if not voice.winners:
        return "Everybody wins" if min(voice.goals.values()) >= BEST_GOAL else "A draw"
    if voice.you is not None and voice.has_lost(voice.you):
        return "You lost"
    if voice.you is not None:
        return capitalised(f"{voice.names(sorted(voice.winners, key=voice.you.__ne__))} won")
    return capitalised(f"{voice.names(voice.winners)} win{'' if voice.winners[1:] else 's'}")


def _standing(voice: Voice, amounts: Sequence[float], thing: str) -> str:
    """Compare the seats' points, unless they would not explain the result."""
    first, *others = sorted(voice.goals, key=lambda seat: -voice.goals[seat])
    lead = f"{amounts[first]:g} {thing if amounts[first] == 1 else plural(thing)}"
    if not others:
        return f"{voice.has(first)} {lead}" if amounts[first] != voice.goals[first] else ""
    if not voice.winners:
        return f"each has {lead}" if all(amounts[e] == amounts[first] for e in others) else ""
    trends = {compared(amounts[first], amounts[e]) for e in others if voice.has_lost(e)}
    if trends not in ({1}, {-1}):
        return ""
    misere = ", and fewer is better" if trends == {-1} else ""
    if len(others) == 1:
        return (
            f"{voice.has(first)} {lead} to {voice.whose(others[0])} {amounts[others[0]]:g}{misere}"
        )
    rest = [f"{voice.name(seat)} {amounts[seat]:g}" for seat in others]
    return listed([f"{voice.has(first)} {lead}", *rest]) + misere


def _filled(words: str, voice: Voice, scores: Sequence[float]) -> str:
    """Fill in a board file's sentence. The person is `you` where the verb is known to allow it."""
    ranking = sorted(voice.goals, key=lambda seat: -voice.goals[seat])
    seats = {"winner": voice.winners or ranking, "loser": ranking[-1:]}
    if "{loser}" not in words:
        words = words.replace(" to {low}", " to {whose} {low}")
    values = {"high": f"{scores[ranking[0]]:g}", "low": f"{scores[ranking[1]]:g}"}
    values["whose"] = voice.whose(ranking[1])

    def fill(field: re.Match[str]) -> str:
        name, verb = field[1], field[2] or ""
        if name not in seats:
            return values[name] + verb if name in values else field[0]
        if seats[name] == [voice.you] and verb in _VERBS_FOR_YOU:
            return "you" + _VERBS_FOR_YOU[verb]
        return listed([str(voice.roles[seat]) for seat in seats[name]]) + verb

    return capitalised(_FIELD.sub(fill, words))

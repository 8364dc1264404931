"""Rules that never fire, moves that are never legal or never good, and games that do not end."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from gdl import Move
from gdl.checks.exhaustive import Findings
from gdl.checks.lint import lint
from gdl.circuit.engine import CircuitGame
from ggp_player.assessment.firing import Firing
from ggp_player.assessment.replays import Replay, players_of
from ggp_player.assessment.sections import Section, counted
from ggp_player.boards.presenter import Presenter
from ggp_player.boards.wording.names import listed
from ggp_player.experiments.report.tables import TextTable

_MOST_TURNS = 30_000
_TIMES_DUE = 10
"""A move is never good if random play would have chosen it so often, and strong play never did."""


def faults_section(
    game: CircuitGame,
    presenter: Presenter,
    matches: Sequence[Sequence[Replay]],
    strong_rung: int,
    firing: Firing,
    walk: Findings,
) -> Section:
    """What may well be meant, such as a weak move, gets only a sentence."""
    every = [each for row in itertools.zip_longest(*matches) for each in row if each]
    turns = [pair for each in every for pair in itertools.zip_longest(each.states, each.moves)]
    sample = f"{min(len(turns), _MOST_TURNS):,} positions"
    faults = [(line, message) for line, message, *_ in (*lint(game.rulesheet), *walk.problems)]
    idle = firing.idle_rules(turns[:_MOST_TURNS])
    faults += [(e.line, f"this rule for {e.head} can never fire") for e in idle if e.is_proven]
    rare = [
        (e.line, f"this rule for {e.head} did not fire in {sample}")
        for e in idle
        if not e.is_proven
    ]
    if unfinished := sum(each.goals is None for each in every):
        faults.append((0, f"{unfinished:,} of {len(every):,} games did not come to an end"))
    faults = sorted(set(faults))
    if walk.playable and walk.terminates:
        sentences = ["Every game ends, and no role is ever left without a move, which is proven."]
    elif walk.playable is None and not unfinished:
        sentences = [f"No dead end was met in {len(every):,} games and {walk.states:,} states."]
    else:
        sentences = []
    count = f"{_were(len(faults), 'fault')} found" if faults else "No fault was found"
    also = f", and {_were(len(rare), 'rule')} not seen to fire" if rare else ""
    sentences.insert(0, f"{count}{also}.")
    if not firing.is_known:
        sentences.append("The rules are too large to see which of them fire.")
    sentences += _never_legal(game, presenter, every)
    sentences += _never_good(game, presenter, matches[strong_rung] if strong_rung else [])
    rows = [[str(line or ""), message] for line, message in (*faults, *rare)]
    tables = [TextTable("Faults", ["line", "what"], rows, 2)] if rows else []
    return Section("Faults", sentences, tables)


def _were(count: int, noun: str) -> str:
    return f"{counted(count, noun)} {'was' if count == 1 else 'were'}"


def _never_legal(game: CircuitGame, presenter: Presenter, every: Sequence[Replay]) -> Iterator[str]:
    offers = {id(own): own for e in every for s in e.states[:-1] for own in game.all_legal_moves(s)}
    seen = set().union(*offers.values())
    if unseen := [presenter.write(e) for e in dict.fromkeys(game.circuit.moves) if e not in seen]:
        games = counted(len(every), "game")
        yield f"Moves that the rules name, and that were never legal in {games}: {listed(unseen)}."


def _never_good(game: CircuitGame, presenter: Presenter, strong: Sequence[Replay]) -> Iterator[str]:
    due: dict[Move, float] = defaultdict(float)
    made, distinct = Counter[Move](), {tuple(each.moves): each for each in strong}
    for match in distinct.values():
        for state, moves in zip(match.states, match.moves, strict=False):
            made.update(moves)
            for role in players_of(game):
                for move in (own := game.all_legal_moves(state)[role]):
                    due[move] += 1 / len(own)
    if shunned := [move for move in sorted(due) if due[move] >= _TIMES_DUE and not made[move]]:
        names = listed(list(map(presenter.write, shunned)))
        yield f"Moves that were often legal, and that strong play never chose: {names}."

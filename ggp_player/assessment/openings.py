"""The first moves, merged by symmetry, with their values; and whether a swap rule would help."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdl import Game, Move, parse_term
from gdl.circuit.engine import CircuitGame
from gdl.simulator import BEST_GOAL, NEUTRAL_GOAL
from ggp_player.analysis.analysing import analyse
from ggp_player.assessment.balance import player_names
from ggp_player.assessment.replays import players_of
from ggp_player.assessment.sections import Section, heat_map, mean_of
from ggp_player.boards.geometry.structure import structure_of
from ggp_player.boards.presenter import Presenter, presenter_of
from ggp_player.boards.wording.names import listed
from ggp_player.experiments.report.tables import TextTable, written
from ggp_player.experiments.statistics import Interval
from ggp_player.thinking.answer import MoveAnswer

_PLAYER = "uct:keep=false,trial=false"
_SEARCHES = 6
_PROVING_SHARE, _SYMMETRY_SHARE = 0.4, 0.2
_MOST_ROWS = 20
_CLEAR_GAIN = 3.0
"""In goal points, for a swap rule."""


class Opening(NamedTuple):
    moves: Sequence[str]
    """Those that are the same by symmetry, as KIF."""
    value: float
    """For the role that makes it."""
    low: float
    high: float
    proven: bool

    @property
    def text(self) -> str:
        return f"{self.value:.4g}, proven" if self.proven else written(Interval(*self[1:4]))

    @property
    def least_bias(self) -> float:
        """How near to even it may be."""
        return max(self.low - NEUTRAL_GOAL, NEUTRAL_GOAL - self.high, 0)

    @property
    def most_bias(self) -> float:
        return max(self.high - NEUTRAL_GOAL, NEUTRAL_GOAL - self.low)


def opener(game: Game) -> int | None:
    """Return the first player that has a choice at the start, if any has."""
    legal = game.all_legal_moves(game.initial_state)
    return next((role for role in players_of(game) if len(legal[role]) > 1), None)


def find_openings(game: CircuitGame, seconds: float, seed: int) -> list[Opening]:
    """Return them best first. One search tries for proofs, and more show how values vary."""
    if (role := opener(game)) is None:
        return []
    groups = _twins(game, role, time.monotonic() + _SYMMETRY_SHARE * seconds)
    even = _takes_turns(game) and not game.rulesheet.is_hidden

    def search(seconds: float, seed: int) -> dict[Move, MoveAnswer]:
        own = game.roles[role]
        found = analyse(game, None, _PLAYER, role=own, seconds=seconds, seed=seed, even=even)
        return {each.move: each for each in found.moves}

    long = search(_PROVING_SHARE * seconds, seed)
    is_settled = all(each.proven for each in long.values())
    each = (1 - _PROVING_SHARE) * seconds / _SEARCHES
    short = [] if is_settled else [search(each, seed + 1 + n) for n in range(_SEARCHES)]
    openings = []
    for group in groups:
        proofs = [
            found[move].low for found in (long, *short) for move in group if found[move].proven
        ]
        known = [[v for e in group if (v := found[e].value) is not None] for found in short]
        if proofs:
            openings.append(Opening(list(map(str, group)), proofs[0], proofs[0], proofs[0], True))
        elif values := [sum(own) / len(own) for own in known if own]:
            value = mean_of(values, 0, BEST_GOAL)
            openings.append(Opening(list(map(str, group)), *value, False))
    return sorted(openings, key=lambda each: -each.value)


def _twins(game: CircuitGame, role: int, deadline: float) -> list[list[Move]]:
    circuit, state = game.circuit, game.initial_state
    flags = np.array([fluent in state for fluent in circuit.fluents])
    images = [
        each.moves
        for each in structure_of(game, deadline).symmetries
        if (np.diff(each.roles) > 0).all() and (flags[each.fluents] == flags).all()
    ]
    groups, firsts, legal = defaultdict(list), np.min(images, axis=0), game.all_legal_moves(state)
    for number in range(*circuit.machine.first_moves[role : role + 2]):
        if circuit.moves[number] in legal[role]:
            groups[firsts[number]].append(circuit.moves[number])
    return list(groups.values())


def openings_section(
    game: CircuitGame, presenter: Presenter, openings: Sequence[Opening], *, is_contest: bool
) -> Section:
    if (role := opener(game)) is None:
        legal, chance = game.all_legal_moves(game.initial_state), game.rulesheet.chance_role
        by_chance = chance is not None and len(legal[chance]) > 1
        reason = "Chance moves first" if by_chance else "The first turn offers no choice"
        return Section("Openings", [f"{reason}, so there is no one set of openings."])
    if not openings:
        return Section("Openings", ["The first moves could not be weighed."])
    moves, best = sum(len(each.moves) for each in openings), openings[0]
    count = f"{game.roles[role]} has {moves} first moves"
    if len(openings) < moves:
        count += f", or {len(openings)} once those that are the same by symmetry are merged"
    level = [each for each in openings if each.high >= best.low]
    if len(level) == len(openings):
        verdict = f"None is clearly better than another. The first is worth {best.text}."
    else:
        verdict = f"The best is {_names(game, best, 'or')}, worth {best.text}."
        if len(level) > 1:
            verdict += f" {len(level) - 1} more may be as good."
    sentences = [f"{count}.", verdict, _swap_rule(game, openings, is_contest)]
    rows = [[_names(game, each), each.text] for each in openings[:_MOST_ROWS]]
    table = TextTable("First moves", ["move", f"goal for {game.roles[role]}"], rows, 1)
    values: dict[str, float] = {}
    for opening in openings:
        for move in opening.moves:
            for spot in presenter.spots_of(game.initial_state, parse_term(move))[-1:]:
                values.setdefault(spot, opening.value)
    if not (values and presenter.board):
        return Section("Openings", sentences, [table])
    caption = f"The goal that {game.roles[role]} can expect after a first move to each square"
    picture = heat_map(caption, presenter.board, values, middle=NEUTRAL_GOAL, style="d")
    return Section("Openings", sentences, [table], [picture])


def lead_from_the_start(game: Game, openings: Sequence[Opening]) -> list[str]:
    """A deep search can see a lead that is too small for a few hundred matches to show."""
    role, best = opener(game), next(iter(openings), None)
    if role is None or best is None or best.least_bias < _CLEAR_GAIN:
        return []
    leads = "leads" if best.value > NEUTRAL_GOAL else "is behind"
    name = player_names(game)[players_of(game).index(role)]
    opening = f"its best opening is {_names(game, best, 'or')}, worth {best.text}"
    return [f"Searches of the start find that {name} {leads}: {opening}."]


def _names(game: Game, opening: Opening, conjunction: str = "and") -> str:
    names = [presenter_of(game).write(parse_term(e), game.initial_state) for e in opening.moves]
    return listed(names, last=conjunction)


def _takes_turns(game: Game) -> bool:
    return sum(len(own) > 1 for own in game.all_legal_moves(game.initial_state)) == 1


def _swap_rule(game: Game, openings: Sequence[Opening], is_contest: bool) -> str:
    """Under one, the rival takes whichever side is better after the first move."""
    if not (is_contest and _takes_turns(game) and game.rulesheet.seat_count == 2):
        return "A swap rule is for two rivals who take turns, so none was weighed."
    # Each verdict must hold wherever in their intervals the values lie.
    least_lead = max(each.low for each in openings) - NEUTRAL_GOAL
    most_lead = max(each.high for each in openings) - NEUTRAL_GOAL
    fairest = min(openings, key=lambda each: each.most_bias)
    if most_lead < _CLEAR_GAIN:
        return "A swap rule is not needed: no first move gives a clear lead."
    if least_lead - fairest.most_bias >= _CLEAR_GAIN:
        opening = f"{_names(game, fairest, 'or')}, worth {fairest.text}"
        return f"A swap rule would help: one could then open with {opening}."
    least_bias = min(each.least_bias for each in openings)
    if least_lead >= _CLEAR_GAIN and most_lead - least_bias < _CLEAR_GAIN:
        return (
            "A swap rule would only hand the lead to the other player: no first move is near even."
        )
    return "Whether a swap rule would help is not clear from these values; more --minutes may tell."

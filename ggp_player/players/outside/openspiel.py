"""OpenSpiel's MCTS as a player.

Its actions and our moves both name coordinates, but may count them from another corner. The
reading that is used is the first under which random games go the same way in both.
"""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gdl import Game, Move
from gdl.language.kif import abbreviate
from gdl.simulator import BEST_GOAL
from ggp_player.errors import UsageError, unknown
from ggp_player.players.base import Clock, Decision, Seat
from ggp_player.players.outside.kinds import own_settings
from ggp_player.players.outside.player import Options, OutsidePlayer, seconds_to_think
from ggp_player.players.outside.turns import PASS, Turns, arguments, coordinates
from ggp_player.plumbing.keys import switch
from ggp_player.search.settings import MoveStatistics

_GAMES_COMPARED = 8
_MEGABYTES = 1000
_ENDLESS = 2**31 - 1
_CLOCK_SHARE = 0.85
"""Freeing its tree takes time too."""

Name = tuple[int, ...] | str
"""A move's coordinates, or its word if it has none."""


def load_game(options: Options) -> Any:
    try:
        import pyspiel
    except ModuleNotFoundError:
        raise UsageError("OpenSpiel is missing; install this package's `openspiel` extra") from None
    kinds = {each.short_name: each for each in pyspiel.registered_games()}
    if (name := options["game"].partition("(")[0]) not in kinds:
        raise unknown("OpenSpiel game", name, kinds, list_choices=False)
    kind, defaults = kinds[name], kinds[name].parameter_specification
    if (kind.dynamics.name, kind.chance_mode.name) != ("SEQUENTIAL", "DETERMINISTIC"):
        raise UsageError(f"OpenSpiel's {name} has chance or simultaneous moves, so it cannot play")
    parameters = {}
    for key, text in own_settings(options).items():
        if key not in defaults:
            raise unknown(f"parameter of OpenSpiel's {name}", key, defaults)
        try:
            is_switch = isinstance(defaults[key], bool)
            parameters[key] = switch(text) if is_switch else type(defaults[key])(text)
        except ValueError:
            raise UsageError(f"{key} must be like {defaults[key]!r}, not {text!r}") from None
    try:
        parameters = pyspiel.game_parameters_from_string(options["game"]) | parameters
        return pyspiel.load_game(parameters.pop("name"), parameters)
    except pyspiel.SpielError as error:
        raise UsageError(f"OpenSpiel cannot load {options['game']}: {error}") from None


class _Reading(NamedTuple):
    """A way to turn an action's text into the name of one of our moves."""

    marks: str
    """The letters that may begin an action and only say whose it is, as in `x(0,2)`."""
    shift: int
    mirrors: tuple[int | None, int | None]
    """For each axis that runs the other way, the sum of its two ends."""
    is_transposed: bool

    def name(self, text: str) -> Name:
        numbers = [
            (each if mirror is None else mirror - each) + self.shift
            for each, mirror in zip(
                coordinates(text.lstrip(self.marks)), itertools.cycle(self.mirrors)
            )
        ]
        if self.is_transposed and len(numbers) % 2 == 0:
            numbers[::2], numbers[1::2] = numbers[1::2], numbers[::2]
        return tuple(numbers) or text.lower()

    def actions(self, state: Any) -> dict[Name, int]:
        return {self.name(state.action_to_string(each)): each for each in state.legal_actions()}


def _name(move: Move | None, turns: Turns) -> Name:
    if move is None or move in turns.waiting:
        return PASS
    return coordinates(arguments(move)) or move.key


def _readings(theirs: Any) -> Iterator[_Reading]:
    dice, texts = random.Random(0), set[str]()
    for _ in range(_GAMES_COMPARED):
        state = theirs.new_initial_state()
        while not state.is_terminal():
            texts.update(map(state.action_to_string, state.legal_actions()))
            state.apply_action(dice.choice(state.legal_actions()))
    for marks in ("", "xo"):
        named = [coordinates(text.lstrip(marks)) for text in texts]
        axes = ([n for each in named for n in each[axis::2]] or [0] for axis in (0, 1))
        across, down = (min(axis) + max(axis) for axis in axes)
        for shift, is_transposed in itertools.product((0, 1, -1), (False, True)):
            for mirrors in itertools.product((None, across), (None, down)):
                yield _Reading(marks, shift, mirrors, is_transposed)


def _difference(ours: Game, turns: Turns, theirs: Any, reading: _Reading) -> tuple[int, str] | None:
    """Play random games in both. Return how many turns agreed, and then what did not."""
    dice, agreed = random.Random(0), 0
    for _ in range(_GAMES_COMPARED):
        state, its, played = ours.initial_state, theirs.new_initial_state(), list[str]()
        first_player = its.current_player()
        while True:
            place = f"after {abbreviate(' '.join(played))}" if played else "at the start"
            if ours.is_terminal(state) != its.is_terminal():
                return (
                    agreed,
                    f"{place}, only {'its game' if its.is_terminal() else 'ours'} is over",
                )
            if its.is_terminal():
                break
            legal, seat = ours.all_legal_moves(state), turns.seat_to_move(state) or 0
            if {_name(move, turns) for move in legal[seat]} != reading.actions(its).keys():
                listed = ", ".join(map(its.action_to_string, its.legal_actions()))
                return agreed, (
                    f"{place}, it has {len(its.legal_actions())} moves ({abbreviate(listed)}) and "
                    f"we have {len(legal[seat])} ({abbreviate(', '.join(map(str, legal[seat])))})"
                )
            moves = tuple(map(dice.choice, legal))
            its.apply_action(reading.actions(its)[_name(moves[seat], turns)])
            state, agreed = ours.next_state(state, moves), agreed + 1
            played.append(str(moves[seat]))
        goals, outcome = ours.scores(state), its.returns()[first_player]
        lead = goals[turns.first_seat] - goals[1 - turns.first_seat]
        if (lead > 0, lead < 0) != (outcome > 0, outcome < 0):
            return agreed, f"{place}, the two name different winners"
    return None


_known_readings: dict[tuple[str, str], _Reading] = {}


def _reading_for(ours: Game, turns: Turns, theirs: Any) -> _Reading:
    if (pair := (ours.rulesheet.digest, str(theirs))) in _known_readings:
        return _known_readings[pair]
    differences = []
    for reading in _readings(theirs):
        if not (difference := _difference(ours, turns, theirs, reading)):
            return _known_readings.setdefault(pair, reading)
        differences.append(difference)
    furthest = max(differences, key=lambda each: each[0])[1]
    parameters = ", ".join(f"{key}={value}" for key, value in theirs.get_parameters().items())
    raise UsageError(
        f"OpenSpiel's {theirs.get_type().short_name} is not the game of these rules: {furthest}"
        + (f". Its parameters, which are keys of the spec: {parameters}" if parameters else "")
    )


class OpenSpielPlayer(OutsidePlayer):
    def __init__(self, seat: Seat, options: Options) -> None:
        super().__init__(seat, options)
        self._theirs, self._dice = load_game(options), random.Random(seat.seed)
        self._reading = _reading_for(self.game, self.turns, self._theirs)

    def think(self, legal: Sequence[Move], clock: Clock) -> Decision:
        self.go_back_to_the_beginning()
        state = self._theirs.new_initial_state()
        for _, move in self.turns.plies(self.line):
            if (action := self._reading.actions(state).get(_name(move, self.turns))) is None:
                raise self._disagreement(f"it does not allow {move or PASS}")
            state.apply_action(action)
        actions = self._reading.actions(state)
        if actions.keys() != {_name(move, self.turns) for move in legal}:
            raise self._disagreement("it has other legal moves than we have")
        moves = {actions[_name(move, self.turns)]: move for move in legal}
        root = self._search(state, clock)
        children = sorted(root.children, key=lambda child: -child.explore_count)
        listed = (
            MoveStatistics(moves[each.action], each.explore_count, self._goal(each))
            for each in children
        )
        best = root.best_child()
        return Decision(
            moves[best.action],
            playouts=root.explore_count,
            confidence=self._goal(best),
            best_moves=tuple(itertools.islice(listed, 3)),
            is_proven=bool(root.outcome),
        )

    def _search(self, state: Any, clock: Clock) -> Any:
        import pyspiel

        seed, count = self._dice.getrandbits(31), self.options["iterations"]
        seconds = -1 if count else max(_CLOCK_SHARE * seconds_to_think(clock), 0.005)
        return pyspiel.MCTSBot(
            self._theirs,
            pyspiel.RandomRolloutEvaluator(1, seed),
            uct_c=self.options["c"],
            max_simulations=max(count or _ENDLESS, 2),  # The first only visits the root.
            max_memory_mb=_MEGABYTES,
            solve=self.options["solver"],
            seed=seed,
            verbose=False,
            max_wall_clock_time=seconds,
        ).mcts_search(state)

    def _goal(self, node: Any) -> float | None:
        if not node.explore_count:
            return None
        mean = node.outcome[node.player] if node.outcome else node.total_reward / node.explore_count
        low, high = self._theirs.min_utility(), self._theirs.max_utility()
        return float(BEST_GOAL * (mean - low) / (high - low))

    def _disagreement(self, what: str) -> UsageError:
        game = self.options["game"]
        return UsageError(
            f"OpenSpiel's {game} is not the game of these rules: in this match {what}"
        )

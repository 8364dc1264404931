"""The built-in players and their keys. A search is imported only when a player is made."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from gdl import ENGINES, Rulesheet
from ggp_player.boards.weights import Weights
from ggp_player.errors import UsageError, warn_once
from ggp_player.players.base import Player, Seat
from ggp_player.players.data_files import (
    DataFile,
    ModelFolder,
    is_value_net,
    judge_for,
    model_file,
    read_model,
    read_weights,
)
from ggp_player.players.exact import required_solver, warm_up_solvers
from ggp_player.players.human import HumanPlayer
from ggp_player.players.outside import kinds as outside
from ggp_player.players.simple import RandomPlayer
from ggp_player.players.user_code import read_user_code
from ggp_player.plumbing.keys import Key, count_up_to, number, one_of, share, switch, whole_number
from ggp_player.search.techniques.table import (
    TECHNIQUE_KEYS,
    TECHNIQUES,
    TECHNIQUES_OFF,
    auto_switch,
)

if TYPE_CHECKING:
    from ggp_player.networks.choices import Judge

Options = Mapping[str, Any]


class Kind(NamedTuple):
    """What a name in a spec stands for."""

    summary: str
    keys: dict[str, Key]
    create: Callable[[Seat, Options], Player]
    check: Callable[[Options, Rulesheet], object] = lambda options, rulesheet: None
    """Raises `UsageError` if the player cannot play by these rules."""
    judge: "Callable[[Options, Rulesheet], Judge] | None" = None
    """For a player that does not search, and can make many choices at once."""
    check_keys: Callable[[str, Options, list[str]], None] = lambda spec, options, given: None
    """Raises `UsageError` if the keys that were given do not go together."""
    idle_keys: Callable[[Options, list[str]], Iterable[str]] = lambda options, given: ()
    """Says which of the keys that were given will have no effect."""
    model: Callable[[Options, Rulesheet], DataFile | None] = lambda options, rulesheet: None
    """Returns the model that it would play by, if any."""
    warm_up: Callable[[Options], None] = lambda options: None
    uses_clock: bool = False
    """Whether it thinks for as long as it may, unless given a count of `iterations`."""
    is_human: bool = False
    is_random: bool = False
    is_outside: bool = False
    """Whether it is another program, which takes keys of its own besides."""


_SEARCH_KEYS = {
    "c": Key(40.0, number, "the exploration constant, on goals from 0 to 100"),
    "iterations": Key(
        None, count_up_to(10**12), "exactly this many playouts a move, and no clock", unset="none"
    ),
    "engine": Key("auto", one_of(*ENGINES), "auto, prolog or circuit"),
}

_INPUTS_KEY = Key(
    None, read_user_code, "your function of inputs, if the model has one", unset="none"
)

_UCT_KEYS = _SEARCH_KEYS | {
    "batch": Key(None, count_up_to(2**16), "leaves a round", unset="auto"),
    "leaf_playouts": Key(None, count_up_to(2**16), "playouts from each leaf", unset="auto"),
    "transpositions": Key(True, switch, "one node for a state, however it is reached"),
    "reuse": Key(True, switch, "keep the tree between moves"),
    "jitter": Key(True, switch, "vary c where roles move at once, so that they explore apart"),
    "final": Key("visits", one_of("visits", "value"), "play the move with most visits, or value"),
    "nodes": Key(None, count_up_to(2**29), "the node pool, if not all that fits", unset="auto"),
    "threads": Key(None, count_up_to(1024), "if not one for each core given", unset="auto"),
    "ponder": Key(True, switch, "when served, think on the others' time too"),
    **TECHNIQUE_KEYS,
    "puzzle": auto_switch("with one role and a clock, search for a plan"),
    "trial": Key(True, switch, "choose between the net and playouts by quick games"),
    "keep": auto_switch("keep the value net for the next match; auto is off in experiments"),
    "select": Key(None, read_user_code, "your selection rule, as my.py:f", unset="none"),
    "playout": Key(None, read_user_code, "your playout policy", unset="none"),
    "evaluate": Key(
        None, read_user_code, "your leaf evaluator, in place of playouts", unset="none"
    ),
    "variant": Key(None, read_user_code, "your Variant, for selection and back-up", unset="none"),
    "model": Key(
        None, read_model, "a file of `ggp train`, a folder, or a bundled name", unset="none"
    ),
    "inputs": _INPUTS_KEY,
    "playout_depth": Key(0, whole_number, "turns that the model plays on from a leaf"),
    "root_mass": Key(1.0, share, "search only the model's likeliest moves, up to this probability"),
}

FILE_KEYS = ("weights", "model")
MODEL_KEYS = ("model", "inputs", "playout_depth", "root_mass")
_HOOK_KEYS = ("select", "playout", "evaluate", "variant")
_NOT_FOR_A_VALUE_NET = {*_HOOK_KEYS, *MODEL_KEYS[1:]}
_UNGUIDED_KEYS = {*_HOOK_KEYS, "leaf_playouts", "keep"} | {
    row.name for row in TECHNIQUES if row.needs_playouts or row.needs_ucb1
}

_TEXTBOOK = {
    "batch": 1,
    "leaf_playouts": 1,
    "transpositions": False,
    "reuse": False,
    "jitter": False,
    "threads": 1,
    "ponder": False,
    "puzzle": False,
    "trial": False,
    "keep": False,
    **TECHNIQUES_OFF,
}
_PLAIN_KEYS = {
    name: key._replace(default=_TEXTBOOK.get(name, key.default))
    for name, key in _UCT_KEYS.items()
    if name not in MODEL_KEYS
}
"""Those of `uct`, with each technique off."""

_NEED_A_CLOCK = ("threads", "ponder", "puzzle", "trial", "keep")
_BUILD_ON = {"ponder": "reuse", "trial": "reuse", "keep": "reuse", "alpha_beta": "solver"}


def _warm_up_search(options: Options) -> None:
    from ggp_player.search.warm_up import FOR_PLAIN, warm_up

    if options["batch"] == 1:
        warm_up(FOR_PLAIN)


def _idle_keys(options: Options, given: list[str]) -> Iterator[str]:
    for key in given:
        if key in _NEED_A_CLOCK and options["iterations"] and options[key] is not None:
            if key != "threads" or options[key] > 1:
                yield f"`iterations` switches off `{key}`, which needs a clock"
        elif key in _BUILD_ON and not options[_BUILD_ON[key]]:
            yield f"`{key}` does nothing without `{_BUILD_ON[key]}`"


def _check_uct_keys(spec: str, options: Options, given: list[str]) -> None:
    if "playout" in given and "evaluate" in given:
        raise UsageError(f"{spec}: `evaluate` takes the place of playouts, so leave out `playout`")
    if "select" in given and "variant" in given:
        raise UsageError(f"{spec}: give `select` or `variant`, not both")
    for key in given:
        if key in MODEL_KEYS and "model" not in given:
            raise UsageError(f"{spec}: `{key}` needs a `model`")
    if model := options.get("model"):
        for file in model.files if isinstance(model, ModelFolder) else [model]:
            idle = _NOT_FOR_A_VALUE_NET if is_value_net(file) else _UNGUIDED_KEYS
            if key := next((each for each in given if each in idle), ""):
                raise UsageError(f"{spec}: a search by this `model` has no use for `{key}`")


def _has_own_parts(options: Options) -> bool:
    return any(options.get(key) for key in (*_HOOK_KEYS, *FILE_KEYS))


def _create_search(seat: Seat, options: Options, *, is_textbook: bool = False) -> Player:
    from ggp_player.players import searching

    has_own_parts = is_textbook or _has_own_parts(options)
    return searching.create(seat, options, variant_arguments(options), has_own_parts=has_own_parts)


def variant_arguments(options: Options) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in _UCT_KEYS}


def _check_uct_game(options: Options, rulesheet: Rulesheet) -> None:
    if rulesheet.is_hidden and not _has_own_parts(options):
        for key in _UCT_KEYS.keys() - {*_SEARCH_KEYS, "solver", "threads", "ponder"}:
            if options[key] != _UCT_KEYS[key].default:
                warn_once(f"warning: `{key}` does nothing in a game of hidden information")
    _model_of_uct(options, rulesheet)


def _model_of_uct(options: Options, rulesheet: Rulesheet) -> DataFile | None:
    return model_file(options, rulesheet) if options["model"] else None


_NET_KEYS = {
    "model": Key(
        None, read_model, "a file of `ggp train`, a folder, or a bundled name", unset="bundled"
    ),
    "inputs": _INPUTS_KEY,
    "engine": _SEARCH_KEYS["engine"],
}


def _exact_judge(_: Options, rulesheet: Rulesheet) -> "Judge":
    return required_solver(rulesheet).judge_exactly


def _judging(
    summary: str,
    keys: dict[str, Key],
    check: Callable[[Options, Rulesheet], object],
    judge: Callable[[Options, Rulesheet], "Judge"],
) -> Kind:
    def create(seat: Seat, options: Options) -> Player:
        from ggp_player.players.judging import JudgingPlayer

        rulesheet = seat.game.rulesheet
        solver = required_solver(rulesheet) if judge is _exact_judge else None
        if not solver and is_value_net(model_file(options, rulesheet)):
            seat.game.best_engine(math.inf)
        return JudgingPlayer(seat, judge(options, rulesheet), solver)

    return Kind(summary, keys, create, check, judge)


_GREEDY_KEYS = {
    "weights": Key(
        None, read_weights, "a JSON file of weights for fluents, or othello_squares", unset="none"
    ),
    "engine": _SEARCH_KEYS["engine"],
}


def _weights(options: Options) -> Weights | None:
    file = options["weights"]
    return Weights.from_json(file.content, file.name) if file else None


def _check_weights(options: Options, rulesheet: Rulesheet) -> None:
    if weights := _weights(options):
        weights.warn_of_strange_names(rulesheet)


def _create_minimax(seat: Seat, options: Options) -> Player:
    from ggp_player.players.baselines import MinimaxPlayer

    return MinimaxPlayer(seat, options.get("depth", 1), _weights(options))


def _outside(name: str, summary: str) -> Kind:
    return Kind(
        summary,
        outside.KEYS[name],
        functools.partial(outside.create, name),
        outside.check_game,
        check_keys=functools.partial(outside.check_keys, name),
        uses_clock=True,
        is_outside=True,
    )


KINDS = {
    "uct": Kind(
        "our strongest search; its defaults may improve",
        _UCT_KEYS,
        _create_search,
        _check_uct_game,
        check_keys=_check_uct_keys,
        idle_keys=_idle_keys,
        model=_model_of_uct,
        warm_up=_warm_up_search,
        uses_clock=True,
    ),
    "plain": Kind(
        "textbook UCT, the fixed baseline; each technique is a key, and off",
        _PLAIN_KEYS,
        functools.partial(_create_search, is_textbook=True),
        warm_up=_warm_up_search,
        check_keys=_check_uct_keys,
        idle_keys=_idle_keys,
        uses_clock=True,
    ),
    "net": _judging(
        "a network's best legal move, with no search", _NET_KEYS, model_file, judge_for
    )._replace(model=model_file),
    "optimal": _judging(
        "exact best play, for yahtzee alone",
        {"engine": _SEARCH_KEYS["engine"]},
        _exact_judge,
        _exact_judge,
    )._replace(warm_up=lambda options: warm_up_solvers()),
    "greedy": Kind(
        "the move that looks best at once", _GREEDY_KEYS, _create_minimax, _check_weights
    ),
    "minimax": Kind(
        "looks a fixed number of turns ahead",
        {"depth": Key(3, count_up_to(100), "turns"), **_GREEDY_KEYS},
        _create_minimax,
        _check_weights,
    ),
    "random": Kind(
        "a legal move, uniformly at random", {}, lambda seat, _: RandomPlayer(seat), is_random=True
    ),
    "human": Kind("asks at the terminal", {}, lambda seat, _: HumanPlayer(seat), is_human=True),
    "gtp": _outside("gtp", "an engine that speaks GTP; any other key is sent as a command"),
    "uci": _outside("uci", "an engine that speaks UCI; any other key is one of its options"),
    "openspiel": _outside("openspiel", "OpenSpiel's MCTS; any other key is a game's parameter"),
}

"""Player specs: `name`, `name:key=value,...`, `my.py:MyPlayer`, or a remote player's address."""

import contextlib
import hashlib
import inspect
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gdl import GdlError, Rulesheet
from ggp_player.errors import UsageError, unknown, warn_once
from ggp_player.players.base import Player, Seat
from ggp_player.players.data_files import DataFile, check_inputs
from ggp_player.players.kinds import KINDS, MODEL_KEYS, Kind, variant_arguments
from ggp_player.players.outside.kinds import ENGINE_KEY, check_engine
from ggp_player.players.stored import current_settings, reason_gone
from ggp_player.players.user_code import LoadedClass, UserCode, describe_failure, read_user_code
from ggp_player.plumbing.keys import Key
from ggp_player.plumbing.quoting import COMMA_HINT, quoted, split_outside_quotes, unquoted
from ggp_player.search.user_code.variants import Variant

if TYPE_CHECKING:
    from ggp_player.networks.choices import Judge

Value = bool | int | float | str | UserCode | DataFile | None

_USERS_PLAYER = re.compile(r"(.*?\.py(?::\w+|$))(?::(.*))?", re.DOTALL)


@dataclass(frozen=True)
class PlayerSpec:
    """A checked spec. `str()` writes it with every default filled in."""

    name: str
    options: dict[str, Value] = field(default_factory=dict)
    player_class: UserCode | None = None
    """For a user's own player, which gets the options as keyword arguments."""
    typed: tuple[str, ...] = field(default=(), compare=False)
    """The keys that were switched on in so many words, be that their default or not."""

    @property
    def is_remote(self) -> bool:
        return self.name.lower().startswith("http://")

    @property
    def is_human(self) -> bool:
        return self._kind.is_human

    @property
    def is_random(self) -> bool:
        return self._kind.is_random

    @property
    def is_outside(self) -> bool:
        """Whether it is another program. Like a user's code, a page or a record cannot name it."""
        return self._kind.is_outside

    @property
    def is_ours(self) -> bool:
        """Whether a failure of it would be a fault of this package."""
        return not (self.code_hashes or self.is_remote or self.is_outside)

    @property
    def searches(self) -> bool:
        """Whether it takes memory to think, and has something to show in a search log."""
        return ("iterations" in self.options and not self.is_outside) or bool(self.player_class)

    @property
    def judges(self) -> bool:
        """Whether it scores each move without a search."""
        return self._kind.judge is not None

    @property
    def is_timed(self) -> bool:
        """Whether a local clock applies: not to a count of playouts or turns, a person or a die."""
        return self._kind.uses_clock and self.options.get("iterations") is None

    @property
    def engine(self) -> str | None:
        """The engine that the player asks for, or None if any will do."""
        engine = self.options.get("engine", "auto" if self.player_class else None)
        return None if engine is None else str(engine)

    @property
    def label(self) -> str:
        """The spec without its defaults."""
        return self.label_with(())

    def label_with(self, shown: Collection[str]) -> str:
        """The spec without its defaults, but for those of the keys that are `shown`."""
        keys = self._kind.keys.items()
        return self._written([n for n, key in keys if n in shown or self.options[n] != key.default])

    @property
    def code_hashes(self) -> dict[str, str]:
        return {code.path: code.digest for code in self._user_code}

    def model_hashes(self, rulesheets: Iterable[Rulesheet]) -> list[str]:
        """The SHA-256 of the model that the player would use in each game, if it uses one."""
        files = (self._kind.model(self.options, rulesheet) for rulesheet in rulesheets)
        return [hashlib.sha256(file.content).hexdigest() for file in files if file]

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn the failure of a player that is not ours into a `UsageError`."""
        try:
            yield
        except Exception as error:
            if self.is_ours or isinstance(error, GdlError | UsageError):
                raise
            raise UsageError(f"{self.label} failed: {describe_failure(error)}") from error

    def check_code(self) -> None:
        """Run the files or the engine that this spec names, so that a mistake shows early."""
        if self.is_outside:
            check_engine(self.name, tuple(self.options.items()))
        for code in self._user_code:
            code.load()
        if self.player_class:
            player_class = self.player_class.load()
            if not (isinstance(player_class, type) and issubclass(player_class, Player)):
                raise UsageError(f"{self.name} must be a subclass of ggp_player.players.Player")
            if inspect.isabstract(player_class):
                raise UsageError(f"{self.name} must define choose(self, state, clock)")
            _check_arguments(self.name, player_class, self._arguments, positional=1)
        elif isinstance(named := self.options.get("variant"), UserCode):
            if not (isinstance(variant := named.load(), type) and issubclass(variant, Variant)):
                raise UsageError(f"{named} must be a subclass of ggp_player.Variant")
            _check_arguments(str(named), variant, variant_arguments(self.options), positional=0)
            if shared := inspect.signature(variant).parameters.keys() & KINDS["uct"].keys.keys():
                raise UsageError(f"{named}: `{min(shared)}` is a key of the search; rename yours")
        given = dict.fromkeys([*_given(self._kind.keys, self.options), *self.typed])
        for warning in self._kind.idle_keys(self.options, list(given)):
            warn_once(f"warning: {self.label}: {warning}")

    def check_game(self, rulesheet: Rulesheet) -> None:
        """Raise `OtherGameError` if the player has a model, or knowledge, of other rules."""
        self._kind.check(self.options, rulesheet)

    def without_model(self) -> "PlayerSpec":
        """Return the nearest player that needs no knowledge of the game."""
        kept = {key: value for key, value in self.options.items() if key not in MODEL_KEYS}
        return PlayerSpec("uct", parse_spec("uct").options | kept)

    def judge(self, rulesheet: Rulesheet) -> "Judge | None":
        """Return the player as a function of many choices at once, if it can be one."""
        return self._kind.judge(self.options, rulesheet) if self._kind.judge else None

    def warm_up(self) -> None:
        """Compile or load the kernels that this player needs besides the search's."""
        self._kind.warm_up(self.options)

    def create(self, seat: Seat) -> Player:
        return self._kind.create(seat, self.options)

    def __str__(self) -> str:
        return self._written(list(self._kind.keys))

    def __hash__(self) -> int:
        return hash(str(self))

    @property
    def _arguments(self) -> dict[str, Value]:
        return {key: value for key, value in self.options.items() if key != "engine"}

    @property
    def _user_code(self) -> list[UserCode]:
        values = (self.player_class, *self.options.values())
        return [value for value in values if isinstance(value, UserCode)]

    @property
    def _kind(self) -> Kind:
        keys = dict.fromkeys(self.options, _OWN_KEY)
        if kind := KINDS.get(self.name):
            if kind.is_outside:
                return kind._replace(keys=keys | kind.keys)
            return kind._replace(keys=keys | kind.keys) if self.options.get("variant") else kind
        return Kind("a user's own player, or a remote one", keys, self._create_own, uses_clock=True)

    def _create_own(self, seat: Seat, _: object) -> Player:
        if self.player_class is None:
            raise UsageError(f"{self.name} is a remote player; only a game master can seat it")
        player: Player = self.player_class.load()(seat, **self._arguments)
        return player

    def _written(self, keys: list[str]) -> str:
        values = {key: self._kind.keys[key].write(self.options[key]) for key in keys}
        settings = ",".join(f"{k}={v if k == 'command' else quoted(v)}" for k, v in values.items())
        return f"{self.name}:{settings}" if settings else self.name


AnySpec = str | PlayerSpec | type[Player]


def parse_spec(spec: AnySpec) -> PlayerSpec:
    """Check a spec, running no user's code. Raises `UsageError`, with the nearest name."""
    if isinstance(spec, PlayerSpec):
        return spec
    if isinstance(spec, type):
        loaded = LoadedClass.of(spec)
        return PlayerSpec(loaded.path, player_class=loaded)
    if not isinstance(spec, str):
        raise UsageError(f"a player is a spec or a subclass of Player, not {spec!r}")
    name, text = split_name(spec)
    if "://" in name:
        return _remote(name)
    if ".py" in name:
        return _users_player(name, split_settings(spec, text))
    if name not in KINDS:
        hint = " A remote player is http://HOST:PORT" if text.isdigit() else ""
        raise UsageError(f"{unknown('player', name, KINDS)}.{hint}")
    if reason := reason_gone(spec):
        raise UsageError(reason)
    keys = KINDS[name].keys
    options = {key: keys[key].default for key in keys}
    settings = split_settings(spec, ",".join(current_settings(text)))
    if "variant" in keys and settings.get("variant", "none").lower() != "none":
        keys = dict.fromkeys(sorted(settings), _OWN_KEY) | keys
    elif KINDS[name].is_outside:
        keys = dict.fromkeys(settings, ENGINE_KEY) | keys
    for key, value in settings.items():
        if key not in keys:
            raise UsageError(f"{spec}: {unknown(f'`{name}` key', key, keys)}")
        try:
            options[key] = keys[key].parse(value)
        except UsageError:
            raise
        except ValueError as expected:
            raise UsageError(f"{spec}: {key} must be {expected}, not {value!r}") from None
    KINDS[name].check_keys(spec, options, _given(keys, options))
    # A record's spec lists every key, and asks for none of them.
    typed = tuple(key for key in settings if options[key] and len(settings) < len(keys))
    if isinstance(model := options.get("model"), DataFile):
        check_inputs(model, has_function=bool(options["inputs"]))
    return PlayerSpec(name, options, typed=typed)


def _given(keys: dict[str, Key], options: dict[str, Value]) -> list[str]:
    """Return the keys that ask for something."""
    return [name for name, key in keys.items() if options[name] not in (key.default, False)]


def split_name(spec: str) -> tuple[str, str]:
    """Return what names the player, and the `key=value,...` that follows it."""
    spec = spec.strip()
    name, _, settings = spec.partition(":")
    if settings.startswith("//"):
        return spec, ""
    if "=" not in spec.partition(".py")[0] and (found := _USERS_PLAYER.fullmatch(spec)):
        return found[1], found[2] or ""
    return name, settings


def split_settings(spec: str, settings: str) -> dict[str, str]:
    """Split the `key=value,key=value` part of `spec`. A command keeps its quotes, for its words."""
    pairs: dict[str, str] = {}
    for setting in filter(None, split_outside_quotes(settings)):
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            hint = f". {COMMA_HINT}" if pairs else ""
            raise UsageError(f"{spec}: expected key=value, not {setting!r}{hint}")
        if key in pairs:
            raise UsageError(f"{spec}: {key} is given twice")
        pairs[key] = text if key == "command" else unquoted(text)
    return pairs


def _users_player(name: str, settings: dict[str, str]) -> PlayerSpec:
    try:
        player_class = read_user_code(name)
    except UsageError:
        raise
    except ValueError:
        raise UsageError(f"{name}: name the player's class, as in my.py:MyPlayer") from None
    options = {key: _number_or_word(text) for key, text in settings.items()}
    return PlayerSpec(name, options, player_class)


def _number_or_word(text: str) -> Value:
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


_OWN_KEY = Key(None, _number_or_word, "an argument of a user's class")


def _check_arguments(name: str, own_class: type, given: dict[str, Value], positional: int) -> None:
    signature = inspect.signature(own_class)
    try:
        signature.bind(*[None] * positional, **given)
    except TypeError as error:
        known = list(signature.parameters)[positional:]
        strangers = [key for key in given if key not in known]
        cause = unknown("key", strangers[0], known) if strangers else error
        raise UsageError(f"{name}: {cause}") from None


def _remote(address: str) -> PlayerSpec:
    try:
        parts = urlsplit(address)
        is_sound = parts.scheme == "http" and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        raise UsageError(f"{address}: a remote player's address is http://HOST:PORT")
    return PlayerSpec(address.rstrip("/"))

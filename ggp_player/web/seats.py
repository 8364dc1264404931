"""Which players a page or a record may name."""

from collections.abc import Iterable

from gdl import Rulesheet
from ggp_player.errors import UsageError
from ggp_player.players import PlayerSpec, parse_spec
from ggp_player.players.data_files import bundled_data_names, bundled_model
from ggp_player.players.exact import exact_solver
from ggp_player.players.kinds import FILE_KEYS
from ggp_player.players.spec import split_name, split_settings

HUMAN = parse_spec("human")


class AllowedPlayers:
    """Reads specs from a page: any built-in player, but only the files and engines `trusted`.

    Unless `any_address`, a remote player must be trusted too, or among `remotes`.
    """

    def __init__(
        self, trusted: Iterable[str], remotes: Iterable[str] = (), *, any_address: bool = True
    ) -> None:
        self.trusted, addresses = list(map(parse_spec, trusted)), list(map(parse_spec, remotes))
        for spec in addresses:
            if not spec.is_remote:
                raise UsageError(f"{spec.label}: a remote player's address is http://HOST:PORT")
        self.named = [*self.trusted, *addresses]
        self._any_address = any_address
        for spec in self.trusted:
            spec.check_code()

    def parse(self, text: str) -> PlayerSpec:
        for spec in self.trusted:
            if text.strip() in (str(spec), spec.label):
                return spec
        name, settings = split_name(text)
        values = split_settings(text, settings)
        files = {values[key] for key in FILE_KEYS if key in values}
        names_code = ".py" in text and not name.lower().startswith("http://")
        if names_code or files - {"none", "bundled", *bundled_data_names()}:
            raise UsageError(
                f"{name}: a page cannot name your own files; start `ggp play` with that --player"
            )
        spec = parse_spec(text)
        if spec.is_outside:
            raise UsageError(
                f"{name}: a page cannot name an outside engine; start `ggp play` with that --player"
            )
        if spec.is_remote and not self._any_address and spec not in self.named:
            raise UsageError(
                f"other machines can reach this server, so a page cannot seat {spec}; "
                "start `ggp play` with that address as a --remote"
            )
        return spec

    def parse_from_record(self, text: str) -> PlayerSpec:
        """A record is anybody's file, so it brings in no remote player either."""
        try:
            spec = self.parse(text)
        except UsageError:
            return HUMAN
        return HUMAN if spec.is_remote and spec not in self.named else spec


def specialists(rulesheet: Rulesheet) -> list[str]:
    """Return the players that know this very game, the strongest first."""
    model = bundled_model(rulesheet)
    learned = [f"uct:model={model.name}", "net"] if model else []
    return ["optimal", *learned[::-1]] if exact_solver(rulesheet) else learned

"""Any game as a Gymnasium environment: a puzzle, or one role against a player spec.

The reward is the role's goal over 100, and comes at the end. The options are those of `OneRole`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ggp_player.environments.one_role import OneRole
from ggp_player.environments.vector import AnyGame
from ggp_player.errors import missing_extra

with missing_extra("gymnasium"):
    import gymnasium
    from gymnasium.vector.utils import batch_space

Observations = NDArray[np.int8]
Info = dict[str, Any]


def _spaces(games: OneRole) -> tuple[gymnasium.Space[Any], gymnasium.spaces.Discrete[np.int64]]:
    observations = gymnasium.spaces.Box(0, 1, games.observations.shape[1:], np.int8)
    return observations, gymnasium.spaces.Discrete(games.masks.shape[1])


class GameEnv(gymnasium.Env[Observations, np.int64]):
    """One game. An action is an index into `moves`."""

    def __init__(self, game: AnyGame, render_mode: None = None, **options: Any) -> None:
        self._games = games = OneRole(game, 1, **options)
        self.fluents, self.moves = games.env.fluents, games.env.moves[games.seat]
        self.observation_space, self.action_space = _spaces(games)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        super().reset(seed=seed)
        self._games.reset(seed)
        return self._games.observations[0], {"action_mask": self.action_masks().astype(np.int8)}

    def step(self, action: np.int64) -> tuple[Observations, float, bool, bool, Info]:
        was_illegal = bool(self._games.step([action])[0])
        last, info = self._games.last, {"action_mask": self.action_masks().astype(np.int8)}
        ending = bool(last.done[0] and not last.unfinished[0]), bool(last.unfinished[0])
        reward = float(self._games.rewards[0])
        return self._games.observations[0], reward, *ending, info | {"illegal": was_illegal}

    def action_masks(self) -> NDArray[np.bool_]:
        return np.asarray(self._games.masks[0])


class VectorGameEnv(gymnasium.vector.VectorEnv[Observations, NDArray[np.int64], NDArray[Any]]):
    """Many games at once. One that has ended begins again at the next step, as is usual there."""

    metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, game: AnyGame, num_envs: int, **options: Any) -> None:
        self._games = games = OneRole(game, num_envs, **options)
        self.num_envs = num_envs
        self.fluents, self.moves = games.env.fluents, games.env.moves[games.seat]
        self.single_observation_space, self.single_action_space = _spaces(games)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._has_ended = np.zeros(num_envs, np.bool_)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        super().reset(seed=seed)
        self._games.reset(seed)
        self._has_ended[:] = False
        return self._games.observations, self._info()

    def step(
        self, actions: NDArray[np.int64]
    ) -> tuple[Observations, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        games, restarted = self._games, self._has_ended
        was_illegal = games.step(actions) & ~restarted
        if restarted.any():
            games.reset(games=restarted)
        self._has_ended = ended = games.last.done & ~restarted
        truncated, info = ended & games.last.unfinished, self._info(illegal=was_illegal)
        return games.observations, games.rewards * ended, ended & ~truncated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._games.masks

    def _info(self, **entries: NDArray[Any]) -> Info:
        entries["action_mask"] = self._games.masks.astype(np.int8)
        return entries | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in entries}


gymnasium.register(
    "ggp/Game-v0", f"{__name__}:GameEnv", vector_entry_point=f"{__name__}:VectorGameEnv"
)

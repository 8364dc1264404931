"""Any game as a Gymnasium environment: a puzzle, or one role against a player spec.

The reward is the role's goal over 100, and comes at the end. The options are those of `OneRole`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import Term
from ggp_player.environments import rendering
from ggp_player.environments.copying import CopiedWhole
from ggp_player.environments.one_role import OneRole
from ggp_player.environments.vector import AnyGame
from ggp_player.errors import UsageError, missing_extra

with missing_extra("gymnasium"):
    import gymnasium
    from gymnasium.vector.utils import batch_space

Observations = NDArray[np.int8]
Info = dict[str, Any]


def _spaces(games: OneRole) -> tuple[gymnasium.Space[Any], "gymnasium.spaces.Discrete[np.int64]"]:
    observations = gymnasium.spaces.Box(0, 1, games.observations.shape[1:], np.int8)
    return observations, gymnasium.spaces.Discrete(games.masks.shape[1])


class _Adapter(CopiedWhole):
    """What the single and the vector environment share."""

    _games: OneRole

    @property
    def fluents(self) -> tuple[Term, ...]:
        return self._games.env.fluents

    @property
    def moves(self) -> tuple[Term, ...]:
        return self._games.env.moves[self._games.seat]


class GameEnv(_Adapter, gymnasium.Env[Observations, np.int64]):
    """One game. An action is an index into `moves`."""

    metadata = rendering.METADATA

    def __init__(self, game: AnyGame, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = rendering.checked_mode(render_mode)
        self._games = games = OneRole(game, 1, **options)
        self.observation_space, self.action_space = _spaces(games)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        super().reset(seed=seed)
        self._games.reset([seed])
        rendering.show(self._games.env, self.render_mode)
        return self._games.observations[0], {"action_mask": self.action_masks().astype(np.int8)}

    def step(self, action: np.int64) -> tuple[Observations, float, bool, bool, Info]:
        was_illegal = bool(self._games.step([action])[0])
        last, info = self._games.last, {"action_mask": self.action_masks().astype(np.int8)}
        ending = bool(last.done[0] and not last.unfinished[0]), bool(last.unfinished[0])
        reward = float(self._games.rewards[0])
        rendering.show(self._games.env, self.render_mode)
        return self._games.observations[0], reward, *ending, info | {"illegal": was_illegal}

    def action_masks(self) -> NDArray[np.bool_]:
        return np.asarray(self._games.masks[0])

    def render(self) -> Any:
        return rendering.rendered(self._games.env, self.render_mode)

    def state(self) -> Observations:
        """Return which of `fluents` are true, be they hidden or not."""
        return np.asarray(self._games.env.states()[0], np.int8)


class VectorGameEnv(
    _Adapter, gymnasium.vector.VectorEnv[Observations, NDArray[np.int64], NDArray[Any]]
):
    """Many games at once. One that has ended begins again at the next step, as is usual there."""

    metadata = rendering.METADATA | {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        game: AnyGame,
        num_envs: int,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        """As in `gymnasium.make`, a `max_episode_steps` of -1 is no limit."""
        self._step_limit = None if max_episode_steps == -1 else max_episode_steps
        if self._step_limit is not None and self._step_limit < 1:
            raise UsageError(f"max_episode_steps must be at least 1, not {max_episode_steps}")
        self.render_mode = rendering.checked_mode(render_mode)
        self._games = games = OneRole(game, num_envs, **options)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = _spaces(games)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._has_ended = np.zeros(num_envs, np.bool_)
        self._steps = np.zeros(num_envs, np.int64)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observations, Info]:
        """Begin all games anew, or those in `options["reset_mask"]`. Game n gets `seed` + n."""
        mask = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise UsageError(
                f"reset_mask must be {self.num_envs:,} booleans, not {mask.dtype} {mask.shape}"
            )
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + self.num_envs)
        self._games.reset(seed, mask)
        self._has_ended[mask], self._steps[mask] = False, 0
        rendering.show(self._games.env, self.render_mode)
        return self._games.observations, self._info()

    def step(
        self, actions: NDArray[np.int64]
    ) -> tuple[Observations, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        games, restarted = self._games, self._has_ended
        was_illegal = games.step(actions, ~restarted) & ~restarted
        if restarted.any():
            games.reset(games=restarted)
        self._steps = np.where(restarted, 0, self._steps + 1)
        ended = games.last.done & ~restarted
        terminated, truncated = ended & ~games.last.unfinished, ended & games.last.unfinished
        if self._step_limit is not None:
            truncated |= self._steps >= self._step_limit
        self._has_ended, info = terminated | truncated, self._info(illegal=was_illegal)
        rendering.show(games.env, self.render_mode)
        return games.observations, games.rewards * ended, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self._games.masks

    def render(self) -> tuple[Any, ...]:
        env, mode = self._games.env, self.render_mode
        return tuple(rendering.rendered(env, mode, game) for game in range(self.num_envs))

    def state(self) -> Observations:
        """Return which of `fluents` are true in each game, be they hidden or not."""
        return self._games.env.states().astype(np.int8)

    def _info(self, **entries: NDArray[Any]) -> Info:
        entries["action_mask"] = self._games.masks.astype(np.int8)
        return entries | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in entries}


gymnasium.register(
    "ggp/Game-v0", f"{__name__}:GameEnv", vector_entry_point=f"{__name__}:VectorGameEnv"
)

"""Any game as a PettingZoo environment, with an agent for each role but `random`.

An observation holds `observation` and `action_mask`. The reward is the goal over 100, at the end.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gdl import Term
from gdl.simulator import BEST_GOAL
from ggp_player.environments import rendering
from ggp_player.environments.copying import CopiedWhole
from ggp_player.environments.vector import AnyGame, Step, VectorEnv
from ggp_player.errors import UsageError, missing_extra

with missing_extra("pettingzoo"):
    import pettingzoo
    from gymnasium import spaces

Observation = dict[str, NDArray[np.int8]]
ByAgent = dict[str, Any]


class _OneGame(CopiedWhole):
    """What the two kinds of environment share."""

    metadata: dict[str, Any] = rendering.METADATA | {"name": "ggp_v0"}

    def __init__(
        self,
        game: AnyGame,
        *,
        planes: bool = False,
        render_mode: str | None = None,
        strict: bool = False,
    ) -> None:
        """If `strict`, an illegal action is an error. Otherwise a random move takes its place."""
        self.render_mode = rendering.checked_mode(render_mode)
        self._env = env = VectorEnv(game, 1, restarts=False)
        self._has_planes, self._is_strict = planes, strict
        self._seats = {str(role): n for n, role in enumerate(env.roles) if n != env.chance_role}
        self._is_hidden = env.game.rulesheet.is_hidden
        self._arrive(env.reset())
        self.possible_agents, self.agents = list(self._seats), list[str]()
        self._was_illegal = dict.fromkeys(self._seats, False)
        self.action_spaces: ByAgent = {
            a: spaces.Discrete(len(own)) for a, own in self.moves.items()
        }
        self.observation_spaces = {agent: self._space_of(agent) for agent in self._seats}
        self.state_space = spaces.Box(0, 1, (len(env.fluents),), np.int8)

    @property
    def fluents(self) -> tuple[Term, ...]:
        return self._env.fluents

    @property
    def moves(self) -> dict[str, tuple[Term, ...]]:
        return {agent: self._env.moves[seat] for agent, seat in self._seats.items()}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> Observation:
        seat, seen = self._seats[agent], self._last.observations[0]
        if self._is_hidden:
            seen = seen[seat, : len(self._env.percepts[seat])]
        return {
            "observation": (self._env.planes(seen) if self._has_planes else seen).astype(np.int8),
            "action_mask": self._last.legal[0, seat, : len(self._env.moves[seat])].astype(np.int8),
        }

    def state(self) -> NDArray[np.int8]:
        """Return which of `fluents` are true, be they hidden or not."""
        return np.asarray(self._env.states()[0], np.int8)

    def render(self) -> str | None:
        return rendering.rendered(self._env, self.render_mode)

    def close(self) -> None:
        """The circuit holds no process."""

    def _space_of(self, agent: str) -> spaces.Dict:
        parts = self.observe(agent).items()
        return spaces.Dict({name: spaces.Box(0, 1, each.shape, np.int8) for name, each in parts})

    def _begin(self, seed: int | None) -> None:
        self._arrive(self._env.reset(seed))
        self.agents = list(self.possible_agents)
        self._was_illegal = dict.fromkeys(self.agents, False)
        rendering.show(self._env, self.render_mode)

    def _arrive(self, step: Step) -> None:
        """Bytes are searched in a fraction of the time that one call of numpy takes."""
        self._last, self._is_over = step, step.done.item()
        masks, width = step.legal.tobytes(), step.legal.shape[2]
        self._masks = [masks[first : first + width] for first in range(0, len(masks), width)]
        self._choosers = [a for a, seat in self._seats.items() if self._masks[seat].count(1) > 1]

    def _legal_action(self, agent: str, action: int | None) -> int:
        """Return the action, or what takes its place. One outside the space is always an error."""
        seat = self._seats[agent]
        legal = self._masks[seat][: len(self._env.moves[seat])]
        action = -1 if action is None else int(action)
        if not 0 <= action < len(legal) or (self._is_strict and not legal[action]):
            raise self._env.illegal_move(0, seat, action)
        self._was_illegal[agent] = not legal[action]
        return action if legal[action] else int(self._env.random_actions()[0, seat])

    def _play(self, actions: ByAgent) -> None:
        """An agent that has only one legal move may be left out."""
        joint = [max(mask.find(1), 0) for mask in self._masks]
        for agent, action in actions.items():
            joint[self._seats[agent]] = action
        for agent in self._choosers:
            if agent not in actions:
                raise UsageError(f"{agent} has a choice to make, and no action was given")
        self._arrive(self._env.step([joint]))
        rendering.show(self._env, self.render_mode)

    def _outcomes(self) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent]:
        """Return the rewards, the terminations, the truncations and the infos."""
        agents, is_cut_off = self.agents, self._last.unfinished.item()
        (goals,) = self._last.goals.tolist()
        return (
            {agent: goals[self._seats[agent]] / BEST_GOAL for agent in agents},
            dict.fromkeys(agents, self._is_over and not is_cut_off),
            dict.fromkeys(agents, is_cut_off),
            {agent: {"illegal": self._was_illegal[agent]} for agent in agents},
        )


class ParallelEnv(_OneGame, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """All agents act in each step, as the roles do in GDL."""

    def reset(self, seed: int | None = None, options: object = None) -> tuple[ByAgent, ByAgent]:
        self._begin(seed)
        return {agent: self.observe(agent) for agent in self.agents}, self._outcomes()[3]

    def step(self, actions: ByAgent) -> tuple[ByAgent, ...]:
        self._was_illegal = dict.fromkeys(self._seats, False)
        self._play({a: self._legal_action(a, actions[a]) for a in self.agents if a in actions})
        results = {agent: self.observe(agent) for agent in self.agents}, *self._outcomes()
        self.agents = [] if self._is_over else self.agents
        return results


class TurnBasedEnv(_OneGame, pettingzoo.AECEnv):  # type: ignore[misc]
    """Only agents with a choice are asked. Where several have one, none sees the others' first.

    Where information is hidden every agent is asked on every turn, or percepts would be lost.
    """

    def reset(self, seed: int | None = None, options: object = None) -> None:
        self._begin(seed)
        self._chosen: ByAgent = {}
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._select_agent()

    def step(self, action: int | None) -> None:
        if self._is_over:
            self._was_dead_step(action)
            return
        self._chosen[self.agent_selection] = self._legal_action(self.agent_selection, action)
        self._select_agent()

    def _select_agent(self) -> None:
        while not self._is_over:
            asked = self.agents if self._is_hidden else self._choosers
            if waiting := [agent for agent in asked if agent not in self._chosen]:
                break
            self._play(self._chosen)
            self._chosen = {}
        self.agent_selection: str = self.agents[0] if self._is_over else waiting[0]
        self.rewards, self.terminations, self.truncations, self.infos = self._outcomes()
        self._accumulate_rewards()

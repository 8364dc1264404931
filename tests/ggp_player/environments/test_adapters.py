"""The adapters, under their libraries' own checks."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo_checks
from support import bundled

import gdl
from ggp_player.environments.gymnasium import GameEnv
from ggp_player.environments.pettingzoo import ParallelEnv, TurnBasedEnv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

every_kind = pytest.mark.parametrize(
    "name", ["tictactoe", "goofspiel", "eight_puzzle", "kuhn_poker"]
)


@every_kind
def test_pettingzoos_checks_pass(name):
    game = bundled(name)
    zoo_checks.api_test(TurnBasedEnv(game), num_cycles=60)
    zoo_checks.parallel_api_test(ParallelEnv(game), num_cycles=60)
    zoo_checks.seed_test(lambda: TurnBasedEnv(game), num_cycles=20)


@every_kind
@pytest.mark.parametrize("opponent", ["random", "uct:iterations=20"])
def test_gymnasiums_checks_pass(name, opponent):
    check_env(gymnasium.make("ggp/Game-v0", game=bundled(name), opponent=opponent).unwrapped)


def test_turns_go_round_and_the_winner_is_rewarded():
    env, asked = TurnBasedEnv(bundled("tictactoe"), planes=True, render_mode="ansi"), []
    env.reset()
    for square in ["1 1", "2 1", "1 2", "2 2", "1 3"]:
        asked.append(agent := env.agent_selection)
        env.step(env.moves[agent].index(gdl.parse_term(f"(mark {square})")))
    assert asked == ["xplayer", "oplayer"] * 2 + ["xplayer"]
    assert env.rewards == {"xplayer": 1, "oplayer": 0}
    assert env.render().lower().count("x") >= 3


def test_an_opponent_that_searches_never_loses_at_tictactoe():
    env, rewards = GameEnv(bundled("tictactoe"), opponent="uct:iterations=3000"), []
    env.action_space.seed(1)
    for seed in range(5):
        info, is_over = env.reset(seed=seed)[1], False
        while not is_over:
            _, reward, is_over, _, info = env.step(env.action_space.sample(info["action_mask"]))
        rewards.append(reward)
    assert max(rewards) <= 0.5


def test_the_second_role_of_a_vector_env_gets_the_known_mean_by_random_play():
    envs = gymnasium.make_vec("ggp/Game-v0", 4000, game=bundled("tictactoe"), role="oplayer")
    (_, info), generator = envs.reset(seed=1), np.random.default_rng(1)
    firsts = np.full(4000, np.nan)
    for _ in range(4):
        actions = (generator.random(info["action_mask"].shape) * info["action_mask"]).argmax(axis=1)
        observations, rewards, ended, _, info = envs.step(actions)
        assert observations in envs.observation_space
        assert not info["illegal"].any()
        firsts = np.where(np.isnan(firsts) & ended, rewards, firsts)
    assert firsts.mean() == pytest.approx(121 / 420 + 8 / 63 / 2, abs=0.02)

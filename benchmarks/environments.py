"""Steps a second of `VectorEnv`, beside Pgx, on one core.

    pip install '.[benchmark]' && taskset -c 0 python benchmarks/environments.py

Each step draws a random legal action, restarts the games that have ended, and gives observations
and legal masks. Pgx's whole step is compiled as one function. Each side gets its best batch size.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import pgx
from pgx.experimental import auto_reset

import ggp_player as ggp

PGX_NAMES = {"tictactoe": "tic_tac_toe", "connect_four": "connect_four", "othello": "othello"}
BATCHES = (1024, 4096)
ROUNDS, ROUND_SECONDS = 3, 0.3

Stepper = Callable[[], int]
"""A function that steps some games, and returns how many."""


def vector_stepper(name: str, games: int) -> Stepper:
    env = ggp.VectorEnv(name, games, seed=1)
    return lambda: len(env.step(env.random_actions()).observations)


def pgx_stepper(name: str, games: int) -> Stepper:
    env, key = pgx.make(name), jax.random.PRNGKey(1)
    states = jax.vmap(env.init)(jax.random.split(key, games))

    @jax.jit
    def advance(states: Any, key: Any) -> tuple[Any, Any]:
        key, for_actions, for_restarts = jax.random.split(key, 3)
        # One draw for each game is cheaper than Pgx's own sampler, which makes one for each move.
        counts = jnp.cumsum(states.legal_action_mask, axis=1)
        skipped = jax.random.uniform(for_actions, (games, 1)) * counts[:, -1:]
        actions, keys = (counts <= skipped).sum(axis=1), jax.random.split(for_restarts, games)
        return jax.vmap(auto_reset(env.step, env.init))(states, actions, keys), key

    def step() -> int:
        nonlocal states, key
        states, key = jax.block_until_ready(advance(states, key))  # type: ignore[no-untyped-call]
        return games

    return step


def rate(step: Stepper) -> float:
    step()
    started, steps = time.monotonic(), 0
    while time.monotonic() - started < ROUND_SECONDS:
        steps += step()
    return steps / (time.monotonic() - started)


def main() -> None:
    print("| Game | `VectorEnv` | Pgx | Ratio |\n|---|--:|--:|--:|")
    for name, pgx_name in PGX_NAMES.items():
        sides = [
            [vector_stepper(name, games) for games in BATCHES],
            [pgx_stepper(pgx_name, games) for games in BATCHES],
        ]
        rounds = [[max(map(rate, side)) for side in sides] for _ in range(ROUNDS)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {name} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main()

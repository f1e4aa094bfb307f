"""The speed baseline for games on a graph: Optimistic Hedge's self-play in JAX, with the players on the last axis."""

import numpy as np

from benchmarks.jax_baselines import _compiled, jax, jnp


def optimistic_hedge(game, rounds, eta):
    """For a polymatrix game in which all have equally many edges and actions. Regret is (players,)."""
    players, actions = len(game.shape), game.shape[0]
    neighbours = np.array([other for _, other in game.edges]).reshape(players, -1).T
    matrices = np.array([*game.edges.values()]).reshape(players, -1, actions, actions).transpose(1, 3, 2, 0)

    def match(tables):
        def step(carry, _):
            total, values, earned = carry
            x = jax.nn.softmax(eta * (total + values), axis=0)
            heard = [x[:, others] for others in neighbours]
            values = sum(tables[edge, b] * theirs[b] for edge, theirs in enumerate(heard) for b in range(actions))
            return (total + values, values, earned + (x * values).sum(axis=0)), None

        zero = jnp.zeros((actions, players))
        (total, _, earned), _ = jax.lax.scan(step, (zero, zero, zero[0]), length=rounds)
        return total.max(axis=0) - earned

    return _compiled(match, jnp.asarray(matrices.copy()))

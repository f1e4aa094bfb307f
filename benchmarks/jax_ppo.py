"""The speed baseline for RL: Stable-Baselines3's PPO, written by hand in JAX for one fixed match, in float32.

The whole match is one `jit`, with a network for each run. A fair zero-sum game with Bernoulli rewards has 2mn + 1
observations, so each set of weights is evaluated on those alone, which is about twice as fast as on every step.
"""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

SINGLE, INDEX = jnp.float32, jnp.int32


def _layers(key, sizes, last_gain):
    shapes = list(itertools.pairwise(sizes))
    gains = [np.sqrt(2)] * (len(shapes) - 1) + [last_gain]
    draws = zip(jax.random.split(key, len(shapes)), shapes, gains, strict=True)
    orthogonal = jax.nn.initializers.orthogonal
    return [(orthogonal(float(gain))(own, shape, SINGLE), jnp.zeros(shape[1], SINGLE)) for own, shape, gain in draws]


def _outputs(layers, x):
    *hidden, (weights, biases) = layers
    for layer in hidden:
        x = jnp.tanh(x @ layer[0] + layer[1])
    return x @ weights + biases


def _drawn(probabilities, uniform):
    return sum((edge < uniform).astype(INDEX) for edge in itertools.accumulate(probabilities[:-1]))


def _shuffles(key, shape):
    """Random words with their index in the low bits sort more quickly than `jax.random.permutation` runs."""
    bits = (shape[-1] - 1).bit_length()
    words = jax.random.bits(key, shape, jnp.uint32) >> bits << bits | jnp.arange(shape[-1], dtype=jnp.uint32)
    return (jax.lax.sort(words, is_stable=False) & (2**bits - 1)).astype(INDEX)


def ppo_against_informed_hedge(game, rounds, runs, settings):
    """Compiles once, and returns a callable that gives each run's Nash regret. `settings` has all of PPO's.

    The minibatch must divide the rollout, and the rollout the rounds. There is no entropy bonus.
    """
    (m, n), alpha, steps, gamma = game.shape, game.alpha, settings["n_steps"], settings["gamma"]
    hidden = (settings["policy_kwargs"] or {"net_arch": [64, 64]})["net_arch"]
    means = jnp.asarray(game.payoffs, SINGLE)
    fair = (1 - alpha) * game.payoffs + alpha * game.payoffs.mean(axis=0) - game.solve().value
    fair = jnp.asarray(fair, SINGLE)[..., None]
    later = [[0, *row, won, *column] for row in np.eye(m) for column in np.eye(n) for won in (0, 1)]
    table = jnp.asarray([*later, np.eye(m + n + 2)[0]], SINGLE)

    def collect(actors, state, played, key):
        strategies = jax.nn.softmax(jax.vmap(_outputs, (0, None))(actors, table)).reshape(-1, m).T

        def play_round(state, dice):
            (seen, conceded, regret), (t, u) = state, dice
            x = strategies[:, seen + len(table) * jnp.arange(runs, dtype=INDEX)]
            y = jax.nn.softmax(-2 * jnp.sqrt(float(np.log(n)) / t) * conceded, axis=0)
            action, column = _drawn(x, u[0]), _drawn(y, u[1])
            row = jnp.where(u[2] < alpha, jnp.minimum((u[2] * (m / alpha)).astype(INDEX), m - 1), action)
            seen = 2 * (row * n + column) + (u[3] < means[row, column])
            conceded += sum((action == a) * fair[a] for a in range(m))
            regret -= (y * sum(x[a] * fair[a] for a in range(m))).sum(axis=0)
            return (seen, conceded, regret), seen * m + action

        dice = played + jnp.arange(1, steps + 1, dtype=SINGLE), jax.random.uniform(key, (steps, 4, runs), SINGLE)
        after, packed = jax.lax.scan(play_round, state, dice)
        return after, jnp.vstack([state[0], packed // m]).T, (packed % m).T

    def chosen(actor, seen, actions):
        return (jax.nn.log_softmax(_outputs(actor, table))[seen] * jax.nn.one_hot(actions, m, dtype=SINGLE)).sum(axis=1)

    def loss(networks, seen, actions, before, advantages, returns):
        ratio, clip = jnp.exp(chosen(networks[0], seen, actions) - before), settings["clip_range"]
        advantages = (advantages - advantages.mean()) / (advantages.std(ddof=1) + 1e-8)
        surrogate = jnp.minimum(ratio * advantages, ratio.clip(1 - clip, 1 + clip) * advantages)
        return (settings["vf_coef"] * (_outputs(networks[1], table)[seen, 0] - returns) ** 2 - surrogate).mean()

    def adam(learner, minibatch):
        networks, first, second, count = learner
        gradient, count = jax.grad(loss)(networks, *minibatch), count + 1
        norm = jnp.sqrt(sum(jnp.sum(leaf * leaf) for leaf in jax.tree.leaves(gradient)))
        factor = jnp.minimum(1, settings["max_grad_norm"] / (norm + 1e-6))
        first = jax.tree.map(lambda mean, g: 0.9 * mean + 0.1 * factor * g, first, gradient)
        second = jax.tree.map(lambda mean, g: 0.999 * mean + 0.001 * (factor * g) ** 2, second, gradient)
        rate, unbias = settings["learning_rate"] / (1 - 0.9**count), (1 - 0.999**count) ** -0.5
        networks = jax.tree.map(lambda w, a, b: w - rate * a / (unbias * jnp.sqrt(b) + 1e-5), networks, first, second)
        return (networks, first, second, count), None

    def update(learner, seen, actions, orders):
        (actor, critic), rewards = learner[0], (seen[1:] % 2).astype(SINGLE)
        values = _outputs(critic, table)[seen, 0]
        advantages = rewards + gamma * values[1:] - values[:-1]
        if fading := gamma * settings["gae_lambda"]:
            _, advantages = jax.lax.scan(lambda a, d: (d + fading * a,) * 2, SINGLE(0), advantages, reverse=True)
        columns = seen[:-1], actions, chosen(actor, seen[:-1], actions), advantages, advantages + values[:-1]
        minibatches = [column[orders.reshape(-1, settings["batch_size"])] for column in columns]
        return jax.lax.scan(adam, learner, minibatches, unroll=2)[0]

    def fresh(key):
        keys, sizes = jax.random.split(key), (table.shape[1], *hidden)
        networks = _layers(keys[0], (*sizes, m), 0.01), _layers(keys[1], (*sizes, 1), 1)
        return networks, *[jax.tree.map(jnp.zeros_like, networks)] * 2, SINGLE(0)

    def rollout(carry, given):
        (learners, state), (played, keys) = carry, given
        state, seen, actions = collect(learners[0][0], state, played, keys[0])
        orders = _shuffles(keys[1], (runs, settings["n_epochs"], steps))
        return (jax.vmap(update)(learners, seen, actions, orders), state), None

    def match(key):
        keys, played = jax.random.split(key), jnp.arange(0, rounds, steps, dtype=SINGLE)
        state = jnp.full(runs, len(later), INDEX), jnp.zeros((n, runs), SINGLE), jnp.zeros(runs, SINGLE)
        start = jax.vmap(fresh)(jax.random.split(keys[0], runs)), state
        (_, (_, _, regret)), _ = jax.lax.scan(rollout, start, (played, jax.random.split(keys[1], (len(played), 2))))
        return regret

    with jax.enable_x64(False):  # the other baselines switch it on
        key = jax.random.key(0)
        compiled = jax.jit(match).lower(key).compile()
    return lambda: compiled(key).block_until_ready()

"""One run of PPO, as Stable-Baselines3 2.9 has it. A2C and MagnetPPO are this with other settings.

After each rollout, with the weights that played it,

    A_t = sum_k (gamma lambda)^k (r_{t+k} + gamma V(s_{t+k+1}) - V(s_{t+k})),    R_t = A_t + V(s_t).

Then in each epoch, for each minibatch of a fresh permutation, with rho = pi(a | s) / pi_old(a | s), one step on

    mean of  -min(rho A, clip(rho, 1 - c, 1 + c) A) + vf_coef (R - V(s))^2 + ent_coef KL(pi(s), magnet).

The magnet is uniform unless it has a rate, and then the last term is the entropy bonus.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.rl.distinct import Distinct
from fair_envs.agents.rl.network import Integers, Network, Singles, by_name, plan, views
from fair_envs.agents.rl.optimiser import Optimiser
from fair_envs.agents.rl.schedule import Line
from fair_envs.kit import UNITS, Numbers, decay, lean, log, private, uniform

DECAY_ROUNDS = 1000.0  # after t rounds the learning rate is multiplied by (1 + t / DECAY_ROUNDS) ** -rate_decay


class Settings(NamedTuple):
    learning_rate: Line
    clip_range: Line
    n_steps: int
    batch_size: int
    n_epochs: int
    gamma: float
    gae_lambda: float
    normalize_advantage: bool
    ent_coef: float
    vf_coef: float
    rate_decay: float
    magnet_rate: float


class Rollout(NamedTuple):
    length: Integers
    kept: Integers  # how many of `seen` are left from earlier rollouts
    seen: Distinct
    strategies: Numbers  # for each of `seen`
    shown: Integers  # for each step, its row of `seen`
    actions: Integers
    rewards: Numbers


class Scratch(NamedTuple):
    """What an update works in. Steps with one observation share a row of a minibatch, and add their derivatives."""

    values: Numbers  # for each of `seen`
    advantages: Numbers  # for each step
    orders: Integers  # for each epoch, a permutation of the steps
    rows: Integers  # for each of `seen`, 1 + its row in the minibatch, or 0
    members: Integers  # for each row, which of `seen` it is
    visits: Numbers  # for each row
    strategies: Numbers  # for each row


class ActorCritic(NamedTuple):
    actions: int
    settings: Settings
    actor: Network
    critic: Network
    optimiser: Optimiser
    rollout: Rollout
    magnet: Numbers  # logarithms, up to a constant
    scratch: Scratch

    @classmethod
    def of(
        cls, inputs: int, actions: int, net_arch: Any, settings: Settings, descent: tuple[bool, float, float]
    ) -> ActorCritic:
        steps, rows = settings.n_steps + 1, settings.batch_size
        most = steps + rows  # distinct observations
        hidden = net_arch if isinstance(net_arch, dict) else {"pi": net_arch, "vf": net_arch}
        actor, middle = plan([inputs, *hidden.get("pi", ()), actions], rows)
        critic, size = plan([inputs, *hidden.get("vf", ()), 1], rows, middle)
        optimiser = Optimiser.of(size, *descent)
        shared = rows, False, optimiser.learnt.parameters, optimiser.gradient

        def real(count: int) -> Any:
            return private(np.float64, count)

        def whole(count: int) -> Any:
            return private(np.int64, count)

        seen, orders = Distinct.of(most, inputs), whole(settings.n_epochs * steps)
        rollout = Rollout(whole(1), whole(1), seen, real(most * actions), whole(steps), whole(steps), real(steps))
        scratch = Scratch(real(most), real(steps), orders, whole(most), whole(rows), real(rows), real(rows * actions))
        networks = Network.of(actor, *shared), Network.of(critic, *shared)
        return cls(actions, settings, *networks, optimiser, rollout, real(actions), scratch)

    def lasting(self) -> tuple[Any, ...]:
        return self.optimiser.learnt, self.rollout, self.magnet

    def steps_per_round(self) -> float:
        return self.settings.n_epochs / self.settings.batch_size

    def rounds_held(self) -> int:
        return self.settings.n_steps

    def named(self, parameters: Singles) -> dict[str, Singles]:
        """Views of `parameters`, or of their moments, by the library's names and in its order."""
        (*actor, logits), (*critic, value) = (views(net.layers, parameters) for net in (self.actor, self.critic))
        layers = {f"mlp_extractor.policy_net.{2 * depth}": layer for depth, layer in enumerate(actor)}
        layers |= {f"mlp_extractor.value_net.{2 * depth}": layer for depth, layer in enumerate(critic)}
        return by_name(layers | {"action_net": logits, "value_net": value})

    @lean
    def begin(self, random: Numbers) -> None:
        for network, gain in ((self.actor, 0.01), (self.critic, 1.0)):
            network.begin_orthogonal(gain, random)

    @lean
    def act(self, played: int, done: float, observation: Numbers, cell: int, out: Numbers) -> None:
        length, kept, seen, strategies, shown, _, _ = self.rollout
        known = seen.held[0] = min(seen.held[0], kept[0] + length[0])  # a round adds one row at most
        row = shown[np.uint64(length[0])] = seen.place(observation, cell)
        if row == known:
            _evaluate(self.actor, seen.rows, row, 1, self.actions, strategies)
        for a in range(len(out)):
            out[a] = strategies[np.uint64(row * len(out) + a)]

    @lean
    def remember(self, played: int, action: int, reward: float) -> None:
        rollout = self.rollout
        step = min(rollout.length[0], self.settings.n_steps - 1)
        rollout.actions[np.uint64(step)], rollout.rewards[np.uint64(step)], rollout.length[0] = action, reward, step + 1

    @lean
    def is_due(self) -> bool:
        return self.rollout.length[0] == self.settings.n_steps

    @lean
    def learn(self, played: int, done: float, observation: Numbers, cell: int, random: Numbers) -> None:
        """Train on a full rollout, which `observation` follows."""
        s, rollout = self.settings, self.rollout
        rollout.shown[s.n_steps] = rollout.seen.place(observation, cell)
        _estimate_advantages(self.critic, rollout, s, self.scratch.values, self.scratch.advantages)
        for a in range(self.actions if s.magnet_rate else 0):
            share = 0.0
            for step in range(s.n_steps):
                share += rollout.strategies[np.uint64(rollout.shown[step] * self.actions + a)]
            self.magnet[a] += s.magnet_rate * (log(share / s.n_steps + 1e-9) - self.magnet[a])
        rate = s.learning_rate.at(done) * decay(-s.rate_decay * log(1 + played / DECAY_ROUNDS))
        for epoch in range(s.n_epochs):
            order = self.scratch.orders[epoch * s.n_steps : (epoch + 1) * s.n_steps]
            for step in range(s.n_steps):  # the order within a single minibatch makes no difference
                other = int(uniform(random) * (step + 1)) if s.batch_size < s.n_steps else step
                order[step] = order[np.uint64(other)]
                order[np.uint64(other)] = step
            for first in range(0, s.n_steps, s.batch_size):
                self.differentiate(order[first : first + s.batch_size], s.clip_range.at(done))
                self.optimiser.step(rate)
        # A few observations will come again, and evaluating them together is quicker than as they come.
        kept = rollout.seen.held[0] if rollout.seen.held[0] <= min(s.batch_size, s.n_steps // 2) else 0
        _evaluate(self.actor, rollout.seen.rows, 0, kept, self.actions, rollout.strategies)
        rollout.length[0], rollout.kept[0], rollout.seen.held[0] = 0, kept, kept

    @lean
    def differentiate(self, batch: Integers, clip: float) -> None:
        """Write the gradient of the loss on these steps."""
        actions, s, actor, critic, _, rollout, magnet, (values, advantages, _, rows, members, visits, current) = self
        count = 0
        for step in batch:
            seen = np.uint64(rollout.shown[np.uint64(step)])
            members[np.uint64(count)], is_new = seen, rows[seen] == 0  # no branch, since none could be predicted
            count += is_new
            rows[seen] += is_new * count
        for network in (actor, critic):
            for i in range(count):
                network.put(i, rollout.seen.rows, members[i])
            network.forward(count)
            network.clear_deltas(count)
        logits, stride, value = actor.output(0), actor.output(1) - actor.output(0), critic.output(0)
        for i in range(count):
            _softmax(actor.activations, logits + i * stride, actions, current, i * actions)
            visits[i] = 0
        share, (centre, scale) = 1 / len(batch), _normalisation(advantages, batch, s.normalize_advantage)
        for index in batch:
            step = np.uint64(index)
            seen, action, advantage = rollout.shown[step], rollout.actions[step], (advantages[step] - centre) * scale
            i = rows[np.uint64(seen)] - 1
            ratio = current[np.uint64(i * actions + action)] / rollout.strategies[np.uint64(seen * actions + action)]
            is_clipped = (advantage > 0) & (ratio > 1 + clip) | (advantage < 0) & (ratio < 1 - clip)
            actor.deltas[np.uint64(logits + i * stride + action)] -= (not is_clipped) * share * advantage * ratio
            at, target = np.uint64(value + i * UNITS), advantages[step] + values[np.uint64(seen)]
            critic.deltas[at] += 2 * s.vf_coef * share * (critic.activations[at] - target)
            visits[np.uint64(i)] += 1
        for i in range(count):  # so far the actor's deltas are by the logarithms of the probabilities
            rows[np.uint64(members[i])], pull, mean = 0, 0.0, 0.0
            for a in range(actions):
                at = np.uint64(logits + i * stride + a)
                pull += actor.deltas[at]
                mean += current[np.uint64(i * actions + a)] * (actor.activations[at] - magnet[a])
            for a in range(actions):
                at = np.uint64(logits + i * stride + a)
                penalty = s.ent_coef * share * visits[i] * (actor.activations[at] - magnet[a] - mean)
                actor.deltas[at] += current[np.uint64(i * actions + a)] * (penalty - pull)
        for network in (actor, critic):
            network.backward(count)


@lean
def _softmax(logits: Singles, first: int, count: int, out: Numbers, start: int) -> None:
    """In float64, since a strategy must sum to 1 within 1e-9."""
    top, mass = logits[np.uint64(first)], 0.0
    for a in range(1, count):
        top = max(top, logits[np.uint64(first + a)])
    for a in range(count):
        out[np.uint64(start + a)] = weight = decay(np.float64(logits[np.uint64(first + a)]) - top)
        mass += weight
    for a in range(count):
        out[np.uint64(start + a)] *= 1 / mass


@lean
def _evaluate(actor: Network, seen: Singles, first: int, count: int, actions: int, strategies: Numbers) -> None:
    for i in range(count):
        actor.put(i, seen, first + i)
    actor.forward(count)
    for i in range(count):
        _softmax(actor.activations, actor.output(i), actions, strategies, (first + i) * actions)


@lean
def _estimate_advantages(critic: Network, rollout: Rollout, s: Settings, values: Numbers, out: Numbers) -> None:
    for first in range(0, rollout.seen.held[0], s.batch_size):
        rows = min(s.batch_size, rollout.seen.held[0] - first)
        for i in range(rows):
            critic.put(i, rollout.seen.rows, first + i)
        critic.forward(rows)
        for i in range(rows):
            values[first + i] = critic.activations[critic.output(i)]
    advantage = 0.0
    for step in range(s.n_steps - 1, -1, -1):
        surprise = rollout.rewards[step] + s.gamma * values[rollout.shown[step + 1]] - values[rollout.shown[step]]
        out[step] = advantage = surprise + s.gamma * s.gae_lambda * advantage


@lean
def _normalisation(advantages: Numbers, batch: Integers, is_wanted: bool) -> tuple[float, float]:
    """What to take from each advantage, and what to multiply it by then."""
    if not is_wanted or len(batch) == 1:
        return 0.0, 1.0
    mean = squares = 0.0
    for step in batch:
        mean += advantages[np.uint64(step)]
    mean /= len(batch)
    for step in batch:
        squares += (advantages[np.uint64(step)] - mean) ** 2
    return mean, 1 / (math.sqrt(squares / (len(batch) - 1)) + 1e-8)

"""One run of DQN, as Stable-Baselines3 2.9 has it.

Every `train_freq` rounds after the first `learning_starts`, it takes `gradient_steps` steps, each on the mean over
transitions drawn with replacement from the last `buffer_size` of

    Huber(Q(s, a) - r - gamma max_b Q_target(s', b)).

Every `target_update_interval` rounds, before any such step, Q_target moves a share `tau` of the way to Q.
"""

from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.rl.distinct import Distinct
from fair_envs.agents.rl.network import Integers, Network, Singles, by_name, plan, views
from fair_envs.agents.rl.optimiser import Optimiser
from fair_envs.agents.rl.schedule import Line
from fair_envs.kit import Numbers, lean, private, uniform

#: What follows the observation in a round's record, and how many such entries there are.
CELL, ACTION, REWARD, EXTRAS = range(4)
_ADAM_EPSILON = 1e-8


class QSettings(NamedTuple):
    learning_rate: Line
    exploration: Line
    buffer_size: int
    learning_starts: int
    batch_size: int
    tau: float
    gamma: float
    train_freq: int
    gradient_steps: int
    target_update_interval: int


class ReplayBuffer(NamedTuple):
    """A record for each round, in a ring. A transition ends in the next record, so there is one more than fit."""

    records: Singles
    learnt_from: Integers  # how many rounds


class QScratch(NamedTuple):
    seen: Distinct  # since the last step, or within one
    greedy: Integers  # for each of `seen`
    drawn: Integers  # for each step of an update, the records of its minibatch
    rows: Integers  # for each transition of a minibatch, its row of `seen`
    targets: Numbers  # for each transition


class QLearning(NamedTuple):
    inputs: int
    actions: int
    settings: QSettings
    online: Network
    target: Network
    optimiser: Optimiser
    replay: ReplayBuffer
    scratch: QScratch

    @classmethod
    def of(cls, inputs: int, actions: int, net_arch: Any, settings: QSettings, max_norm: float) -> QLearning:
        rows = settings.batch_size
        layers, size = plan([inputs, *net_arch, actions], rows)
        optimiser = Optimiser.of(size, True, _ADAM_EPSILON, max_norm)
        online = Network.of(layers, rows, True, optimiser.learnt.parameters, optimiser.gradient)
        replay = ReplayBuffer(private(np.float32, (settings.buffer_size + 1) * (inputs + EXTRAS)), private(np.int64, 1))
        indices = [private(np.int64, count) for count in (rows, settings.gradient_steps * rows, rows)]
        scratch = QScratch(Distinct.of(rows, inputs), indices[0], indices[1], indices[2], private(np.float64, rows))
        target = online._replace(parameters=private(np.float32, size))
        return cls(inputs, actions, settings, online, target, optimiser, replay, scratch)

    def lasting(self) -> tuple[Any, ...]:
        return self.optimiser.learnt, self.replay, self.target.parameters

    def steps_per_round(self) -> float:
        return self.settings.gradient_steps / self.settings.train_freq

    def rounds_held(self) -> int:
        return self.settings.buffer_size

    def named(self, parameters: Singles, network: str = "q_net") -> dict[str, Singles]:
        """Views of `parameters`, or of their moments, by the library's names and in its order."""
        layers = views(self.online.layers, parameters)
        return by_name({f"{network}.q_net.{2 * depth}": layer for depth, layer in enumerate(layers)})

    @lean
    def record(self, played: int) -> int:
        """Where the record of the round after `played` rounds starts."""
        return played % (self.settings.buffer_size + 1) * (self.inputs + EXTRAS)

    @lean
    def begin(self, random: Numbers) -> None:
        self.online.begin_uniform(random)
        for at in range(len(self.online.parameters)):
            self.target.parameters[at] = self.online.parameters[at]

    @lean
    def act(self, played: int, done: float, observation: Numbers, cell: int, out: Numbers) -> None:
        s, online, seen, greedy = self.settings, self.online, self.scratch.seen, self.scratch.greedy
        # The library's rate is 0 until a round has been played.
        epsilon = 1.0 if played < s.learning_starts else min(1.0, s.exploration.at(done)) if played else 0.0
        for a in range(len(out)):
            out[a] = epsilon / len(out)
        known = seen.held[0] = seen.held[0] if seen.held[0] < s.batch_size else 0
        row = seen.place(observation, cell)
        if row == known:
            online.put(0, seen.rows, row)
            online.forward(1)
            greedy[row] = _first_largest(online.activations, online.output(0), len(out))
        out[greedy[row]] += 1 - epsilon

    @lean
    def remember(self, played: int, action: int, reward: float) -> None:
        at = self.record(played) + self.inputs
        self.replay.records[at + ACTION], self.replay.records[at + REWARD] = action, reward

    @lean
    def is_due(self) -> bool:
        return True

    @lean
    def learn(self, played: int, done: float, observation: Numbers, cell: int, random: Numbers) -> None:
        """Complete the last round's transition with `observation`, and train if it is time."""
        s, (records, learnt_from), at = self.settings, self.replay, self.record(played)
        for k in range(self.inputs):
            records[np.uint64(at + k)] = observation[k]
        records[at + self.inputs + CELL] = cell
        if learnt_from[0] == played:
            return
        learnt_from[0], target = played, self.target.parameters
        for k in range(len(target) if played % s.target_update_interval == 0 else 0):
            target[k] = (1 - s.tau) * target[k] + s.tau * self.online.parameters[k]
        if played % s.train_freq or played <= s.learning_starts:
            return
        held, latest = min(played, s.buffer_size), (played - 1) % (s.buffer_size + 1)
        for step in range(s.gradient_steps):
            batch = self.scratch.drawn[step * s.batch_size : (step + 1) * s.batch_size]
            for i in range(len(batch)):
                index = latest - int(uniform(random) * held)
                batch[i] = index + (index < 0) * (s.buffer_size + 1)
            self.differentiate(batch)
            self.optimiser.step(s.learning_rate.at(done))
        self.scratch.seen.held[0] = 0

    @lean
    def differentiate(self, batch: Integers) -> None:
        """Write the gradient of the loss on the transitions that begin in these records."""
        inputs, actions, s, online, target, _, (records, _), (seen, _, _, rows, targets) = self
        size = inputs + EXTRAS
        for i in range(len(batch)):
            targets[i] = records[np.uint64(batch[i] * size + inputs + REWARD)]
        for ahead in range(1 if s.gamma else 0, -1, -1):  # the next observations, then the first ones
            network, seen.held[0] = target if ahead else online, 0
            for i in range(len(batch)):
                at = (batch[i] + ahead) * size if batch[i] + ahead <= s.buffer_size else 0
                rows[i] = seen.place(records[at : at + inputs], int(records[np.uint64(at + inputs + CELL)]))
            for row in range(seen.held[0]):
                network.put(row, seen.rows, row)
            network.forward(seen.held[0])
            for i in range(len(batch) if ahead else 0):
                at = network.output(rows[i])
                targets[i] += s.gamma * network.activations[at + _first_largest(network.activations, at, actions)]
        online.clear_deltas(seen.held[0])
        for i in range(len(batch)):
            taken = np.uint64(online.output(rows[i]) + int(records[np.uint64(batch[i] * size + inputs + ACTION)]))
            online.deltas[taken] += min(1.0, max(-1.0, online.activations[taken] - targets[i])) / len(batch)
        online.backward(seen.held[0])


@lean
def _first_largest(values: Singles, start: int, count: int) -> int:
    best = 0
    for a in range(1, count):
        if values[np.uint64(start + a)] > values[np.uint64(start + best)]:
            best = a
    return best

"""Learners that were saved when Stable-Baselines3 played for PPO, A2C and DQN: version 1 of their state.

Weights, moments, the unfinished rollout, the replay buffer and a pending action all carry over. The library's random
numbers cannot, so the compiled agent's stream is seeded from them.
"""

import copy
import dataclasses
from typing import Any

import numpy as np
from scipy.special import softmax

from fair_envs.agents.rl.actor_critic import ActorCritic
from fair_envs.agents.rl.network import padded, views
from fair_envs.agents.rl.q_learning import ACTION, EXTRAS, REWARD, QLearning
from fair_envs.agents.rl.wiring import learner_in
from fair_envs.kit import Numbers, Seat, layout, own, size_of


def from_version_1(agent: Any, saved: dict[str, Any], seat: Seat) -> dict[str, Any]:
    """Today's state for an agent that has the saved settings."""
    observed = _observed(saved["view"], seat, agent.observation)
    if agent.uncompiled:
        return {"reward": saved["reward"], "driver": saved["driver"]} | observed
    model, action, reward = saved["driver"]["model"], saved["driver"]["action"], saved["reward"]
    started, seed = copy.deepcopy(agent), np.random.SeedSequence(saved["driver"]["generators"][1][1])
    started.start(dataclasses.replace(seat, rng=np.random.default_rng(seed)))
    driver = started.driver
    run, progress = (own(_in_place(driver, part), 0) for part in (learner_in(driver.wiring), driver.wiring.state[0]))
    complete = model["progress"]["num_timesteps"]
    progress.has_begun[0], progress.played[0] = 1, complete + (reward is not None)
    progress.random[:4] = np.random.SFC64(seed).state["state"]["state"].view(np.float64)
    _set_learnt(run, model["parameters"])
    (_set_replay if isinstance(run, QLearning) else _set_rollout)(run, model, action, reward)
    own_parts = {"state.drawn": [action], "clock": [progress.played[0] + 1], "random": driver.get(driver.port.random)}
    return driver.saved() | observed | own_parts


def _observed(view: Numbers, seat: Seat, kind: str) -> dict[str, Any]:
    """`view` held the number of rounds played, and from entry 4 the observation."""
    parts = layout(seat, kind)
    vector = view[4 : 4 + size_of(parts)]
    kept = {"observed.vector": vector, "clock": [0], "random": np.zeros(4), "strategy": np.zeros(seat.actions)}
    if "counts" in parts:
        visits = np.round(view[0] * vector[parts["counts"]])
        sums = vector[parts["means"]].reshape(len(visits), -1) * np.maximum(visits, 1)[:, None]
        kept |= {"observed.visits": visits, "observed.sums": sums.ravel()}
    if seat.groups:
        kept |= {"groups": vector[parts["groups"]], "active": np.zeros(seat.groups + 1)}
    return kept


def _in_place(driver: Any, part: Any) -> Any:
    """A NamedTuple with a view of the driver's memory in place of each slot."""
    if hasattr(part, "_make"):
        return part._make(_in_place(driver, each) for each in part)
    return driver.memory.arena[0, driver.memory.columns(part)] if hasattr(part, "block") else part


def _set_learnt(run: Any, saved: dict[str, Any]) -> None:
    parameters, first, second, steps = run.optimiser.learnt
    weights = run.named(parameters)
    if isinstance(run, QLearning):
        weights |= run.named(run.target.parameters, "q_net_target")
    for name, view in weights.items():
        if saved["policy"][name].shape != view.shape:
            raise ValueError(
                f"the saved weights do not fit the network: {name} has shape {saved['policy'][name].shape}"
            )
        view[:] = saved["policy"][name]
    means, squares = (list(run.named(flat).values()) for flat in (first, second))
    for index, state in saved["policy.optimizer"]["state"].items():
        steps[0], means[index][:] = state["step"], state.get("exp_avg", 0)
        squares[index][:] = state["exp_avg_sq" if run.optimiser.is_adam else "square_avg"]


def _set_rollout(run: ActorCritic, model: dict[str, Any], action: int, reward: float | None) -> None:
    (steps, _, held), rollout = model["buffer"], run.rollout
    x = np.concatenate([held["observations"][:steps, 0], model["progress"]["_last_obs"]])
    rollout.length[0], rollout.seen.held[0] = steps + (reward is not None), steps + 1
    rollout.seen.rows[: len(x) * padded(x.shape[1])].reshape(len(x), -1)[:, : x.shape[1]] = x
    rollout.shown[: steps + 1] = range(steps + 1)
    rollout.actions[: steps + 1] = _actions([*held["actions"][:steps].ravel(), action], run)
    rollout.rewards[: steps + 1] = [*held["rewards"][:steps].ravel(), reward or 0]
    *hidden, (weights, biases) = views(run.actor.layers, run.actor.parameters)
    for layer in hidden:
        x = np.tanh(x @ layer[0].T + layer[1])
    rollout.strategies[: len(x) * run.actions] = softmax((x @ weights.T + biases).astype(np.float64), axis=1).ravel()


def _set_replay(run: QLearning, model: dict[str, Any], action: int, reward: float | None) -> None:
    (_, _, held), complete, size = model["buffer"], model["progress"]["num_timesteps"], run.settings.buffer_size
    records = run.replay.records[: (size + 1) * (run.inputs + EXTRAS)].reshape(size + 1, -1)
    rounds = np.arange(max(0, complete - size), complete + 1)
    old, new = rounds[:-1] % size, rounds % (size + 1)
    following = held["next_observations"][(complete - 1) % size] if complete else model["progress"]["_last_obs"]
    records[new, : run.inputs] = np.concatenate([held["observations"][old, 0], following])
    records[new, run.inputs + ACTION] = _actions([*held["actions"][old].ravel(), action], run)
    records[new, run.inputs + REWARD] = [*held["rewards"][old].ravel(), reward or 0]
    run.replay.learnt_from[0] = complete


def _actions(actions: list[int], run: Any) -> list[int]:
    """Kernels trust their indices."""
    if not 0 <= min(actions) <= max(actions) < run.actions:
        raise ValueError(f"it holds actions outside the seat's {run.actions}")
    return actions

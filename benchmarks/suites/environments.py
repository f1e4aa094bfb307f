"""Each family's default environment, in each of its forms, beside the quickest of its kind elsewhere."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pettingzoo

from benchmarks.timing import Comparison, Work
from fair_envs import agents, make_parallel_vec
from fair_envs.envs.registration import ENVIRONMENTS

COPIES, FEW_COPIES = 1024, 64
FAIR, FAIR_ZOO = "FairZeroSum-v0", "fair_envs/fair_zero_sum-v0"


def _actions(space, count=64):
    space.seed(0)
    return [space.sample() for _ in range(count)]


def single(name, env, steps):
    actions = _actions(env.action_space)
    env.reset(seed=0)

    def run():
        for step in range(steps):
            if env.step(actions[step % 64])[3]:
                env.reset()

    return Work(name, run, steps)


def vector(name, env, steps):
    actions = _actions(env.action_space, 4)
    env.reset(seed=0)

    def run():
        for step in range(steps):
            env.step(actions[step % 4])

    return Work(name, run, steps * env.num_envs)


def parallel(name, env, steps):
    env.reset(seed=0)
    columns = [_actions(env.action_space(player)) for player in env.agents]
    actions = [dict(zip(env.agents, row, strict=True)) for row in zip(*columns, strict=True)]

    def run():
        for step in range(steps):
            env.step(actions[step % 64])
            if not env.agents:
                env.reset()

    return Work(name, run, steps)


def in_turns(name, env, steps):
    env.reset(seed=0)
    actions = {player: _actions(env.action_space(player))[0] for player in env.agents}

    def run():
        played = 0
        while played < steps * len(actions):
            player, (_, _, _, is_over, _) = env.agent_selection, env.last()
            env.step(None if is_over else actions[player])
            played += not is_over
            if not env.agents:
                env.reset()

    return Work(name, run, steps)


def open_spiel(steps=20_000):
    import pyspiel
    from open_spiel.python import rl_environment

    env = rl_environment.Environment(pyspiel.create_repeated_game("matrix_rps", {"num_repetitions": 1000}))
    actions = np.random.default_rng(0).integers(3, size=(64, 2)).tolist()
    env.reset()

    def run():
        for step in range(steps):
            if env.step(actions[step % 64]).last():
                env.reset()

    return Work("OpenSpiel `rl_environment`, repeated RPS", run, steps)


def against_a_model(steps=4000):
    """The whole step, with the library's default policy as the opponent, beside that policy's layers alone."""
    import torch
    from stable_baselines3 import PPO

    torch.set_num_threads(1)
    model = PPO("MlpPolicy", gym.make(FAIR, seat=1), seed=0)
    network = torch.nn.Sequential(*model.policy.mlp_extractor.policy_net, model.policy.action_net)
    rows = torch.rand(FEW_COPIES, *model.observation_space.shape)

    def forward():
        with torch.inference_mode():
            for _ in range(steps):
                network(rows)

    envs = gym.make_vec(FAIR, FEW_COPIES, opponent=agents.Pretrained(model))
    ours = vector(f"{FEW_COPIES} copies against a `Pretrained` opponent", envs, steps)
    return Comparison(ours, Work("its network's batched forward pass alone", forward, steps * FEW_COPIES), 0.5)


def every_seat_in_copies(steps=20_000):
    import supersuit

    envs = make_parallel_vec(FAIR_ZOO, FEW_COPIES)
    ours = parallel(f"`make_parallel_vec`, {FEW_COPIES} copies", envs, steps)
    one = supersuit.pettingzoo_env_to_vec_env_v1(pettingzoo.make("parallel", FAIR_ZOO))
    theirs = supersuit.concat_vec_envs_v1(one, FEW_COPIES)
    actions = np.random.default_rng(0).integers(3, size=theirs.num_envs)
    theirs.reset(seed=0)

    def run():
        for _ in range(steps // 100):
            theirs.step(actions)

    rival = Work("SuperSuit over our environment", run, steps // 100 * FEW_COPIES)
    return Comparison(replace(ours, rounds=steps * FEW_COPIES), rival, 50)


def comparisons():
    rival = open_spiel()
    for name in ENVIRONMENTS:
        yield Comparison(single(f"`{name}` step", gym.make(name), 100_000), rival, 5)
    rival = parallel("PettingZoo `rps`", pettingzoo.make("parallel", "classic/rps-v2", max_cycles=1000), 4000)
    for name, (family, has_seats) in ENVIRONMENTS.items():
        if has_seats:
            env = pettingzoo.make("parallel", f"fair_envs/{family}-v0")
            yield Comparison(parallel(f"`{name}`, PettingZoo parallel step", env, 50_000), rival, 20)
    rival = vector("Gymnasium native CartPole", gym.make_vec("CartPole-v1", COPIES), 2000)
    for name in ENVIRONMENTS:
        yield Comparison(vector(f"`{name}`, {COPIES:,} copies", gym.make_vec(name, COPIES), 4000), rival, 2)
    yield every_seat_in_copies()
    yield against_a_model()

"""`make_parallel_vec` against separate PettingZoo environments."""

import copy

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

from fair_envs import agents, load_game, make_parallel_vec, play

UNEQUAL = {"game": load_game("random_general_sum", actions=[2, 5, 3])}


@pytest.mark.parametrize(
    "family, options",
    [
        ("fair_zero_sum", {"game": "random", "observation": "statistics"}),
        ("partial_monitoring", {}),
        ("full_information", UNEQUAL),
        ("full_information", UNEQUAL | {"actions": "discrete", "memory": 1}),
    ],
)
def test_each_copy_plays_as_a_parallel_environment(family, options):
    name, copies = f"fair_envs/{family}-v0", 18
    envs = make_parallel_vec(name, copies, horizon=4, **options)
    twins = {index: pettingzoo.make("parallel", name, horizon=4, **options) for index in (0, 17)}
    for player in envs.possible_agents:
        envs.action_space(player).seed(0)
        assert envs.single_observation_space(player) == twins[0].observation_space(player)
    for seed in (7, None):
        first = envs.reset(seed=seed)[0] if seed else envs.step({})[0]
        for index, twin in twins.items():
            np.testing.assert_equal({p: first[p][index] for p in first}, twin.reset(seed=seed and seed + index)[0])
        while envs.agents:
            actions = {player: envs.action_space(player).sample() for player in envs.agents}
            *ours, infos = envs.step(actions)
            for index, twin in twins.items():
                *theirs, own_infos = twin.step({player: each[index] for player, each in actions.items()})
                np.testing.assert_equal([{p: part[p][index] for p in part} for part in ours], theirs)
                assert np.array_equal(envs.state()[index], twin.state()) and envs.state() in envs.state_space
        assert [info["regret"][17] for info in infos.values()] == [info["regret"] for info in own_infos.values()]
        assert envs.metrics()["regret"].shape == (copies, len(infos))


def test_same_step_autoreset_keeps_the_last_observation():
    envs, waiting = (
        make_parallel_vec("FairZeroSum-v0", 3, horizon=1, autoreset_mode=m) for m in ("SameStep", "Disabled")
    )
    envs.reset(seed=0), waiting.reset(seed=0)
    actions = dict.fromkeys(envs.agents, np.arange(3))
    (observations, *_, infos), (last, *_, last_infos) = envs.step(actions), waiting.step(actions)
    assert envs.agents and (observations["player_1"][:, 0] == 1).all()
    np.testing.assert_equal(infos["player_1"], {"final_obs": last["player_1"], "final_info": last_infos["player_1"]})
    with pytest.raises(gym.error.ResetNeeded):
        waiting.step(actions)


def test_a_mistake_plays_no_round():
    envs, good = make_parallel_vec("FairZeroSum-v0", 2), {"player_0": [0, 1], "player_1": [2, 2]}
    envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    for bad in ({"player_0": [0, 1]}, good | {"player_1": [0, 3]}, good | {"player_1": [0]}, good | {"player_2": 0}):
        with pytest.raises(ValueError, match="action"):
            envs.step(bad)
    np.testing.assert_equal(envs.step(good), twin.step(good))


def test_policies_play_every_copy():
    envs = make_parallel_vec("FullInformation-v0", 2, horizon=50)
    policies = {player: agents.OptimisticHedge().policy(envs, player) for player in envs.possible_agents}
    observations = envs.reset(seed=0)[0]
    while envs.agents:
        observations = envs.step({p: policies[p].predict(observations[p])[0] for p in envs.agents})[0]
    assert envs.metrics()["regret"][1] == pytest.approx(play("tilted_jordan", "optimistic_hedge", 50).regret[0, -1])

"""The library's own `learn()` in a seat, against the same in an environment."""

import copy
import gc
import random
import threading

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import Agent, Seat, agents, load_game, load_learner, play

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")

SMALL = {"policy_kwargs": {"net_arch": [8]}}
PPO = agents.SB3("PPO", n_steps=16, batch_size=8, n_epochs=2, learning_rate=0.01, **SMALL)
A2C = agents.SB3("A2C", n_steps=8, **SMALL)
DQN = agents.SB3("DQN", learning_starts=10, target_update_interval=20, exploration_fraction=0.5, **SMALL)
RECURRENT = agents.SB3(
    contrib.RecurrentPPO, n_steps=32, batch_size=32, n_epochs=1, policy_kwargs={"lstm_hidden_size": 4, "net_arch": []}
)
QRDQN = agents.SB3("sb3_contrib:QRDQN", learning_starts=10, policy_kwargs={"net_arch": [8], "n_quantiles": 4})
CONTRIBUTED = [contrib.MaskablePPO, contrib.TRPO]
EACH = pytest.mark.parametrize("agent", [PPO, A2C, DQN], ids=["PPO", "A2C", "DQN"])
#: Each environment, and the map from what it pays to the standard range, in which a seat is paid.
PAID = {
    "FairZeroSum-v0": float,
    "PartialMonitoring-v0": float,
    "FullInformation-v0": float,
    "GroupwiseExperts-v0": lambda reward: 1 + 2 * reward,
}


def weights(model):
    return torch.cat([each.detach().ravel() for each in model.policy.parameters()])


def model_threads():
    return [thread for thread in threading.enumerate() if thread.name == "seated model"]


def seated_and_native(agent, env_id, rounds=96, **arguments):
    """The agent's model after a match, and the library's after `learn()` in the same episode."""
    env = gym.make(env_id, horizon=rounds, actions="discrete", observation=agent.observation, **arguments)
    players = [agent, *env.unwrapped.episodes.players[1:]]
    seated = play(env.unwrapped.game, players, rounds, seed=3, keep="learners").learners[0][0].model
    paid = gym.wrappers.TransformReward(env, PAID[env_id])
    native = type(seated)(seated.policy_class, paid, seed=seated.seed, **copy.deepcopy(agent.settings))
    native.env.seed(3)
    untrained = weights(native)
    assert not torch.equal(weights(native.learn(rounds)), untrained)
    return seated, native


@pytest.mark.parametrize("env_id", PAID)
@EACH
def test_a_seated_model_ends_with_the_weights_of_its_own_learn(agent, env_id):
    # Elsewhere a learning opponent sees the mixed strategy in a match, and only the action in an environment.
    arguments = {"opponent": "uniform"} if env_id == "FullInformation-v0" else {}
    seated, native = seated_and_native(agent, env_id, **arguments)
    assert torch.equal(weights(seated), weights(native))


@pytest.mark.parametrize(
    "agent",
    [
        RECURRENT,
        QRDQN,
        agents.SB3("A2C", observation="statistics", learning_rate=lambda left: 0.01 * left, **SMALL, n_steps=8),
        agents.SB3("DQN", learning_starts=0, train_freq=3, gradient_steps=-1, n_steps=2, buffer_size=30, **SMALL),
    ],
    ids=["recurrent", "quantile", "schedule", "n-step"],
)
def test_other_algorithms_and_settings_match_learn_too(agent):
    assert torch.equal(*map(weights, seated_and_native(agent, "FairZeroSum-v0")))


def test_a_model_in_a_thread_waits_for_each_context():
    assert torch.equal(*map(weights, seated_and_native(RECURRENT, "GroupwiseExperts-v0")))


@pytest.mark.parametrize("agent", [PPO, DQN, RECURRENT, *map(agents.SB3, CONTRIBUTED)], ids=repr)
def test_a_model_plays_exactly_the_rounds_given(agent):
    result = play("biased_rps", ["uniform", agent], 37, keep="learners")
    assert result.learners[1][0].model.num_timesteps == 37
    assert not model_threads()


@pytest.mark.parametrize("game", ["one_good_row", "spam", "tilted_jordan", "overlapping_groups"])
def test_models_learn_in_every_seat_of_every_family(game):
    def models(rounds):
        players = [DQN, PPO, A2C][: len(load_game(game).shape)]
        return [runs[0].model for runs in play(game, players, rounds, keep="learners").learners]

    for fresh, trained in zip(models(1), models(40), strict=True):
        assert trained.num_timesteps == 40 and not torch.equal(weights(fresh), weights(trained))


@pytest.mark.parametrize("agent", [DQN, QRDQN], ids=["the library", "contributed"])
def test_q_learners_show_their_epsilon_greedy_strategy(agent):
    agent = copy.deepcopy(agent)
    agent.settings |= {"exploration_fraction": 0.5, "exploration_final_eps": 0.1}
    strategies = play(load_game("vertex", alpha=0), [agent, "uniform"], 40, checkpoints=range(1, 41)).strategies[0][0]
    epsilon = np.array([1 if before < 10 else max(0.1, 1 - 0.9 * before / 20) for before in range(40)])
    assert np.sort(strategies) == pytest.approx(np.column_stack([epsilon / 3, epsilon / 3, 1 - 2 * epsilon / 3]))


def draws():
    return random.random(), np.random.normal(), np.random.rand(), torch.rand(1).item()  # noqa: NPY002


@pytest.mark.parametrize("players", [[PPO, DQN], [RECURRENT, A2C]], ids=["the library", "contributed"])
def test_the_callers_generators_are_neither_disturbed_nor_used(players):
    def seed_globals(seed):
        sb3.common.utils.set_random_seed(seed)
        np.random.normal()  # noqa: NPY002  # leaves a spare deviate in the state

    seed_globals(1)
    expected = draws()
    seed_globals(1)
    first = play("biased_rps", players, 50, seed=5, keep="trace")
    assert draws() == expected
    seed_globals(2)
    assert play("biased_rps", players, 50, seed=5, keep="trace").trace.equals(first.trace)
    assert not play("biased_rps", players, 50, seed=6, keep="trace").trace.equals(first.trace)


def test_a_run_does_not_depend_on_the_other_runs_or_on_the_callers_torch_settings():
    together = play("vertex", [PPO, "uniform"], 40, runs=2).regret[1]
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    with torch.inference_mode():
        alone = play("vertex", [PPO, "uniform"], 40, first_run=1).regret[0]
    assert torch.get_num_threads() == 2
    torch.set_num_threads(threads)
    assert np.array_equal(together, alone)


class Breaking(sb3.A2C):
    def train(self):
        raise ZeroDivisionError("inside the model")


class Quitting(Agent):
    def strategy(self, context):
        return [1, 0, 0]

    def update(self, feedback):
        if feedback.t == 7:
            raise KeyboardInterrupt


def test_errors_reach_the_caller_and_leave_no_thread():
    with pytest.raises(ZeroDivisionError, match="inside the model"):
        play("vertex", [agents.SB3(Breaking), RECURRENT], 50)
    with pytest.raises(ZeroDivisionError):
        play("vertex", [agents.A2C(learning_rate=lambda left: 0.1 / (left == 1)), RECURRENT], 50)
    with pytest.raises(KeyboardInterrupt):
        play("vertex", [RECURRENT, Quitting()], 50)
    assert not model_threads()


def test_a_dropped_environment_takes_its_opponents_thread_along():
    env = gym.make("FairZeroSum-v0", opponent=RECURRENT)
    env.reset(seed=0)
    env.step(0)
    assert len(model_threads()) == 1
    with pytest.raises(TypeError, match="runs in a thread"):
        copy.deepcopy(env)
    del env
    gc.collect()
    assert not model_threads()


UNCOMPILED = [
    agents.PPO(tuned=False, n_steps=16, batch_size=8, n_epochs=2, clip_range_vf=0.1, **SMALL),
    agents.DQN(tuned=False, n_steps=2, learning_starts=10, target_update_interval=7, tau=0.5, **SMALL),
]


@pytest.mark.parametrize("agent", UNCOMPILED, ids=["PPO", "DQN"])
def test_a_setting_that_is_not_compiled_goes_to_the_library_and_the_printout_says_so(agent):
    players = agent, agents.SB3(type(agent).__name__, **agent.settings)
    ours, theirs = (play("biased_rps", [each, "uniform"], 40, keep="learners") for each in players)
    assert torch.equal(*(weights(result.learners[0][0].model) for result in (ours, theirs)))
    assert "in Stable-Baselines3" in str(ours)
    assert "Stable" not in str(play("biased_rps", [agents.PPO(target_kl=None, verbose=0), "uniform"], 1))


@pytest.mark.parametrize(("rounds", "is_waiting"), [(0, False), (0, True), (32, False), (32, True), (37, True)])
@pytest.mark.parametrize("agent", UNCOMPILED, ids=["PPO", "DQN"])
def test_a_saved_live_learner_goes_on_exactly(agent, rounds, is_waiting, tmp_path):
    def go_on(learner, rounds):
        for _ in range(rounds):
            action = learner.act() if learner.pending is None else learner.pending
            learner.observe(reward=action / 2)

    learner = agent.learner(Seat(actions=3, horizon=64), seed=1)
    go_on(learner, rounds)
    if is_waiting:
        learner.act()
    learner.save(tmp_path / "learner")
    twin = load_learner(tmp_path / "learner")
    go_on(learner, 64 - rounds), go_on(twin, 64 - rounds)
    assert torch.equal(weights(twin.agent.model), weights(learner.agent.model))


def test_what_is_no_algorithm_is_refused_at_once():
    with pytest.raises(TypeError, match="no Stable-Baselines3 class"):
        agents.SB3(dict)
    with pytest.raises(ImportError, match="Nothing"):
        agents.SB3("sb3_contrib:Nothing")

"""Models that learn in their seats, against the library's own `learn()`."""

import copy
import gc
import pickle
import random
import threading

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import Agent, CannotPlayError, Seat, agents, load_game, load_learner, play
from fair_envs.opponents import Fixed

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")

SMALL = {"policy_kwargs": {"net_arch": [8]}}
PPO = agents.PPO(tuned=False, n_steps=16, batch_size=8, n_epochs=2, learning_rate=0.01, **SMALL)
A2C = agents.A2C(tuned=False, n_steps=8, **SMALL)
DQN = agents.DQN(tuned=False, learning_starts=10, target_update_interval=20, exploration_fraction=0.5, **SMALL)
RECURRENT = agents.SB3(
    contrib.RecurrentPPO, n_steps=32, batch_size=32, n_epochs=1, policy_kwargs={"lstm_hidden_size": 4, "net_arch": []}
)
QRDQN = agents.SB3("sb3_contrib:QRDQN", learning_starts=10, policy_kwargs={"net_arch": [8], "n_quantiles": 4})
CONTRIBUTED = [contrib.MaskablePPO, contrib.TRPO]
STEPPED = pytest.mark.parametrize("agent", [PPO, A2C, DQN], ids=["PPO", "A2C", "DQN"])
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
@STEPPED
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
        agents.A2C(tuned=False, observation="statistics", learning_rate=lambda left: 0.01 * left, **SMALL, n_steps=8),
        agents.DQN(tuned=False, learning_starts=0, train_freq=3, gradient_steps=-1, n_steps=2, buffer_size=30, **SMALL),
    ],
    ids=["recurrent", "quantile", "schedule", "n-step"],
)
def test_other_algorithms_and_settings_match_learn_too(agent):
    assert torch.equal(*map(weights, seated_and_native(agent, "FairZeroSum-v0")))


def test_a_model_in_a_thread_waits_for_each_context():
    assert torch.equal(*map(weights, seated_and_native(RECURRENT, "GroupwiseExperts-v0")))


@pytest.mark.parametrize(
    "agent", [PPO, DQN, RECURRENT, agents.PPO(tuned=False), *map(agents.SB3, CONTRIBUTED)], ids=repr
)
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


def test_regret_is_charged_on_the_networks_probabilities():
    game = load_game("biased_rps", alpha=0)
    players = [PPO, Fixed([0.6, 0.3, 0.1])]
    result = play(game, players, 41, checkpoints=range(1, 42), keep=("learners", "trace"))
    earned = result.strategies[0][0] @ game.payoffs @ [0.6, 0.3, 0.1]
    assert result.regret[0, :, 0] == pytest.approx(np.cumsum(game.solve().value - earned))
    model = result.learners[0][0].model  # it has not trained since round 33
    last = model.policy.get_distribution(torch.as_tensor(model._last_obs)).distribution.probs[0]
    assert result.strategies[0][0, -1] == pytest.approx(last.detach().numpy(), abs=1e-6)


@pytest.mark.parametrize("agent", [DQN, QRDQN], ids=["stepped", "in a thread"])
def test_q_learners_show_their_epsilon_greedy_strategy(agent):
    agent = copy.deepcopy(agent)
    agent.settings |= {"exploration_fraction": 0.5, "exploration_final_eps": 0.1}
    strategies = play(load_game("vertex", alpha=0), [agent, "uniform"], 40, checkpoints=range(1, 41)).strategies[0][0]
    epsilon = np.array([1 if before < 10 else max(0.1, 1 - 0.9 * before / 20) for before in range(40)])
    assert np.sort(strategies) == pytest.approx(np.column_stack([epsilon / 3, epsilon / 3, 1 - 2 * epsilon / 3]))


def draws():
    return random.random(), np.random.normal(), np.random.rand(), torch.rand(1).item()  # noqa: NPY002


@pytest.mark.parametrize("players", [[PPO, DQN], [RECURRENT, A2C]], ids=["stepped", "in a thread"])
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


@pytest.mark.parametrize("agent", [agents.PPO(tuned=False), agents.DQN(learning_starts=300)], ids=["PPO", "DQN"])
def test_two_seated_models_share_no_random_numbers(agent):
    trace = play("rock_paper_scissors", agent, 300, keep="trace").trace
    row, column = (trace[trace.seat == seat].submitted.to_numpy() for seat in range(2))
    assert abs(np.mean(row == column) - 1 / 3) < 0.1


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


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
@STEPPED
def test_an_opponent_copied_mid_episode_plays_on_identically(agent, clone):
    env = gym.make("FairZeroSum-v0", opponent=agent, horizon=70)
    env.reset(seed=0)
    for _ in range(33):
        env.step(0)
    twin = clone(env)
    ends = [[each.step(1)[4] for _ in range(37)][-1] for each in (env, twin)]
    assert ends[0] == ends[1] != {}


@pytest.mark.parametrize(
    "env_id, arguments",
    [
        ("FairZeroSum-v0", {}),
        ("GroupwiseExperts-v0", {}),
        *(("PartialMonitoring-v0", {"reward": mode}) for mode in ("estimated", "delayed", "true")),
    ],
)
def test_a_policy_learns_as_the_seated_model_does(env_id, arguments):
    env = gym.make(env_id, horizon=60, **arguments)
    policy, observation = PPO.policy(env, seed=4), env.reset(seed=4)[0]
    actions = []
    for _ in range(60):
        actions.append(policy.predict(observation)[0])
        observation = env.step(actions[-1])[0]
    players = [PPO, *env.unwrapped.episodes.players[1:]]
    trace = play(env.unwrapped.game, players, 60, seed=4, keep="trace").trace
    assert actions == trace[trace.seat == 0].submitted.tolist()


@pytest.mark.parametrize("is_waiting", [False, True])
@STEPPED
def test_a_saved_live_learner_goes_on_exactly(agent, is_waiting, tmp_path):
    def go_on(learner, rounds):
        for _ in range(rounds):
            action = learner.act() if learner.pending is None else learner.pending
            learner.observe(reward=action / 2)

    learner = agent.learner(Seat(actions=3, horizon=80), seed=1)
    go_on(learner, 37)
    if is_waiting:
        learner.act()
    learner.save(tmp_path / "learner")
    twin = load_learner(tmp_path / "learner")
    go_on(learner, 43), go_on(twin, 43)
    assert torch.equal(weights(twin.agent.model), weights(learner.agent.model))


def test_only_a_schedule_needs_the_horizon():
    learner = PPO.learner(Seat(actions=2))
    for _ in range(400):
        learner.observe(reward=learner.act())
    assert learner.strategy[1] > 0.9
    with pytest.raises(ValueError, match="schedule over the horizon"):
        DQN.learner(Seat(actions=2))


class Accountant(Agent):
    needs, paid = ("earned",), []

    def strategy(self, context):
        return np.full(3, 1 / 3)

    def update(self, feedback):
        Accountant.paid.append(feedback.earned)


def test_a_policy_rebuilds_what_the_environment_paid():
    env = gym.make("PartialMonitoring-v0")
    policy, observation, paid = Accountant().policy(env, seed=0), env.reset(seed=0)[0], []
    for _ in range(30):
        observation, reward, *_ = env.step(policy.predict(observation)[0])
        paid.append(reward)
    assert Accountant.paid == paid[:-1] and len(set(paid)) > 3


def test_mixed_actions_are_taken_only_where_every_payoff_is_shown():
    with pytest.raises(CannotPlayError, match="actions='discrete'"):
        PPO.policy(gym.make("FairZeroSum-v0", actions="mixed"))
    env = gym.make("FullInformation-v0", game="prisoners_dilemma", horizon=200)
    policy, observation = PPO.policy(env, seed=0), env.reset(seed=0)[0]
    for _ in range(200):
        strategy = policy.predict(observation)[0]
        observation = env.step(strategy)[0]
    assert 0.9 < strategy[1] < 1


def test_the_librarys_defaults_are_one_argument_away():
    def model(agent):
        return play("vertex", [agent, "uniform"], 1, keep="learners").learners[0][0].model

    assert (model(agents.PPO(tuned=False)).n_steps, model(agents.PPO(tuned=False)).gamma) == (2048, 0.99)
    assert (model(agents.PPO(n_steps=192)).n_steps, model(agents.PPO(n_steps=192)).gamma) == (192, 0)


@pytest.mark.parametrize(
    "make, error, message",
    [
        (lambda: agents.PPO(n_step=5), ValueError, "Did you mean 'n_steps'"),
        (lambda: agents.DQN(seed=1), ValueError, "seed given to play"),
        (lambda: agents.PPO(observation="stats"), ValueError, "statistics"),
        (lambda: agents.SB3(dict), TypeError, "no Stable-Baselines3 class"),
        (lambda: agents.SB3("sb3_contrib:Nothing"), ImportError, "Nothing"),
    ],
)
def test_bad_settings_are_refused_at_once(make, error, message):
    with pytest.raises(error, match=message):
        make()

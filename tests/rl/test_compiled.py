"""The compiled agents in matches, environments and live use. None of this needs torch."""

import copy
import pickle
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import Agent, CannotPlayError, Feedback, Seat, agents, load_game, load_learner, play
from fair_envs.opponents import Fixed

SMALL = {"tuned": False, "policy_kwargs": {"net_arch": [8, 12]}}
ROLLOUTS = {"n_steps": 16, "batch_size": 8, "n_epochs": 2, "learning_rate": 0.01}
PPO, MAGNET = agents.PPO(**ROLLOUTS, **SMALL), agents.MagnetPPO(**ROLLOUTS, **SMALL)
A2C = agents.A2C(n_steps=8, learning_rate=(0.01, 0), **SMALL)
DQN = agents.DQN(learning_starts=10, target_update_interval=20, exploration_fraction=0.5, buffer_size=30, **SMALL)
EACH = pytest.mark.parametrize("agent", [PPO, A2C, DQN, MAGNET], ids=["PPO", "A2C", "DQN", "MagnetPPO"])


def weights(agent):
    return agent.run.optimiser.learnt.parameters


@EACH
def test_a_run_has_the_same_bits_alone_and_among_64(agent):
    together = play("biased_rps", [agent, "uniform"], 100, runs=64, keep="learners")
    assert len(set(together.regret[:, -1, 0])) > 16
    for run in (0, 21, 63):
        alone = play("biased_rps", [agent, "uniform"], 100, first_run=run, keep="learners")
        assert np.array_equal(alone.regret[0], together.regret[run])
        assert np.array_equal(weights(alone.learners[0][0]), weights(together.learners[0][run]))


@pytest.mark.parametrize("game", ["one_good_row", "spam", "tilted_jordan", "overlapping_groups"])
def test_they_learn_in_every_seat_of_every_family(game):
    players = [DQN, PPO, A2C][: len(load_game(game).shape)]
    fresh, trained = (play(game, players, rounds, keep="learners").learners for rounds in (1, 40))
    assert all(np.abs(weights(a) - weights(b)).max() > 1e-4 for (a,), (b,) in zip(fresh, trained, strict=True))


@EACH
def test_padding_stays_zero(agent):
    run = play("biased_rps", [agent, "uniform"], 5000, keep="learners").learners[0][0].run
    for view in run.named(run.optimiser.learnt.parameters).values():
        view[:] = 0
    assert not run.optimiser.learnt.parameters.any()


def test_first_weights_are_orthogonal_with_the_librarys_gains():
    run = play("biased_rps", [agents.PPO(tuned=False), "uniform"], 1, keep="learners").learners[0][0].run
    for name, values in run.named(run.optimiser.learnt.parameters).items():
        if name.endswith("bias"):
            assert not values.any()
        else:
            gain = {"action_net.weight": 0.01, "value_net.weight": 1}.get(name, 2**0.5)
            assert np.linalg.svd(values)[1] == pytest.approx(gain, rel=1e-3)


def test_dqns_first_weights_are_uniform_within_torchs_bounds():
    run = play("biased_rps", [agents.DQN(tuned=False), "uniform"], 1, keep="learners").learners[0][0].run
    square = run.named(run.target.parameters)["q_net.q_net.2.weight"]
    assert np.quantile(square, [0, 0.25, 0.5, 1]) == pytest.approx(np.array([-1, -0.5, 0, 1]) / 8, abs=0.008)


def test_regret_is_charged_on_the_networks_probabilities():
    game = load_game("biased_rps", alpha=0)
    result = play(game, [PPO, Fixed([0.6, 0.3, 0.1])], 41, checkpoints=range(1, 42))
    earned = result.strategies[0][0] @ game.payoffs @ [0.6, 0.3, 0.1]
    assert result.regret[0, :, 0] == pytest.approx(np.cumsum(game.solve().value - earned))


def test_magnet_ppo_without_its_magnet_and_decay_is_ppo():
    plain = agents.MagnetPPO(**agents.PPO.defaults | PPO.settings, tuned=False, magnet_rate=0, rate_decay=0)
    assert np.array_equal(*(play("biased_rps", [each, "uniform"], 200).regret for each in (plain, PPO)))


def test_the_magnet_lets_go_of_the_bias_that_an_entropy_bonus_keeps():
    """With payoffs 0 and 1, the bonus holds play at softmax((0, 1) / ent_coef). A magnet that follows does not."""

    def share(magnet_rate):
        learner = agents.MagnetPPO(tuned=False, ent_coef=1, magnet_rate=magnet_rate).learner(Seat(actions=2))
        for _ in range(10_000):
            learner.observe(reward=learner.act())
        return learner.strategy[1]

    assert share(0) == pytest.approx(1 / (1 + np.exp(-1)), abs=0.04)
    assert share(0.1) > 0.99


def test_the_magnet_and_the_decay_follow_their_formulas():
    def after_one_step(**settings):
        agent = agents.MagnetPPO(tuned=False, n_steps=3000, batch_size=3000, magnet_rate=0.25, **settings)
        return play("vertex", [agent, "uniform"], 3000, checkpoints=range(1, 3001), keep="learners")

    decayed, halved = after_one_step(learning_rate=0.02, rate_decay=0.5), after_one_step(rate_decay=0)
    np.testing.assert_allclose(weights(decayed.learners[0][0]), weights(halved.learners[0][0]), atol=1e-7)
    alpha = load_game("vertex").alpha
    mean = (halved.strategies[0][0].mean(axis=0) - alpha / 3) / (1 - alpha)
    assert halved.learners[0][0].run.magnet[:3] == pytest.approx(0.25 * np.log(mean), abs=1e-7)


def test_the_replay_buffers_of_a_thousand_runs_are_not_held_at_once(monkeypatch):
    agent = agents.DQN(tuned=False, learning_starts=10**6, policy_kwargs={"net_arch": []})
    play("biased_rps", [agent, "uniform"], 1)

    class StoppedError(Exception):
        pass

    def stop(*_):
        raise StoppedError

    monkeypatch.setattr("fair_envs.matches.batch.Batch._play_blocks", stop)
    tracemalloc.start()
    with pytest.raises(StoppedError):
        play("biased_rps", [agent, "uniform"], 10**6, runs=1000, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 40e6 < peak < 400e6  # each run's buffer takes 44 MB


def test_calls_out_of_turn_stay_within_the_rollout():
    agent = copy.deepcopy(PPO)
    agent.start(load_game("overlapping_groups").seat())
    for t in range(40):
        agent.strategy((t >> np.arange(4)) % 2)
    for _ in range(40):
        agent.update(Feedback(action=0, reward=0, payoffs=np.zeros(4)))
    assert agent.strategy(np.ones(4)).sum() == pytest.approx(1)


@pytest.mark.parametrize("agent", [agents.PPO(tuned=False), agents.DQN(learning_starts=300)], ids=["PPO", "DQN"])
def test_two_seated_models_share_no_random_numbers(agent):
    trace = play("rock_paper_scissors", agent, 300, keep="trace").trace
    row, column = (trace[trace.seat == seat].submitted.to_numpy() for seat in range(2))
    assert abs(np.mean(row == column) - 1 / 3) < 0.1


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"])
@EACH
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
@EACH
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
    assert np.array_equal(weights(twin.agent), weights(learner.agent))


def test_only_a_schedule_needs_the_horizon():
    learner = PPO.learner(Seat(actions=2))
    for _ in range(400):
        learner.observe(reward=learner.act())
    assert learner.strategy[1] > 0.9
    assert agents.PPO().learner(Seat(actions=2)).act() in (0, 1)
    for scheduled in (DQN, A2C):
        with pytest.raises(ValueError, match="schedule over the horizon"):
            scheduled.learner(Seat(actions=2))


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
    policy, observation = agents.PPO(gamma=0, **ROLLOUTS, **SMALL).policy(env, seed=0), env.reset(seed=0)[0]
    for _ in range(200):
        strategy = policy.predict(observation)[0]
        observation = env.step(strategy)[0]
    assert 0.9 < strategy[1] < 1


@pytest.mark.parametrize(
    "make, error, message",
    [
        (lambda: agents.PPO(n_step=5), ValueError, "Did you mean 'n_steps'"),
        (lambda: agents.DQN(seed=1), ValueError, "seed given to play"),
        (lambda: agents.PPO(observation="stats"), ValueError, "statistics"),
        (lambda: agents.PPO(n_steps=0), ValueError, "n_steps"),
        (lambda: agents.PPO(gamma=float("nan")), ValueError, "gamma"),
        (lambda: agents.A2C(learning_rate=[0.1]), ValueError, "schedule for learning_rate"),
        (lambda: agents.DQN(policy_kwargs={"net_arch": [8, 0]}), ValueError, "net_arch"),
        (lambda: agents.DQN(policy_kwargs={"net_arch": 8}), TypeError, "net_arch"),
        (lambda: agents.MagnetPPO(learning_rate=abs), ValueError, "no such algorithm"),
        (lambda: agents.PPO(tuned=False, n_steps=1).learner(Seat(actions=2)), ValueError, "normalize_advantage"),
        (lambda: agents.PPO(n_steps=10**10).learner(Seat(actions=2)), ValueError, "GiB"),
    ],
)
def test_bad_settings_are_refused(make, error, message):
    with pytest.raises(error, match=message):
        make()

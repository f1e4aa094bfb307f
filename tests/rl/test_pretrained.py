import gymnasium as gym
import numpy as np
import pytest

from fair_envs import CannotPlayError, agents, load_game, play
from fair_envs.agents.rl.training import train
from fair_envs.cli.main import main
from fair_envs.envs.registration import ENVIRONMENTS
from fair_envs.envs.sb3 import make_self_play_env
from fair_envs.kit import observation_space
from fair_envs.results.statistics import half_width

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")


def scrambled(model):
    """`model` with weights so large that its strategy depends plainly on all that it sees."""
    with torch.no_grad():
        for weight in model.policy.parameters():
            weight.normal_(0, 0.3, generator=torch.Generator().manual_seed(weight.numel()))
    return model


def replayed(agent, env, rounds=12):
    """The agent's strategies in a match, and the observations of the same episode in `env`."""
    players = [agent, *env.unwrapped.episodes.players[1:]]
    result = play(env.unwrapped.game, players, rounds, seed=1, checkpoints=range(1, rounds + 1), keep="trace")
    actions = result.trace[result.trace.seat == 0].submitted.astype(int).tolist()
    observations = [env.reset(seed=1)[0], *(env.step(action)[0] for action in actions[:-1])]
    return result.strategies[0][0], torch.as_tensor(np.array(observations))


@pytest.mark.parametrize("kind", ["feedback", "statistics"])
@pytest.mark.parametrize("env_id", ENVIRONMENTS)
def test_the_seat_rebuilds_the_observation_that_the_model_was_trained_on(env_id, kind):
    options = {"FairZeroSum-v0": {"alpha": 0}, "FullInformation-v0": {"opponent": "uniform"}}.get(env_id, {})
    env = gym.make(env_id, observation=kind, actions="discrete", horizon=12, **options)
    model = scrambled(sb3.PPO("MlpPolicy", env))
    strategies, observations = replayed(agents.Pretrained(model), env)
    expected = model.policy.get_distribution(observations).distribution.probs.detach().numpy()
    assert strategies == pytest.approx(expected, abs=1e-5)


def test_a_recurrent_model_keeps_its_memory(tmp_path):
    env = gym.make("FairZeroSum-v0", alpha=0, horizon=12)
    model = scrambled(contrib.RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 8}))
    model.save(tmp_path / "recurrent")
    strategies, observations = replayed(agents.Pretrained(tmp_path / "recurrent"), env)
    blank = torch.zeros(1, 1, 8)
    whole_sequence = model.policy.get_distribution(observations, (blank, blank), torch.zeros(12))[0]
    assert strategies == pytest.approx(whole_sequence.distribution.probs.detach().numpy(), abs=1e-5)


def test_a_q_network_plays_epsilon_greedy(tmp_path):
    env = gym.make("FairZeroSum-v0", alpha=0, horizon=12)
    model = scrambled(sb3.DQN("MlpPolicy", env, buffer_size=10))
    model.exploration_rate = 0.3
    model.save(tmp_path / "dqn.zip")
    strategies, observations = replayed(agents.Pretrained(tmp_path / "dqn.zip"), env)
    assert strategies == pytest.approx(
        0.1 + 0.7 * np.eye(3)[model.predict(observations.numpy(), deterministic=True)[0]]
    )


def test_a_model_with_mixed_actions_plays_their_positive_part():
    model = sb3.PPO("MlpPolicy", "FullInformation-v0", policy_kwargs={"log_std_init": -20})
    with torch.no_grad():
        model.policy.action_net.weight.zero_()
        model.policy.action_net.bias[:] = torch.tensor([0.25, 3.0])  # the environment's Box clips this to 1
    result = play("tilted_jordan", agents.Pretrained(model), 3)
    assert result.strategies[2][0, -1] == pytest.approx([0.2, 0.8])


def test_a_self_play_model_learns_each_seats_own_part():
    game = load_game("vertex", alpha=0)  # the saddle point is row 0 and column 1
    env = make_self_play_env("FairZeroSum-v0", 32, game=game, horizon=50)
    model = sb3.A2C("MlpPolicy", env, gamma=0, learning_rate=0.003, seed=0).learn(30_000)
    result = play(game, agents.Pretrained(model), 50)
    assert result.strategies[0][0, -1, 0] > 0.8 and result.strategies[1][0, -1, 1] > 0.8


def test_the_agent_is_frozen_and_leaves_the_generators_alone():
    model = sb3.PPO("MlpPolicy", "FairZeroSum-v0")
    state, agent = torch.get_rng_state(), agents.Pretrained(model)
    before = play("vertex", agent, 20).regret
    assert torch.equal(torch.get_rng_state(), state)
    other = agents.Pretrained(scrambled(model))
    assert np.array_equal(play("vertex", agent, 20).regret, before)
    assert repr(other) != repr(agent)


def test_a_model_that_does_not_fit_is_refused(tmp_path):
    agent = agents.Pretrained(sb3.PPO("MlpPolicy", "FairZeroSum-v0"))
    with pytest.raises(CannotPlayError, match="the seat has 2 actions"):
        play("mixed2", agent, 5)
    with pytest.raises(CannotPlayError, match="trained on fair_zero_sum"):
        play("spam", [agent, "uniform"], 5)
    with pytest.raises(FileNotFoundError, match="no model"):
        agents.Pretrained(tmp_path / "absent.zip")
    (tmp_path / "notes.zip").write_text("notes")
    with pytest.raises(ValueError, match="not a model"):
        agents.Pretrained(tmp_path / "notes.zip")


VEC = sb3.common.vec_env
SMALL = {"policy_kwargs": {"net_arch": [4]}}


def two_by_two(**options):
    return gym.make("FairZeroSum-v0", game="mixed2", **options)


TRANSFORMS = {
    "VecNormalize": lambda: VEC.VecNormalize(VEC.DummyVecEnv([two_by_two])),
    "NormalizeObservation": lambda: gym.wrappers.NormalizeObservation(two_by_two()),
    "rescaled": lambda: gym.wrappers.RescaleObservation(two_by_two(), np.float32(-1), np.float32(1)),
    "halved": lambda: gym.wrappers.TransformObservation(two_by_two(), lambda seen: seen / 2, None),
    # Three of these observations have the size and the bounds of one with statistics.
    "VecFrameStack": lambda: VEC.VecFrameStack(VEC.DummyVecEnv([two_by_two]), 3),
    "stacked": lambda: gym.wrappers.FlattenObservation(gym.wrappers.FrameStackObservation(two_by_two(), 3)),
}


@pytest.mark.parametrize("algorithm, settings", [(sb3.A2C, {}), (sb3.DQN, {"buffer_size": 50})])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_model_of_transformed_observations_is_refused(transform, algorithm, settings, tmp_path):
    model = algorithm("MlpPolicy", TRANSFORMS[transform](), **settings, **SMALL)
    with pytest.raises(ValueError, match="trained on observations that"):
        agents.Pretrained(model)
    model.learn(10).save(tmp_path / "model.zip")
    with pytest.raises(ValueError, match="transform"):
        play("mixed2", [agents.Pretrained(tmp_path / "model.zip"), "uniform"], 5)


@pytest.mark.parametrize("algorithm, settings", [(sb3.A2C, {}), (sb3.DQN, {"buffer_size": 50})])
def test_normalised_rewards_are_no_obstacle(algorithm, settings, tmp_path):
    env = VEC.VecNormalize(VEC.DummyVecEnv([two_by_two]), norm_obs=False)
    (model := algorithm("MlpPolicy", env, **settings, **SMALL).learn(10)).save(tmp_path / "model.zip")
    live, stored = (play("mixed2", agents.Pretrained(each), 5).regret for each in (model, tmp_path / "model.zip"))
    assert np.array_equal(live, stored)


@pytest.mark.parametrize(
    "options", [{"memory": 1}, {"observation": "statistics"}, {"memory": 2, "observation": "statistics"}]
)
def test_a_model_with_memory_takes_a_seat(options, tmp_path):  # the first two observations have the same size
    env = gym.make("FullInformation-v0", game="chicken", opponent="uniform", actions="discrete", **options)
    (model := scrambled(sb3.PPO("MlpPolicy", env))).save(tmp_path / "model.zip")
    strategies, observations = replayed(agents.Pretrained(tmp_path / "model.zip"), env)
    assert strategies == pytest.approx(
        model.policy.get_distribution(observations).distribution.probs.detach().numpy(), abs=1e-5
    )


@pytest.mark.parametrize("env_id", ENVIRONMENTS)
def test_a_seats_space_is_its_environments(env_id):
    env = gym.make(env_id).unwrapped
    space = observation_space(env.game.seat())
    assert space == env.observation_space and space.dtype == env.observation_space.dtype


def test_an_observation_of_the_same_size_and_other_parts_is_refused():
    model, wide = train(steps=1, copies=1), load_game("random_matrix", columns=30)
    assert gym.make("FairZeroSum-v0", game=wide).observation_space.shape == model.observation_space.shape
    with pytest.raises(CannotPlayError, match="'opponent_actions': 3,.*'opponent_actions': 30,"):
        play(wide, [agents.Pretrained(model), "uniform"], 5)


def test_a_recurrent_policy_trains_without_statistics_and_takes_a_seat(tmp_path):
    small = ["--set", 'policy_kwargs={"lstm_hidden_size": 4}', "--steps", "64", "--copies", "2"]
    command = ["train", "FairZeroSum-v0", "observation=feedback", "--algorithm", "sb3_contrib:RecurrentPPO", *small]
    assert main([*command, "--out", str(tmp_path / "model.zip")]) == 0
    players = [agents.Pretrained(tmp_path / "model.zip"), "uniform"]
    strategies = play("vertex", players, 60, checkpoints=range(1, 61)).strategies[0][0]
    assert len(np.unique(strategies, axis=0)) > 1 + 3 * 3 * 2  # more than there are observations, so it remembers


def test_the_trained_policy_beats_uniform_play_on_unseen_games(tmp_path):
    assert main(["train", "FairZeroSum-v0", "--steps", "3e5", "--out", str(tmp_path / "model.zip")]) == 0
    games = [load_game("random_matrix", seed=seed) for seed in range(30)]
    trained, uniform = (
        play(games, [agent, "informed_hedge"], 200).regret[:, -1, 0]
        for agent in (agents.Pretrained(tmp_path / "model.zip"), "uniform")
    )
    assert np.mean(uniform - trained) > half_width(uniform - trained)
    with pytest.raises(CannotPlayError, match="trained on fair_zero_sum"):
        play("shapley", agents.Pretrained(tmp_path / "model.zip"), 5)


@pytest.mark.parametrize("env_id, algorithm", list(zip(ENVIRONMENTS, ["PPO", "a2c", "DQN", "PPO"], strict=True)))
def test_training_repeats_in_every_family(env_id, algorithm):
    def name(seed):
        return repr(agents.Pretrained(train(env_id, algorithm, steps=128, copies=2, seed=seed, horizon=20)))

    assert name(0) == name(0) != name(1)


def test_training_keeps_discrete_actions_beside_the_games_own():
    assert train("FullInformation-v0", steps=1, copies=1, actions=4).action_space == gym.spaces.Discrete(4)


def test_training_shows_progress(capsys):
    train(steps=64, copies=2, horizon=10, progress=True)
    assert "100%" in (shown := capsys.readouterr().err) and "regret=" in shown


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["FairZeroSum"], "FairZeroSum-v0"),
        (["FairZeroSum-v0", "--set", "gama=0"], "Did you mean 'gamma'"),
        (["FairZeroSum-v0", "--algorithm", "PP0"], "Did you mean 'ppo'"),
        (["FairZeroSum-v0", "--algorithm", "SAC"], "action"),
        (["FairZeroSum-v0", "--steps", "0"], "steps"),
    ],
)
def test_a_failed_training_keeps_the_old_file(tmp_path, capsys, arguments, message):
    (out := tmp_path / "model.zip").write_text("old")
    assert main(["train", *arguments, "--out", str(out)]) == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

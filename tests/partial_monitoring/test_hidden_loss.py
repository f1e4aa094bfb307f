"""The learner's seat learns nothing of the outcomes beyond its symbols, until the last step settles the account."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import parallel_api_test

import fair_envs
from fair_envs import Agent, CannotPlayError, PartialMonitoringGame, load_game, play
from fair_envs.opponents import BestResponse, Fixed, Replay
from fair_envs.seats.fields import FIELDS
from tests.partial_monitoring.test_learners import NAMES

ROUNDS = 40
GAMES = {
    "spam": load_game("spam"),
    "dynamic_pricing": load_game("dynamic_pricing"),
    "wide losses": PartialMonitoringGame([[-3.5, 8, 2], [6, -1, 0.1]], [["a", "a", "b"], [7, "a", "a"]]),
}
every_game = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)


def disguised(game, actions, outcomes):
    """Other outcomes wherever possible, which show the same symbols under these actions."""
    alike = [np.flatnonzero(game.symbols[a] == game.symbols[a, i]) for a, i in zip(actions, outcomes, strict=True)]
    other = np.array([each[each.searchsorted(i) - 1] for each, i in zip(alike, outcomes, strict=True)])
    assert (game.loss[actions, other] != game.loss[actions, outcomes]).any()
    return other


def histories(game):
    actions, outcomes = (np.random.default_rng(seat).integers(game.shape[seat], size=ROUNDS) for seat in range(2))
    return actions, outcomes, disguised(game, actions, outcomes)


def single(actions, outcomes, **options):
    env = gym.make("PartialMonitoring-v0", opponent=Replay(outcomes), **options)
    return [env.reset(seed=0), *map(env.step, actions)]


def vector(actions, outcomes, copies=17, **options):
    env = gym.make_vec("PartialMonitoring-v0", copies, opponent=Replay(outcomes), **options)
    return [env.reset(seed=0), *(env.step(np.array([action] * copies)) for action in actions)]


def parallel(actions, outcomes, **options):
    env = pettingzoo.make("parallel", "fair_envs/partial_monitoring-v0", **options)
    moves = [{"player_0": a, "player_1": i} for a, i in zip(actions, outcomes, strict=True)]
    return [[part["player_0"] for part in step] for step in [env.reset(seed=0), *map(env.step, moves)]]


def in_turns(actions, outcomes, **options):
    env = pettingzoo.make("aec", "fair_envs/partial_monitoring-v0", **options)
    env.reset(seed=0)
    steps = [env.last()]
    for action, outcome in zip(actions, outcomes, strict=True):
        env.step(action)
        between = env.observe("player_0"), env.rewards["player_0"], dict(env.infos["player_0"])
        env.step(outcome)
        assert env.agent_selection == "player_0"
        steps.append((*env.last(), between))
    return steps


def stable_baselines(actions, outcomes, **options):
    pytest.importorskip("stable_baselines3")
    env = fair_envs.make_vec_env("PartialMonitoring-v0", 2, opponent=Replay(outcomes), **options)
    env.seed(0)
    return [env.reset(), *(env.step(np.array([action] * 2)) for action in actions)]


@every_game
@pytest.mark.parametrize("reward", ["estimated", "exploring", "delayed", "true"])
@pytest.mark.parametrize("observation", ["feedback", "statistics"])
@pytest.mark.parametrize("episode", [single, vector, parallel, in_turns, stable_baselines])
def test_environments_leak_nothing_and_pay_the_total_loss(episode, game, reward, observation):
    actions, *sequences = histories(game)
    options = {"game": game, "horizon": ROUNDS, "reward": reward, "observation": observation}
    episodes = [episode(actions, outcomes, **options) for outcomes in sequences]
    assert data_equivalence(episodes[0][:-1], episodes[1][:-1], exact=True) == (reward != "true")
    for steps, outcomes in zip(episodes, sequences, strict=True):
        paid, lost = np.array([step[1] for step in steps[1:]], float), game.loss[actions, outcomes]
        np.testing.assert_allclose(paid.sum(axis=0), -lost.sum(), atol=1e-4 if episode is stable_baselines else 1e-12)
        assert reward != "delayed" or not paid[:-1].any()


class Spy(Agent):
    """Keeps all that it is given, and plays by it, so that any leak would also change its moves."""

    def start(self, seat):
        self.seat, self.seen = seat, [{name: x for name, x in vars(seat).items() if name != "rng"}]

    def strategy(self, context):
        self.seen.append({"context": context, "luck": self.seat.rng.random()})
        return self.seat.rng.dirichlet(np.ones(self.seat.actions) + abs(self.seen[-2].get("earned", 0)))

    def update(self, feedback):
        self.seen.append({name: getattr(feedback, name, None) for name in FIELDS} | vars(feedback))


def twin_matches(game, agent):
    outcomes = histories(game)[1]
    first = play(game, [agent, Replay(outcomes)], ROUNDS, keep=("trace", "learners"))
    actions = first.trace.query("seat == 0").action.to_numpy(int)
    second = play(game, [agent, Replay(disguised(game, actions, outcomes))], ROUNDS, keep=("trace", "learners"))
    return first, second, game.loss[actions, outcomes]


@every_game
@pytest.mark.parametrize("reward", ["estimated", "exploring", "delayed", "true"])
def test_play_leaks_nothing_to_a_python_agent(game, reward):
    *results, lost = twin_matches(game.replace(reward=reward), Spy())
    first, second = (result.learners[0][0].seen for result in results)
    assert (repr(first[:-1]) == repr(second[:-1])) == (reward != "true")
    assert first[0]["game"] is None
    assert sum(entry.get("earned", 0) for entry in first) == pytest.approx(-lost.sum())


@pytest.mark.parametrize("name", NAMES)
def test_play_leaks_nothing_to_a_compiled_agent(name):
    first, second, _ = twin_matches(GAMES["dynamic_pricing" if name == "ids" else "spam"], name)
    assert (first.strategies[0] == second.strategies[0]).all()
    np.testing.assert_equal(first.learners[0][0].saved_state(), second.learners[0][0].saved_state())


@pytest.mark.parametrize("name", ["exp3_ix", "hedge", "fair_ucb", "best_response", "informed_hedge"])
def test_agents_that_need_the_loss_are_refused(name):
    with pytest.raises(CannotPlayError, match=r"Agents that can: .*neighborhood_watch2"):
        play("spam", [name, "uniform"], 10)


def test_the_estimate_is_exact_where_the_symbol_gives_the_loss_away():
    game = load_game("bandit", arms=3)
    actions, outcomes = np.random.default_rng(0).integers(game.shape, size=(ROUNDS, 2)).T
    paid = [step[1] for step in single(actions, outcomes, game=game, horizon=ROUNDS)[1:]]
    assert paid == (-game.loss[actions, outcomes]).tolist()


def test_the_estimate_tends_to_the_loss_expected_given_the_symbol():
    game, chances = GAMES["dynamic_pricing"], np.array([0.1, 0.4, 0.05, 0.15, 0.3])
    env = gym.make("PartialMonitoring-v0", game=game, opponent=Fixed(chances), horizon=30_000)
    env.reset(seed=0)
    steps = [env.step(t % 5) for t in range(20_000)]
    for t, (observation, paid, *_) in enumerate(steps[-50:]):
        shown = game.symbols[t % 5] == observation[env.unwrapped.layout()["symbol"]].argmax()
        assert -paid == pytest.approx(np.average(game.loss[t % 5], weights=chances * shown), abs=0.02)


def test_the_exploring_reward_forgets_and_pays_for_waiting():
    game = PartialMonitoringGame([[0, 6], [6, 0], [2, 2]], [[0, 0], [0, 0], [0, 1]], "exploring")
    rng = np.random.default_rng(0)
    actions, outcomes = [*rng.choice([0, 2], 90), *rng.integers(3, size=30)], rng.integers(2, size=120)
    paid = [step[1] for step in single(actions, outcomes, game=game, horizon=120)[1:]]
    counts, last, expected = np.zeros(2), np.zeros(3), []
    for t, (a, i) in enumerate(zip(actions, outcomes, strict=True), 1):
        counts *= 1 - 1 / (1 + 4 * t ** (2 / 3))
        counts[i] += a == 2
        bonus, last[a] = min(4, 1.5 * (t - 1 - last[a]) / (3 * t ** (1 / 3))), t
        expected.append(6 * bonus - np.average(game.loss[a], weights=1 + counts))
    assert paid[:-1] == pytest.approx(expected[:-1]) and max(paid[:-1]) > 6 * 3


@every_game
def test_realised_regret_and_mean_payoff_are_those_of_the_definitions(game):
    x, u = (np.random.default_rng(seat).dirichlet(np.ones(game.shape[seat])) for seat in range(2))
    result = play(game, [Fixed(x), Fixed(u)], ROUNDS, runs=17, keep="trace")
    for run, trace in result.trace.groupby("run"):
        actions, outcomes = (trace.query(f"seat == {seat}").action.to_numpy(int) for seat in range(2))
        lost = game.loss[actions, outcomes].sum()
        expected = [lost - game.loss[:, outcomes].sum(axis=1).min(), game.loss[actions].sum(axis=0).max() - lost]
        assert result.metrics["realised_regret"][run, -1] == pytest.approx(expected)
    np.testing.assert_allclose(
        result.metrics["mean_payoff"] / (x @ game.loss @ u), np.ones(result.regret.shape) * [-1, 1]
    )


@every_game
def test_regret_and_the_adversarys_pay_are_those_of_the_definitions(game):
    actions, outcomes, _ = histories(game)
    env, loss = pettingzoo.make("parallel", "fair_envs/partial_monitoring-v0", game=game, horizon=ROUNDS), game.loss
    env.reset(seed=0)
    steps = [env.step({"player_0": a, "player_1": i}) for a, i in zip(actions, outcomes, strict=True)]
    lost = loss[actions, outcomes]
    assert [step[1]["player_1"] for step in steps] == lost.tolist()
    expected = [lost.sum() - loss[:, outcomes].sum(axis=1).min(), loss[actions].sum(axis=0).max() - lost.sum()]
    assert [info["regret"] for info in steps[-1][4].values()] == pytest.approx(expected)
    assert play(game, [Replay(actions), Replay(outcomes)], ROUNDS).regret[0, -1] == pytest.approx(expected)


def test_any_learner_can_be_the_adversary():
    for adversary in ("hedge", "exp3_ix", BestResponse()):
        result = play("spam", [Fixed([1, 0, 0]), adversary], 3000)
        assert result.strategies[1][0, -1, 1] > 0.95 and result.regret[0, -1, 1] < 200


@pytest.mark.parametrize("reward", ["estimated", "exploring", "delayed", "true"])
def test_the_libraries_checkers_pass_in_every_mode(reward):
    options = {"game": GAMES["wide losses"], "reward": reward, "horizon": 30}
    for seat in range(2):
        check_env(gym.make("PartialMonitoring-v0", seat=seat, **options).unwrapped, skip_render_check=True)
    parallel_api_test(pettingzoo.make("parallel", "fair_envs/partial_monitoring-v0", **options), 40)

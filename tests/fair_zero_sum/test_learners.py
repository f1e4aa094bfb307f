import math

import numpy as np
import pytest

from fair_envs import FairZeroSumGame, Feedback, agents, load_game, play
from fair_envs.opponents import BestResponse, InformedHedge, Uniform
from tests.plain import fair_zero_sum as plain

GAME = load_game("biased_rps")
FASTER = [agents.FairUCB(), agents.Exp3IX(), agents.TsallisINF()]


def final(agent, opponent, rounds, runs, metric="regret", game=GAME):
    return play(game, [agent, opponent], rounds, runs, checkpoints=[]).values(metric)[:, -1].mean()


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("name", ["exp3_ix", "tsallis_inf"])
def test_bandit_learners_follow_their_update_rules(name, seat):
    game = load_game("random_matrix", rows=4, columns=7)
    ours, theirs = (play(game, [agent, Uniform()][:: 1 - 2 * seat], 500) for agent in (name, plain.AGENTS[name]))
    np.testing.assert_allclose(ours.strategies[seat], theirs.strategies[seat], atol=1e-7)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(("agent", "twin"), [(agents.FairUCB, plain.FairUCB), (agents.FairETC, plain.FairETC)])
def test_matrix_learners_play_an_optimal_strategy_of_their_estimate(agent, twin, seat):
    """Optimal strategies are not unique, so compare what they guarantee on the twin's matrix."""
    game, rng = load_game("random_matrix", rows=2, columns=3, alpha=0.5, seed=4), np.random.default_rng(0)
    ours, theirs = agent(), twin()
    for learner in (ours, theirs):
        learner.start(game.seat(seat, 500))
    for t in range(1, 501):
        strategy, expected = ours.strategy(None), theirs.strategy(None)
        if theirs.x is None:
            np.testing.assert_allclose(strategy, expected)
        else:
            assert (strategy @ theirs.fair).min() == pytest.approx(theirs.value, abs=1e-7)
        cell = rng.choice(2), rng.choice(3, p=[0.6, 0.3, 0.1])
        reward = abs(seat - float(rng.random() < game.payoffs[cell]))
        for learner in (ours, theirs):
            learner.update(Feedback(t=t, action=cell[seat], reward=reward, opponent_actions=[cell[1 - seat]]))
    assert theirs.t == 500 and hasattr(theirs, "value")


def test_fair_etc_explores_for_the_stated_rounds():
    assert [9 * agents.FairETC().samples(GAME.seat(0, 10**power)) for power in (3, 4, 6)] == [360, 1764, 42210]


def test_fair_etc_in_self_play_grows_like_t_to_the_two_thirds():
    horizons = [10**4, 10**5, 10**6]
    means = [final(agents.FairETC(), agents.FairETC(), rounds, 48, "exploitability") for rounds in horizons]
    assert 0.6 < np.polyfit(np.log(horizons), np.log(means), 1)[0] < 0.75


def test_a_faster_learner_has_a_tenth_of_fair_etcs_regret():
    best = min(final(agent, BestResponse(), 10**6, 8) for agent in FASTER)
    assert best <= 0.1 * final(agents.FairETC(), BestResponse(), 10**6, 16)


@pytest.mark.parametrize("factor", [1, 1000])
def test_the_gap_tuned_form_commits_to_the_saddle_in_any_units(factor):
    game = FairZeroSumGame(factor * load_game("vertex").payoffs)
    agent = agents.FairETC(gap=game.solve().gap)
    result = play(game, agent, 10**5, runs=4, checkpoints=[100, 50_000])
    exploitability = result.values("exploitability")
    assert (exploitability[:, 0] > factor).all()
    np.testing.assert_allclose(exploitability[:, 1], exploitability[:, 2])
    np.testing.assert_allclose(result.strategies[0][:, -1], [[0.8, 0.1, 0.1]] * 4)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("agent", FASTER)
def test_proved_bounds_hold_where_uniform_play_breaks_them(agent, seat):
    game = load_game("vertex")
    result, naive = (play(game, [each, BestResponse()][:: 1 - 2 * seat], 10**5, 4) for each in (agent, Uniform()))
    bound = result.bound(seat=seat).values
    assert (result.values(seat=seat).mean(axis=0) <= bound).all()
    assert naive.values(seat=seat)[:, -1].mean() > 0.5 * bound[-1] > result.values(seat=seat)[:, -1].mean()


def test_a_subclass_has_only_the_proofs_that_it_restates():
    class Stuck(agents.FairETC):
        def strategy(self, context=None):
            return [1, 0, 0]

    class Renamed(agents.FairETC):
        bound = agents.FairETC.bound

    assert not Stuck.guarantee
    assert play(GAME, [Stuck(), agents.FairETC()], 10).bound() is None
    assert play(GAME, [agents.FairETC(), Stuck()], 10).bound() is None
    assert play(GAME, [Renamed(), agents.FairETC()], 10).bound() is not None


def test_fair_etcs_bound_allows_for_cells_that_exploration_missed():
    def cost_of_a_round(horizon):
        agent, seat = agents.FairETC(), GAME.seat(0, horizon)
        values = agent.bound(GAME, seat, [agent], np.array([1e8, 2e8])).values
        return np.diff(values)[0] / 1e8, math.sqrt(2 * math.log(18 * horizon) / agent.samples(seat))

    drawn, with_exact_counts = cost_of_a_round(10_000)
    assert drawn == pytest.approx(with_exact_counts)
    drawn, with_exact_counts = cost_of_a_round(500)
    assert drawn > 1.01 * with_exact_counts


def test_bounds_are_withheld_where_their_conditions_fail():
    def has_bound(players, game=GAME):
        return play(game, players, 10).bound() is not None

    assert has_bound([agents.FairETC()] * 2)
    assert not has_bound([agents.FairETC(), InformedHedge()])
    assert not has_bound([agents.FairUCB(tuned=True), Uniform()])
    assert not has_bound([agents.Exp3IX(), Uniform()], GAME.replace(noise="gaussian"))
    assert has_bound([agents.FairUCB(), Uniform()], GAME.replace(noise="gaussian", sigma=0.5))
    assert not has_bound([agents.FairUCB(), Uniform()], GAME.replace(noise="gaussian", sigma=0.6))


@pytest.mark.parametrize("agent", [*FASTER, agents.FairETC(), agents.FairUCB(tuned=True)])
@pytest.mark.parametrize("options", [{"alpha": 0}, {"alpha": 1}, {"noise": None}, {"noise": "gaussian", "sigma": 2}])
def test_learners_survive_ties_and_extremes(agent, options):
    rng = np.random.default_rng(0)
    for shape in [(1, 1), (6, 4), (12, 12)]:
        games = [FairZeroSumGame(rng.integers(3, size=shape) / 2, **options) for _ in range(2)]
        result = play(games, agent, 5000)
        assert np.isfinite(result.regret).all()
        assert (result.metrics["exploitability"] >= result.regret - 1e-9).all()

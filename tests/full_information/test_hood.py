"""HOOD's promise: regret that stops growing in self-play, and a way out against an adversary."""

import math
from fractions import Fraction

import numpy as np
import pytest

from fair_envs import Feedback, FullInformationGame, Seat, agents, load_game, play
from fair_envs.opponents import BestResponse, Switching
from tests.plain import full_information as plain


@pytest.mark.parametrize(
    "game, bound, plateau",
    [
        (load_game("tilted_pennies"), 23_392, 1_838),
        (load_game("tilted_shapley"), 26_246, 4_141),
        (load_game("tilted_jordan"), 55_449, 6_256),
        (load_game("random_general_sum", players=3), 62_212, 9_821),
        (load_game("random_general_sum", players=4), 121_508, 19_179),
    ],
    ids=str,
)
def test_peak_regret_levels_off_under_the_bound(game, bound, plateau):
    result = play(game, agents.HOOD(), 1e7, checkpoints=[1e6], keep="learners")
    early, late = result.metrics["peak_regret"][0].max(axis=1)
    assert result.bound("peak_regret").values == pytest.approx(bound, abs=1)
    assert early == pytest.approx(plateau, abs=1)
    assert late < 1.01 * early and late < bound
    assert not any(learner.state.switched_after for (learner,) in result.learners)


def test_hedges_peak_regret_keeps_growing():
    peaks = play("tilted_pennies", agents.Hedge(), 1e7, checkpoints=[1e5, 1e6]).metrics["peak_regret"][0].max(axis=1)
    assert (peaks[1:] > 2.5 * peaks[:-1]).all()


def test_ten_players_stay_finite_and_under_the_bound():
    result = play(load_game("random_general_sum", players=10, actions=2), agents.HOOD(), 1e5)
    assert np.isfinite(result.strategies).all()
    assert 0 < result.metrics["peak_regret"].max() < result.bound("peak_regret").values[-1]


@pytest.mark.parametrize("players", [2, 10, 15])
def test_the_forecast_is_the_papers_recurrence_in_exact_arithmetic(players):
    learner, stages = agents.HOOD(1.0, switch=False), players + 1
    learner.start(Seat(shape=(2,) * players))
    d, g, m = Fraction(players, stages), [], [Fraction(0)]
    for t, payoffs in enumerate(np.random.default_rng(0).uniform(-1, 1, (120, 2)), 1):
        g.append(Fraction(payoffs[0] - learner.strategy(None) @ payoffs))
        learner.update(Feedback(t=t, payoffs=payoffs))
        terms = ((k, (1 - d**k) * g[-k] + d**k * m[-k]) for k in range(1, min(t, stages) + 1))
        m.append(sum((-1) ** (k + 1) * math.comb(stages, k) * term for k, term in terms))
        assert learner.state.leader.scores.s[0] == pytest.approx(float(sum(g) + m[-1]), abs=1e-12)


def test_an_adversary_trips_the_switch_at_the_papers_bound():
    """Alternating outwits the forecast, though at this step by less than 0.001 a round."""
    result = play("pennies", [agents.HOOD(), Switching(period=1)], 8e7, keep="learners")
    switch = result.learners[0][0].state.switched_after[0]
    assert result.values()[0, result.rounds < switch].max() < 23_392 < result.values()[0, -1]
    assert (result.values("peak_regret") <= result.bound("peak_regret").values).all()


def test_the_switch_follows_the_first_round_past_the_bound_and_starts_a_fresh_hedge():
    hood, rounds = agents.HOOD(0.5), 2000
    result = play("tilted_pennies", [hood, BestResponse()], rounds, checkpoints=range(1, rounds), keep="learners")
    game, (ours, theirs) = result.game, (seat[0] for seat in result.strategies)
    switch = 1 + np.argmax(result.values()[0] > hood.threshold(game.seat()))
    assert 1 < switch == result.learners[0][0].state.switched_after[0] < rounds / 2
    hedge = plain.Hedge()
    hedge.start(game.seat())
    for x, reply in zip(ours[switch:], theirs[switch:], strict=True):
        np.testing.assert_allclose(x, hedge.strategy(None), rtol=0, atol=1e-9)
        hedge.update(Feedback(payoffs=game.payoffs[0] @ reply))
    switched, stubborn = (
        play(game, [agent, BestResponse()], 1e5).regret[0, -1, 0] for agent in (hood, agents.HOOD(0.5, switch=False))
    )
    assert switched < stubborn / 10


def test_the_constant_bound_is_claimed_only_under_its_conditions():
    def bound(*players):
        return play("tilted_pennies", list(players), 100).bound()

    assert np.ptp(bound("hood", "hood").values) == 0
    for players in (("hood", "hedge"), ("hood", agents.HOOD(1e-4)), (agents.HOOD(0.5),) * 2):
        assert np.ptp(bound(*players).values) > 0
    assert bound(agents.HOOD(switch=False), "hedge") is None


def test_a_player_with_fewer_actions_plays_as_if_its_last_were_duplicated():
    game = load_game("random_general_sum", actions=[2, 5])
    padded = FullInformationGame(game.payoffs[:, [0, 1, 1, 1, 1]])
    ours, papers = (play(each, agents.HOOD(0.2), 500) for each in (game, padded))
    np.testing.assert_allclose(ours.strategies[0][..., 0], papers.strategies[0][..., 0], rtol=0, atol=1e-11)
    np.testing.assert_allclose(ours.regret, papers.regret, rtol=0, atol=1e-10)

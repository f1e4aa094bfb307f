"""Bounds, steps and ledgers against their formulas, worked out here for one small case each."""

from math import exp, log, sqrt

import numpy as np
import pytest

from fair_envs import FairZeroSumGame, FullInformationGame, GroupwiseGame, Seat, agents, play
from fair_envs.opponents import Fixed, InformedHedge, Replay

FAIR = FairZeroSumGame([[1, 0], [0, 1], [0.5, 0.5]])
GROUPS = GroupwiseGame(np.tile([0.0, 1.0, 1.0], (100, 1)), np.ones((100, 2)))


@pytest.mark.parametrize(
    "agent, game, bound",
    [
        (agents.Exp3IX(), FAIR, 3 * sqrt(300 * log(3))),
        (agents.TsallisINF(), FAIR, 4 * sqrt(300)),
        (agents.FairUCB(), FAIR, sqrt(8 * 1.02 * 600 * log(12e4)) + 6 + 2 * (1 + log(100))),
        (agents.PairHedge(), GROUPS, sqrt(100 * log(6))),
        (agents.PairHedge(anytime=False), GROUPS, sqrt(50 * log(6))),
        (agents.AdaNormalHedge(), GROUPS, sqrt(300 * log(6 * (2.5 + 1.5 * log(101))))),
    ],
    ids=str,
)
def test_a_bound_after_a_hundred_rounds(agent, game, bound):
    assert agent.bound(game, game.seat(0, 100), [InformedHedge()], np.array([100.0])).values == pytest.approx([bound])


def second_round_odds(game, players, rounds, seat=0):
    first, second, *_ = play(game, players, rounds, checkpoints=[2]).strategies[seat][0, 0]
    return first / second


def test_steps_show_in_the_second_rounds_odds():
    assert second_round_odds(GROUPS, [agents.PairHedge(False)], 100) == pytest.approx(exp(sqrt(8 * log(6) / 100)))
    players = [Fixed([0, 1, 0]), InformedHedge()]
    assert second_round_odds(FAIR.replace(alpha=0), players, 2, seat=1) == pytest.approx(exp(2 * sqrt(log(2) / 2)))
    assert agents.CautiousOptimism().step_size(Seat(shape=(2, 2))) == 1 / 50


@pytest.mark.parametrize("tuned", [True, False])
def test_fair_ucb_tries_a_bad_row_as_often_as_its_width_says(tuned):
    counts = np.zeros(2)
    for t in range(1, 1001):
        width = sqrt(log(t + 1) / 4 if tuned else log(4 * t * t) / 2)
        counts[np.argmax(np.minimum(1, [0, 0.5] + width / np.sqrt(counts + 1e-9)) - [0, 1e-12])] += 1
    game, agent = FairZeroSumGame([[0.0], [0.5]], alpha=0, noise=None), agents.FairUCB(tuned, growth=1)
    learner = play(game, [agent, "uniform"], 1000, keep="learners").learners[0][0]
    assert learner.state.model.counts[0, 0] == pytest.approx(counts[0], abs=1)


def test_realised_regret_under_full_information_uses_the_drawn_actions_and_the_users_units():
    game = FullInformationGame([[[10, 10], [0, 0]], [[0, 0], [0, 0]]])
    result = play(game, [Fixed([0.5, 0.5]), "uniform"], 21, metrics="realised_regret", keep="trace")
    assert result.values("realised_regret")[0, -1] == pytest.approx(
        10 * result.trace.query("seat == 0")["action"].sum()
    )


def test_the_cce_gap_is_zero_when_every_regret_is_negative():
    result = play(FullInformationGame([np.eye(2), np.eye(2)]), Replay([0, 1]), 2)
    assert result.regret[0, -1].tolist() == [-1, -1] and result.values("cce_gap")[0, -1] == 0

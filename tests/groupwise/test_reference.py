"""Numbers that were computed independently of this package."""

import numpy as np
import pytest
from statsmodels.datasets import randhie

from fair_envs import GroupwiseGame, agents, play

LEARNERS = [agents.Hedge(anytime=False), agents.PairHedge(anytime=False), agents.PairHedge(), agents.AdaNormalHedge()]


def final_regrets(game, rounds=None):
    return [play(game, learner, rounds).regret[0, -1, 0] for learner in LEARNERS]


@pytest.mark.parametrize(
    "game, rounds, expected",
    [
        ("two_phase", 1e3, [490.9402, 6.8341, 6.9913, 0.5809]),
        ("two_phase", 1e4, [4970.8143, 21.0646, 21.2157, 0.5809]),
        ("two_phase", 1e5, [49907.1674, 66.0694, 66.2187, 0.5809]),
        ("rare_group", 1e5, [99.9994, 63.7932, 55.2392, 1.2605]),
    ],
)
def test_named_games_give_the_reference_regrets(game, rounds, expected):
    assert final_regrets(game, rounds) == pytest.approx(expected, abs=1e-3)


def test_rand_records_give_the_reference_regrets():
    data = randhie.load_pandas().data
    yes, is_free, is_limited = np.ones(len(data), bool), data.lncoins == 0, data.physlm == 1
    predictions = np.column_stack([~yes, yes, data.disea >= 12, is_free, data.idp == 0, is_limited])
    groups = np.column_stack([yes, data.hlthg, data.hlthf, data.hlthp, is_limited, data.idp, is_free])
    game = GroupwiseGame(predictions != (data.mdvis >= 2).to_numpy()[:, None], groups)
    assert game.max_rounds == 20_190
    assert final_regrets(game) == pytest.approx([92.0798, 76.4461, 57.3306, 54.4661], abs=1e-3)


@pytest.mark.parametrize("rounds", [1e3, 1e4, 1e5])
def test_hedge_fails_the_second_phase_although_its_overall_regret_is_small(rounds):
    result = play("two_phase", agents.Hedge(anytime=False), rounds)
    assert result.regret[0, -1, 0] == result.group_regret[0, -1, 1] > 0.49 * rounds
    assert result.metrics["external_regret"][0, -1, 0] <= np.sqrt(rounds * np.log(2) / 2)
    assert result.bound() is None


@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_the_rare_group_is_everyones_worst(learner):
    result = play("rare_group", learner, 1e5)
    assert result.group_size[0, -1].tolist() == [1e5, 100]
    assert result.group_regret[0, -1].argmax() == 1


def test_hedge_fails_against_the_adaptive_adversary():
    assert play("adaptive_adversary", agents.Hedge(), 1e4).regret[0, -1, 0] > 2000

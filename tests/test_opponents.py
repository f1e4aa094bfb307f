"""Mixtures, reactive players and policy regret."""

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import Agent, Seat, agents, check_agent, load_learner, play
from fair_envs.opponents import BestResponse, Fixed, Grim, MemoryOne, Mixture, Replay, TitForTat, WinStayLoseShift
from tests.plain.reinforce import BatchedReinforce, Reinforce

COMPILED = [agents.Exp3IX(), BestResponse(), "random_fixed"]


@pytest.mark.parametrize(
    "members", [COMPILED, [agents.FairUCB(), Reinforce(), BatchedReinforce()]], ids=["compiled", "mixed"]
)
def test_each_run_is_that_of_its_member_alone(members):
    result = play("biased_rps", ["exp3_ix", Mixture(members)], 40, runs=32)
    drawn = result.values("member", seat=1)[:, -1].astype(int)
    assert set(drawn) == {0, 1, 2} and np.isnan(result.values("member", seat=0)).all()
    alone = np.array([play("biased_rps", ["exp3_ix", member], 40, runs=32).regret for member in members])
    np.testing.assert_allclose(result.regret, alone[drawn, np.arange(32)], rtol=0, atol=1e-12)


def test_members_are_drawn_by_weight_and_by_the_run_alone():
    pool = Mixture(COMPILED, weights=[3, 0, 1])
    drawn = play("biased_rps", ["exp3_ix", pool], 1, runs=1600).values("member", 1)[:, 0]
    assert np.bincount(drawn.astype(int)) / 1600 == pytest.approx([0.75, 0, 0.25], abs=0.035)
    later = play("biased_rps", ["exp3_ix", pool], 1, runs=16, first_run=100).values("member", 1)[:, 0]
    assert later.tolist() == drawn[100:116].tolist()


def test_an_environment_draws_a_member_for_each_episode():
    env = gym.make("FairZeroSum-v0", opponent=Mixture([Fixed(row) for row in np.eye(3)]), horizon=2)
    env.reset(seed=0)
    columns, part = [], env.unwrapped.layout()["opponent_actions"]
    for _ in range(20):
        env.reset()
        first, second = (env.step(0)[0][part].argmax() for _ in range(2))
        assert first == second == env.unwrapped.metrics()["member"][1]
        columns.append(first)
    assert set(columns) == {0, 1, 2}


def test_a_mixture_keeps_the_contract_and_can_be_saved(tmp_path):
    pool = Mixture(["exp3_ix", "random_fixed"])
    assert check_agent(pool, ["biased_rps"], rounds=20)
    learner = pool.learner(Seat(actions=3), seed=1)
    learner.act()
    learner.save(tmp_path / "pool")
    loaded = load_learner(tmp_path / "pool")
    for each in (learner, loaded):
        each.observe(reward=0)
        each.act()
    assert loaded.strategy.tolist() == learner.strategy.tolist() != [1 / 3] * 3


@pytest.mark.parametrize("arguments", [([],), (["uniform"], [0]), (["uniform"], [1, 1]), (["zipf", "zipf"], [2, -1])])
def test_a_pool_that_cannot_be_drawn_from_is_refused(arguments):
    with pytest.raises(ValueError, match=r"members|weights"):
        Mixture(*arguments)


def test_a_member_that_cannot_play_is_named():
    with pytest.raises(ValueError, match="its member Fixed"):
        play("biased_rps", ["uniform", Mixture(["uniform", Fixed([1, 0])])], 1)


@pytest.mark.parametrize(
    "player, answers",
    [
        (TitForTat(), "CCDDCCD"),
        (Grim(), "CCDDDDD"),
        (WinStayLoseShift(), "CCDCCCD"),
        (MemoryOne([0, 0, 1, 1], 0), "DCDCDCD"),
    ],
    ids=str,
)
@pytest.mark.parametrize("seat", [0, 1])
def test_reactive_players_answer_as_defined(player, answers, seat):
    players = [player, Replay([0, 1, 1, 0, 0, 1, 0])][:: 1 - 2 * seat]
    result = play("prisoners_dilemma", players, 7, checkpoints=range(1, 8), metrics=())
    assert "".join("CD"[a] for a in result.strategies[seat][0].argmax(axis=1)) == answers


def test_policy_regret_prefers_cooperating_with_tit_for_tat():
    cooperator, defector = (play("prisoners_dilemma", [Fixed(row), TitForTat()], 100) for row in np.eye(2))
    assert cooperator.regret[0, -1, 0] > defector.regret[0, -1, 0] == 0
    assert cooperator.values("policy_regret")[0, -1] == pytest.approx(0)
    assert defector.values("policy_regret")[0, [0, -1]] == pytest.approx([0, 300 - (5 + 99)])
    assert np.isnan(defector.values("policy_regret", seat=1)).all()


def test_policy_regret_is_external_regret_against_players_that_do_not_react():
    result = play("tilted_shapley", ["hedge", "random_fixed"], 50, runs=3, metrics="policy_regret")
    np.testing.assert_allclose(result.values("policy_regret"), result.values("regret"), atol=1e-9)
    assert "policy_regret" not in play("tilted_shapley", "hedge", 5).metrics


class Remembering(Agent):
    """Repeats the other's last action, which it reads from its observation's memory."""

    needs, observation = ("observation",), ("feedback", 1)

    def strategy(self, context):
        return [1 - context[-1], context[-1]]


def test_a_member_of_a_mixture_remembers_what_it_would_alone():
    for player in (Remembering(), Mixture([Remembering()])):
        result = play("prisoners_dilemma", [player, Fixed([0, 1])], 4)
        assert result.values("mean_payoff", 0)[0, -1] == pytest.approx(3 / 4)

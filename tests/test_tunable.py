"""A learner's step or exploration is a setting, and its bound follows that or is withheld."""

from math import log, sqrt

import numpy as np
import pytest

from fair_envs import Seat, agents, load_game, play, registry, tune

FAIR = "biased_rps", "informed_hedge"
GROUPS, FULL, MONITORING = ("overlapping_groups",), ("chicken", "hedge"), ("spam", "zipf")
SCALED = dict.fromkeys(["exp3_ix", "tsallis_inf", "fair_ucb", "fair_etc", "anchored_matching", "history_hedge"], FAIR)
SCALED |= {"hedge": FULL, "pair_hedge": GROUPS} | dict.fromkeys(["exo", "ids", "rel_exp3"], MONITORING)
SPREAD = log(load_game(*GROUPS).seat().actions * load_game(*GROUPS).seat().groups)


def played(agent, match, rounds=400):
    game, *others = match
    return play(game, [agent, *others], rounds, runs=4)


@pytest.mark.parametrize("name", SCALED)
def test_the_scale_changes_play_and_any_bound_still_holds(name):
    results = [played(registry.agent_class(name)(scale=scale), SCALED[name]) for scale in (0.1, 10)]
    assert results[0].values()[:, -1].mean() != results[-1].values()[:, -1].mean()
    assert all((result.values().mean(axis=0) <= result.bound().values).all() for result in results if result.bound())
    with pytest.raises(ValueError, match="scale must be"):
        registry.agent_class(name)(scale=0)


@pytest.mark.parametrize(
    ("agent", "match", "factor"),
    [
        (agents.Exp3IX(scale=2), FAIR, 4.5 / 3),
        (agents.TsallisINF(scale=2), FAIR, 5 / 4),
        (agents.Hedge(scale=2), FULL, 4.5 / 3),
        (agents.Hedge(anytime=False, scale=2), FULL, 2.5 / 3),
        (agents.BlumMansour(agents.Hedge(scale=2)), FULL, 5 / 4),
        (agents.PairHedge(scale=2), GROUPS, 5 / 4),
        (agents.PairHedge(eta=0.5), GROUPS, (2 * SPREAD + 25) / sqrt(400 * SPREAD)),
    ],
    ids=repr,
)
def test_the_bound_follows_the_step(agent, match, factor):
    own, usual = (played(each, match).bound().values[-1] for each in (agent, type(agent)()))
    assert own == pytest.approx(factor * usual)


@pytest.mark.parametrize(
    ("agent", "opponent"),
    [
        (agents.Exp3IX(eta=0.1), "uniform"),
        (agents.Exp3IX(gamma=0), "uniform"),
        (agents.TsallisINF(eta=0.1), "uniform"),
        (agents.FairUCB(scale=0.5), "uniform"),
        (agents.AnchoredMatching(proved=True, scale=0.5), "uniform"),
        (agents.FairETC(scale=0.5), agents.FairETC()),
    ],
    ids=repr,
)
def test_a_bound_that_is_not_proved_is_withheld(agent, opponent):
    assert played(agent, ("biased_rps", opponent)).bound() is None


def after_one_loss(agent):
    """The strategy, with the action that lost first, after a loss of 1 at probability 1/2."""
    learner = agent.learner(Seat(actions=2))
    action = learner.act()
    learner.observe(reward=0)
    learner.act()
    return learner.strategy[[action, 1 - action]]


def test_eta_and_gamma_are_those_of_the_papers():
    for agent, gamma in [(agents.Exp3IX(eta=0.4), 0.2), (agents.Exp3IX(eta=0.4, gamma=0.3), 0.3)]:
        assert np.divide(*after_one_loss(agent)) == pytest.approx(np.exp(-0.4 / (0.5 + gamma)))
    lost, other = 2 / (0.4 * np.sqrt(after_one_loss(agents.TsallisINF(eta=0.4))))  # H - z
    assert lost - other == pytest.approx(2)


def test_a_rival_can_be_tuned_by_name():
    found = tune("exp3_ix", {"eta": [0.001, 0.5]}, load_game("vertex"), "uniform", 200, runs=4)
    assert found.settings == {"eta": 0.5} and found.score.value < 1

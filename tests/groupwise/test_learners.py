from decimal import Decimal, getcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fair_envs import CannotPlayError, GroupwiseGame, Seat, agents, load_game, play
from fair_envs.agents.groupwise.ada_normal_hedge import _weight
from fair_envs.engine.numerics import compiled
from tests.plain import groupwise as plain

LEARNERS = [agents.PairHedge(anytime=False), agents.PairHedge(), agents.AdaNormalHedge()]
PLAIN = [plain.PairHedge(anytime=False), plain.PairHedge(), plain.AdaNormalHedge()]
each_learner = pytest.mark.parametrize("learner", LEARNERS, ids=repr)


def stated_bound(learner, experts, sizes, rounds):
    pairs = experts * len(sizes)
    if isinstance(learner, agents.AdaNormalHedge):
        return np.sqrt(3 * sizes * np.log(pairs * (2.5 + 1.5 * np.log(1 + rounds))))
    return np.full(len(sizes), np.sqrt(rounds * np.log(pairs) / (1 if learner.anytime else 2)))


@st.composite
def tables(draw, longest=400):
    """Rounds in which each group has its own best expert. Some are in no group, and the last group never occurs."""
    rounds, experts, groups = draw(st.integers(2, longest)), draw(st.integers(1, 6)), draw(st.integers(2, 6))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    members = rng.random((rounds, groups)) < rng.random(groups) ** 2
    members[:, -1] = members[rng.integers(rounds)] = False
    if draw(st.booleans()):
        members = members[np.lexsort(members.T)]
    losses = rng.random((groups, experts))[members.argmax(axis=1)]
    return (rng.random(losses.shape) < losses) * 1.0 if draw(st.booleans()) else losses, members


@each_learner
@given(table=tables(), adversary=st.booleans())
def test_bounds_hold_in_every_round(learner, table, adversary):
    losses, groups = table
    game = GroupwiseGame(losses, groups, adversary=adversary)
    result = play(game, learner, checkpoints=range(1, len(losses)))
    final, sizes = result.group_regret[0, -1], groups.sum(axis=0)
    assert (final <= stated_bound(learner, losses.shape[1], sizes, len(losses)) + 1e-9).all()
    assert (result.regret[0, :, 0] <= result.bound().values + 1e-9).all()
    assert result.bound().values[-1] == pytest.approx(
        stated_bound(learner, losses.shape[1], np.full(len(sizes), len(losses)), len(losses))[0]
    )
    assert final[-1] == 0
    assert np.array_equal(result.group_size[0, -1], sizes)
    if isinstance(learner, agents.AdaNormalHedge):
        assert (result.group_regret <= learner.group_bound(game, result.group_size, result.rounds) + 1e-9).all()


def against_greedy_adversary(agent, experts, groups):
    """Each round spares only the expert that lifts some active group's regret highest."""
    learner = agent.learner(Seat(actions=experts, groups=groups.shape[1], horizon=len(groups)))
    regret = np.zeros((groups.shape[1], experts))
    for members in groups:
        learner.act(members)
        spared = (regret[members].max(axis=0, initial=-1e9) - 5 * learner.strategy).argmax()
        losses = 1.0 * (np.arange(experts) != spared)
        regret[members] += learner.strategy @ losses - losses
        learner.observe(losses=losses)
    return regret.max(axis=1)


@each_learner
@given(table=tables(longest=150))
def test_bounds_hold_against_an_adversary_that_chases_regret(learner, table):
    experts, groups = table[0].shape[1], table[1]
    bound = stated_bound(learner, experts, groups.sum(axis=0), len(groups))
    assert (against_greedy_adversary(learner, experts, groups) <= bound + 1e-9).all()


def test_that_adversary_breaks_the_bounds_for_hedge():
    groups = np.eye(2, dtype=bool)[np.arange(2000) % 2]
    assert against_greedy_adversary(agents.Hedge(), 2, groups).max() > np.sqrt(2000 * np.log(4))


@pytest.mark.parametrize("ours, theirs", list(zip(LEARNERS, PLAIN, strict=True)), ids=repr)
@given(table=tables(longest=60), order=st.sampled_from(["cycle", "phases"]), adversary=st.booleans())
def test_play_agrees_with_a_plain_loop(ours, theirs, table, order, adversary):
    game = GroupwiseGame(*table, order=order, adversary=adversary)
    expected = plain.group_regret(game, theirs, 75, None)
    np.testing.assert_allclose(play(game, ours, 75).group_regret[0, -1], expected, atol=1e-7)


@pytest.mark.parametrize("ours, theirs", list(zip(LEARNERS, PLAIN, strict=True)), ids=repr)
@pytest.mark.parametrize("groups", [7, 40])
def test_a_python_agent_meets_the_same_sampled_rounds(ours, theirs, groups):
    game = load_game("random_groups", groups=groups)
    np.testing.assert_allclose(play(game, ours, 300).group_regret, play(game, theirs, 300).group_regret, atol=1e-7)


@each_learner
@pytest.mark.parametrize("game", ["overlapping_groups", "random_groups", "adaptive_adversary", "two_phase"])
def test_runs_side_by_side_have_the_bits_of_single_runs(learner, game):
    together = play(game, learner, 500, runs=16, seed=3)
    for run in (0, 15):
        alone = play(game, learner, 500, seed=3, first_run=run)
        assert np.array_equal(together.group_regret[run], alone.group_regret[0])
        assert np.array_equal(together.metrics["realised_regret"][run], alone.metrics["realised_regret"][0])


@pytest.mark.parametrize(
    "regret, movement", [(0, 0), (-1, 1), (-3, 9), (-1 + 1e-9, 5), (0.5, 0.5), (1, 1), (60, 60), (2, 1e12), (3e6, 1e12)]
)
def test_adanormalhedge_weights_keep_their_precision(regret, movement):
    getcontext().prec = 60
    r, d = Decimal(regret), Decimal(movement) + 1
    exact = (max(r + 1, Decimal(0)) ** 2 / (3 * d)).exp() - (max(r - 1, Decimal(0)) ** 2 / (3 * d)).exp()
    assert compiled(_weight)(float(regret), float(movement)) == pytest.approx(float(exact), rel=1e-13, abs=0)


def test_a_large_inactive_weight_does_not_wash_out_the_active_ones():
    learner = agents.PairHedge().learner(Seat(actions=2, groups=2))
    learner.agent.restore_state(learner.agent.saved_state() | {"state.regret": np.array([[1e6, 0], [0, 1]])})
    learner.act([0, 1])
    assert learner.strategy[1] / learner.strategy[0] == pytest.approx(np.exp(2 * np.sqrt(np.log(4))))


@each_learner
def test_a_round_in_no_group_is_played_uniformly_and_teaches_nothing(learner):
    game = GroupwiseGame([[0, 1], [1, 0], [0, 1]], [[1], [0], [1]])
    result = play(game, learner, checkpoints=[1, 2], keep="learners")
    assert result.strategies[0][0, 1].tolist() == [0.5, 0.5]
    assert result.learners[0][0].state.regret[0, 0] == pytest.approx(0.5 + result.strategies[0][0, 2, 1])


@pytest.mark.parametrize("name", ["exp3_ix", "tsallis_inf", "hedge"])
def test_learners_that_ignore_groups_learn_here_too(name):
    result = play("rare_group", name, 20_000, runs=4)
    assert result.metrics["external_regret"][:, -1].max() < 500
    assert result.group_regret[:, -1, 1].min() > 15  # of 20 rounds


def test_groupwise_learners_refuse_seats_they_cannot_use():
    with pytest.raises(CannotPlayError, match="payoff"):
        play("biased_rps", agents.AdaNormalHedge(), 10)
    with pytest.raises(CannotPlayError, match="needs groups"):
        agents.AdaNormalHedge().learner(Seat(actions=2))
    with pytest.raises(CannotPlayError, match="horizon"):
        agents.PairHedge(anytime=False).learner(Seat(actions=2, groups=2))

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from fair_envs import FairZeroSumGame, GroupwiseGame, agents, load_game, play

seeds = st.integers(0, 2**32)


def test_the_reference_bracket_on_biased_rock_paper_scissors():
    bracket = agents.bracket_value(load_game("biased_rps").payoffs, 10_000)
    assert (bracket.lower, bracket.upper) == pytest.approx((0.49898, 0.50123), abs=1e-5)


@given(seeds, st.integers(1, 7), st.integers(1, 7), st.integers(1, 3000), st.sampled_from([1, 50]))
def test_the_bracket_holds_the_value_and_is_narrow(seed, m, n, rounds, scale):
    payoffs = scale * np.random.default_rng(seed).random((m, n))
    lower, upper, row, column = agents.bracket_value(payoffs, rounds)
    assert lower - 1e-9 <= FairZeroSumGame(payoffs, alpha=0).solve().value <= upper + 1e-9
    assert upper - lower <= scale * np.sqrt(np.log(m) / (2 * rounds)) + 1e-9
    assert (row.sum(), column.sum()) == pytest.approx((1, 1))


def test_the_identity_response_gives_hedge():
    losses = np.random.default_rng(0).random((300, 5))
    played = agents.balance_objectives(losses[:, :, None] - losses[:, None, :], lambda q: q)
    hedge = play(GroupwiseGame(losses, np.ones((300, 1))), agents.Hedge(anytime=False), checkpoints=range(1, 300))
    np.testing.assert_allclose(played.strategies, hedge.strategies[0][0], atol=1e-12)
    assert played.totals.max() == pytest.approx(hedge.regret[0, -1, 0])
    assert played.bound == pytest.approx(np.sqrt(300 * np.log(5) / 2))


def test_pairs_as_objectives_give_pair_hedge():
    rng = np.random.default_rng(1)
    losses, groups = rng.random((200, 3)), rng.random((200, 4)) < 0.5
    games = np.einsum("tk,tai->taki", groups, losses[:, :, None] - losses[:, None, :]).reshape(200, 3, 12)
    contexts = iter(groups)

    def respond(q):
        weights = next(contexts) @ q.reshape(4, 3)
        return weights / weights.sum() if weights.any() else np.full(3, 1 / 3)

    result = play(GroupwiseGame(losses, groups), agents.PairHedge(anytime=False), checkpoints=range(1, 200))
    np.testing.assert_allclose(
        agents.balance_objectives(games, respond).strategies, result.strategies[0][0], atol=1e-12
    )


def test_a_linear_program_responds_to_an_adaptive_choice_of_games():
    menu, values = 3 * np.random.default_rng(2).random((2, 4, 3)), []

    def respond(q):
        limits = np.column_stack([menu @ q, -np.ones(2)])
        solved = linprog([0, 0, 0, 0, 1], limits, [0, 0], [[1, 1, 1, 1, 0]], [1])
        values.append(solved.fun)
        return solved.x[:4]

    def worst(t, strategy):
        return menu[(strategy @ menu).max(axis=1).argmax()]

    played = agents.balance_objectives(worst, respond, 100, objectives=3, width=3)
    assert played.totals.max() <= played.bound <= sum(values) + 3 * np.sqrt(100 * np.log(3) / 2) + 1e-6


def test_a_game_is_drawn_only_after_the_response():
    order = []

    def games():
        while True:
            order.append("game")
            yield np.eye(2)

    agents.balance_objectives(games(), lambda q: order.append("response") or q, 2, objectives=2)
    assert order == ["response", "game"] * 2


@pytest.mark.parametrize(
    "games, respond, options, message",
    [
        ([np.eye(2)], lambda q: [1, 1], {}, "response to game 0 must be probabilities"),
        ([np.eye(2), np.eye(3)], lambda q: q, {}, r"game 1 has shape \(3, 3\)"),
        ([np.eye(2)], lambda q: q, {"rounds": 2}, "no game 1"),
        ([5 * np.eye(2)], lambda q: [1, 0], {}, "game 0 span 5"),
        (iter([np.eye(2)]), lambda q: q, {"rounds": 1}, "objectives must be"),
    ],
)
def test_bad_input_names_its_game(games, respond, options, message):
    with pytest.raises(ValueError, match=message):
        agents.balance_objectives(games, respond, **options)

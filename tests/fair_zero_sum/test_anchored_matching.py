import numpy as np
import pytest

from fair_envs import FairZeroSumGame, Feedback, Seat, agents, load_game, play
from fair_envs.opponents import BestResponse, Fixed, Uniform
from tests.plain import fair_zero_sum as plain


@pytest.mark.parametrize(
    ("seat", "rounds", "expected"),
    [
        (0, 10, [0.375031915, 0, 0, 0.375031915]),
        (0, 100, [0.253032781, 5.556360034, 1, 0]),
        (1, 100, [0.056414946, 2.405943156, 0.966296045, 0.001901407]),
    ],
)
def test_reference_values(seat, rounds, expected):
    agent = agents.AnchoredMatching()
    agent.start(Seat(seat, shape=(2, 3)[:: 1 - 2 * seat], alpha=0.3))
    for t in range(1, rounds + 1):
        i, j = t % 2, t % 3
        agent.update(Feedback(t=t, action=i, reward=float(t % 5 < 2 or (i == 1 and j > 0)), opponent_actions=[j]))
    state = agent.state
    found = state.anchor.p[0], state.evidence.lead[0], state.evidence.w[0], agent.strategy()[0]
    np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize(("seat", "proved"), [(0, False), (1, False), (1, True)])
def test_it_follows_its_update_rule_under_uneven_floors(seat, proved):
    payoffs = np.random.default_rng(0).random((3, 4))
    game = FairZeroSumGame(payoffs, None, "gaussian", sigma=1, floors=([0.1, 0, 0.2], [0, 0.05, 0.1, 0]))
    ours, theirs = (
        play(game, [kind(proved), Uniform()][:: 1 - 2 * seat], 1500, checkpoints=range(50, 1500, 50))
        for kind in (agents.AnchoredMatching, plain.AnchoredMatching)
    )
    np.testing.assert_allclose(ours.strategies[seat], theirs.strategies[seat], atol=1e-7)


def test_the_anchor_settles_in_games_of_high_contrast():
    rng = np.random.default_rng(0)
    games = [FairZeroSumGame(np.eye(4) * rng.uniform(0.3, 1, 4), 0, None) for _ in range(16)]
    assert play(games, "anchored_matching", 50_000).metrics["last_exploitability"][:, -1].max() < 0.03


def test_it_exploits_a_fixed_opponent_as_fair_ucb_does_not():
    ours, ucb = (
        play("biased_rps", [name, Fixed([0.7, 0.1, 0.2])], 50_000, 16).values("external_regret")[:, -1].mean()
        for name in ("anchored_matching", "fair_ucb")
    )
    assert ours < ucb / 10


@pytest.mark.parametrize("seat", [0, 1])
def test_only_the_proved_form_has_a_bound_and_it_holds_where_uniform_play_breaks_it(seat):
    def against_a_best_response(agent, rounds=10**6, noise="bernoulli"):
        return play(load_game("vertex", noise=noise), [agent, BestResponse()][:: 1 - 2 * seat], rounds)

    result = against_a_best_response(agents.AnchoredMatching(proved=True))
    bound = result.bound(seat=seat).values
    assert (result.values(seat=seat) <= bound).all()
    assert against_a_best_response(Uniform()).values(seat=seat)[0, -1] > bound[-1]
    assert against_a_best_response(agents.AnchoredMatching(), 10).bound(seat=seat) is None
    assert against_a_best_response(agents.AnchoredMatching(True), 10, "gaussian").bound(seat=seat) is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (100, 100)])
def test_it_plays_any_size(shape):
    result = play(FairZeroSumGame(np.random.default_rng(0).integers(2, size=shape)), "anchored_matching", 2000)
    assert (result.metrics["exploitability"] >= result.regret - 1e-9).all()

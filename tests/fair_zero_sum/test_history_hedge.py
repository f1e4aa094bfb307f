import runpy
from pathlib import Path

import numpy as np
import pytest

from fair_envs import Agent, FairZeroSumGame, Feedback, Seat, agents, load_game, play
from fair_envs.opponents import BestResponse, Replay
from tests.plain import fair_zero_sum as plain

RPS = FairZeroSumGame([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], alpha=0, noise=None)


@pytest.mark.parametrize("seat", [0, 1])
def test_it_follows_its_update_rule(seat):
    rng, ours, theirs = np.random.default_rng(seat), agents.HistoryHedge(), plain.HistoryHedge()
    for learner in (ours, theirs):
        learner.start(Seat(seat, shape=(3, 4)[:: 1 - 2 * seat], alpha=0.2))
    payoffs, i = rng.uniform(0.1, 0.6, (3, 4)), 0
    for t in range(1, 151):
        strategy = ours.strategy(None)
        theirs.strategy(None)
        plan = ours.state.model.plan
        assert (plan @ theirs.fair).min() == pytest.approx(theirs.value, abs=1e-7)
        theirs.x = theirs.mixtures[-1] = plan  # equilibria are not unique
        expected = theirs.played = theirs.mix(theirs.top, theirs.mixtures, 1)
        np.testing.assert_allclose(strategy, expected, atol=1e-7)
        i, j = rng.choice(3, p=0.1 + 0.7 * strategy), i if rng.random() < 0.7 else rng.integers(4)
        feedback = Feedback(t=t, action=i, reward=payoffs[i, j] + rng.normal(0, 0.03), opponent_actions=[j])
        for learner in (ours, theirs):
            learner.update(feedback)


class BeatsTheLastThrow(Agent):
    needs = ("opponent_actions",)
    throw = 0

    def strategy(self, context):
        return np.eye(3)[self.throw]

    def update(self, feedback):
        self.throw = (feedback.opponent_actions[0] + 1) % 3


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    "opponent", [BeatsTheLastThrow(), Replay([0, 0, 1, 2, 1, 1, 2] * 150)], ids=["reacts", "cycles"]
)
def test_it_finds_a_pattern(opponent, seat):
    result = play(RPS, ["history_hedge", opponent][:: 1 - 2 * seat], 1000)
    assert result.values("mean_payoff", seat)[0, -1] > 0.9


def test_it_finds_a_pattern_under_noise_and_a_floor():
    game = load_game("rock_paper_scissors", alpha=0.3)
    result = play(game, ["history_hedge", Replay([0, 1, 1, 2] * 1000)], 4000)
    assert result.values("mean_payoff")[0, -1] > 0.95 * (0.7 + 0.3 / 2)


def test_a_full_table_still_learns_a_new_pattern():
    noise = np.random.default_rng(0).integers(3, size=10_000).tolist()
    result = play(RPS, ["history_hedge", Replay(noise + [0, 2, 2, 1, 0] * 400)], 12_000, checkpoints=[11_000])
    assert np.diff(result.values("mean_payoff")[0] * result.rounds)[0] > 950


def test_the_equilibrium_limits_the_loss_against_an_opponent_that_sees_its_strategy():
    assert play(RPS, ["history_hedge", BestResponse()], 5000).values("mean_payoff")[0, -1] > -0.03


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (100, 100)])
def test_it_plays_any_size(shape):
    result = play(FairZeroSumGame(np.random.default_rng(0).integers(2, size=shape)), "history_hedge", 100)
    assert (result.metrics["exploitability"] >= result.regret - 1e-9).all()


def test_it_beats_a_roshambo_bot_that_models_its_opponent():
    pytest.importorskip("pyspiel")
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "roshambo.py"))
    assert np.mean(example["returns"]("history_hedge", "predbot", range(2))) > 100
    assert example["returns"](example["Bot"]("copybot"), "rockbot", [0])[0] > 990

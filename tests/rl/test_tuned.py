"""The tuned PPO learns in every family, on games and seeds that the search never played."""

import pytest

from fair_envs import agents, load_game, play
from fair_envs.opponents.adversaries import Zipf

OPPONENTS = {
    "biased_rps": ["informed_hedge"],
    "spam": [Zipf()],
    "tilted_jordan": ["optimistic_hedge"] * 2,
    "overlapping_groups": [],
}


@pytest.mark.parametrize("name", OPPONENTS)
def test_the_tuned_ppo_has_under_half_the_regret_of_uniform_play(name):
    game, opponents = load_game(name), OPPONENTS[name]
    assert name != "spam" or "reward" not in game.seat().reveals
    halfway, uniform = play(game, ["uniform", *opponents], 20_000, checkpoints=[10_000]).regret[0, :, 0]
    assert uniform == pytest.approx(2 * halfway, rel=0.1)
    assert play(game, [agents.PPO(), *opponents], 20_000, 16).regret[:, -1, 0].mean() < uniform / 2


def test_the_tuned_ppo_nears_equilibrium_in_self_play():
    assert play("tilted_pennies", "ppo", 5000, runs=32).metrics["cce_gap"][:, -1].mean() < 0.05


def test_a_seat_gets_the_settings_of_the_nearest_horizon():
    def settings(rounds):
        return agents.A2C().settings_for(load_game("biased_rps").seat(0, rounds))

    assert settings(10) == settings(3000) != settings(4000) == settings(10_000) != settings(10**6) == settings(10**8)


def test_a_seat_with_no_horizon_gets_the_mean_of_a_schedule():
    endless, ending = (agents.DQN().settings_for(load_game("spam").seat(0, rounds)) for rounds in (None, 10_000))
    assert endless["learning_rate"] == ending["learning_rate"](0.5)

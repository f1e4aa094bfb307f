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
    assert play(game, [agents.PPO(), *opponents], 20_000).regret[0, -1, 0] < uniform / 2

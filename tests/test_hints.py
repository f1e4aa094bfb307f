"""A newcomer's likely mistakes get a message that names the next step."""

import gymnasium as gym
import pytest

from fair_envs import agents, compare, load_game, play


class Model:
    def predict(self, observation):
        return 0, None


def predict_from_a_whole_reset():
    env = gym.make("FairZeroSum-v0")
    agents.Exp3IX().policy(env).predict(env.reset(seed=0))


@pytest.mark.parametrize(
    "mistake, hint",
    [
        (lambda: play("biased_rps", [Model(), "uniform"], 10), r"agents\.Pretrained"),
        (lambda: play("biased_rps", [Model, "uniform"], 10), r"agents\.SB3"),
        (lambda: play("biased_rps", "my_agents.Greedy", 10), "module:Class"),
        (lambda: gym.make("FairZeroSum-v0", rounds=100), "horizon="),
        (lambda: load_game(load_game("tilted_pennies"), alpha=0.2), "family='fair_zero_sum'"),
        (predict_from_a_whole_reset, "observation alone"),
    ],
)
def test_the_error_names_the_next_step(mistake, hint):
    with pytest.raises((ValueError, TypeError), match=hint):
        mistake()


def test_a_printed_comparison_says_why_an_agent_cannot_play():
    assert "hedge cannot play: it needs every action's payoff" in str(compare("biased_rps", "hedge", rounds=10, jobs=1))


@pytest.mark.parametrize(
    ("name", "hint"), [("model.zip", "Pretrained"), ("agents/simple.py:Rock", "as it is imported")]
)
def test_a_file_in_place_of_an_agents_name_gets_a_hint(name, hint):
    with pytest.raises(ValueError, match=hint):
        play("biased_rps", [name, "uniform"], 1)

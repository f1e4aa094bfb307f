"""A newcomer's likely mistakes get a message that names the next step."""

import gymnasium as gym
import pytest

from fair_envs import Agent, agents, compare, load_game, play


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


def test_a_file_in_place_of_an_agents_name_gets_a_hint():
    with pytest.raises(ValueError, match="as it is imported"):
        play("biased_rps", ["agents/simple.py:Rock", "uniform"], 1)


def test_an_agent_may_annotate_with_a_name_that_only_type_checkers_import():
    class Typed(Agent):
        def __init__(self, bias: Tensor = 0.5):  # noqa: F821
            self.bias = bias

        def start(self, seat):
            self.x = [self.bias, 1 - self.bias]

        def strategy(self, context=None):
            return self.x

    assert repr(Typed(0.25)) == "Typed(bias=0.25)"
    found = compare("matching_pennies", [{"name": Typed, "bias": [0.25, 1.0]}], "uniform", rounds=5, runs=2)
    assert len(found.cells) == 2

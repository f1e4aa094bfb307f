"""Self-play against trajectories computed with 60 digits."""

import json
from pathlib import Path

import numpy as np
import pettingzoo
import pytest

from fair_envs import FullInformationGame, agents, play

DATA = json.loads((Path(__file__).parents[1] / "data" / "full_information.json").read_text())
MAKERS = {
    "hood": agents.HOOD,
    "optimistic_hedge": agents.OptimisticHedge,
    "rm_plus": lambda eta: agents.RegretMatchingPlus(),
}
CASES = [
    pytest.param(game["payoffs"], run, id=f"{game['name']}-{run['algorithm']}-{run['eta']}")
    for game in DATA["games"]
    for run in game["runs"]
]


def assert_matches(run, strategies, regret):
    for t, expected in run["strategies"].items():
        np.testing.assert_allclose(strategies[int(t) - 1], expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(regret, run["regret_at_1000"], rtol=0, atol=1e-8)


@pytest.mark.parametrize("payoffs, run", CASES)
def test_through_play(payoffs, run):
    result = play(FullInformationGame(payoffs), MAKERS[run["algorithm"]](run["eta"]), 1000, checkpoints=range(1, 1001))
    assert_matches(run, np.stack(result.strategies, axis=2)[0], result.regret[0, -1])


@pytest.mark.parametrize("payoffs, run", CASES)
def test_through_pettingzoo(payoffs, run):
    env = pettingzoo.make("parallel", "fair_envs/full_information-v0", game=payoffs)
    policies = {player: MAKERS[run["algorithm"]](run["eta"]).policy(env, player) for player in env.possible_agents}
    (observations, infos), strategies = env.reset(seed=0), []
    while env.agents:
        actions = {player: policy.predict(observations[player])[0] for player, policy in policies.items()}
        observations, _, _, _, infos = env.step(actions)
        strategies.append(list(actions.values()))
    assert_matches(run, strategies, [info["regret"] for info in infos.values()])


@pytest.mark.parametrize("game", DATA["games"], ids=lambda game: game["name"])
def test_hood_defaults_to_the_papers_step(game):
    seat = FullInformationGame(game["payoffs"]).seat()
    assert agents.HOOD().step_size(seat) == game["runs"][0]["eta"]

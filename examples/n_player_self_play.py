"""Four learners play one game through PettingZoo, each seeing only its own observations.

HOOD's peak regret stops growing within a thousand rounds at this step. Hedge's goes on.
"""

import pettingzoo

from fair_envs import agents, load_game

game = load_game("random_general_sum", players=4, actions=3)
env = pettingzoo.make("parallel", "fair_envs/full_information-v0", game=game, horizon=10_000)

for agent in (agents.HOOD(eta=0.5), agents.Hedge()):
    print(f"\n{agent} in every seat of {game}\n{'round':>7} {'CCE gap':>9}   peak regret of each player")
    policies = {player: agent.policy(env, player) for player in env.possible_agents}
    observations, _ = env.reset(seed=0)
    played = 0
    while env.agents:
        actions = {player: policies[player].predict(observations[player])[0] for player in env.agents}
        observations, *_ = env.step(actions)
        played += 1
        if played in (10, 100, 1_000, 10_000):
            metrics = env.unwrapped.metrics()
            print(f"{played:7,} {metrics['cce_gap'][0]:9.5f} ", *(f"{peak:6.2f}" for peak in metrics["peak_regret"]))

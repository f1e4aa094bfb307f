"""A new agent in plain Python: checked, ranked against theory, and seated in an environment."""

import gymnasium as gym
import numpy as np

import fair_envs
from fair_envs import agents
from fair_envs.opponents import InformedHedge


class Greedy(fair_envs.Agent):
    """Plays the action with the best mean reward so far. The floor does its exploring."""

    needs = ("action", "reward")

    def start(self, seat):
        self.total, self.count = np.ones(seat.actions), np.ones(seat.actions)

    def strategy(self, context):
        return np.eye(len(self.total))[np.argmax(self.total / self.count)]

    def update(self, feedback):
        self.total[feedback.action] += feedback.reward
        self.count[feedback.action] += 1


print(fair_envs.check_agent(Greedy(), games=["biased_rps"]))

entrants = [Greedy(), agents.Exp3IX(), agents.FairETC()]
print(fair_envs.ranking([fair_envs.play("biased_rps", [agent, InformedHedge()], 5000, runs=8) for agent in entrants]))

env = gym.make("FairZeroSum-v0", opponent=Greedy(), horizon=5000)
policy = agents.FairUCB().policy(env, seed=0)
observation, info = env.reset(seed=0)
while not info:
    action, _ = policy.predict(observation)
    observation, reward, _, _, info = env.step(action)
print(f"\nFairUCB's Nash regret against Greedy: {info['regret']:.1f}")

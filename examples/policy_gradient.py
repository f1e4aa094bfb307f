"""A torch policy-gradient learner as a batched agent: each run has its own network, and one call a round moves all."""

import torch

import fair_envs
from fair_envs.kit import observation_space


class PolicyGradient(fair_envs.BatchedAgent):
    """REINFORCE with a running baseline, on a linear policy over the environment's observation."""

    needs = ("observation", "action", "reward")

    def __init__(self, rate=0.05):
        self.rate = rate

    def start(self, seat, runs):
        self.weights = torch.zeros(runs, *observation_space(seat).shape, seat.actions, dtype=torch.float64)
        self.optimiser = torch.optim.SGD([self.weights.requires_grad_()], self.rate)
        self.baseline = torch.zeros(runs, dtype=torch.float64)

    def log_p(self):
        return torch.einsum("ro,roa->ra", self.observation, self.weights).log_softmax(1)

    def strategy(self, context):
        self.observation = torch.from_numpy(context)  # kept in place of a tensor with a graph, which cannot be copied
        return self.log_p().detach().exp().numpy()

    def update(self, feedback):
        advantage = torch.from_numpy(feedback.reward) - self.baseline
        self.baseline += advantage / feedback.t
        chosen = self.log_p().gather(1, torch.from_numpy(feedback.action)[:, None])[:, 0]
        self.optimiser.zero_grad()
        (-advantage * chosen).sum().backward()  # a sum, so that no run's step depends on the others
        self.optimiser.step()


print(fair_envs.check_agent(PolicyGradient(), rounds=20))

opponent = fair_envs.opponents.Fixed([0.6, 0.3, 0.1])
entrants = [PolicyGradient(), "exp3_ix", "uniform"]
results = [fair_envs.play("biased_rps", [agent, opponent], rounds=2000, runs=256) for agent in entrants]
print(fair_envs.ranking(results, metric="external_regret"))

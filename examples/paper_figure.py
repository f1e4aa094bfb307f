"""From a new agent to a paper's figure and table: tuned on some games, then pooled and paired over others."""

from pathlib import Path
from typing import NamedTuple

import fair_envs
from fair_envs import kit


class Estimates(NamedTuple):
    value: kit.Numbers
    step: float

    def strategy(self, turn, out):
        kit.first_best(self.value, out)

    def update(self, turn):
        kit.add_at(self.value, turn.action, self.step * (turn.reward - kit.take(self.value, turn.action)))


class Recency(fair_envs.CompiledAgent):
    """Plays the action whose recent rewards are best. The floor does its exploring."""

    needs = ("action", "reward")

    def __init__(self, step=0.1):
        self.step = step

    def initial_state(self, seat):
        return Estimates(kit.zeros(seat.actions), self.step)


seen = {"name": "random_matrix", "seed": range(32)}
unseen = {"name": "random_matrix", "seed": range(100, 164)}
best = fair_envs.tune(Recency, {"step": [0.003, 0.01, 0.03, 0.3]}, seen, "informed_hedge", rounds=1e4)

rivals = [best.agent, "exp3_ix", "anchored_matching"]
found = fair_envs.compare(unseen, rivals, "informed_hedge", rounds=[1e2, 1e3, 1e4], runs=4).pooled("seed")
print(best, found, sep="\n\n")

out = Path("out")
out.mkdir(exist_ok=True)
found.plot(bound=False).figure.savefig(out / "regret.pdf")
(out / "regret.tex").write_text(found.to_latex())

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

# Every entrant is tuned alike: on the same games and runs, over its default and six more values of one setting.
factors = [0.01, 0.03, 0.1, 0.3, 3, 10]
spaces = {
    Recency: {"step": [0.0003, 0.001, 0.003, 0.01, 0.03, 0.3]},
    "exp3_ix": {"scale": factors},
    "anchored_matching": {"scale": factors},
}
tuned = [fair_envs.tune(agent, space, seen, "informed_hedge", rounds=1e4) for agent, space in spaces.items()]

entrants = [best.agent for best in tuned]
found = fair_envs.compare(unseen, entrants, "informed_hedge", rounds=[1e2, 1e3, 1e4], runs=4).pooled("seed")
print(*tuned, found, sep="\n\n")

out = Path("out")
out.mkdir(exist_ok=True)
found.plot(bound=False).figure.savefig(out / "regret.pdf")
(out / "regret.tex").write_text(found.to_latex(horizon="all"))

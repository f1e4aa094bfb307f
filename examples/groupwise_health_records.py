"""Does a learner that is good on average serve every group? Predicting visits to a doctor, one record at a time.

The data is the RAND Health Insurance Experiment's (public domain), as it ships in statsmodels: pip install statsmodels.
Six rules of thumb each predict whether a person sees a doctor at least twice in the year. A learner picks among them,
and is compared with the best rule on each of seven overlapping groups.
"""

import matplotlib.pyplot as plt
import pandas as pd
from statsmodels.datasets import randhie

from fair_envs import GroupwiseGame, agents, play
from fair_envs.results.plots import COLOURS
from fair_envs.results.statistics import half_width

SHUFFLES = 10

data = randhie.load_pandas().data
predictions = pd.DataFrame(
    {
        "never": False,
        "always": True,
        "if chronically ill": data.disea >= 12,
        "if no coinsurance": data.lncoins == 0,
        "if no deductible": data.idp == 0,
        "if physically limited": data.physlm == 1,
    }
)
losses = predictions.ne(data.mdvis >= 2, axis=0)
groups = pd.DataFrame(
    {
        "everyone": True,
        "good health": data.hlthg,
        "fair health": data.hlthf,
        "poor health": data.hlthp,
        "physically limited": data.physlm == 1,
        "deductible plan": data.idp,
        "no coinsurance": data.lncoins == 0,
    }
)

game = GroupwiseGame(losses, groups, name="RAND records")
shuffled = game.replace(order="shuffled")
learners = {
    "Hedge": agents.Hedge(anytime=False),
    "PairHedge": agents.PairHedge(),
    "AdaNormalHedge": agents.AdaNormalHedge(),
}
regrets = {name: play(shuffled, learner, runs=SHUFFLES).group_regret[:, -1] for name, learner in learners.items()}

table = pd.DataFrame({name: runs.mean(axis=0) for name, runs in regrets.items()}, index=game.group_names)
margins = pd.DataFrame({name: half_width(runs) for name, runs in regrets.items()}, index=game.group_names)
sizes = game.groups.sum(axis=0)
print(table.round(1).assign(records=sizes, best_rule=game.best_experts()).to_string())
for name, learner in learners.items():
    in_file_order, mean = play(game, learner).regret[0, -1, 0], regrets[name].max(axis=1).mean()
    print(f"{name}: the worst group's regret is {in_file_order:.1f} in file order, and {mean:.1f} when shuffled")

ax = table.plot.barh(xerr=margins, color=[COLOURS[1], COLOURS[0], COLOURS[2]], width=0.8, figsize=(7.5, 4.6))
ax.set_yticklabels([f"{name} ({size:,})" for name, size in zip(game.group_names, sizes, strict=True)])
ax.set_xlabel(f"mistakes beyond the group's best rule (mean of {SHUFFLES} shuffles, 95% interval)")
ax.set_title("Regret on each group of the RAND health records")
ax.axvline(0, color="black", linewidth=0.8)
ax.invert_yaxis()
ax.legend(frameon=False)
ax.spines[["top", "right"]].set_visible(False)
plt.savefig("groupwise_health_records.png", dpi=100, bbox_inches="tight")

"""An iterated prisoner's dilemma among reactive players, no-regret learners and PPO."""

from fair_envs import agents, play, ranking, tournament
from fair_envs.opponents import Fixed, Grim, MemoryOne, TitForTat, WinStayLoseShift

entrants = {
    "tit for tat": TitForTat(),
    "grim": Grim(),
    "win stay, lose shift": WinStayLoseShift(),
    "generous": MemoryOne([1, 1 / 3, 1, 1 / 3]),
    "always defect": Fixed([0, 1]),
    "Hedge": agents.Hedge(),
    "PPO": agents.PPO(tuned=False, n_steps=128, learning_rate=3e-3),  # the library's gamma lets it plan ahead
}
found = tournament("prisoners_dilemma", entrants, rounds=5000, runs=4, jobs=1)
print(found)
found.plot().figure.savefig("prisoners_dilemma.png")

# Hedge has no external regret against tit for tat, and yet earns the least. Policy regret shows that.
print(ranking([play("prisoners_dilemma", [entrants[name], TitForTat()], 5000, 4) for name in ("Hedge", "PPO")]))

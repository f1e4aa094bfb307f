"""The tuned RL agents on games and seeds that their search never saw: the table and the figure of docs/rl.md.

`python -m benchmarks.check_rl` keeps each match's numbers in out/check_rl.json, so it can be stopped and resumed.
Delete that file after changing an agent.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fair_envs import agents, load_game, play
from fair_envs.atomic import replacing
from fair_envs.kit import as_agent
from fair_envs.results.metrics import ranked_seat
from fair_envs.results.plots import draw_mean

KEPT, FIGURE = Path("out/check_rl.json"), Path("docs/figures/rl_growth.png")
RUNS, HORIZONS = 16, (10**3, 10**4, 10**5, 10**6)
#: The library's networks are large and slow, so its defaults play only the first of the runs.
DEFAULTS_RUNS = {10**4: 16, 10**5: 8, 10**6: 2}
TUNED = ("PPO", "A2C", "DQN", "MagnetPPO")


class Task(NamedTuple):
    title: str
    game: str
    opponents: tuple[str, ...] | None  # None is self-play, scored by the worst seat
    theory: str | None = None  # for a panel of the figure
    metric: str = "regret"
    options: tuple[tuple[str, Any], ...] = ()  # of the game


_EXPLORING, _ADVERSARY = (("reward", "exploring"),), (("adversary", True),)
TASKS = [
    Task("fair zero-sum, against InformedHedge", "random_matrix", ("informed_hedge",), "tsallis_inf"),
    Task("fair zero-sum, self-play", "random_matrix", None, metric="exploitability"),
    Task("full information, against OptimisticHedge", "random_zero_sum", ("optimistic_hedge",)),
    Task("full information, self-play", "random_zero_sum", None, "optimistic_hedge"),
    Task("spam, estimated reward, against RandomFixed", "spam", ("random_fixed",), "ids"),
    Task("spam, exploring reward, against InformedHedge", "spam", ("informed_hedge",), "exo", options=_EXPLORING),
    Task("groupwise", "random_groups", (), "ada_normal_hedge"),
    Task("groupwise, against the adversary", "random_groups", (), "pair_hedge", options=_ADVERSARY),
]


@cache
def games(task: Task) -> list[Any]:
    seeds = [{"seed": seed} if task.game.startswith("random") else {} for seed in range(RUNS)]
    return [load_game(task.game, **seed).replace(**dict(task.options)) for seed in seeds]


def finals(task: Task, agent: Any, rounds: int, runs: int = RUNS) -> np.ndarray:
    """The metric at the end of each run of a match of this length."""
    kept, key = json.loads(KEPT.read_text()) if KEPT.exists() else {}, f"{task.title}; {agent!r}; {rounds}"
    if key not in kept:
        players = agent if task.opponents is None else [agent, *task.opponents]
        result = play(games(task)[:runs], players, rounds, checkpoints=(), workers=1)
        kept[key] = result.values(task.metric, ranked_seat(task.metric, task.opponents is None))[:, -1].tolist()
        KEPT.parent.mkdir(exist_ok=True)
        with replacing(KEPT) as draft:
            draft.write_text(json.dumps(kept))
    return np.array(kept[key])


def beside_defaults(task: Task, name: str, rounds: int) -> str:
    """The tuned agent's mean over the defaults', on the same runs; or both means, if one is not positive."""
    runs, kind = DEFAULTS_RUNS[rounds], getattr(agents, name)
    tuned, defaults = finals(task, kind(), rounds)[:runs].mean(), finals(task, kind(tuned=False), rounds, runs).mean()
    text = f"{tuned / defaults:.2f}" if min(tuned, defaults) > 0 else f"{tuned:,.0f} ({defaults:,.0f})"
    return f"**{text}**" if tuned > defaults else text


def print_table() -> None:
    print("| | PPO | A2C | DQN | Worst ratio to uniform play |\n|---|---|---|---|---|")
    for task in TASKS:
        cells = [", ".join(beside_defaults(task, name, rounds) for rounds in DEFAULTS_RUNS) for name in TUNED[:3]]
        worst = max(
            (finals(task, getattr(agents, name)(), rounds).mean() / finals(task, "uniform", rounds).mean(), name)
            for name in TUNED
            for rounds in DEFAULTS_RUNS
        )
        print(f"| {task.title} | {' | '.join(cells)} | {worst[0]:.2g} ({worst[1]}) |", flush=True)


def draw_figure() -> None:
    import matplotlib.pyplot as plt

    figure, panels = plt.subplots(3, 2, figsize=(10, 10.5), sharex=True, layout="constrained")
    for ax, task in zip(panels.flat, [task for task in TASKS if task.theory], strict=True):
        entrants = [(getattr(agents, name)(), f"C{index}", "-") for index, name in enumerate(TUNED)]
        for agent, colour, style in [*entrants, (task.theory, "black", "-"), ("uniform", "grey", ":")]:
            values = np.column_stack([finals(task, agent, rounds) for rounds in HORIZONS])
            mean, label = values.mean(axis=0), type(as_agent(agent)).__name__
            if (mean > 0).all():
                label += f", $T^{{{np.polyfit(np.log(HORIZONS), np.log(mean), 1)[0]:.2f}}}$"
            draw_mean(ax, HORIZONS, values, linestyle=style, color=colour, marker="o", markersize=3, label=label)
        ax.set(xscale="log", yscale="log", title=task.title, ylabel=games(task)[0].regret_name)
        ax.legend(fontsize=8, loc="upper left")
    figure.supxlabel(f"horizon T: each point is a match of its own, with the mean of {RUNS} runs", fontsize=10)
    figure.savefig(FIGURE, dpi=100)


if __name__ == "__main__":
    print_table()
    draw_figure()

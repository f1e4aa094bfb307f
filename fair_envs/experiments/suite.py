"""The benchmark: two fixed tasks in each family, played by the theory agents, the RL baselines and the user's agent.

Scores are comparable within one VERSION, so any change to a task, a size or the seed must raise it.
"""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from fair_envs import checks
from fair_envs.experiments import running, spec
from fair_envs.experiments.comparison import Comparison
from fair_envs.experiments.entries import Listing
from fair_envs.experiments.fingerprint import Fingerprints
from fair_envs.experiments.plan import plan
from fair_envs.report import scorecard

VERSION, SEED = 1, 0
RL = ["ppo", "a2c", "dqn"]
YOURS = "yours: "


class Size(NamedTuple):
    rounds: int
    runs: int
    rl_runs: int


class Task(NamedTuple):
    game: str
    opponent: Any = None
    metric: str = "regret"


class Family(NamedTuple):
    tasks: list[Task]
    theory: list[str]


SIZES = {"quick": Size(5_000, 16, 4), "full": Size(50_000, 32, 8)}
_STEADY = {"name": "fixed", "probabilities": [0.7, 0.3], "label": "steady outcomes"}
_SHIFTING = {"name": "switching", "strategies": [[[0.7, 0.3], [0.1, 0.9]]], "label": "shifting outcomes"}
FAMILIES = {
    "fair_zero_sum": Family(
        [Task("biased_rps", "informed_hedge"), Task("vertex", "best_response")],
        ["fair_etc", "fair_ucb", "exp3_ix", "tsallis_inf"],
    ),
    "partial_monitoring": Family(
        [Task("spam", _SHIFTING), Task("label_efficient", _STEADY)],
        ["neighborhood_watch2", "rel_exp3", "forced_exploration", "cbp", "rand_cbp", "tspm"],
    ),
    "full_information": Family(
        [Task("tilted_pennies", "self", "cce_gap"), Task("tilted_jordan", "optimistic_hedge")],
        ["hood", "echo", "optimistic_hedge", "hedge", "regret_matching_plus", "predictive_regret_matching_plus"],
    ),
    "groupwise": Family([Task("overlapping_groups"), Task("two_phase")], ["ada_normal_hedge", "pair_hedge"]),
}


def benchmark(
    agent: Any = None,
    size: str = "quick",
    out: str | os.PathLike[str] | None = None,
    *,
    families: str | Iterable[str] = (),
    rl: bool = True,
    command: str | None = None,
    **how: Any,
) -> Comparison:
    """Play the suite. `shortlist` cuts the result down to the agents worth reading.

    Args:
        agent: Anything that `compare` takes as one agent. Without it, only the baselines play.
        size: "quick" or "full".
        out: A folder for the results and the report. Baselines that it holds are not played again.
        families: Those to play. By default all four.
        rl: Whether the RL baselines play. They need the extra `rl`.
        command: What the report gives as the way to repeat it. By default this call.
        **how: `jobs`, `scheduler`, `report` and `progress`, as for `compare`.
    """
    rounds, runs, rl_runs = SIZES[checks.one_of("size", size, SIZES)]
    chosen = [checks.one_of("family", name, FAMILIES) for name in checks.names(families)] or list(FAMILIES)
    groups = [([item], rl_runs if is_rl else runs) for item, is_rl in _yours(agent)]
    baselines = [(RL, rl_runs)] * rl + [(["uniform"], runs)]
    matches = [
        {"game": game, "agents": agents, "opponents": opponent, "metric": metric, "runs": count}
        for tasks, theory in map(FAMILIES.__getitem__, chosen)
        for game, opponent, metric in tasks
        for agents, count in [*groups, (theory, runs), *baselines]
    ]
    title = f"fair-envs benchmark, version {VERSION}, {size} size"
    asked = spec.validated({"title": title, "seed": SEED, "rounds": rounds, "match": matches})
    command = command or f"fair_envs.experiments.benchmark({agent!r}, {size!r}, families={chosen}, rl={rl})"
    return running.execute(running.new_record(asked, command, ""), plan(asked), out, **how)


def _yours(agent: Any) -> list[tuple[dict[str, Any], bool]]:
    """The agent at each of its swept settings, labelled as the user's, and whether it is as slow as RL."""
    entries = [] if agent is None else Listing(agent, False).entries(Fingerprints())
    return [({"name": e.things[0], "label": YOURS + e.side.title}, e.things[0].draws_own_action) for e in entries]


def shortlist(comparison: Comparison) -> Comparison:
    """A benchmark's cells, keeping of the theory agents only each task's best."""
    cells = []
    for column in scorecard.columns(comparison):
        ranked = [score.cell for score in scorecard.best_first(column)]
        also_ran = [cell for cell in ranked if cell.agent.label in FAMILIES[cell.family].theory][1:]
        cells += [cell for cell in ranked if cell not in also_ran]
    return comparison.among(cells)

"""The benchmark: every agent plays the same games of each task, once each, to the same horizons.

Scores are comparable within one VERSION, so any change to a task, a size or the seed must raise it.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.experiments import running, spec
from fair_envs.experiments.comparison import Comparison
from fair_envs.experiments.plan import Recipe, agents_in, plan, seated
from fair_envs.experiments.tasks import FIRST_SEED, TRACKS, Task
from fair_envs.games.game import Game
from fair_envs.kit.agent import as_agent
from fair_envs.matches.play import play
from fair_envs.opponents import Fixed
from fair_envs.report import scorecard
from fair_envs.results import metrics
from fair_envs.seats.fields import revealed
from fair_envs.storage import folder
from fair_envs.storage.cell import SELF, Cell, Variant, titled
from fair_envs.storage.files import versions

VERSION = 2
RL = ["ppo", "magnet_ppo", "a2c", "dqn"]
YOURS, CONSTANT = "yours: ", "best constant action"
#: Within these rounds a constant action's regret is linear, so the best is known.
_CONSTANT_ROUNDS = 2000

Planned = list[tuple[Cell, Recipe]]


class Size(NamedTuple):
    horizons: tuple[int, ...]
    games: int


#: RL locks onto a wrong action in a few games of a hundred, and the intervals of fewer games often miss that.
SIZES = {"quick": Size((10**3, 10**4, 10**5), 64), "full": Size((10**4, 10**5, 10**6), 64)}


def benchmark(
    agent: Any = None,
    size: str = "quick",
    out: str | os.PathLike[str] | None = None,
    *,
    families: str | Iterable[str] = (),
    games: int | None = None,
    rounds: float | None = None,
    rl: bool = True,
    command: str | None = None,
    **how: Any,
) -> Comparison:
    """Play the suite, and give it pooled over its games. `shortlist` cuts it down to the agents worth reading.

    A slow agent can play a subset, by `families`, `games` and `rounds`. Everyone is then compared on that subset,
    and the title states it.

    Args:
        agent: Anything that `compare` takes as one agent. Without it, only the baselines play.
        size: "quick" or "full".
        out: A folder for the results and the report. Baselines that it holds are not played again.
        families: Those to play. By default all four.
        games: Play only this many of each task's games, from the first.
        rounds: Play only the horizons up to this.
        rl: Whether the RL baselines play.
        command: What the report gives as the way to repeat it. By default this call.
        **how: `jobs`, `scheduler`, `report` and `progress`, as for `compare`.
    """
    whole = SIZES[checks.one_of("size", size, SIZES)]
    named = {checks.one_of("family", name, TRACKS) for name in checks.names(families)} or set(TRACKS)
    chosen = [name for name in TRACKS if name in named]
    longest = whole.horizons[-1] if rounds is None else checks.whole("rounds", rounds, whole.horizons[0])
    played = Size(
        tuple(horizon for horizon in whole.horizons if horizon <= longest),
        whole.games if games is None else checks.whole("games", games, 2, whole.games),
    )
    yours = [] if agent is None else [{"name": own, "label": YOURS + it.title} for it, own in agents_in(agent)]
    _refuse_other_versions(out)
    planned = [
        pair
        for family in chosen
        for task in TRACKS[family].tasks
        for pair in _planned(task, [*yours, *TRACKS[family].theory, *RL * rl, "uniform"], played)
    ]
    subset = [*chosen * (len(chosen) < len(TRACKS))]
    subset += [f"{played.games} of {whole.games} games"] * (played.games < whole.games)
    subset += [f"up to {played.horizons[-1]:,} rounds"] * (played.horizons != whole.horizons)
    title = f"fair-envs benchmark, version {VERSION}, {size} size" + f", subset: {', '.join(subset)}" * bool(subset)
    options = f"families={chosen}, games={games}, rounds={rounds}, rl={rl}"
    command = command or f"fair_envs.experiments.benchmark({agent!r}, {size!r}, {options})"
    record = folder.Record(title, command, "", FIRST_SEED, [], versions(), _about(planned))
    return running.execute(record, planned, out, **how).pooled("seed")


def _refuse_other_versions(out: str | os.PathLike[str] | None) -> None:
    if out is not None and (Path(out) / folder.RECORD).is_file():
        found = re.match(r"fair-envs benchmark, version (\d+)", folder.read_record(Path(out))[0].title)
        if found and int(found[1]) != VERSION:
            raise ValueError(
                f"{out} holds version {found[1]} of the benchmark, whose scores do not compare with version "
                f"{VERSION}'s; choose another folder. Comparison.load still opens this one"
            )


def _planned(task: Task, agents: list[Any], size: Size) -> Planned:
    """A task's cells, titled as a sweep of `seed`. Game k plays run k, so that no two games share their draws.

    Under partial monitoring, whoever learns from its pay enters twice: with the estimated and the exploring reward.
    """
    games = [task.draw(FIRST_SEED + number) for number in range(size.games)]
    match = {
        "games": [{"name": game, "label": str(number)} for number, game in enumerate(games)],
        "agents": [*agents, {"name": _best_constant(task, games), "label": CONSTANT}],
        "opponents": task.opponent,
    }
    shared = {"seed": FIRST_SEED, "rounds": size.horizons, "runs": 1, "metric": task.metric}
    planned = []
    for cell, recipe in plan(spec.validated(shared | {"match": match})):
        if cell.agent.is_oracle:  # it is shown the hidden loss, so it has no place in a ranking
            continue
        number = int(cell.game.label)
        recipe = recipe._replace(first_run=number)
        planned.append((cell._replace(game=Variant(task.label, {"seed": FIRST_SEED + number}), key=recipe.key), recipe))
    places = {title: place for place, title in enumerate(dict.fromkeys(cell.agent.title for cell, _ in planned))}
    return sorted(planned, key=lambda pair: (places[pair[0].agent.title], pair[0].horizon))  # as they are read back


def _best_constant(task: Task, games: list[Game]) -> Fixed:
    """The one action that does best over these games. Picking it in hindsight can only flatter it."""
    others = () if task.opponent in (None, SELF) else (as_agent(task.opponent),)
    metric = task.metric or metrics.ranked_by(games[0], others)

    def mean_of(agent: Fixed) -> float:
        result = play(games, seated(games[0], agent, others), _CONSTANT_ROUNDS, seed=FIRST_SEED, checkpoints=())
        return float(result.values(metric, metrics.ranked_seat(metric, not others)).mean())

    return min(map(Fixed, np.eye(games[0].shape[0])), key=mean_of)


def _about(planned: Planned) -> dict[str, Any]:
    """For each family, what each agent learns from, and the RL agents' settings at each horizon."""
    feedback: dict[str, dict[str, str]] = defaultdict(dict)
    rl: dict[str, dict[str, str]] = defaultdict(dict)
    for cell, recipe in {(c.family, c.agent.title, c.horizon): (c, r) for c, r in planned}.values():
        agent, seat = recipe.agent.things[0], recipe.game.things[0].seat(0, cell.horizon)
        read = set(agent.needs_in(seat))
        if "observation" in read or agent.is_plain():  # these get all that the game reveals
            read |= set(revealed(seat))
        kinds = {"full": {"payoffs"}, "symbols": {"symbol"}, "bandit": {"reward", "earned"}}
        kind = next((kind for kind, fields in kinds.items() if fields & read), "none")
        feedback[cell.family][cell.agent.title] = "informed" if agent.informed else kind
        if hasattr(agent, "settings_for"):
            rl[cell.family][f"{cell.agent.title}, {cell.horizon:,} rounds"] = titled("", agent.settings_for(seat))[1:-1]
    return {"version": VERSION, "feedback": dict(feedback), "rl": dict(rl)}


def shortlist(comparison: Comparison) -> Comparison:
    """A benchmark's cells, keeping of the theory agents only each task's best. Ranks stay those among all."""
    pool, dropped = comparison.over_seeds(), set()
    for column in scorecard.columns(pool):
        ranked = [score.cell for score in scorecard.best_first(column)]
        theory = [cell for cell in ranked if cell.agent.label in TRACKS[cell.family].theory]
        dropped |= {(cell.contest, cell.agent.title) for cell in theory[1:]}
    kept = [cell for cell in pool.cells if (cell.contest, cell.agent.title) not in dropped]
    return pool.among(kept, pool.rivals or pool.cells)

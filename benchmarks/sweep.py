"""Every agent and environment through every interface, beside a plain NumPy loop, ranked from the worst gap.

Both sides play the same horizon, the longest power of two that the plain loop finishes in about `--seconds`,
so set-up counts on both. The plain loop plays one run at a time. Times are CPU seconds on one core.
"""

import argparse
import importlib
import inspect
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import fair_envs
from benchmarks.cores import pin
from benchmarks.suites import environments
from benchmarks.timing import Work, rate
from fair_envs import registry
from fair_envs.envs.choice import choose
from fair_envs.envs.registration import ENVIRONMENTS, family_module
from fair_envs.games.family import family_named
from fair_envs.seats.admission import CannotPlayError, refusal

ACTIONS, PLAYERS, RUNS, COPIES = (2, 7, 33, 200), (3, 5, 8), (1, 3, 64, 100), (8, 4096)
SHORT_HORIZON = 10


class Case(NamedTuple):
    family: str
    game: Any
    names: list[str]

    def plain(self, rounds: int, draws: Callable[[np.random.Generator], Any] | None = None) -> Work:
        module = plain_module(self.family)

        def run():
            rng = np.random.default_rng(0)
            module.loop(draws(rng) if draws else self.game, [module.AGENTS[name]() for name in self.names], rounds, rng)

        return Work("plain", run, rounds)

    def title(self, rounds: int) -> str:
        return f"{self.family} {'x'.join(map(str, self.game.shape))}, {rounds:,} rounds"

    def horizon(self, seconds: float) -> int:
        rounds = 16
        self.plain(rounds).run()  # a game is solved once, and keeps its solution
        while rounds / rate(self.plain(rounds), time.process_time) < seconds / 2:
            rounds *= 2
        return rounds


def plain_module(family: str) -> Any:
    return importlib.import_module(f"tests.plain.{family}")


def cases(family: str, name: str) -> Iterator[Case]:
    sized = plain_module(family).sized
    takes = inspect.signature(sized).parameters
    sizes = [{"actions": actions} for actions in ACTIONS]
    sizes += [{"actions": 3, "players": players} for players in PLAYERS if "players" in takes]
    for size in sizes:
        game, others = sized(**size, **{"agent": name} if "agent" in takes else {})
        yield Case(family, game, [name, *others])


def agent_interfaces(case: Case, rounds: int) -> Iterator[Work]:
    game, (name, *others), make = case.game, case.names, family_module(case.family).Env
    for runs in RUNS:

        def played(runs=runs):
            fair_envs.play(game, case.names, rounds, runs, workers=1, progress=False)

        yield Work(f"`play`, {runs} run{'s' * (runs > 1)}", played, rounds * runs)

    env = make(game, horizon=rounds, opponent=others or None)
    policy = registry.agent_class(name)().policy(env, seed=0)

    def predicted():
        observation, _ = env.reset(seed=0)
        for _ in range(rounds):
            observation = env.step(policy.predict(observation)[0])[0]

    yield Work("`predict` and `step`", predicted, rounds)
    if others:
        facing = make(game, seat=1, horizon=rounds, opponent=[name, *others[1:]])
        yield environments.single("an environment's opponent", facing, rounds)

    def compared():
        fair_envs.compare([game], [name], others[:1] or None, rounds=rounds, runs=8, jobs=1, progress=False)

    yield Work("`compare`, 8 runs", compared, 8 * rounds)

    def paired():
        fair_envs.tournament(game, [name, "uniform"], rounds, 8, jobs=1, progress=False)

    if len(others) == 1 and not refusal(registry.agent_class(name)(), game.seat(1, rounds)):
        yield Work("`tournament`, 8 runs", paired, 3 * 8 * rounds)  # the agent is in three of the four cells


def environment_interfaces(case: Case, steps: int, **options: Any) -> Iterator[Work]:
    module = family_module(case.family)
    yield environments.single("Gymnasium", module.Env(**options), steps)
    for copies in COPIES:
        length = max(SHORT_HORIZON + 1, steps * 8 // copies)
        yield environments.vector(f"vector, {copies:,} copies", module.VectorEnv(copies, **options), length)
    if hasattr(module, "parallel_env") and not choose(family_named(case.family), options["game"], {}).conflict:
        yield environments.parallel("PettingZoo parallel", module.parallel_env(**options), steps)
        yield environments.in_turns("PettingZoo AEC", module.env(**options), steps)


def best_rate(work: Work, seconds: float) -> float:
    """The best of up to three timings after a warm-up, as the sweep is too long for more."""
    work.run()
    began, rates = time.perf_counter(), []
    while not rates or (len(rates) < 3 and time.perf_counter() - began < seconds):
        rates.append(rate(work, time.process_time))
    return max(rates)


def sweep(family: str, only: str, seconds: float) -> Iterator[tuple[str, str, str, float, float]]:
    """What was timed, in which game, through which interface, and the two rates."""

    def timed(what: str, game: str, plain: Work, works: Iterator[Work]):
        baseline = best_rate(plain, seconds)
        return ((what, game, work.name, best_rate(work, seconds), baseline) for work in works)

    names = [name for name in plain_module(family).AGENTS if not registry.agent_class(name).informed]
    for case in itertools.chain.from_iterable(cases(family, name) for name in names if only in name):
        try:
            fair_envs.play(case.game, case.names, 1)
        except CannotPlayError:
            continue
        rounds = case.horizon(seconds)
        yield from timed(case.names[0], case.title(rounds), case.plain(rounds), agent_interfaces(case, rounds))
    if only not in "environment":
        return
    # An environment has no learner in its seat, so its rival is the loop with the family's quickest.
    quickest = max(names, key=lambda name: rate(next(cases(family, name)).plain(256)))
    for case in cases(family, quickest):
        rounds = case.horizon(seconds)
        for horizon in (rounds, SHORT_HORIZON):
            works = environment_interfaces(case, rounds, game=case.game, horizon=horizon)
            yield from timed("environment", case.title(horizon), case.plain(horizon), works)
    template = family_module(family).Env("random").game
    case = next(cases(family, quickest))
    case = case._replace(names=case.names[:1] + case.names[1:2] * (len(template.shape) - 1))
    case, redraws = case._replace(game=template), not family_named(family).random_opponent
    plain = case.plain(SHORT_HORIZON, (lambda rng: template.drawn(rng.random(template.draws()))) if redraws else None)
    works = environment_interfaces(case, 2000, game="random", horizon=SHORT_HORIZON)
    yield from timed("environment", f"random {case.title(SHORT_HORIZON)}", plain, works)


def main() -> None:
    families = [family for family, _ in ENVIRONMENTS.values()]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=families, help=f"any of {', '.join(families)}")
    parser.add_argument("--only", default="", help="only agents whose name holds this text, or 'environment'")
    parser.add_argument("--seconds", type=float, default=0.1)
    parser.add_argument("--worst", type=int, default=15, help="how many of the worst gaps to list")
    arguments = parser.parse_args()
    pin(1)
    rows = [row for family in arguments.families for row in sweep(family, arguments.only, arguments.seconds)]
    table = pd.DataFrame(rows, columns=["what", "game", "interface", "ours", "plain"]).eval("ratio = ours / plain")
    summary = table.groupby("interface", sort=False).ratio.agg(["count", "min", "median", "max"])
    worst = table.nsmallest(arguments.worst, "ratio").round({"ours": 0, "plain": 0, "ratio": 2})
    print(summary.round(1), worst.to_string(index=False), sep="\n\n")


if __name__ == "__main__":
    main()

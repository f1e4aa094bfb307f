"""Groupwise regret: Hedge's failure, and the bounds of the two learners that mend it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fair_envs import registry
from fair_envs.claims.trial import CONTRAST, GUIDE, Check, Trial, draw_growth
from fair_envs.engine.numerics import Numbers
from fair_envs.matches.play import play
from fair_envs.results.plots import COLOURS
from fair_envs.results.result import Result

_GAMES = ("two_phase", "rare_group", "adaptive_adversary", "overlapping_groups", "random_groups")


def hedge_fails_groups(trial: Trial, horizons: Sequence[float] = (1e3, 1e4, 1e5, 1e6)) -> Iterator[Check]:
    """Hedge keeps its bound over all rounds of the two-phase game, yet loses nearly every round of the second phase."""
    over_time, by_horizon = trial.panels(2)
    over_time.set(title=f"Hedge, for {horizons[0]:,.0f} rounds", xlabel="round", ylabel="regret")
    by_horizon.set(title="At each horizon", xlabel="horizon T", ylabel="regret")
    hedge, rounds = registry.agent_class("hedge")(anytime=False), np.array(horizons)

    results = [
        play("two_phase", hedge, horizon, checkpoints=np.linspace(0, horizon, 101)[1:].round()) for horizon in horizons
    ]
    first = results[0]
    over_time.plot(first.rounds, first.group_regret[0, :, 1], color=COLOURS[1], label="on the second phase")
    over_time.plot(first.rounds, first.values("external_regret")[0], color=COLOURS[0], label="over all rounds")

    second = np.array([result.group_regret[0, -1, 1] for result in results])
    draw_growth(by_horizon, horizons, list(second[:, None]), "Hedge, second phase", color=COLOURS[1])
    yield Check("least regret on the second phase / T", (second / rounds).min(), least=0.49)

    overall = np.array([result.values("external_regret").max() for result in results])
    draw_growth(by_horizon, horizons, list(overall[:, None]), "Hedge, all rounds, at its peak", color=COLOURS[0])
    shares = overall / np.sqrt(rounds * math.log(2) / 2)
    yield Check("largest regret over all rounds / sqrt(T ln 2 / 2)", shares.max(), most=1)

    mended = [play("two_phase", "ada_normal_hedge", horizon).values()[:, -1] for horizon in horizons]
    draw_growth(by_horizon, horizons, mended, "AdaNormalHedge, worst phase", **CONTRAST)
    by_horizon.set_ylim(top=100 * by_horizon.get_ylim()[1])  # room for the legend


def groupwise_bounds(trial: Trial, rounds: int = 10**5, runs: int = 16) -> Iterator[Check]:
    """PairHedge and AdaNormalHedge keep their bounds on every group, in every run, also against an adversary."""
    pair_hedge = registry.agent_class("pair_hedge")
    learners = [
        ("PairHedge, known T", pair_hedge(anytime=False), _known_horizon_bound),
        ("PairHedge, anytime", pair_hedge(), _anytime_bound),
        ("AdaNormalHedge", "ada_normal_hedge", _own_size_bound),
    ]
    panels = trial.panels(len(learners))
    panels[0].set_ylabel("regret / bound, in the worst group and run")
    for ax, (title, learner, bound) in zip(panels, learners, strict=True):
        ax.set(title=title, xscale="log", xlabel="round", ylim=(-0.05, 1.05))
        ax.axhline(1, **GUIDE)
        highest = []
        for game, colour in zip(_GAMES, COLOURS, strict=False):
            result = play(game, learner, rounds, runs, trial.seed)
            # A group that has not occurred has a bound of 0, and must have no regret.
            shares = (result.group_regret / np.maximum(bound(result), 1e-300)).max(axis=(0, 2))
            ax.plot(result.rounds, shares, color=colour, label=game if ax is panels[0] else None)
            highest.append(shares.max())
        yield Check(f"{title}: largest regret / bound", np.max(highest), most=1)


def _pairs(result: Result) -> int:
    return result.game.shape[0] * result.group_size.shape[-1]


def _known_horizon_bound(result: Result) -> Numbers:
    return np.sqrt(result.rounds[-1] * math.log(_pairs(result)) / 2)


def _anytime_bound(result: Result) -> Numbers:
    return np.sqrt(result.rounds[:, None] * math.log(_pairs(result)))


def _own_size_bound(result: Result) -> Numbers:
    return np.sqrt(3 * result.group_size * np.log(_pairs(result) * (2.5 + 1.5 * np.log1p(result.rounds[:, None]))))

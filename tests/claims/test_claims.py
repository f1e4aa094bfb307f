"""At small sizes every claim holds, and each of its checks fails for some wrong agent, game or solver."""

import dataclasses
import functools

import numpy as np
import pytest

from fair_envs import FairZeroSumGame, GroupwiseGame, agents, registry
from fair_envs.claims import CLAIMS
from fair_envs.claims.finding import examine
from fair_envs.games.catalogue import MAKERS
from fair_envs.games.fair_zero_sum import solution
from fair_envs.opponents import Fixed, Switching, Uniform
from fair_envs.seats.floors import floor_for

WATCH = agents.NeighborhoodWatch2
SMALL = {
    "etc_rate": {"horizons": (1e3, 3e5), "runs": 24},
    "etc_gap": {"gaps": (0.12, 0.06), "horizons": (4e4, 3e5), "runs": 2},
    "price_of_fairness": {"games": 40},
    "full_support": {"games": 40},
    "four_classes": {"horizons": (1e3, 2e4), "runs": 16},
    "redistribute": {"horizons": (1e3, 1e5), "runs": 32},
    "hood_plateau": {"rounds": 10**6, "players": (3,)},
    "cce_gap": {"rounds": 10**6},
    "many_players": {"players": (2, 4), "rounds": 10**5},
    "hedge_fails_groups": {"horizons": (1e3, 1e4)},
    "groupwise_bounds": {"runs": 1},
}


def agent(name, maker):
    """`maker` answers to a registered name. It is given the claim's settings as a dictionary."""

    def apply(monkeypatch):
        class Impostor(Uniform):
            def __new__(cls, **settings):
                return maker(settings)

        real = registry.agent_class
        monkeypatch.setattr(registry, "agent_class", lambda asked: Impostor if asked == name else real(asked))

    return apply


def game(name, maker):
    return lambda monkeypatch: monkeypatch.setitem(MAKERS, name, maker)


def solver(change):
    def apply(monkeypatch):
        real = solution.solve

        def with_alpha(payoffs, alpha):
            return real(payoffs, *(floor_for(seat, payoffs.shape, alpha, None) for seat in range(2)))

        monkeypatch.setattr(solution, "solve", lambda payoffs, row, column: change(with_alpha, payoffs, row.share))

    return apply


def free_with_full_support(solve, payoffs, alpha):
    is_free = solve(payoffs, 0).row.min() > 0
    return dataclasses.replace(solve(payoffs, alpha), price_of_fairness=0) if is_free else solve(payoffs, alpha)


class Timid(agents.OptimisticHedge):
    def step_size(self, seat):
        return len(seat.shape) ** -3


#: The claim, what is wrong, the fault, and words of the checks that must then fail ("" for all of them).
FAULTS = [
    ("etc_rate", "never learns", agent("fair_etc", lambda _: Switching()), [""]),
    ("etc_rate", "has a better rate", agent("fair_etc", lambda _: agents.Exp3IX()), ["best response"]),
    ("etc_gap", "ignores the gap", agent("fair_etc", lambda _: agents.FairETC()), ["exponent"]),
    ("etc_gap", "commits too soon", agent("fair_etc", lambda _: agents.FairETC(gap=5)), ["still exploitable"]),
    ("price_of_fairness", "doubles the floor", solver(lambda solve, a, alpha: solve(a, min(1, 2 * alpha))), [""]),
    ("price_of_fairness", "halves the floor", solver(lambda solve, a, alpha: solve(a, alpha / 2)), ["distance"]),
    ("full_support", "trusts full support", solver(free_with_full_support), ["price"]),
    ("full_support", "is pennies", game("full_support", lambda: FairZeroSumGame(np.eye(2))), ["the example"]),
    ("four_classes", "has hope", game("hopeless", MAKERS["trivial"]), ["another class", "hopeless:"]),
    ("four_classes", "never learns", agent("neighborhood_watch2", lambda _: Uniform()), ["easy", "trivial"]),
    ("four_classes", "explores too much", agent("neighborhood_watch2", lambda _: agents.ForcedExploration()), ["easy"]),
    ("four_classes", "always explores", agent("forced_exploration", lambda _: Uniform()), ["hard"]),
    ("redistribute", "never does", agent("neighborhood_watch2", lambda _: WATCH(redistribute=False)), ["with it"]),
    ("redistribute", "always does", agent("neighborhood_watch2", lambda _: WATCH()), ["without it"]),
    ("hood_plateau", "never learns", agent("hood", lambda _: Uniform()), [""]),
    ("hood_plateau", "is Hedge", agent("hood", lambda _: agents.Hedge()), ["pennies: its rise"]),
    ("cce_gap", "never learns", agent("hood", lambda _: Uniform()), [""]),
    ("cce_gap", "is Hedge", agent("hood", lambda _: agents.Hedge()), ["pennies: exponent"]),
    ("many_players", "never learns", agent("hood", lambda _: Fixed([0, 0, 1])), ["peak / bound"]),
    ("many_players", "HOOD slows down", agent("hood", lambda _: Timid()), ["step 0.5"]),
    ("many_players", "ECHO slows down", agent("echo", lambda _: Timid()), ["ECHO"]),
    ("many_players", "Hedge slows down", agent("optimistic_hedge", lambda _: Timid()), ["Optimistic"]),
    ("hedge_fails_groups", "sees groups", agent("hedge", lambda s: agents.PairHedge(**s)), ["second phase"]),
    ("hedge_fails_groups", "never learns", agent("hedge", lambda _: Uniform()), [""]),
    (
        "hedge_fails_groups",
        "has one best expert",
        game("two_phase", lambda: GroupwiseGame([[0, 1]] * 2, np.eye(2), order="phases")),
        ["second phase"],
    ),
    ("groupwise_bounds", "PairHedge is Hedge", agent("pair_hedge", lambda s: agents.Hedge(**s)), ["PairHedge"]),
    ("groupwise_bounds", "AdaNormalHedge is Hedge", agent("ada_normal_hedge", lambda _: agents.Hedge()), ["AdaNormal"]),
    ("groupwise_bounds", "ignores sizes", agent("ada_normal_hedge", lambda _: agents.PairHedge()), ["AdaNormal"]),
]


@functools.cache
def honest(name):
    return examine(CLAIMS[name], **SMALL[name])


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_holds_and_is_drawn(name, tmp_path):
    finding = honest(name)
    assert finding.holds, str(finding)
    finding.save(tmp_path)
    assert all(ax.lines and ax.get_xlabel() for ax in finding.trial.figure.axes)


@pytest.mark.parametrize("name, fault, words", [pytest.param(c, f, w, id=f"{c}: {why}") for c, why, f, w in FAULTS])
def test_a_fault_fails_the_checks_that_look_for_it(name, fault, words, monkeypatch):
    fault(monkeypatch)
    finding = examine(CLAIMS[name], **SMALL[name])
    assert finding.error is None and not finding.holds, str(finding)
    for word in words:
        assert {check.holds for check in finding.checks if word in check.what} == {False}, str(finding)


@pytest.mark.parametrize("name", CLAIMS)
def test_every_check_has_a_fault_above(name):
    words = [word for claim, _, _, words in FAULTS if claim == name for word in words]
    assert [check.what for check in honest(name).checks if not any(word in check.what for word in words)] == []


def test_the_seed_decides_the_measurements():
    first, again, other = (examine(CLAIMS["etc_rate"], seed, horizons=(100, 1000), runs=4) for seed in (1, 1, 2))
    assert first.checks == again.checks != other.checks

"""Pair Hedge: exponential weights over all pairs of a group and an expert.

The algorithm is ours: the time-varying procedure of `procedures.py`, with the pairs as objectives.

    W(k, i) = exp(eta R(k, i))
    p_t(i)  proportional to the sum of W(k, i) over the round's groups, or uniform if it has none

Guarantee, for N experts, K groups and losses in [0, 1], on every sequence and for every group:

    known horizon T:  eta   = sqrt(8 ln(NK) / T)    regret <= sqrt(T ln(NK) / 2)
    anytime:          eta_t = 2 sqrt(ln(NK) / t)    regret <= sqrt(t ln(NK))
    any fixed step:   eta                           regret <= ln(NK) / eta + eta t / 8

Anytime steps c times as long multiply their bound by (1 / c + c) / 2.

All grow with all rounds, not with the group's own, so they say nothing about a rare group. AdaNormalHedge's does.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fair_envs.agents.groupwise.pairs import PairLearner, active_count, active_group, add_round, loss_per_payoff
from fair_envs.agents.parts import AnytimeStep, FixedStep, checked_eta, checked_scale
from fair_envs.kit import (
    Agent,
    Bound,
    Game,
    Numbers,
    Seat,
    Turn,
    checks,
    exp,
    fill,
    largest,
    maximum,
    normalise_positive,
    where,
    zeros,
)


class PairHedgeState(NamedTuple):
    step: FixedStep | AnytimeStep
    slope: float
    regret: Numbers
    latest: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        eta = self.step.at(turn.t)
        # Only active groups may set the scale: beside a large inactive weight, theirs would all round to 0.
        fill(out, -math.inf)
        for place in range(active_count(turn)):
            k = active_group(turn, place)
            is_member = turn.groups[k] > 0
            for i in range(len(out)):
                out[i] = maximum(out[i], where(is_member, self.regret[k, i], -math.inf))
        top = largest(out)
        fill(out, 0.0)
        for place in range(active_count(turn)):
            k = active_group(turn, place)
            is_member = turn.groups[k] > 0
            for i in range(len(out)):
                out[i] += where(is_member, exp(eta * (self.regret[k, i] - top)), 0.0)
        normalise_positive(out)

    def update(self, turn: Turn) -> None:
        add_round(turn, self.slope, self.latest, self.regret, None)


class PairHedge(PairLearner):
    """Exponential weights over pairs of a group and an expert.

    Args:
        anytime: Whether the step shrinks as 1 / sqrt(t). If not, it is the best fixed one for the horizon.
        eta: A fixed step, in place of those.
        scale: A factor on the step.
    """

    guarantee = "each group's regret <= sqrt(T ln(NK)) on every sequence, or sqrt(T ln(NK) / 2) with a known horizon"

    def __init__(self, anytime: bool = True, *, eta: float | None = None, scale: float = 1.0) -> None:
        self.anytime = checks.flag("anytime", anytime)
        self.eta, self.scale = checked_eta(eta), checked_scale(scale)

    def refusal(self, seat: Seat) -> str | None:
        if not (self.anytime or self.eta) and seat.horizon is None:
            return "it is tuned to the horizon, which this seat does not know; use anytime=True or give eta"
        return super().refusal(seat)

    def initial_state(self, seat: Seat) -> PairHedgeState:
        regret = zeros(seat.groups, seat.actions)
        return PairHedgeState(self._step(seat), loss_per_payoff(seat), regret, zeros(seat.actions))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound:
        step, spread = self._step(seat), math.log(seat.actions * seat.groups)
        if isinstance(step, AnytimeStep) or not spread:
            return Bound((1 / self.scale + self.scale) / 2 * np.sqrt(rounds * spread))
        return Bound(spread / step.eta + step.eta * rounds / 8)

    def _step(self, seat: Seat) -> FixedStep | AnytimeStep:
        spread = math.log(seat.actions * seat.groups)
        if self.anytime and not self.eta:
            return AnytimeStep(self.scale * 2 * math.sqrt(spread))
        return FixedStep(self.scale * (self.eta or math.sqrt(8 * spread / (seat.horizon or 1))))

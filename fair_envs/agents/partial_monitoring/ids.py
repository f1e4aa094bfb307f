"""IDS: information-directed sampling for partial monitoring, with i.i.d. outcomes.

The information ratio is Russo and Van Roy's (NeurIPS 2014), and the formula for two actions is recalled from there.
This sampled version, with its forced looks, is ours. Draw 32 outcome distributions u from the posterior under a flat
prior, and label each with its best Pareto action. With bars for means, over all draws or those labelled a:

    gap_c  = <L_c, ubar> - mean of min_a <L_a, u>
    info_c = sum over a of share_a KL(c's signals under ubar_a || under ubar)

Play the mixture of two actions with the least gap^2 / info, or the least gap if nothing informs. Keep it for
min(32, 1 + t // 64) rounds. But while a view with several signals has fewer than sqrt(E / 8) t^(1/3) plays, look: play
the cheapest action of the least played one. The prior weighs as much as E sightings, and could otherwise stop it.

No guarantee is claimed, and outcomes that shift can make its regret linear.
"""

import math
from typing import NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import Monitor, add_multiple, least
from fair_envs.agents.partial_monitoring.posterior import Posterior, prior
from fair_envs.agents.parts import checked_scale
from fair_envs.kit import (
    Classification,
    Codes,
    Numbers,
    Seat,
    Turn,
    copy,
    exp,
    fill,
    kernel,
    log,
    one_hot,
    weighted_rows,
    zeros,
)

_DRAWS = 32


class Draws(NamedTuple):
    """What the last draws say."""

    shares: Numbers  # of each label
    masses: Numbers  # [label, signal]: share_a m_f(ubar_a)
    mean_masses: Numbers  # m_f(ubar)
    gaps: Numbers
    infos: Numbers  # by view


class IDSState(NamedTuple):
    looks: float  # due by round t, over t^(1/3)
    pareto: Codes
    losses: Numbers  # [outcome, action]
    posterior: Posterior
    draws: Draws
    mixture: Numbers
    until: Numbers  # the last round in which the mixture is in force
    due: Numbers  # the plays that each telling view should have
    expected: Numbers  # scratch: each action's loss
    rivals: Numbers  # scratch: the Pareto actions'

    def strategy(self, turn: Turn, out: Numbers) -> None:
        if turn.t > self.until[0]:
            _draw(self, turn.random)
            _inform(self.posterior, self.draws)
            least_ratio(self.draws.gaps, self.draws.infos, self.posterior.views.of_action, self.mixture)
            self.until[0] = turn.t + min(_DRAWS - 1, turn.t // 64)
            self.due[0] = self.looks * exp(log(turn.t) / 3) - 1e-9  # whole cube roots stay whole
        look = _forced_look(self)
        if look < 0:
            copy(self.mixture, out)
        else:
            one_hot(look, out)

    def update(self, turn: Turn) -> None:
        self.posterior.observe(turn)


@kernel
def _draw(state: IDSState, random: Numbers) -> None:
    posterior, draws = state.posterior, state.draws
    posterior.prepare()
    fill(draws.shares, 0.0)
    fill(draws.gaps, 0.0)
    fill(draws.mean_masses, 0.0)
    for _ in range(_DRAWS):
        posterior.sweep(random)
        weighted_rows(posterior.u, state.losses, state.expected)
        for a in range(len(state.pareto)):
            state.rivals[a] = state.expected[state.pareto[a]]
        label = least(state.rivals)
        if draws.shares[label] == 0:
            fill(draws.masses[label], 0.0)
        draws.shares[label] += 1 / _DRAWS
        add_multiple(1 / _DRAWS, posterior.masses, draws.masses[label])
        add_multiple(1 / _DRAWS, posterior.masses, draws.mean_masses)
        for c in range(len(draws.gaps)):
            draws.gaps[c] += max(0.0, state.expected[c] - state.rivals[label]) / _DRAWS


@kernel
def _inform(posterior: Posterior, draws: Draws) -> None:
    """Write each view's info. It is exactly 0 if all draws have one label."""
    starts = posterior.views.starts
    fill(draws.infos, 0.0)
    for label in range(len(draws.shares)):
        share = draws.shares[label]
        if not 0 < share < 1:
            continue
        for view in posterior.telling:
            for f in range(starts[view], starts[view + 1]):
                mass, mean = draws.masses[label, f], draws.mean_masses[f]
                draws.infos[view] += mass * log(mass / (share * mean)) if min(mass, mean) > 0 else 0.0


@kernel
def least_ratio(gaps: Numbers, infos: Numbers, view_of: Codes, out: Numbers) -> None:
    """Write the distribution with the least gap^2 / info. Two actions are enough for it."""
    first = second = least(gaps)
    if gaps[first] <= 0:
        one_hot(first, out)
        return
    weight, best = 0.0, math.inf
    for c in range(len(gaps)):
        for d in range(len(gaps)):
            cost, gain, x = gaps[d] - gaps[c], infos[view_of[d]] - infos[view_of[c]], 0.0
            if cost > 0 and gain > 0:
                x = min(1.0, max(0.0, gaps[c] / cost - 2 * infos[view_of[c]] / gain))
            gap, info = gaps[c] + x * cost, infos[view_of[c]] + x * gain
            if info > 0 and gap * gap / info < best:
                first, second, weight, best = c, d, x, gap * gap / info
    fill(out, 0.0)
    out[first] += 1 - weight
    out[second] += weight


@kernel
def _forced_look(state: IDSState) -> int:
    """The action that must be played for its view's sake, or -1."""
    posterior, gaps = state.posterior, state.draws.gaps
    neediest, fewest, look = -1, state.due[0], -1
    for view in posterior.telling:
        if posterior.plays[view] < fewest:
            neediest, fewest = view, posterior.plays[view]
    for c in range(len(gaps)):
        if posterior.views.of_action[c] == neediest and (look < 0 or gaps[c] < gaps[look]):
            look = c
    return look


class IDS(Monitor):
    """Information-directed sampling: the partial-monitoring learner to try first for i.i.d. outcomes.

    Args:
        scale: A factor on the number of forced looks.
    """

    def __init__(self, *, scale: float = 1.0) -> None:
        self.scale = checked_scale(scale)

    def learning_state(self, seat: Seat, verdict: Classification) -> IDSState:
        posterior, labels, actions = prior(verdict.symbols), len(verdict.pareto), seat.actions
        signals, views = len(posterior.counts), len(posterior.plays)
        draws = Draws(zeros(labels), zeros(labels, signals), zeros(signals), zeros(actions), zeros(views))
        slots = zeros(actions), zeros(1), zeros(1), zeros(actions), zeros(labels)
        losses = np.ascontiguousarray(verdict.cells.floats.T)
        looks = self.scale * math.sqrt(len(losses) / 8)
        return IDSState(looks, np.array(verdict.pareto), losses, posterior, draws, *slots)

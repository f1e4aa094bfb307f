"""The estimated and the exploring reward. Both read the learner's actions and symbols, and no more.

The estimated reward is minus the loss expected given the symbol.
The outcome distribution is fitted by incremental expectation-maximisation, from one made-up sighting of each
outcome. Actions that split the outcomes alike pool their counts as one view. Each round one view, in rotation,
shares its counts out among the outcomes anew, so a round costs O(outcomes). Actions that show nothing are left
out, since they would only make the fit slow to move.

The exploring reward is ours, and keeps a policy gradient sampling every action, so that it notices a shift. In round
t, with s = t^(1/3) and K actions, the counts first shrink by the factor 1 - 1 / (1 + 4 s^2). To the estimate it adds
min(4, 1.5 wait / (K s)) of the losses' range, where `wait` counts the rounds since the action was last played.
"""

from typing import NamedTuple

import numpy as np

from fair_envs.engine.memory import per_run, zeros
from fair_envs.engine.numerics import Numbers, add_at, exp, fma, kernel, log, minimum, scale, take, where
from fair_envs.engine.routine import Call, Step
from fair_envs.games.partial_monitoring.matrices import Codes
from fair_envs.games.partial_monitoring.signals import Decoder, decode, views_of
from fair_envs.seats.port import Port


class Fit(NamedTuple):
    signals: Decoder
    views: Codes  # the signal of each outcome, for each view that tells something
    counts: Numbers  # of each signal
    masses: Numbers  # scratch: each signal's weight
    shares: Numbers  # how each view's counts were last shared out
    weights: Numbers  # of each outcome: 1, plus its shares


class Losses(NamedTuple):
    """For each action and outcome: the symbol, and the loss above the least that this action and symbol allow."""

    symbols: Numbers
    excess: Numbers
    least: Numbers  # (actions, symbols)


@kernel
def _refit(fit: Fit, view: int) -> None:
    outcomes = len(fit.weights)
    for i in range(outcomes):
        fit.masses[fit.views[view, i]] = 0.0
    for i in range(outcomes):
        fit.masses[fit.views[view, i]] += fit.weights[i]
    for i in range(outcomes):
        signal = fit.views[view, i]
        share = fit.counts[signal] * (fit.weights[i] / fit.masses[signal])
        fit.weights[i] += share - fit.shares[view, i]
        fit.shares[view, i] = share


@kernel
def _estimate(t: float, action: float, symbol: float, fit: Fit, losses: Losses, earned: Numbers) -> None:
    add_at(fit.counts, decode(fit.signals, action, symbol), 1.0)
    if len(fit.views):
        _refit(fit, int(t) % len(fit.views))
    mass, excess = 0.0, 0.0
    for i in range(len(fit.weights)):
        cell = action * len(fit.weights) + i
        weight = where(take(losses.symbols, cell) == symbol, fit.weights[i], 0.0)
        mass, excess = mass + weight, fma(weight, take(losses.excess, cell), excess)
    # Where the symbol gives the loss away the excess is 0, so the payment is exact to the last bit.
    earned[0] = 0 - (take(losses.least, action * losses.least.shape[1] + symbol) + excess / mass)


@kernel
def _forget(t: float, counts: Numbers) -> None:
    scale(counts, 1 - 1 / (1 + 4 * exp(log(t) * (2 / 3))))


@kernel
def _pay_for_waiting(t: float, action: float, unit: float, last_played: Numbers, earned: Numbers) -> None:
    wait = t - 1 - take(last_played, action)
    add_at(last_played, action, wait + 1)
    earned[0] += unit * minimum(4.0, wait * (1.5 / (len(last_played) * exp(log(t) / 3))))


def estimated_reward(port: Port, loss: Numbers, explores: bool) -> list[Step]:
    """The steps that set `port.earned` from `port.action` and `port.symbol`, in the units of `loss`."""
    symbols = port.seat.symbols
    views = views_of(symbols)
    telling, signals = views.signals[views.telling()], views.starts[-1]
    state = zeros(signals), zeros(signals), zeros(*telling.shape), per_run(np.ones(loss.shape[1]))
    fit = Fit(views.decoder, telling, *state)

    least, cells = np.full((len(loss), symbols.max() + 1), np.inf), (np.arange(len(loss))[:, None], symbols)
    np.minimum.at(least, cells, loss)
    losses = Losses(symbols.astype(np.float64), loss - least[cells], least)
    t, action = port.clock.value, port.action.value
    estimate = Call(_estimate, t, action, port.symbol.value, fit, losses, port.earned)
    if not explores:
        return [estimate]
    bonus = Call(_pay_for_waiting, t, action, port.seat.unit, zeros(len(loss)), port.earned)
    return [Call(_forget, t, fit.counts), estimate, bonus]

"""CBP: confidence bounds on the loss differences of neighbouring actions, for i.i.d. outcomes.

After Bartók, Zolghadr and Szepesvári (ICML 2012); we followed Maxime Heuillet's implementation, not the paper.
For neighbours a and b, v^ab is the estimator of least 2-norm on N_ab, or on all actions if N_ab has none. Action c
has been played n_c times, its symbols have frequencies y_c, and W_c is its largest value in any estimator.
Each action is played once, and then:

    estimate_ab = sum over c of <v^ab(c, .), y_c>
    width_ab    = z (sum over c of max |v^ab(c, .)| / sqrt(n_c)),   z = sqrt(alpha ln t)
    region      = the distributions that agree in sign with each estimate that is at least its width

The candidates are the Pareto actions whose cells meet the region, and N_ab for each facet that does. If one of those
facets is not locally observable, each c with n_c^3 <= W_c^2 t^2 alpha ln t is a candidate too. The one with the largest
W_c^2 / n_c is played. Ours: an empty region counts as the whole simplex, and an estimate of 0 has no sign.

Guarantee (the paper's, from memory): for i.i.d. outcomes, regret grows like T^(1/2) in easy games and T^(2/3) in
hard ones, up to logarithms.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import Monitor, add_multiple, by_action, per_game, signal_decoder
from fair_envs.agents.partial_monitoring.plausible import Facets, Region, facets_of, survey, whole_simplex
from fair_envs.kit import (
    Classification,
    Codes,
    Decoder,
    Numbers,
    Seat,
    Turn,
    checks,
    decode,
    indicators,
    kernel,
    log,
    one_hot,
    zeros,
)

_ROUNDING = 1e-11  # relative: a smaller estimate is 0, and scores that differ by less are tied


class Observers(NamedTuple):
    signals: Decoder
    starts: Codes  # of each action's signals
    values: Numbers  # [signal, pair]: v^ab
    sizes: Numbers  # [action, pair]: max |v^ab(c, .)|
    importance: Numbers  # W_c^2


class CBPState(NamedTuple):
    alpha: float
    observers: Observers
    facets: Facets
    region: Region
    plays: Numbers  # n_c
    frequencies: Numbers  # y_c, by signal
    estimates: Numbers
    spreads: Numbers  # width_ab / z

    def strategy(self, turn: Turn, out: Numbers) -> None:
        one_hot(choice(self, self, turn), out)

    def clears(self, estimate: float, spread: float, z: float, random: Numbers) -> bool:
        """Whether an estimate of this size is at least its width."""
        return estimate >= z * spread

    def update(self, turn: Turn) -> None:
        observers, c = self.observers, int(turn.action)
        seen = int(decode(observers.signals, turn.action, turn.symbol))
        plays = self.plays[c] = self.plays[c] + 1
        for signal in range(observers.starts[c], observers.starts[c + 1]):
            change = ((signal == seen) - self.frequencies[signal]) / plays
            self.frequencies[signal] += change
            add_multiple(change, observers.values[signal], self.estimates)
        before = 1 / math.sqrt(plays - 1) if plays > 1 else 0.0
        add_multiple(1 / math.sqrt(plays) - before, observers.sizes[c], self.spreads)


@kernel
def choice(state: CBPState, widths: Any, turn: Turn) -> int:
    """The action to play, where `widths.clears` says which estimates have a sign."""
    plays, region, changes = state.plays, state.region, 0
    for c in range(len(plays)):
        if plays[c] == 0:
            return c
    confidence = state.alpha * log(turn.t)
    z, rarity = math.sqrt(confidence), confidence * turn.t * turn.t
    for pair in range(len(region.signs)):
        size, spread = abs(state.estimates[pair]), state.spreads[pair]
        is_clear = size >= _ROUNDING * spread and widths.clears(size, spread, z, turn.random)
        sign = math.copysign(1.0, state.estimates[pair]) if is_clear else 0.0
        changes += sign != region.signs[pair]
        region.signs[pair] = sign
    if changes:
        survey(state.facets, region)
    best, most = 0, -1.0
    for c in range(len(plays)):
        importance = state.observers.importance[c]
        is_candidate = region.plausible[c] or (region.needs_outsiders[0] and plays[c] ** 3 <= importance * rarity)
        if is_candidate and importance / plays[c] > most:
            best, most = c, importance / plays[c] * (1 + _ROUNDING)
    return best


@per_game
def _geometry(verdict: Classification, unit: float) -> tuple[Observers, Facets]:
    cells, starts, facets = verdict.cells, verdict.starts, facets_of(verdict)
    rows, values = indicators(verdict.blocks), np.zeros((starts[-1], len(facets.pairs)))
    loss = (cells.loss / cells.denominator).astype(np.float64) / unit
    sharing: dict[tuple[int, ...], list[int]] = {}
    for column, pair in enumerate(cells.neighborhoods):
        sharing.setdefault(verdict.observers(pair), []).append(column)
    for actions, columns in sharing.items():
        signals = np.concatenate([np.arange(starts[c], starts[c + 1]) for c in actions])
        gaps = loss[facets.pairs[columns, 0]] - loss[facets.pairs[columns, 1]]
        values[signals[:, None], columns] = np.linalg.lstsq(rows[signals].T, gaps.T)[0]
    values[abs(values) < _ROUNDING * abs(values).max(axis=0)] = 0
    sizes = by_action(verdict, values)
    return Observers(signal_decoder(verdict), starts, values, sizes, sizes.max(axis=1) ** 2), facets


class CBP(Monitor):
    """Confidence bounds for partial monitoring with i.i.d. outcomes.

    Args:
        alpha: The widths' factor. The guarantee needs more than 1.
    """

    guarantee = "for i.i.d. outcomes, regret of order T^(1/2) in easy games and T^(2/3) in hard ones, up to logarithms"

    def __init__(self, alpha: float = 1.01) -> None:
        self.alpha = checks.positive("alpha", alpha)

    def learning_state(self, seat: Seat, verdict: Classification) -> Any:
        observers, facets = _geometry(verdict, seat.unit)
        signals, pairs = observers.values.shape
        slots = zeros(seat.actions), zeros(signals), zeros(pairs), zeros(pairs)
        return CBPState(self.alpha, observers, facets, whole_simplex(facets), *slots)

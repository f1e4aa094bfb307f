"""RelExp3: exponential weights on losses relative to the leading action, for point-local games.

After Lattimore and Szepesvári, "Cleaning up the neighborhood" (arXiv 1805.09247). The outline, alpha_t and the
bound come from notes on that paper; the rest is reconstructed, and the constant in eta_t may differ from theirs.
Only the K Pareto actions are played. V^ab is the largest magnitude in the estimator v^ab, V is the largest of
all, and V_loc the largest between weak neighbours.

    eta_t   = min(1 / (4 K V), sqrt(ln K / (4 K_loc t)) / V_loc),   alpha_t = min(1 / (4 K), t^(-1/2 - epsilon))
    w       = softmax(-eta_t L),   B = argmax w
    M       = {a : ln w_a + eta_t V^aB / alpha_t > ln(eta_t / t)}
    g_c     = alpha_t / K,   plus eta_t (max over M of V^aB) if c is a, B or in the support of v^aB for an a in M
    P       = (1 - sum of g) w + g
    L[a]   += v^aB(A_t, symbol) / P[A_t]

Ours: weak neighbours estimate their difference alone, and other pairs take the difference of their estimators
against the first Pareto action, which needs K linear programs in place of K^2 and at most doubles V. K_loc, the
most cells that share a point, is replaced by an upper bound: 2 plus the most cells that touch two touching cells.

Guarantee (the paper's, for F symbols): limsup E[regret] / sqrt(T) <= 8 sqrt(2 K_loc (1 + F) (2 + F) ln K).
"""

import math
from typing import NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import (
    Monitor,
    by_action,
    least,
    least_table,
    named_pair,
    per_game,
    relative_table,
    signal_decoder,
)
from fair_envs.agents.parts import checked_scale
from fair_envs.kit import (
    Classification,
    Codes,
    Decoder,
    Numbers,
    Seat,
    Turn,
    checks,
    decode,
    exp,
    fill,
    kernel,
    log,
    softmax,
    zeros,
)

_WORD = 64
_ROUNDING = 1e-12  # of V: a smaller entry does not put an action in an estimator's support


class Relatives(NamedTuple):
    """The estimators v^aB. Here a and B are places in `pareto`."""

    pareto: Codes
    signals: Decoder
    touching: Codes  # [B, a]: whether they are weak neighbours
    near: Numbers  # [signal of c, a]: v^ac, for c's weak neighbours
    far: Numbers  # [signal, a]: the estimator of a against the first action
    sizes: Numbers  # [B, a]: V^aB
    supports: Codes  # [B, word, a]: a bit for each action that v^aB needs, and for a and B


@kernel
def _relative_loss(tables: Relatives, a: int, anchor: int, action: int, signal: int) -> float:
    if not tables.touching[anchor, a]:
        return tables.far[signal, a] - tables.far[signal, anchor]
    if action == tables.pareto[anchor]:
        return tables.near[signal, a]
    return -tables.near[signal, anchor] if action == tables.pareto[a] else 0.0


class RelExp3State(NamedTuple):
    eta_cap: float
    rate: float  # eta_t sqrt(t), below the cap
    decay: float  # 1/2 + epsilon
    tables: Relatives
    losses: Numbers
    anchor: Numbers
    weights: Numbers  # scratch: w
    plausible: Numbers  # scratch: 1 for the members of M

    def strategy(self, turn: Turn, out: Numbers) -> None:
        pareto, losses, w = self.tables.pareto, self.losses, self.weights
        count, anchor = len(pareto), least(losses)
        eta = min(self.eta_cap, self.rate / math.sqrt(turn.t))
        alpha = min(1 / (4 * count), exp(-self.decay * log(turn.t)))
        for a in range(count):
            w[a] = -eta * losses[a]
        softmax(w)
        self.anchor[0] = anchor

        sizes, threshold, largest = self.tables.sizes[anchor], log(eta / (turn.t * w[anchor])), 0.0
        for a in range(count):  # ln w_a is written out, since w_a may underflow
            self.plausible[a] = eta * (losses[anchor] - losses[a] + sizes[a] * (1 / alpha)) > threshold
            largest = max(largest, self.plausible[a] * sizes[a])

        fill(out, 0.0)
        explored = 0.0
        for word in range(self.tables.supports.shape[1]):
            needed = 0
            for a in range(count):
                needed |= self.tables.supports[anchor, word, a] if self.plausible[a] else 0
            for c in range(word * _WORD, min(count, (word + 1) * _WORD)):
                out[pareto[c]] = alpha / count + (needed >> c % _WORD & 1) * eta * largest
                explored += out[pareto[c]]
        for a in range(count):
            out[pareto[a]] += (1 - explored) * w[a]

    def update(self, turn: Turn) -> None:
        signal, anchor = int(decode(self.tables.signals, turn.action, turn.symbol)), int(self.anchor[0])
        weight = 1 / turn.probability
        for a in range(len(self.losses)):
            self.losses[a] += weight * _relative_loss(self.tables, a, anchor, int(turn.action), signal)


@per_game
def _relatives(verdict: Classification, unit: float) -> Relatives:
    pareto, pairs, starts = np.array(verdict.pareto), verdict.cells.touching, verdict.starts
    far, count = relative_table(verdict, verdict.pareto, unit), len(pareto)
    # The largest magnitude of v^aB among the signals of c, at [B, c, a].
    magnitudes = np.array([by_action(verdict, far - far[:, [anchor]])[pareto] for anchor in range(count)])
    near, touching = np.zeros(far.shape), np.zeros((count, count), np.int64)
    pairwise = least_table(verdict, [(pair, pair) for pair in pairs], unit)
    columns = zip(pareto.searchsorted(pairs), pairwise.T, by_action(verdict, pairwise)[pareto].T, strict=True)
    for (first, second), values, by_player in columns:
        for a, c, sign in ((first, second, 1), (second, first, -1)):
            own = slice(starts[pareto[c]], starts[pareto[c] + 1])
            touching[c, a], near[own, a], magnitudes[c, :, a] = 1, sign * values[own], by_player
    needed, places = magnitudes > _ROUNDING * magnitudes.max(), np.arange(count)
    needed[places, places, :] = needed[:, places, places] = True
    bits = np.pad(needed, [(0, 0), (0, -count % _WORD), (0, 0)]).reshape(count, -1, _WORD, count)
    supports = np.bitwise_or.reduce(bits << np.arange(_WORD)[:, None], axis=2)
    return Relatives(pareto, signal_decoder(verdict), touching, near, far, magnitudes.max(axis=1), supports)


class RelExp3(Monitor):
    """A learner for point-local games that needs no horizon, and whose leading constant is free of the estimators.

    Args:
        epsilon: How much faster than 1 / sqrt(t) the uniform exploration fades, above 0 and below 1/2.
        scale: A factor on eta_t below its cap, which keeps P a distribution. The guarantee is for 1.
    """

    needs = ("action", "probability", "symbol")
    guarantee = "limsup E[regret] / sqrt(T) <= 8 sqrt(2 K_loc (1 + F) (2 + F) ln K) if point-local (reconstructed)"

    def __init__(self, epsilon: float = 0.05, *, scale: float = 1.0) -> None:
        if not 0 < checks.real("epsilon", epsilon) < 0.5:
            raise ValueError(f"epsilon must be above 0 and below 0.5, not {epsilon!r}")
        self.epsilon, self.scale = float(epsilon), checked_scale(scale)

    def objection(self, seat: Seat, verdict: Classification) -> str | None:
        if verdict.point_local:
            return None
        names = named_pair(seat, verdict, next(ab for ab, seen in verdict.pairwise_observable.items() if not seen))
        return f"it needs a point-local game, and {names} have cells that touch but cannot compare their own losses"

    def learning_state(self, seat: Seat, verdict: Classification) -> RelExp3State:
        tables = _relatives(verdict, seat.unit)
        count, touching = len(tables.pareto), tables.touching.astype(np.float64)
        k_loc = 2 + (touching @ touching * touching).max()
        rate = self.scale * math.sqrt(math.log(count) / (4 * k_loc)) / (tables.sizes * touching).max()
        slots = zeros(count), zeros(1), zeros(count), zeros(count)
        return RelExp3State(1 / (4 * count * tables.sizes.max()), rate, 0.5 + self.epsilon, tables, *slots)

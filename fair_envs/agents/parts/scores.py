"""What a learner remembers. Each part keeps a score `s` for every action, which `update(turn)` revises.

`begin(s)` starts it from other scores than 0. Under full information, a round credits each action with its
advantage g_t = v_t - <x_t, v_t>.
"""

from typing import Any, NamedTuple

from fair_envs.kit import Numbers, Seat, Turn, add_at, copy, dot, fma, kernel, maximum, zeros


@kernel
def credit_advantages(scores: Any, x: Numbers, v: Numbers) -> None:
    gained = dot(x, v)
    for a in range(len(v)):
        scores.credit(a, v[a] - gained)


class Sum(NamedTuple):
    """s_t = s_{t-1} + g_t"""

    s: Numbers

    def begin(self, s: Numbers) -> None:
        copy(s, self.s)

    def credit(self, a: int, g: float) -> None:
        self.s[a] += g

    def update(self, turn: Turn) -> None:
        credit_advantages(self, turn.strategy, turn.payoffs)


class Clipped(NamedTuple):
    """s_t = max(0, s_{t-1} + g_t)"""

    s: Numbers

    def begin(self, s: Numbers) -> None:
        copy(s, self.s)

    def credit(self, a: int, g: float) -> None:
        self.s[a] = maximum(0.0, self.s[a] + g)

    def update(self, turn: Turn) -> None:
        credit_advantages(self, turn.strategy, turn.payoffs)


class Optimistic(NamedTuple):
    """s_t = y_t + g_t, with y_t = y_{t-1} + g_t, raised to `least` unless that is None."""

    least: float | None
    y: Numbers
    s: Numbers

    def begin(self, s: Numbers) -> None:
        copy(s, self.y)
        copy(s, self.s)

    def credit(self, a: int, g: float) -> None:
        y = self.y[a] = _at_least(self.least, self.y[a] + g)
        self.s[a] = y + g

    def update(self, turn: Turn) -> None:
        credit_advantages(self, turn.strategy, turn.payoffs)


@kernel
def _at_least(least: float | None, y: float) -> float:
    return y if least is None else maximum(least, y)


def optimistic(seat: Seat, least: float | None = None) -> Optimistic:
    return Optimistic(least, zeros(seat.actions), zeros(seat.actions))


class Forecast(NamedTuple):
    """Higher-order optimism: s_t = y_t + m_{t+1}, with y_t = y_{t-1} + g_t and m the forecast of g.

    With n stages, d = 1 - 1/n and S the delay of one round, the forecast has the error

        g - m = ((1 - S) / (1 - d S))^n g

    Expanding that power gives a recurrence with alternating binomial coefficients, whose rounding errors swamp it
    from about ten stages. We apply the n factors one after another instead, which is the same filter and is stable.
    """

    y: Numbers
    stages: Numbers  # each a running mean of what the earlier stages failed to foresee; m is their sum
    s: Numbers

    def begin(self, s: Numbers) -> None:
        copy(s, self.y)
        copy(s, self.s)

    def credit(self, a: int, g: float) -> None:
        error, stages = g, self.stages
        s = self.y[a] = self.y[a] + g
        for stage in range(stages.shape[1]):
            error -= stages[a, stage]
            mean = stages[a, stage] = fma(error, 1 / stages.shape[1], stages[a, stage])
            s += mean
        self.s[a] = s

    def update(self, turn: Turn) -> None:
        credit_advantages(self, turn.strategy, turn.payoffs)


def forecast(seat: Seat, stages: int) -> Forecast:
    return Forecast(zeros(seat.actions), zeros(seat.actions, stages), zeros(seat.actions))


class ImportanceWeighted(NamedTuple):
    """Bandit feedback: s[i] -= l / (p_i + gamma_t) for the executed action i, with l its loss in [0, 1]."""

    best: float
    slope: float
    gamma: Any  # a step
    s: Numbers

    def update(self, turn: Turn) -> None:
        loss = (self.best - turn.reward) * self.slope
        add_at(self.s, turn.action, -loss / (turn.probability + self.gamma.at(turn.t)))


def importance_weighted(seat: Seat, gamma: Any) -> ImportanceWeighted:
    low, high = seat.payoff_range
    return ImportanceWeighted(float(high), 1 / (high - low), gamma, zeros(seat.actions))

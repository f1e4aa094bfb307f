"""One round of partial monitoring, and its regret ledger.

Each seat has its own matrix of gains in [0, 1]: 1 - L for the learner and L for the adversary. So both are
scored by the same code.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, dot, kernel, take, weighted_rows
from fair_envs.engine.routine import Call, Step
from fair_envs.games.game import Request, Rules
from fair_envs.games.partial_monitoring.estimator import estimated_reward
from fair_envs.seats.port import Port

REWARDS = ("estimated", "exploring", "delayed", "true")


class RegretLedger(NamedTuple):
    """One seat's part of the ledger."""

    gains: Numbers  # indexed by the other's action, then its own
    strategy: Numbers
    action: float
    reward: Numbers
    payoffs: Numbers  # of each action, against the other's action
    expected: Numbers  # of each action, against the other's strategy
    advantages: Numbers  # of each action over the strategies played, summed over rounds
    realised: Numbers  # of each action over the actions played, summed over rounds


@kernel
def _score(own: RegretLedger, other: RegretLedger) -> float:
    """Enter the round in a seat's ledger, and give what its strategy gained."""
    count = len(own.strategy)
    weighted_rows(other.strategy, own.gains, own.expected)
    gained, first = dot(own.strategy, own.expected), other.action * count
    reward = own.reward[0] = take(own.gains, first + own.action)
    for a in range(count):
        own.advantages[a] += own.expected[a] - gained
    for a in range(count):
        payoff = own.payoffs[a] = take(own.gains, first + a)
        own.realised[a] += payoff - reward
    return gained


@kernel
def _settle(learner: RegretLedger, adversary: RegretLedger, symbols: Numbers, symbol: Numbers, lost: Numbers) -> None:
    symbol[0] = take(symbols, learner.action * len(adversary.strategy) + adversary.action)
    _score(learner, adversary)
    lost[0] += _score(adversary, learner)


@kernel
def _pay_truly(loss: Numbers, action: float, outcome: float, learner: Numbers, adversary: Numbers) -> None:
    lost = adversary[0] = take(loss, action * loss.shape[1] + outcome)
    learner[0] = 0 - lost


@kernel
def _pay_on_account(t: float, horizon: int, owed: Numbers, truth: Numbers, shown: Numbers, earned: Numbers) -> None:
    """Pay what may be shown, and in the last round all that is owed."""
    owed[0] += truth[0] - shown[0]
    earned[0] = shown[0] + owed[0] if t == horizon else shown[0]


def rebuilt_earnings(game: Any, port: Port) -> list[Step] | None:
    """The steps that set `port.earned` from what its seat observes, or None if that takes the outcome."""
    if port.seat.index == 1:
        return [Call(_pay_truly, game.loss, port.opponent_actions.value, port.action.value, zeros(1), port.earned)]
    if game.reward == "true":
        return None
    return [] if game.reward == "delayed" else estimated_reward(port, game.loss, game.reward == "exploring")


class PartialMonitoringRules(Rules):
    def __init__(self, game: Any, request: Request) -> None:
        super().__init__(game, request)
        learner, adversary = self.ports
        adversary.opponent_actions, adversary.true_payoffs = learner.action, adversary.payoffs
        self._gains = np.ascontiguousarray(1 - game.standard_loss.T), game.standard_loss
        ledgers = [self._ledger_of(index) for index in range(2)]
        lost = self.ledger["lost"] = zeros(1)
        self.settling = [Call(_settle, *ledgers, game.symbols.astype(np.float64), learner.symbol, lost)]
        for port, needs in zip(self.ports, request.needs, strict=True):
            if "probability" in needs:
                self.settling.append(port.weigh_action())
        if any("earned" in needs for needs in request.needs):
            self.settling += self._paying()

    def _ledger_of(self, index: int) -> RegretLedger:
        port = self.ports[index]
        count, shown = port.seat.actions, port.seat.reveals or ()
        # What a seat may not see never enters its port.
        reward = port.reward if "reward" in shown else zeros(1)
        payoffs = port.payoffs if "payoffs" in shown else zeros(count)
        advantages = self.ledger[f"regret {index}"] = zeros(count)
        realised = self.ledger[f"realised_regret {index}"] = zeros(count)
        moves = port.strategy, port.action.value
        return RegretLedger(self._gains[index], *moves, reward, payoffs, zeros(count), advantages, realised)

    def _paying(self) -> list[Step]:
        (learner, adversary), mode = self.ports, self.game.reward
        truth = learner.earned if mode == "true" else zeros(1)
        actions = learner.action.value, adversary.action.value
        steps: list[Step] = [Call(_pay_truly, self.game.loss, *actions, truth, adversary.earned)]
        if mode == "true":
            return steps
        shown = zeros(1) if mode == "delayed" else learner.earned
        steps += rebuilt_earnings(self.game, learner) or []
        account = self.request.horizon, zeros(1), truth, shown, learner.earned
        return [*steps, Call(_pay_on_account, self.clock.value, *account)]

    def foresight(self, index: int) -> list[Step]:
        port, other = self.ports[index], self.ports[1 - index]
        return [Call(weighted_rows, other.strategy, self._gains[index], port.current_payoffs)]

    def regret(self, ledger: Mapping[str, Numbers], rounds: Numbers, name: str = "regret") -> Numbers:
        best = [ledger[f"{name} {index}"].max(axis=-1, keepdims=True) for index in range(2)]
        return self.game.unit * np.concatenate(best, axis=-1)

    def measure(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> dict[str, Numbers]:
        regrets = {name: self.regret(ledger, rounds, name) for name in ("regret", "realised_regret")}
        mean_loss = self.game.offset + self.game.unit * (ledger["lost"] / rounds[:, None])
        return regrets | {"mean_payoff": np.concatenate([0 - mean_loss, mean_loss], axis=-1)}

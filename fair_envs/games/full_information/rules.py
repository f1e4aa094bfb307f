"""One round of a full-information game, and its regret ledger. How payoffs are computed is left to subclasses."""

import itertools
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple, cast

import numpy as np

from fair_envs.engine.memory import Slot, stream, zeros
from fair_envs.engine.numerics import (
    Numbers,
    copy,
    dot,
    fma,
    gaussian,
    kernel,
    largest,
    maximum,
    normalise_positive,
    take,
    where,
)
from fair_envs.engine.routine import Call, Step
from fair_envs.games.game import Request, Rules

MAX_SWAPS = 10**8
OFFSET, UNIT = range(2)  # in the table "scale"

_SAMPLED = frozenset(
    {"submitted", "action", "probability", "reward", "earned", "opponent_actions", "submitted_actions", "true_payoffs"}
)
_NOISY = frozenset({"payoffs", "reward", "earned"})
_LATEST, _TOTAL, _PEAK = range(3)


class PerAction(NamedTuple):
    """A number for each action of each seat: a slot for each, and one for all if they lie end to end."""

    parts: list[Any]
    whole: Any = None


class Steps(NamedTuple):
    """Steps that involve all seats, and then for each seat some that touch no other."""

    shared: list[Step]
    own: list[list[Step]]

    def in_order(self) -> list[Step]:
        return [*self.shared, *itertools.chain(*self.own)]


class Account(NamedTuple):
    """One seat's part of the ledger, in the standard range."""

    strategy: Numbers
    values: Numbers  # of each action, against the others' strategies
    regrets: Numbers  # for each action, summed over rounds
    plays: Numbers  # the strategies, summed over rounds
    totals: Numbers


class Draw(NamedTuple):
    """The profile that was drawn, and what it brings each seat."""

    actions: Numbers
    rewards: Numbers
    earnings: Numbers
    totals: Numbers  # those of the accounts


@kernel
def credit(account: Account) -> None:
    strategy, values, regrets, plays, totals = account
    gained, peak = dot(strategy, values), totals[_PEAK]
    totals[_LATEST], totals[_TOTAL] = gained, totals[_TOTAL] + gained
    for a in range(len(values)):
        regret = regrets[a] + (values[a] - gained)
        regrets[a], plays[a], peak = regret, plays[a] + strategy[a], maximum(regret, peak)
    totals[_PEAK] = peak


@kernel
def pay(draw: Draw, seat: int, payoff: float, reward: float, scale: Numbers) -> None:
    """Record a seat's payoff at the drawn profile, given in the user's units and as a standard `reward`."""
    gained, draw.rewards[seat] = draw.totals[seat, _LATEST], reward
    # Pure strategies earn the user's very number, which mapping to [-1, 1] and back could round.
    draw.earnings[seat] = where(gained == reward, payoff, fma(gained, scale[UNIT], scale[OFFSET]))


@kernel
def _blur(values: Numbers, sigma: float, scale: Numbers, random: Numbers, errors: Numbers, seen: Numbers) -> None:
    spread = sigma / scale[UNIT]
    for a in range(len(values)):
        errors[a] = spread * gaussian(random)
        seen[a] = values[a] + errors[a]


@kernel
def _blur_pay(draw: Draw, seat: int, strategy: Numbers, errors: Numbers, scale: Numbers) -> None:
    """All that a seat is shown carries the same errors, so that no kind of learner sees through them."""
    draw.rewards[seat] += take(errors, draw.actions[seat])
    draw.earnings[seat] += dot(strategy, errors) * scale[UNIT]


@kernel
def _leave_out(actions: Numbers, seat: int, out: Numbers) -> None:
    for other in range(len(out)):
        out[other] = actions[other + (other >= seat)]


@kernel
def _add_luck(account: Account, action: float, luck: Numbers) -> None:
    luck[0] += take(account.values, action) - account.totals[_LATEST]


@kernel
def _add_swaps(strategy: Numbers, values: Numbers, swaps: Numbers) -> None:
    for a in range(len(values)):
        share, own, row = strategy[a], values[a], swaps[a]
        for b in range(len(values)):
            row[b] = fma(share, values[b] - own, row[b])


@kernel
def _sum_best_swaps(swaps: Numbers, out: Numbers) -> None:
    out[0] = 0.0
    for a in range(len(swaps)):
        out[0] += largest(swaps[a])


@kernel
def _average(plays: Numbers, out: Numbers) -> None:
    copy(plays, out)
    normalise_positive(out)


@kernel
def _best_gains(account: Account, average: Numbers, values: Numbers, out: Numbers) -> None:
    """What a best reply gains on the last strategy, and on the `average` one, against which actions have `values`."""
    out[0] = maximum(0.0, largest(account.values) - dot(account.strategy, account.values))
    out[1] = maximum(0.0, largest(values) - dot(average, values))


class FullInformationRules(Rules):
    """The round, given how a kind of game computes payoffs.

    Attributes:
        scoring: The steps that value every action, keep the accounts and show each seat its `payoffs`.
    """

    def __init__(self, game: Any, request: Request) -> None:
        super().__init__(game, request)
        self.sampled = "realised_regret" in request.metrics or not all(map(_SAMPLED.isdisjoint, request.needs))
        self.ledger["scale"] = self.table_slot("scale")
        self.scale: Any = self.ledger["scale"].read_only
        self.strategies, self.values = self.per_action(), self.per_action()
        self._totals = self.ledger["totals"] = zeros(len(game.shape), 3)
        self.accounts = [
            Account(self.strategies.parts[index], self.values.parts[index], zeros(k), zeros(k), self._totals[index])
            for index, k in enumerate(game.shape)
        ]
        for port, account in zip(self.ports, self.accounts, strict=True):
            port.strategy = port.played = cast(Slot, account.strategy)
            port.payoffs = zeros(len(account.values)) if game.noise else account.values
        self.scoring = self.score()
        errors = {
            index: self._add_noise(index) for index, needs in enumerate(request.needs) if game.noise and needs & _NOISY
        }
        self.settling += self.scoring.in_order()
        self._summarise_gains()
        if self.sampled:
            self._settle_samples(errors)
        if not request.metrics.isdisjoint({"swap_regret", "ce_gap"}):
            self._track_swaps()

    @abstractmethod
    def per_action(self) -> PerAction:
        """New slots, laid out as the other methods need them."""

    @abstractmethod
    def valuing(self, strategies: PerAction, out: PerAction) -> list[Step]:
        """The steps that write each action's expected payoff against these strategies, in the standard range."""

    @abstractmethod
    def score(self) -> Steps:
        """The steps that write the accounts' values and `credit` them."""

    @abstractmethod
    def paying(self, draw: Draw) -> list[Step]:
        """The steps that `pay` every seat, and write `true_payoffs` for those that need them."""

    def _add_noise(self, index: int) -> Any:
        values, random = self.values.parts[index], stream(f"seat {index} noise")
        errors, seen = zeros(len(values)), self.ports[index].payoffs
        self.scoring.own[index].append(Call(_blur, values, self.game.noise, self.scale, random, errors, seen))
        return errors

    def _summarise_gains(self) -> None:
        averages, values = self.per_action(), self.per_action()
        gains = self.ledger["gains"] = zeros(len(self.ports), 2)
        self.summary += [
            Call(_average, account.plays, out) for account, out in zip(self.accounts, averages.parts, strict=True)
        ]
        self.summary += self.valuing(averages, values)
        for index, account in enumerate(self.accounts):
            self.summary.append(Call(_best_gains, account, averages.parts[index], values.parts[index], gains[index]))
            self.ledger[f"regrets {index}"] = cast(Slot, account.regrets)

    def _settle_samples(self, errors: Mapping[int, Any]) -> None:
        actions, rewards, earnings, luck = (zeros(len(self.ports)) for _ in range(4))
        draw = Draw(actions, rewards, earnings, self._totals)
        self.settling += self.paying(draw)
        for index, (port, needs) in enumerate(zip(self.ports, self.request.needs, strict=True)):
            port.submitted = port.action = actions[index]
            port.reward, port.earned = rewards[index], earnings[index]
            if index in errors:
                self.settling.append(Call(_blur_pay, draw, index, port.strategy, errors[index], self.scale))
            if "probability" in needs:
                self.settling.append(port.weigh_action())
            if "opponent_actions" in needs:
                self.settling.append(Call(_leave_out, actions, index, port.opponent_actions))
            if "realised_regret" in self.request.metrics:
                self.ledger["luck"] = luck
                self.settling.append(Call(_add_luck, self.accounts[index], port.action.value, luck[index]))

    def _track_swaps(self) -> None:
        if (pairs := sum(count**2 for count in self.game.shape)) > MAX_SWAPS:
            raise ValueError(
                f"swap regret keeps a number for each pair of a seat's actions, {pairs:,} in {self.game}, "
                f"and the limit is {MAX_SWAPS:,}"
            )
        sums = self.ledger["swaps"] = zeros(len(self.ports))
        for index, (strategy, values, *_) in enumerate(self.accounts):
            swaps = zeros(len(values), len(values))
            self.settling.append(Call(_add_swaps, strategy, values, swaps))
            self.summary.append(Call(_sum_best_swaps, swaps, sums[index]))

    def regret(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> Numbers:
        best = [ledger[f"regrets {index}"].max(axis=-1, keepdims=True) for index in range(len(self.ports))]
        return ledger["scale"][..., UNIT, None] * np.concatenate(best, axis=-1)

    def measure(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> dict[str, Numbers]:
        seats, elapsed = len(self.ports), rounds[:, None]
        offset, unit = ledger["scale"][..., OFFSET, None], ledger["scale"][..., UNIT, None]

        def in_every_seat(values: Numbers) -> Numbers:
            return values[..., None].repeat(seats, axis=-1)

        regret = self.regret(ledger, rounds)
        mean_payoff = offset + unit * (ledger["totals"][..., _TOTAL] / elapsed)
        measures = {
            "regret": regret,
            "peak_regret": unit * ledger["totals"][..., _PEAK],
            "mean_payoff": mean_payoff,
            "welfare": in_every_seat(mean_payoff.sum(axis=-1)),
            "cce_gap": in_every_seat((regret / elapsed).max(axis=-1, initial=0)),
            "nash_conv": in_every_seat((unit * ledger["gains"][..., 0]).sum(axis=-1)),
            "average_nash_conv": in_every_seat((unit * ledger["gains"][..., 1]).sum(axis=-1)),
        }
        if "swaps" in ledger:
            swap_regret = unit * ledger["swaps"]
            measures |= {"swap_regret": swap_regret, "ce_gap": in_every_seat((swap_regret / elapsed).max(axis=-1))}
        if "luck" in ledger:
            measures["realised_regret"] = regret - unit * ledger["luck"]
        return measures

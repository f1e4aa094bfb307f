"""The game itself, as in chapter 37 of Lattimore and Szepesvári's "Bandit Algorithms"."""

from collections.abc import Sequence
from typing import Any

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import Step
from fair_envs.games.game import Game, Request, Scale, pinned_range, range_summary
from fair_envs.games.partial_monitoring.classification import Classification, classify
from fair_envs.games.partial_monitoring.explanation import explain
from fair_envs.games.partial_monitoring.matrices import Codes, Loss, Plain, aligned, read_feedback, read_loss
from fair_envs.games.partial_monitoring.rules import REWARDS, PartialMonitoringRules, rebuilt_earnings
from fair_envs.seats.fields import ALWAYS
from fair_envs.seats.port import Port
from fair_envs.seats.seat import Seat


class PartialMonitoringGame(Game):
    """A repeated game in which the learner knows both matrices, but sees only a symbol in place of its loss.

    Each round the learner picks an action a and the adversary an outcome i. The learner loses loss[a][i] and
    sees feedback[a][i]. The adversary sees both moves and earns the loss. `regret` is external regret: what a
    seat's strategies lost against its best fixed action in hindsight.

    Args:
        loss: Shaped (actions, outcomes). Integers, fractions and strings such as "1/3" are exact; one float makes
            all entries floats. If any lies outside [0, 1], agents see them mapped onto that range.
        feedback: Strings or numbers, shaped like `loss`. Agents see a symbol as its index in `alphabet`.
        reward: What the learner is paid each round. "estimated" is minus the loss expected given the symbols so
            far. "exploring" forgets old symbols, and adds a bonus for an action that has long gone unplayed.
            "delayed" is 0. In those three the last round settles the difference. "true" gives the loss away.
        payoff_range: The least and the most loss, which agents are to see as 0 and 1.
        tolerance: The margin within which `classify` counts losses as equal. By default 0 for an exact loss, and
            for floats 1e-9 of the losses' spread, plus their rounding.
        players: Names for the two players.
        action_names: Names for the actions, and names for the outcomes. By default a data frame's labels.
        name: The game's name in printouts.

    Attributes:
        loss: The loss as floats. `standard_loss` is what agents see, in [0, 1]: (loss - offset) / unit.
        alphabet: The distinct symbols: numbers in order, then strings.
        symbols: The index in `alphabet` of each entry of `feedback`.
    """

    family = "partial_monitoring"
    regret_name = "external regret"

    loss: Numbers
    standard_loss: Numbers
    feedback: Plain
    alphabet: tuple[Any, ...]
    symbols: Codes
    reward: str
    payoff_range: tuple[float, float] | None
    offset: float
    tolerance: float | None
    _given: Loss

    def __init__(
        self,
        loss: Any,
        feedback: Any,
        reward: str = "estimated",
        *,
        payoff_range: tuple[float, float] | None = None,
        tolerance: float | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        given = read_loss(loss)
        floats = given.floats
        feedback, labels = aligned(loss, feedback)
        shown, alphabet, symbols = read_feedback(feedback, floats.shape)
        pinned = pinned_range(payoff_range, floats.min(), floats.max())
        (offset, unit), standard = given.standard(pinned)
        self.keep(
            _given=given,
            loss=floats,
            standard_loss=standard,
            payoff_range=pinned,
            feedback=shown,
            alphabet=alphabet,
            symbols=symbols,
            reward=checks.one_of("reward", reward, REWARDS),
            tolerance=None if tolerance is None else checks.real("tolerance", tolerance, 0),
            players=checks.labels("players", ("learner", "adversary") if players is None else players, 2),
            action_names=checks.action_labels(labels if action_names is None else action_names, floats.shape),
            name=name,
            shape=floats.shape,
            offset=offset,
            unit=unit,
        )

    @property
    def is_exact(self) -> bool:
        """Whether the loss was given without floats."""
        return self._given.is_exact

    def classify(self) -> Classification:
        """Which of the four classes the game is in, with its geometry and the evidence."""
        return classify(self.seat())

    def explain(self) -> str:
        """The classification in plain words."""
        return explain(self)

    def arguments(self) -> dict[str, Any]:
        matrices = {"loss": self._given.given, "feedback": self.feedback}
        return super().arguments() | {name: [list(row) for row in rows] for name, rows in matrices.items()}

    def seat(self, index: int = 0, horizon: int | None = None) -> Seat:
        learner = {"symbol", "earned", *(["reward"] if self.reward == "true" else [])}
        return Seat(
            checks.whole("seat", index, 0, 1),
            shape=self.shape,
            horizon=horizon,
            loss=self.standard_loss,
            symbols=self.symbols,
            given_loss=self._given.given,
            tolerance=self.tolerance,
            unit=self.unit,
            reveals=ALWAYS | ({"reward", "opponent_actions", "payoffs"} if index else learner),
            family=self.family,
            action_names=self.action_names[index],
        )

    def secrets(self, index: int) -> frozenset[str]:
        """Only the adversary has any: in the learner's seat they would give the outcome away."""
        return frozenset({"true_payoffs", "current_payoffs"} if index else ())

    def rules(self, request: Request) -> PartialMonitoringRules:
        return PartialMonitoringRules(self, request)

    def rebuild_earned(self, port: Port) -> list[Step] | None:
        """The steps that work out what a seat was paid from its observation, in any round but the last."""
        return rebuilt_earnings(self, port)

    def info(self) -> dict[str, Any]:
        return {"reward_mode": self.reward}

    def _summary(self) -> list[str]:
        return [f"reward={self.reward}", *range_summary(Scale(self.offset, self.unit), 0, 1)]

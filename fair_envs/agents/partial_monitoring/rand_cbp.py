"""RandCBP: CBP with confidence widths that are drawn afresh each round, for i.i.d. outcomes.

After Heuillet, Ahmad and Durand (ICML 2024); we followed the first author's implementation, not the paper.
CBP's z = sqrt(alpha ln t) becomes one of some evenly spaced points from 0 to that value. The top point has a small
fixed probability, and the others share the rest in proportion to exp(-z^2 / 2). One z serves all pairs.

Guarantee (the paper's, from memory): CBP's rates, in expectation.
"""

import math
from typing import NamedTuple

from fair_envs.agents.partial_monitoring.cbp import CBP, CBPState, choice
from fair_envs.kit import Classification, Numbers, Seat, Turn, checks, exp, log, one_hot, sample, uniform, zeros


class RandCBPState(NamedTuple):
    top_probability: float
    cbp: CBPState
    weights: Numbers  # scratch: of each point but the top one

    def strategy(self, turn: Turn, out: Numbers) -> None:
        confidence = self.cbp.alpha * log(turn.t)
        z = math.sqrt(confidence)
        if uniform(turn.random) >= self.top_probability:
            spacing = z / len(self.weights)
            for k in range(len(self.weights)):
                self.weights[k] = exp(-0.5 * (k * spacing) * (k * spacing))
            z = spacing * sample(self.weights, turn.random)
        one_hot(choice(self.cbp, z, confidence * turn.t * turn.t), out)

    def update(self, turn: Turn) -> None:
        self.cbp.update(turn)


class RandCBP(CBP):
    """CBP with randomised confidence bounds, which explores less.

    Args:
        alpha: The factor in the widest width.
        points: How many widths there are to draw from.
        top_probability: The probability of the widest.
    """

    guarantee = CBP.guarantee

    def __init__(self, alpha: float = 1.01, points: int = 20, top_probability: float = 1e-6) -> None:
        super().__init__(alpha)
        self.points = checks.whole("points", points, 2, 10_000)
        self.top_probability = checks.real("top_probability", top_probability, 0, 1)

    def learning_state(self, seat: Seat, verdict: Classification) -> RandCBPState:
        return RandCBPState(self.top_probability, super().learning_state(seat, verdict), zeros(self.points - 1))

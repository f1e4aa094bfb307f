"""RandCBP: CBP with confidence widths that are drawn afresh each round, for i.i.d. outcomes.

After Heuillet, Ahmad and Durand (ICML 2024); we followed the first author's implementation (revision 9e76587 of
partial-monitoring-algos), not the paper. In place of CBP's z = sqrt(alpha ln t), each pair of neighbours draws its
own from evenly spaced points, which start at 0 and stop one step short of that. The top point has a small fixed
probability, and the others share the rest in proportion to exp(-z^2 / 2).

Guarantee (the paper's, from memory): CBP's rates, in expectation.
"""

from typing import NamedTuple

from fair_envs.agents.partial_monitoring.cbp import CBP, CBPState, choice
from fair_envs.kit import Classification, Numbers, Seat, Turn, checks, exp, one_hot, uniform, zeros


class RandCBPState(NamedTuple):
    top_probability: float
    cbp: CBPState
    weights: Numbers  # scratch: of each point but the top one, added up from 0

    def strategy(self, turn: Turn, out: Numbers) -> None:
        self.weights[0] = 0.0  # they are worked out only if the round needs them
        one_hot(choice(self.cbp, self, turn), out)

    def clears(self, estimate: float, spread: float, z: float, random: Numbers) -> bool:
        """Whether a point drawn for this pair is among those whose width the estimate reaches."""
        weights, top = self.weights, len(self.weights)
        spacing = z / (top + 1)
        reach = estimate / (spacing * spread)
        if reach >= top:
            return True
        if weights[0] == 0:
            for k in range(top):
                weights[k] = exp(-0.5 * (k * spacing) * (k * spacing))
            for k in range(1, top):
                weights[k] += weights[k - 1]
        return uniform(random) * weights[top - 1] < (1 - self.top_probability) * weights[int(reach)]

    def update(self, turn: Turn) -> None:
        self.cbp.update(turn)


class RandCBP(CBP):
    """CBP with randomised confidence bounds, which explores less.

    Args:
        alpha: As in CBP.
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

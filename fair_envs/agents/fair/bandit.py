"""What learners that see only their own reward have in common.

Floors cost their bounds nothing; the derivation is ours. Let alpha be the sum of the learner's floors, l its actions'
mean losses in a round, and the estimate the observed loss over p_i + gamma for the executed action, else 0. Nash regret
is at most (1 - alpha) times the sum of <x - x*, l>, for the optimal x*. Since x_i / p_i <= 1 / (1 - alpha), the usual
bounds for following the regularised leader grow by at most the factor that (1 - alpha) then removes:

                 penalty                   a round's variance          a round's bias          total, times 1 - alpha
    Exp3-IX      ln m / eta_T              eta m / (2 (1 - alpha))     gamma m / (1 - alpha)   3 sqrt(m T ln m)
    Tsallis-INF  2 sqrt(T) (sqrt(m) - 1)   sqrt(m / t) / (1 - alpha)   0                       4 sqrt(m T)

Steps c times as long divide the penalty by c, and multiply the variance and the bias by c.
"""

from fair_envs.agents.parts import LeaderAgent
from fair_envs.kit import Bound, Game, Numbers, Seat


class BanditLearner(LeaderAgent):
    needs = ("action", "probability", "reward")

    @staticmethod
    def nash_bound(game: Game, seat: Seat, values: Numbers) -> Bound | None:
        """A bound against each fixed action, proved for rewards in [0, 1], where it bounds the mean `regret` too."""
        return Bound(values, in_expectation=True) if game.family == "fair_zero_sum" and not seat.noise_reach else None

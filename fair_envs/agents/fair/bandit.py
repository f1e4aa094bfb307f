"""What learners that see only their own reward have in common."""

from fair_envs.agents.parts import LeaderAgent
from fair_envs.kit import Bound, Game, Numbers, Seat


class BanditLearner(LeaderAgent):
    needs = ("action", "probability", "reward")

    @staticmethod
    def nash_bound(game: Game, seat: Seat, values: Numbers) -> Bound | None:
        """A bound against each fixed action, proved for rewards in [0, 1], where it bounds the mean `regret` too."""
        return Bound(values, in_expectation=True) if game.family == "fair_zero_sum" and not seat.noise_reach else None

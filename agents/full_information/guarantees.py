"""Where a bound that is proved for exact payoff vectors may be drawn."""

from fair_envs.engine.agent import Bound
from fair_envs.engine.game import Game
from fair_envs.engine.numerics import Numbers


def regret_bound(game: Game, values: Numbers, *also: str) -> Bound | None:
    """A bound on external regret that never falls, so that it covers the running peak too.

    Other families measure something else: the worst group's regret, or regret against strategies that the
    learner sees only samples of.
    """
    return Bound(values, ("regret", "peak_regret", *also)) if game.family == "full_information" else None

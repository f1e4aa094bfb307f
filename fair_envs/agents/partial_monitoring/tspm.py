"""TSPM: Thompson sampling for partial monitoring, with a posterior over the outcome distribution u.

After Tsuchiya, Honda and Sugiyama (NeurIPS 2020); we followed Maxime Heuillet's implementation, not the paper.

    draw u from the posterior, and play the action of least expected loss under u

Ours: they draw by rejection from a Gaussian, which from about five outcomes seldom lands in the simplex. We make one
sweep a round of a Markov chain whose limit is the same distribution; posterior.py has it.

No guarantee is claimed: the paper's covers a linearised game. It plays only Pareto actions, so it cannot learn a game
that needs the others' symbols.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import Monitor, filled_in, least
from fair_envs.agents.partial_monitoring.posterior import Posterior, prior
from fair_envs.kit import Classification, Codes, Numbers, Seat, Turn, checks, one_hot, views_of, weighted_rows, zeros


class TSPMState(NamedTuple):
    pareto: Codes
    losses: Numbers  # [outcome, Pareto action]
    posterior: Posterior
    capped: Numbers  # in how many rounds a move ran out of attempts
    expected: Numbers  # scratch

    def strategy(self, turn: Turn, out: Numbers) -> None:
        self.posterior.prepare()
        self.capped[0] += self.posterior.sweep(turn.random)
        weighted_rows(self.posterior.u, self.losses, self.expected)
        one_hot(self.pareto[least(self.expected)], out)

    def update(self, turn: Turn) -> None:
        self.posterior.observe(turn)


class TSPM(Monitor):
    """Thompson sampling for partial monitoring with i.i.d. outcomes.

    Args:
        rejection: The paper's R. 1 samples the exact posterior, and 0 its Gaussian approximation on the simplex.
        precision: The Gaussian prior's.
        attempts: The most points that a move of the chain tries. Each miss about halves its interval, so few are used.
    """

    state_version = 2

    def __init__(self, rejection: float = 1.0, precision: float = 0.001, attempts: int = 1000) -> None:
        self.rejection = checks.real("rejection", rejection, 0, 1)
        self.precision = checks.real("precision", precision, 0, 1e100)
        self.attempts = checks.whole("attempts", attempts, most=10**6)

    def learning_state(self, seat: Seat, verdict: Classification) -> TSPMState:
        pareto = np.array(verdict.pareto)
        posterior = prior(verdict.symbols, self.rejection, self.precision, self.attempts)
        losses = np.ascontiguousarray(verdict.cells.floats[pareto].T)
        return TSPMState(pareto, losses, posterior, zeros(1), zeros(len(pareto)))

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        """Version 1 drew by rejection. Its counts are all that it had learnt, and the chain starts at their mode."""
        if "state.posterior.counts" not in saved:  # the game is trivial
            return self, saved
        plays = np.add.reduceat(saved["state.posterior.counts"], views_of(seat.symbols).starts[:-1])
        return self, filled_in(self, seat, saved) | {"state.posterior.plays": plays}

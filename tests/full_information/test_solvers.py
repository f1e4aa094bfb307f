"""The learners that solve for their strategy, against a direct search of their objectives."""

import math

import numpy as np
import pytest
from scipy import optimize, special

from fair_envs import Seat, agents, registry
from fair_envs.engine.memory import Memory, common, zeros
from fair_envs.engine.routine import Call, Routine, slots_in
from fair_envs.seats.port import Port
from tests.plain import full_information as plain


def best_lam(objective):
    """The maximiser in (0, 1], searched on the scale of log odds."""
    found = optimize.minimize_scalar(
        lambda odds: -objective(special.expit(odds)), bounds=(-35, 35), options={"xatol": 1e-10}
    )
    return special.expit(found.x)


def hoods_choice(th):
    level = 4 + math.log(3) + math.log(3) ** 2 / 4

    def objective(lam):
        heat = lam + math.sqrt(lam)
        return heat * special.logsumexp(lam * th / heat) + 3 * level * math.sqrt(lam * (1 - lam))

    return special.softmax(th / (1 + best_lam(objective) ** -0.5))


def echos_choice(th):
    offset = 2 * (math.log(3) ** 2 + 2 * math.log(3) + 2) + 3
    lam = best_lam(lambda lam: math.sqrt(lam) * (special.logsumexp(math.sqrt(lam) * th) + offset) + math.sqrt(1 - lam))
    return special.softmax(math.sqrt(lam) * th)


def cautious_choice(th):
    alpha = 2 + 2 * math.log(3) + 70 * math.log(3) ** 2
    return special.softmax(th * best_lam(lambda lam: special.logsumexp(lam * th) + (alpha - 1) * math.log(lam)))


def lrls_choice(th):
    def best_x(lam):
        gaps = lam * (th.max() - th)
        return 1 / (gaps + optimize.brentq(lambda z: (1 / (gaps + z)).sum() - 1, 0.5, 4, xtol=1e-14))

    return best_x(best_lam(lambda lam: lam * th @ best_x(lam) + 4 * math.log(lam) + np.log(best_x(lam)).sum()))


def choices(agent, scores):
    """The agent's strategy for each row of scores in turn, so that its solver starts from the row before."""
    seat = Seat(shape=(scores.shape[1],) * 2, payoff_range=(-1, 1))
    state, out = agent.initial_state(seat), zeros(seat.actions)
    call = Call(type(state).strategy, state, Port(seat, common(1)).turn(agent.needs), out)
    memory = Memory(slots_in(call), 1, 1)
    memory.restart()
    for row in scores:
        leader = getattr(state, "leader", state)
        memory.write(leader.scores.s, row / leader.step.eta)
        Routine(memory, [call]).once()
        yield memory.read(out)[0]


@pytest.mark.parametrize(
    "name, choice",
    [
        ("hood", hoods_choice),
        ("echo", echos_choice),
        ("cautious_optimism", cautious_choice),
        ("lrl_oftrl", lrls_choice),
    ],
)
def test_a_solver_finds_the_maximiser_wherever_it_starts(name, choice):
    rng = np.random.default_rng(0)
    levels = rng.choice([-1, -1, 1], (80, 1)) * 10 ** rng.uniform(-1, 4, (80, 1))
    scores = levels + rng.normal(size=(80, 3)) * np.where(levels < 0, 1 - levels / 30, 1)
    found = list(choices(registry.agent_class(name)(), scores))
    np.testing.assert_allclose(found, [choice(th) for th in scores], rtol=0, atol=2e-6)


def test_hoods_choice_matches_forty_digit_arithmetic():
    (three,) = choices(agents.HOOD(), np.array([[1.0, 0, -2]]))
    np.testing.assert_allclose(three, [0.518269924435, 0.337986848498, 0.143743227067], rtol=0, atol=1e-12)
    found = [x[0] for x in choices(agents.HOOD(), np.array([[1e6, 1e6 - 1], [-1e6, -1.1e6], [0, 0]]))]
    np.testing.assert_allclose(found, [0.622459331200, 0.674758357169, 0.5], rtol=0, atol=1e-12)


@pytest.mark.parametrize("count", [2, 40])
@pytest.mark.parametrize("name", ["hood", "echo", "cautious_optimism", "lrl_oftrl"])
def test_solvers_match_plain_numpy_on_scores_of_any_size(name, count):
    rng = np.random.default_rng(count)
    levels = rng.choice([-1, 1], (300, 1)) * 10 ** rng.uniform(-2, 9, (300, 1))
    scores = np.round(levels + rng.normal(size=(300, count)) * np.abs(levels) ** rng.random((300, 1)), 3)
    theirs = plain.AGENTS[name](eta=1.0)
    theirs.start(Seat(shape=(count, count)))
    for theirs.y, x in zip(scores, choices(registry.agent_class(name)(), scores), strict=True):
        np.testing.assert_allclose(x, theirs.strategy(None), rtol=0, atol=1e-6)

import numpy as np
import pytest

from fair_envs import PartialMonitoringGame, load_game, play
from fair_envs.agents.partial_monitoring.exo import problem_of
from fair_envs.agents.partial_monitoring.exo_plan import blank_plan, price
from fair_envs.agents.partial_monitoring.exo_solver import solve, solver_for
from fair_envs.opponents import NearBoundary, Switching

SPAM = [load_game("spam", cost=cost) for cost in ("1/3", "1/2", "0.7")]
GAMES = [*SPAM, *map(load_game, ("apple_tasting", "label_efficient", "dynamic_pricing"))]
#: The program's optimum at uniform q for each of GAMES, from an exponential-cone solver.
OPTIMA = {
    0.1: [-0.102517, 0.012495, 0.099665, 0.024928, 0.156782, 0.016082],
    0.01: [-0.110247, 0.001250, 0.031612, 0.002500, 0.049958, 0.001597],
}


def arrays(slots):
    """Kernels are Python functions too, given arrays in place of slots."""
    return slots._make(np.zeros(slot.shape) for slot in slots)


def solved(problem, eta, q):
    (plan, pricing), sensitivity = map(arrays, blank_plan(problem)), np.zeros((len(q), len(problem.losses)))
    solve(problem, eta, q, 1e-7, arrays(solver_for(problem)), plan, sensitivity)
    price(problem, eta, q, plan, pricing)
    return plan.biases.max(), plan, sensitivity


@pytest.mark.parametrize("eta", OPTIMA)
def test_the_solver_finds_the_reference_optima(eta):
    problems = [problem_of(game.classify()) for game in GAMES]
    values = [solved(each, eta, np.full(len(each.pareto), 1 / len(each.pareto)))[0] for each in problems]
    assert values == pytest.approx(OPTIMA[eta], abs=2e-6)


def test_the_sensitivity_predicts_the_next_plan():
    problem, q, change = problem_of(load_game("label_efficient").classify()), np.array([0.3, 0.7]), [7e-4, -7e-4]
    (_, plan, sensitivity), (_, following, _) = (solved(problem, 0.05, each) for each in (q, q + change))
    np.testing.assert_allclose(following.p - plan.p, change / q @ sensitivity, rtol=0.05)


@pytest.mark.parametrize("title", ["spam", "label_efficient", "exhibit4"])
def test_any_plans_value_bounds_the_regret_that_the_weights_do_not_absorb(title):
    problem, rng, eta = problem_of(load_game(title).classify()), np.random.default_rng(0), 0.3
    plan, pricing = map(arrays, blank_plan(problem))
    for _ in range(20):
        q, plan.p[:] = rng.dirichlet(np.ones(len(problem.pareto))), rng.dirichlet(np.ones(len(plan.p)) * 5)
        plan.estimates[:] = rng.normal(size=plan.estimates.shape) / 3
        value = price(problem, eta, q, plan, pricing)
        weights = q * np.exp(-eta * (plan.estimates[problem.signals] / plan.p[:, None, None] - plan.biases))
        absorbed = np.tensordot(plan.p, np.log(weights / weights.sum(axis=2, keepdims=True) / q), 1) / eta
        assert ((plan.p @ problem.losses - problem.losses[problem.pareto]).T - absorbed).max() <= value + 1e-12


#: Against the worst of many opponents in 10,000 rounds, an independent implementation had this regret and certificate.
@pytest.mark.parametrize("game, regret, certificate", [(GAMES[1], 80, 83), (GAMES[3], 107, 116), (GAMES[4], 404, 494)])
def test_regret_stays_under_the_certificate_on_average(game, regret, certificate):
    for adversary in (NearBoundary(2), NearBoundary(4), Switching()):
        result = play(game, ["exo", adversary], 10_000, runs=16)
        found, bound = result.values(), result.values("certificate")
        assert ((found - bound).mean(axis=0) <= (found - bound).std(axis=0) * 3 / 4).all()  # three standard errors
        assert found[:, -1].mean() < 1.2 * regret and bound[:, -1].mean() < 1.1 * certificate


def test_the_certificate_is_in_the_users_units():
    game = load_game("apple_tasting")
    scaled = PartialMonitoringGame(game.loss * 64 + [5, -9], game.feedback, payoff_range=(-100, 100))
    ours, theirs = (play(each, ["exo", "zipf"], 100).metrics["certificate"] for each in (scaled, game))
    np.testing.assert_allclose(ours, 64 * theirs)
    assert not play("trivial", ["exo", "zipf"], 10).values("certificate").any()

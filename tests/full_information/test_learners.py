"""Every learner against a plain NumPy version and its guarantee."""

import math

import numpy as np
import pytest

from fair_envs import Feedback, FullInformationGame, Seat, agents, load_game, play, registry
from fair_envs.opponents import BestResponse
from tests.plain import full_information as plain

NAMES = sorted(plain.AGENTS)
every_learner = pytest.mark.parametrize("name", NAMES)
UNEVEN = load_game("random_general_sum", actions=[2, 5, 3], seed=4)


def test_every_learner_has_a_plain_version():
    learners = {getattr(agents.full_information, name) for name in agents.full_information.__all__}
    assert learners == {registry.agent_class(name) for name in NAMES}


def assert_plays_alike(game, ours, theirs, rounds):
    result = play(game, ours, rounds)
    np.testing.assert_allclose(result.regret[0, -1], plain.loop(game, theirs, rounds, None), rtol=0, atol=1e-8)
    for strategies, player in zip(result.strategies, theirs, strict=True):
        np.testing.assert_allclose(strategies[0, -1], player.x, rtol=0, atol=1e-9)


@every_learner
@pytest.mark.parametrize("actions", [(2, 5, 3), (37, 18), (3, 2, 2, 4, 2)], ids=str)
def test_self_play_matches_plain_numpy(name, actions):
    game = load_game("random_zero_sum", actions=actions, seed=1)
    assert_plays_alike(game, name, [plain.AGENTS[name]() for _ in actions], 80)


def test_all_learners_share_one_game():
    game = load_game("random_general_sum", players=len(NAMES), actions=2)
    assert_plays_alike(game, NAMES, [plain.AGENTS[name]() for name in NAMES], 40)


@pytest.mark.parametrize(
    "agent, rounds, peaks",
    [
        (agents.HOOD(0.1), 1e5, (11.1, 24.3)),
        (agents.HOOD(1), 1e5, (0.87, 1.42)),
        (agents.OptimisticHedge(), 1e5, (1.74, 3.47)),
        (agents.ECHO(), 1e5, (4.61, 9.83)),
        (agents.CautiousOptimism(), 1e6, (23.8, 53.5)),
        (agents.LRLOFTRL(), 1e6, (283, 3671)),
        (agents.PredictiveRegretMatchingPlus(), 1e5, (1.82, 1.56)),
    ],
    ids=str,
)
def test_peak_regret_matches_a_separate_implementations(agent, rounds, peaks):
    results = [play(game, agent, rounds) for game in ("tilted_pennies", "tilted_shapley")]
    assert [result.metrics["peak_regret"].max() for result in results] == pytest.approx(peaks, rel=0.007)


@pytest.mark.parametrize(
    "agent",
    [
        *(agents.Hedge(), agents.Hedge(anytime=False), agents.Hedge(0.05), agents.BlumMansour()),
        *(agents.RegretMatching(), agents.RegretMatchingPlus(), agents.HOOD(0.5)),
    ],
    ids=str,
)
def test_bounds_hold_against_a_best_response(agent):
    result = play([load_game("random_zero_sum", actions=4, seed=s) for s in range(16)], [agent, BestResponse()], 5000)
    assert (result.values("peak_regret") <= result.bound("peak_regret").values).all()


@pytest.mark.parametrize(
    "agent, bound",
    [
        (agents.RegretMatching(), 2 * math.sqrt(300)),
        (agents.RegretMatchingPlus(), 2 * math.sqrt(300)),
        (agents.Hedge(), 3 * math.sqrt(50 * math.log(3))),
        (agents.Hedge(anytime=False), math.sqrt(200 * math.log(3))),
        (agents.Hedge(0.5), 2 * math.log(3) + 25),
        (agents.BlumMansour(), 5 * math.sqrt(50 * math.log(3))),
        (agents.HOOD(0.5), 6 * (4 + math.log(3) + math.log(3) ** 2 / 4) + 2 + 3 * math.sqrt(50 * math.log(3))),
    ],
    ids=str,
)
def test_a_bound_is_the_stated_one_for_three_actions_and_a_hundred_rounds(agent, bound):
    game = load_game("random_general_sum", actions=3)
    assert agent.bound(game, game.seat(0, 100), [BestResponse()], np.array([100.0])).values == pytest.approx([bound])


def test_fictitious_play_has_linear_regret_against_a_best_response():
    assert play("pennies", [agents.FictitiousPlay(), BestResponse()], 5000).regret[0, -1, 0] > 4900


def test_hedge_with_a_known_horizon_uses_the_best_fixed_step():
    tuned, fixed = agents.Hedge(anytime=False), agents.Hedge(math.sqrt(2 * math.log(3) / 500))
    np.testing.assert_allclose(*(play("tilted_shapley", agent, 500).regret for agent in (tuned, fixed)), atol=1e-11)
    with pytest.raises(ValueError, match="horizon"):
        tuned.learner(Seat(actions=3))


@pytest.mark.parametrize("base", [name for name in NAMES if name != "blum_mansour"])
def test_blum_mansour_plays_the_fixed_point_of_any_learners_copies(base):
    seat, ours = Seat(shape=(3, 3), payoff_range=(-1, 1)), agents.BlumMansour(base)
    copies = [plain.AGENTS[base]() for _ in range(3)]
    for learner in (ours, *copies):
        learner.start(seat)
    for t, payoffs in enumerate(np.random.default_rng(0).uniform(-1, 1, (60, 3)), 1):
        x = ours.strategy(None)
        np.testing.assert_allclose(x @ [each.strategy(None) for each in copies], x, rtol=0, atol=1e-9)
        ours.update(Feedback(t=t, payoffs=payoffs))
        for share, each in zip(x, copies, strict=True):
            each.update(Feedback(t=t, payoffs=share * payoffs))


def test_only_blum_mansour_reaches_correlated_equilibrium_in_shapleys_game():
    swapper, hood = (play("tilted_shapley", name, 2e5, metrics="swap_regret") for name in ("blum_mansour", "hood"))
    assert (swapper.values("swap_regret") <= swapper.bound("swap_regret").values).all()
    assert swapper.values("ce_gap")[0, -1] < 0.002 and hood.values("ce_gap")[0, -1] > 0.05


@every_learner
@pytest.mark.parametrize("actions", [(2, 5), (1, 3), (3, 1, 2), (4,)], ids=str)
def test_every_learner_finds_the_best_action_in_each_seat(name, actions):
    game = load_game("random_general_sum", actions=actions, seed=3)
    settings = {"hood": {"eta": 0.5}, "lrl_oftrl": {"eta": 0.5}, "magnetic_mirror_descent": {"tau": 0}}
    agent = registry.agent_class(name)(**settings.get(name, {}))
    for seat in range(len(actions)):
        result = play(game, [agent if index == seat else "uniform" for index in range(len(actions))], 20_000)
        values = game.action_values([np.full(count, 1 / count) for count in actions])[seat]
        assert result.strategies[seat][0, -1, values.argmax()] > 0.95
        assert result.regret[0, -1, seat] <= 0.1 * 20_000 * np.ptp(values)


@every_learner
def test_huge_payoffs_change_only_the_units(name):
    unit = FullInformationGame(np.interp(UNEVEN.payoffs, [UNEVEN.payoffs.min(), UNEVEN.payoffs.max()], [-1, 1]))
    small, huge = (
        play(game, name, 100, metrics="swap_regret") for game in (unit, unit.replace(payoffs=1e6 * unit.payoffs + 3e6))
    )
    np.testing.assert_allclose(np.dstack(huge.strategies), np.dstack(small.strategies), rtol=0, atol=1e-9)
    offsets = {"mean_payoff": 3e6, "welfare": 9e6}
    for metric, values in small.metrics.items():
        np.testing.assert_allclose(huge.metrics[metric], 1e6 * values + offsets.get(metric, 0), rtol=0, atol=1e-3)


@every_learner
@pytest.mark.parametrize("actions", [(2, 5, 3), (37, 18)], ids=str)
def test_a_run_has_the_same_bits_alone_and_beside_other_games(name, actions):
    games = [load_game("random_general_sum", actions=actions, seed=seed) for seed in range(16)]
    kind = registry.agent_class(name)
    agent = kind(3.0) if hasattr(kind(), "eta") else kind()  # a large step makes the solvers' iterations differ
    together = play(games, agent, 400)
    for run in (0, 9):
        alone = play(games[run], agent, 400)
        np.testing.assert_equal(alone.metrics, {metric: x[run, None] for metric, x in together.metrics.items()})


@pytest.mark.parametrize("eta", [0, -1, math.nan, math.inf, "fast"])
@pytest.mark.parametrize("name", ["hood", "echo", "hedge", "optimistic_hedge", "lrl_oftrl", "cautious_optimism"])
def test_a_bad_step_is_refused(name, eta):
    with pytest.raises(ValueError, match="eta"):
        registry.agent_class(name)(eta=eta)


@pytest.mark.parametrize(
    "agent, pennies, random, swaps",
    [
        (agents.OptimisticGradient(), 0, 0, 261),
        (agents.BlumMansour("log_barrier"), 0, 0.27, 0.41),
        (agents.MagneticMirrorDescent(), 0.027, 0.16, 440),
    ],
    ids=str,
)
def test_last_strategies_and_swap_regret_match_a_separate_implementations(agent, pennies, random, swaps):
    games = ["tilted_pennies", load_game("random_zero_sum", players=2, actions=10, seed=0)]
    gaps = [play(game, agent, 1e4).values("nash_conv")[0, -1] for game in games]
    assert gaps == pytest.approx([pennies, random], rel=0.04, abs=1e-7)
    result = play("tilted_shapley", agent, 1e4, metrics="swap_regret")
    assert result.metrics["swap_regret"][0, -1].max() == pytest.approx(swaps, rel=0.02)


@every_learner
def test_the_first_strategy_is_the_initial_one_and_no_bound_is_claimed(name):
    for initial in ([0.9, 0.1], [0.05, 0.95], [0, 1]):  # with two of five actions, HOOD pads this seat
        result = play(UNEVEN, [registry.agent_class(name)(initial=initial), "uniform", "uniform"], 3)
        np.testing.assert_allclose(result.strategies[0][0, 0], initial, atol=1e-9)
        assert result.bound() is None


def test_hedge_takes_its_initial_strategy_as_a_prior():
    learner = agents.Hedge(0.5, initial=[0.2, 0.8]).learner(Seat(actions=2, payoff_range=(-1, 1)))
    learner.act()
    learner.observe(payoffs=[1, -1])
    learner.act()
    assert learner.strategy[0] / learner.strategy[1] == pytest.approx(0.25 * math.e)


def test_random_starts_find_both_pure_equilibria_of_chicken():
    result = play("chicken", agents.Hedge(0.5, initial="random"), 500, runs=3, first_run=1)
    more = play("chicken", agents.Hedge(0.5, initial="random"), 500, runs=32)
    np.testing.assert_array_equal(result.regret, more.regret[1:4])
    row, column = (strategies[:, -1, 0].round(3) for strategies in more.strategies)
    assert set(zip(row, column, strict=True)) == {(0, 1), (1, 0)}


def test_an_initial_strategy_that_does_not_fit_is_refused():
    with pytest.raises(ValueError, match="has 2 entries, and the seat has 3"):
        play("tilted_shapley", agents.RegretMatching(initial=[0.5, 0.5]), 1)
    for initial in ("uniform", [0.5, 0.6]):
        with pytest.raises(ValueError, match="initial"):
            agents.HOOD(initial=initial)


@every_learner
def test_live_learning_does_not_depend_on_the_payoffs_units(name):
    kind = registry.agent_class(name)
    agent = kind(30.0 if name == "hood" else 0.5) if hasattr(kind(), "eta") else kind()  # HOOD then switches
    learners = [agent.learner(Seat(actions=3, payoff_range=span)) for span in ((-1, 1), (200, 1224))]
    for losses in np.random.default_rng(0).random((12, 3)):
        for learner in learners:
            learner.act()
            learner.observe(losses=losses)
        np.testing.assert_allclose(*(learner.strategy for learner in learners), atol=1e-8)


def test_blum_mansour_refuses_a_bandit_base():
    with pytest.raises(ValueError, match="needs only 'payoffs'"):
        agents.BlumMansour("exp3_ix")

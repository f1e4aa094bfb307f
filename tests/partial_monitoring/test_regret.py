import pytest

from fair_envs import agents, load_game, play
from fair_envs.claims.partial_monitoring import regrets_at, worst_regrets
from fair_envs.opponents import Fixed, NearBoundary, Switching

SPAM = {cost: load_game("spam", cost=cost) for cost in ("1/3", "1/2", "0.7")}
APPLE = load_game("apple_tasting")
ROWS = [
    *((agents.NeighborhoodWatch2(), game) for game in (SPAM["1/3"], SPAM["1/2"], APPLE)),
    (agents.NeighborhoodWatch2(beta=0), SPAM["1/2"]),
    (agents.NeighborhoodWatch2(redistribute=False), SPAM["1/2"]),
    *((agents.RelExp3(), game) for game in (SPAM["1/3"], APPLE)),
    *((agents.ForcedExploration("uniform"), game) for game in (SPAM["0.7"], SPAM["1/3"], SPAM["1/2"], APPLE)),
    (agents.ForcedExploration(), SPAM["0.7"]),
]
#: Worst-opponent regret at 1e3, 1e4 and 1e5 rounds for each of ROWS, from an independent implementation
#: whose grid ends at 32 / sqrt(T).
REFERENCE = [
    (84, 271, 855),
    (154, 566, 1995),
    (76, 250, 824),
    (84, 271, 854),
    (273, 2565, 14160),
    (53, 110, 269),
    (56, 168, 554),
    (252, 1279, 6058),
    (238, 1319, 6454),
    (239, 1222, 5793),
    (191, 936, 4446),
    (145, 691, 3215),
]


@pytest.mark.parametrize("row, reference", list(zip(ROWS, REFERENCE, strict=True)), ids=str)
def test_worst_regret_is_near_the_reference(row, reference):
    agent, game = row
    is_noisy = isinstance(agent, agents.RelExp3)
    for rounds, expected in zip((1e3, 1e4) if is_noisy else (1e3, 1e4, 1e5), reference, strict=False):
        found = worst_regrets(game, agent, rounds, 128 if rounds < 1e5 else 32, 0, farthest=32).mean()
        assert found == pytest.approx(expected, rel=0.25 if is_noisy else 0.15)


def test_without_redistribute_regret_is_ten_times_higher():
    with_it = worst_regrets(SPAM["1/2"], agents.NeighborhoodWatch2(), 1e6, 16, 0, farthest=32).mean()
    without = regrets_at(SPAM["1/2"], agents.NeighborhoodWatch2(redistribute=False), 0, 1e6, 16, 0).mean()
    assert with_it == pytest.approx(6529, rel=0.15) and without > 10 * with_it


@pytest.mark.parametrize("name", ["cbp", "rand_cbp", "tspm", "ids"])
@pytest.mark.parametrize("chance", [0.1, 0.9])
def test_stochastic_learners_have_a_tenth_of_uniform_regret(name, chance):
    uniform = 1e5 * ((0.1 + 0.9 + 1 / 3) / 3 - 0.1)
    assert regrets_at(SPAM["1/3"], name, chance, 1e5, 4, 0).max() < uniform / 10


@pytest.mark.parametrize(
    "agent, game, chance",
    [
        (agents.NeighborhoodWatch2(), SPAM["1/2"], 1.0),
        (agents.NeighborhoodWatch2(beta=0), APPLE, 0.0),
        (agents.NeighborhoodWatch2(beta=0), SPAM["1/3"], 1.0),
        (agents.ForcedExploration(), SPAM["0.7"], 0.0),
        (agents.RelExp3(), SPAM["1/3"], 1.0),
        (agents.CBP(), SPAM["0.7"], 0.0),
        (agents.RandCBP(), SPAM["1/2"], 0.4),
        (agents.TSPM(), SPAM["1/3"], 0.5),
    ],
    ids=str,
)
def test_nothing_turns_nan_in_ten_million_rounds(agent, game, chance):
    assert 0 <= regrets_at(game, agent, chance, 1e7, 1, 0)[0] < 1e5


@pytest.mark.parametrize("title", ["label_efficient", "dynamic_pricing", "exhibit4"])
@pytest.mark.parametrize("adversary", [NearBoundary(), Switching()], ids=str)
def test_forced_exploration_keeps_its_bound(title, adversary):
    result = play(title, [agents.ForcedExploration(), adversary], 20_000, runs=16)
    assert (result.regret[..., 0].mean(axis=0) <= result.bound().values).all()
    assert play(title, [agents.ForcedExploration(), "hedge"], 20_000).bound() is None


@pytest.mark.parametrize("title", ["label_efficient", "exhibit2", "exhibit4", "dueling_bandit"])
def test_ids_learns_where_the_pareto_actions_tell_too_little(title):
    early, late = play(title, ["ids", "zipf"], 10_000, 8, checkpoints=[1000]).values().mean(axis=0)
    assert late < 4 * early and late < 100


def test_hard_games_are_learnt_by_cbp_and_not_by_tspm():
    game, source = load_game("label_efficient"), Fixed([0.8, 0.2])
    found = {name: play(game, [name, source], 20_000, 2).regret[:, -1, 0].mean() for name in ("cbp", "tspm")}
    assert found["cbp"] < 1500 and found["tspm"] == pytest.approx(20_000 * 0.3, rel=0.05)

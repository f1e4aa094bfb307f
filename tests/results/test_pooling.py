"""Many games as one task."""

import numpy as np
import pytest

import fair_envs
from fair_envs import compare, load_game, play
from fair_envs.experiments import run_file
from fair_envs.results.statistics import sample_interval

SEEDS = range(12)


@pytest.fixture(scope="module")
def found():
    games = {"name": "random_matrix", "seed": SEEDS, "alpha": [0.1, 0.3]}
    return compare(games, ["uniform", "exp3_ix"], "informed_hedge", [100, 1000], runs=3, jobs=1)


@pytest.fixture(scope="module")
def direct():
    games = [load_game("random_matrix", seed=seed, alpha=0.3) for seed in SEEDS]
    return {
        t: np.array([play(g, ["exp3_ix", "informed_hedge"], t, 3).regret[:, -1, 0] for g in games]) for t in (100, 1000)
    }


def test_a_pool_holds_its_games_numbers_in_their_order(found, direct):
    pooled = found.pooled("seed")
    assert np.array_equal(pooled.final(agent="exp3_ix", alpha=0.3, horizon=1000), direct[1000])
    card = pooled.scorecard()
    row = card.query("agent == 'exp3_ix' and alpha == 0.3 and horizon == 1000").iloc[0]
    assert len(card) == 8 and "seed" not in card and (row.games, row.runs, row["rank"]) == (12, 3, 1)
    assert (row["mean"], row.low, row.high) == sample_interval(direct[1000])
    assert row.description == "12 random_matrix games (3x3, alpha=0.3)"
    assert len(pooled.to_frame()) == len(found.to_frame())


def test_the_exponent_is_that_of_the_mean_over_games(found, direct):
    value, low, high = found.pooled("seed").exponent(agent="exp3_ix", alpha=0.3)
    assert low < value == pytest.approx(np.log10(direct[1000].mean() / direct[100].mean())) and value < high
    with pytest.raises(ValueError, match="pooled"):
        found.exponent(agent="exp3_ix", alpha=0.3)


def test_printouts_plots_and_the_report_pool_seeds_by_themselves(found, direct, tmp_path):
    assert str(found) == str(found.pooled("seed")) and str(found).count("12 x 3") == 4
    assert found._repr_html_().count("<table>") == 2 and found.to_latex() == found.pooled().to_latex()
    ax = found.plot(alpha=0.3, bound=False, lw=3)
    assert [line.get_linewidth() for line in ax.lines] == [3, 3] and "mean over 12 games" in ax.get_title()
    assert ax.lines[1].get_ydata() == pytest.approx([direct[100].mean(), direct[1000].mean()])
    assert len(found.plot("seed", alpha=0.3, agent="uniform").lines[0].get_xdata()) == 12
    assert found.select(alpha=0.3).report(tmp_path).read_text().count("n=12 x 3") == 2


def test_pooling_in_steps_is_pooling_at_once(found):
    cards = [pool.scorecard() for pool in (found.pooled("seed", "alpha"), found.pooled("alpha").pooled("seed"))]
    assert cards[0].equals(cards[1]) and cards[0].games.tolist() == [24] * 4
    assert found.pooled("game").scorecard()["mean"].equals(cards[0]["mean"])
    with pytest.raises(ValueError, match="Did you mean 'seed'"):
        found.pooled("seeds")


class Picky(fair_envs.Agent):
    def refusal(self, seat):
        return "it wants two rows" if seat.actions != 2 else None

    def strategy(self, context):
        return [0.5, 0.5]


def test_an_agent_that_misses_a_game_gets_no_mean_of_the_rest():
    card = compare({"name": "random_matrix", "rows": [2, 3]}, Picky, "uniform", 5, 2).pooled("rows").scorecard()
    assert np.isnan(card["mean"][0]) and card.reason[0].startswith("in 1 of 2 games")


def test_agents_that_played_other_games_are_no_rivals(tmp_path):
    match = '[[match]]\ngame = {{ name = "random_matrix", seed = {} }}\nagents = {}\n'
    (tmp_path / "e.toml").write_text(
        "rounds = 5\n" + match.format([0, 1], ["uniform"]) + match.format([2, 3], ["zipf"])
    )
    card = run_file(tmp_path / "e.toml").pooled("seed").scorecard()
    assert card.game.tolist() == ["random_matrix", "random_matrix #2"] and not card.tied.any()


def test_the_latex_has_plain_headings_and_even_precision(found):
    lines = found.to_latex(alpha=0.3).splitlines()
    assert (
        lines[2:4] == [r"\toprule", r" & \multicolumn{2}{c}{random matrix(alpha=0.3)} \\"]
        and lines[-2] == r"\bottomrule"
    )
    means = [line.split(" & ")[1].removeprefix(r"\textbf{").split("\\")[0].rstrip("}") for line in lines[-4:-2]]
    assert len({len(mean.partition(".")[2]) for mean in means}) == 1 and r"\textbf" in lines[-3]


def test_copies_of_a_seeds_game_do_not_narrow_the_interval():
    games = {"name": "random_matrix", "seed": SEEDS, "players": [["a", "b"], ["c", "d"], ["e", "f"]]}
    found = compare(games, ["uniform", "exp3_ix"], "informed_hedge", [50, 200], runs=3, jobs=1)
    one, copies = found.select(players="['a', 'b']").pooled("seed"), found.pooled("seed", "players")
    columns = ["mean", "low", "high", "median", "rank"]
    np.testing.assert_allclose(copies.scorecard()[columns].astype(float), one.scorecard()[columns].astype(float))
    assert copies.exponent(agent="uniform") == pytest.approx(one.exponent(agent="uniform"))
    assert copies.final(agent="uniform", horizon=200).shape == (36, 3)
    for x in ("round", "horizon"):
        bands = [pool.plot(x, agent="uniform").collections[0].heights(is_log=False) for pool in (one, copies)]
        np.testing.assert_allclose(*bands, atol=1e-9)


def test_a_game_counts_once_however_many_opponents_are_pooled():
    games = [load_game("random_matrix", seed=seed) for seed in SEEDS]
    pool = compare(games, "uniform", ["uniform", "informed_hedge"], 50, runs=2).pooled("game", "opponent")
    by_game = pool.final().reshape(12, 2, 2).mean(axis=1)
    assert pool.scorecard().loc[0, ["mean", "low", "high"]].tolist() == pytest.approx(sample_interval(by_game))


def test_values_are_selected_by_any_list(found):
    assert found.select(seed=np.arange(3)).cells == found.select(seed=[0, 1, 2]).cells
    with pytest.raises(ValueError, match="seed lists no values"):
        found.select(seed=[])


def test_the_latex_has_the_exponents_and_any_horizons(found):
    def table(**where):
        lines = found.to_latex(alpha=0.3, agent="exp3_ix", **where).splitlines()
        return [lines[index].removesuffix(r" \\").split(" & ")[1:] for index in (-5, -3)]

    heads, row = table(horizon="all")
    assert heads == ["100 rounds", "1,000 rounds", "exponent"] and table(horizon=[100, 1000]) == [heads, row]
    assert float(row[2].split()[0]) == pytest.approx(found.pooled().exponent("exp3_ix", alpha=0.3).value, abs=1e-3)
    assert table() == [heads[1:], row[1:]] and table(horizon=100) == [heads[:1], row[:1]]

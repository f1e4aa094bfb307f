import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fair_envs import ratings
from fair_envs.cli.main import main
from fair_envs.populations.alpha_rank import two_populations

REFERENCE = json.loads((Path(__file__).parents[1] / "data" / "populations.json").read_text())
CYCLE = pd.DataFrame([[50, 60, 40], [40, 50, 70], [60, 30, 50]], list("ABC"), list("ABC"))


@pytest.mark.parametrize("case", REFERENCE["one_population"])
def test_alpha_rank_is_open_spiels(case):
    found = ratings(case["table"], entries="payoffs", intensity=case["alpha"], population=case["population"])
    np.testing.assert_allclose(found["alpha_rank"], case["shares"], atol=1e-9)


@pytest.mark.parametrize("case", REFERENCE["two_populations"])
def test_alpha_rank_by_seat_is_open_spiels(case):
    rows, columns = two_populations(*np.array(case["tables"]), case["alpha"], case["population"])
    np.testing.assert_allclose([*rows, *columns], [*np.sum(case["shares"], 1), *np.sum(case["shares"], 0)], atol=1e-9)


@given(st.integers(1, 7), st.integers(0, 10**6))
def test_copying_an_agent_does_not_change_nash_averaging(count, seed):
    table = np.random.default_rng(seed).integers(0, 3, (count, count))  # ties give several equilibria
    copied = [*range(count), seed % count, seed % count]
    before, after = (ratings(each)["nash_average"].to_numpy() for each in (table, table[np.ix_(copied, copied)]))
    np.testing.assert_allclose(after, before[copied], atol=1e-6)
    assert before.max() == pytest.approx(0, abs=1e-6)


def test_nash_averaging_takes_the_equilibrium_of_most_entropy():
    # The first two tie, so any mix of them is an equilibrium; the third loses 1 to one and 3 to the other.
    found = ratings([[0, 0, 1], [0, 0, 3], [-1, -3, 0]])
    np.testing.assert_allclose(found["nash_average"], [0, 0, -2], atol=1e-7)


@pytest.mark.parametrize("whole", [1, 100])
def test_elo_recovers_the_ratings_behind_win_rates(whole):
    truth = np.array([1200, 1450, 1650, 1700])
    np.testing.assert_allclose(ratings(whole / (1 + 10 ** ((truth - truth[:, None]) / 400)))["elo"], truth)


def test_a_frame_and_a_file_give_the_same_in_any_order_and_without_the_diagonal(tmp_path, capsys):
    found = ratings(CYCLE)
    assert found["mean"].tolist() == pytest.approx([50, 160 / 3, 140 / 3]) and found["worst"].tolist() == [40, 40, 30]
    blank = CYCLE.mask(np.eye(3, dtype=bool))
    blank.to_csv(tmp_path / "table.csv")
    for table in (blank[list("CAB")], tmp_path / "table.csv"):
        pd.testing.assert_frame_equal(ratings(table), found)
    main(["ratings", str(tmp_path / "table.csv")])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[-4:-1]] == list("BAC")


def test_a_table_for_each_run_gives_intervals_that_shrink():
    noise = np.random.default_rng(0).normal(0, 5, (160, 3, 3))
    few, many = (ratings([CYCLE + each for each in noise[:runs]]) for runs in (10, 160))
    for name in ("mean", "worst", "elo"):
        widths = [(each[f"{name}_high"] - each[f"{name}_low"]).mean() for each in (few, many)]
        assert 2.5 < widths[0] / widths[1] < 7
        assert ((many[f"{name}_low"] < many[name]) & (many[name] < many[f"{name}_high"])).all()
    assert many["rank"].tolist() == [2, 1, 3]


def test_one_agent_has_ratings():
    assert ratings([[3.0]]).iloc[0].tolist() == [3, 3, 0, 1, 1500]


@pytest.mark.parametrize(
    "table, message",
    [
        (CYCLE.replace(70, np.nan), "'B' against 'C' has no payoff"),
        (CYCLE.iloc[:2], "square"),
        (CYCLE.set_axis(list("ABD")), "the same agents"),
        ([CYCLE, CYCLE.iloc[:2, :2]], "table 1"),
    ],
)
def test_a_table_that_cannot_be_rated_says_why(table, message):
    with pytest.raises(ValueError, match=message):
        ratings(table)

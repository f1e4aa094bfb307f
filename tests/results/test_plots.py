"""Plots invent no features, follow Matplotlib's settings, and sum up many seats or groups, as printouts do."""

import matplotlib as mpl
import numpy as np
import pytest

from fair_envs import load_game
from fair_envs.results.plots import nth_style

ROUNDS = np.unique(np.geomspace(1, 1e6, 40).astype(int))


def curves(*runs):
    return np.array(runs)[..., None]


def test_a_square_root_is_straight_beside_a_curve_that_starts_at_0(made):
    ax = made(rounds=ROUNDS, regret=curves(ROUNDS**0.5)).plot()
    made("late", rounds=ROUNDS, regret=curves(np.log(ROUNDS))).plot(ax=ax)
    x, y = ax.transData.transform(ax.lines[0].get_xydata()).T
    assert np.ptp(np.diff(y) / np.diff(x)) < 1e-9


def test_convergence_is_shown_to_its_end(made):
    ax = made(rounds=ROUNDS, nash_conv=curves(np.append(ROUNDS[:-1] ** -2.0, 0))).plot("nash_conv")
    assert ax.get_yscale() == "log" and ax.get_ylim()[0] < 1e-11


def test_a_curve_that_ends_below_0_gets_linear_axes(made):
    ax = made(rounds=ROUNDS, regret=curves(5.0 - ROUNDS)).plot()
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "linear") and ax.get_ylim()[0] < -999_000


def test_beside_curves_that_linear_axes_would_flatten_the_legend_gives_its_end(made):
    ax = None
    for name, curve in {"gains": 5.0 - ROUNDS, "good": ROUNDS**0.5, "bad": ROUNDS}.items():
        ax = made(name, rounds=ROUNDS, regret=curves(curve)).plot(ax=ax)
    assert ax.get_yscale() == "log"
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["gains (ends at -999,995)", "good", "bad"]


def test_a_band_that_reaches_0_is_no_bar_on_a_log_axis(made):
    ax = made(rounds=ROUNDS, regret=curves(ROUNDS * 0.1, ROUNDS * 1.9)).plot()
    lowest = []
    for scale in ("log", "linear"):
        ax.set_yscale(scale)
        ax.figure.canvas.draw()
        lowest.append(ax.collections[0].get_paths()[0].vertices[:, 1].min())
    assert lowest[0] == 1 and lowest[1] < -1e6


def test_plots_follow_rc_params_and_take_keywords(made):
    result = made(rounds=ROUNDS, regret=curves(ROUNDS))
    colours = [f"#0000{index:02x}" for index in range(256)]
    settings = {"figure.figsize": (3, 2), "axes.prop_cycle": mpl.cycler(color=colours), "legend.fontsize": 20}
    with mpl.rc_context(settings):
        ax = result.plot()
    assert tuple(ax.figure.get_size_inches()) == (3, 2) and ax.lines[0].get_color() in colours
    assert ax.get_legend().get_texts()[0].get_fontsize() == 20
    line = result.plot(c="red", lw=4, ls=":").lines[0]
    assert (line.get_color(), line.get_linewidth(), line.get_linestyle()) == ("red", 4, ":")


def test_no_two_agents_share_a_colour(made):
    assert len({nth_style(index)["color"] for index in range(200)}) == 200
    result = made(rounds=ROUNDS, regret=curves(ROUNDS))
    first, namesake = result.plot(ax=result.plot()).lines
    assert first.get_color() != namesake.get_color()


def test_a_mean_over_games_is_not_named_after_the_first(made):
    result = made(regret=np.ones((3, 1, 1)))
    result.games = [load_game("random_matrix", seed=seed, alpha=0.2) for seed in (1, 2, 3)]
    assert result.plot().get_title() == "3 random_matrix games (3x3, alpha=0.2)" and "seed" not in str(result)


def test_many_seats_are_summed_up(made):
    result = made(game=load_game("public_goods", players=10), regret=np.arange(1, 11)[None, None])
    lines = str(result).splitlines()
    assert lines[2].split()[-3:] == ["1", "5.5", "10"] and lines[3] == "10 seats: 10 of mine"
    ax = result.plot()
    assert [line.get_ydata()[0] for line in ax.lines] == [10, 5.5] and "worst seat" in ax.get_ylabel()


def test_of_many_groups_the_worst_are_shown_and_all_against_their_size(made):
    regrets = np.random.default_rng(0).permutation(300)[None, None] + 1.0
    details = {"group_regret": regrets, "group_size": 7 * regrets}
    result = made(game=load_game("random_groups", groups=300), details=details, regret=[[[300]]])
    worst = [result.game.group_names[index] for index in np.argsort(-regrets[0, 0])[:8]]
    shown = [line.split()[0] for line in str(result).splitlines() if line.startswith("group_")]
    assert shown == [f"{detail}[{name}]" for detail in details for name in worst]
    over_time, by_size = result.plot("group_regret").figure.axes
    assert [line.get_label() for line in over_time.lines] == worst
    assert by_size.lines[0].get_xydata() == pytest.approx(regrets[0].T * [7, 1])

import matplotlib.pyplot as plt
import numpy as np
import pytest

from fair_envs import load_game, play
from fair_envs.opponents import Replay


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def test_pure_strategies_lie_at_the_corners_that_name_them():
    game = load_game("shapley").replace(action_names=[None, ["$a", "_b", r"$\c$"]])
    result = play(game, ["uniform", Replay([0, 1, 2])], 3)
    ax = result.plot_path(seat=1)
    result.plot_path(seat=0, ax=ax).figure.canvas.draw()
    corners, centre = (line.get_xydata() for line in ax.lines)
    np.testing.assert_allclose(corners, [text.get_position() for text in ax.texts], atol=0.06)
    np.testing.assert_allclose(centre, [corners.mean(axis=0)] * 3)


def test_the_square_shows_two_seats_first_actions_in_the_chosen_run():
    result = play("tilted_jordan", "exp3_ix", 50, runs=2, checkpoints=range(1, 50))
    ax = result.plot_path(seat=1, run=1, against=2, label="mine")
    (line,) = ax.lines
    np.testing.assert_array_equal(line.get_data(), [result.strategies[seat][1, :, 0] for seat in (1, 2)])
    assert (line.get_label(), line.get_linestyle(), ax.get_ylabel()) == ("mine", "-", "player_2: probability of heads")


def test_a_path_through_log_spaced_checkpoints_is_dotted():
    assert play("tilted_pennies", "hedge", 100).plot_path().lines[0].get_linestyle() == ":"


@pytest.mark.parametrize(
    "actions, options", [([4, 4], {}), ([2, 3], {}), ([2, 2], {"against": 0}), ([3, 2], {"against": 1})]
)
def test_other_shapes_are_refused_before_a_figure_is_made(actions, options):
    with pytest.raises(ValueError, match="one seat of 3 actions or two of 2"):
        play(load_game("random_general_sum", actions=actions), "hedge", 5).plot_path(**options)
    assert not plt.get_fignums()


def test_the_regret_plot_draws_hoods_bound():
    _, bound, _ = play("tilted_pennies", "hood", 100).plot("peak_regret").lines
    assert bound.get_ydata() == pytest.approx(23_392, abs=1)

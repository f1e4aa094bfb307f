import numpy as np
import pytest
from matplotlib.figure import Figure

from fair_envs import PartialMonitoringGame, load_game, plot_cells
from fair_envs.cli.main import main


@pytest.mark.parametrize(
    "arguments, phrases",
    [
        (["spam", "cost=0"], ["is trivial", "Always play 'ask'"]),
        (["spam"], ["is easy", "agent exo", "rel_exp3", "C: 'ask', for P('spam') from 1/3 to 2/3"]),
        (["spam"], ["A" * 20 + "C" * 20 + "B" * 20]),
        (["spam", "cost=1/2"], ["is easy", "'ask' is degenerate", "playing 'ask': -1 on seeing 0, 1 on seeing 1"]),
        (["spam", "cost=0.7"], ["is hard", "agent exo", "(0.75, 0.25)", "(0.25, 0.75)"]),
        (["dynamic_pricing", "prices=11"], ["agent forced_exploration"]),
        (["hopeless"], ["is hopeless", "No agent can learn"]),
        (["exhibit3"], ["is easy", "A A A A A A A A B B B B B B B B"]),
        (["dynamic_pricing", "prices=7"], ["is hard", "9 more pairs"]),
    ],
)
def test_the_command_explains_the_verdict(arguments, phrases, capsys):
    assert main(["classify", *arguments]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert [phrase for phrase in phrases if phrase not in printed] == []


def test_the_command_warns_once_of_a_close_call(capsys):
    assert main(["classify", "spam", "cost=0.50000001"]) == 0
    (line,) = capsys.readouterr().err.splitlines()
    assert "give the loss as fractions" in line


def test_the_command_draws_a_file_whatever_the_names(tmp_path):
    names = ["$\\bad{$", "_b"], ["$x^", "y$", "<z>"]
    PartialMonitoringGame(np.eye(2, 3), np.eye(2, 3), action_names=names, name="$\\a$").save(tmp_path / "game.json")
    assert main(["classify", str(tmp_path / "game.json"), "--plot", str(tmp_path / "cells.png")]) == 0
    assert (tmp_path / "cells.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("game, file, message", [("bandit", "a.png", "2 or 3 outcomes"), ("spam", "a.foo", "'foo'")])
def test_a_drawing_that_fails_leaves_nothing(game, file, message, tmp_path, capsys):
    assert main(["classify", game, "--plot", str(tmp_path / file)]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_notebook_shows_the_verdict_as_a_table():
    assert "2 (locally observable)" in load_game("spam").classify()._repr_html_()


def area(polygon):
    x, y = polygon.get_xy().T
    return abs(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2


def test_the_triangle_is_tiled_by_the_cells():
    ax = plot_cells("exhibit4", Figure().add_subplot())
    *cells, outline = map(area, ax.patches)
    assert np.array(cells) / outline == pytest.approx([0.25, 0.25, 0.5])
    assert {text.get_text() for text in ax.texts} >= set("012345")


@pytest.mark.parametrize(
    "cost, label, places", [("1/3", "locally observable", [1 / 3, 2 / 3]), (0.7, "only globally observable", [0.5])]
)
def test_boundaries_are_drawn_where_they_are(cost, label, places):
    lines = plot_cells(load_game("spam", cost=cost), Figure().add_subplot()).lines
    assert [line.get_xdata()[0] for line in lines if line.get_label().startswith(label)] == pytest.approx(places)

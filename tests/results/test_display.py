"""Games in a notebook."""

import re

import pytest

from fair_envs import load_game
from fair_envs.games.display import game_html


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("biased_rps", ["rock", "0.5", "0.25", "1"]),
        ("prisoners_dilemma", ["cooperate", "3, 3", "0, 5"]),
        ("label_efficient", ["query", "1 / 0", "1 / 1"]),
        ("jordan", ["player_0", "heads, tails"]),
        ("two_phase", ["learner", "0, 1"]),
    ],
)
def test_a_games_first_row(name, row):
    assert re.findall(r"<td[^>]*>(.*?)</td>", game_html(load_game(name)))[: len(row)] == row


def test_names_stay_text():
    page = game_html(load_game("pennies").replace(name="<i>", players=["<a>", "b"], action_names=[["<u>", "x"], None]))
    assert not re.search("<[iau]>", page) and page.count("&lt;") == 3

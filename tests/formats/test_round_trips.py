import csv
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fair_envs import FairZeroSumGame, FullInformationGame, GroupwiseGame, PartialMonitoringGame, load_game
from fair_envs.games.catalogue import MAKERS

NUMBERS = st.floats(-1e300, 1e300) | st.sampled_from([0, 1, 2, 1.125, 1 / 3])
AWKWARD = [
    "1",
    "0",
    "nan",
    "Total",
    "a;1",
    "=1+1",
    "'=",
    "'",
    "a\\",
    '\\"',
    "a\nb",
    "loss:a",
    "group:b",
    "notes",
    " a",
    "a  b",
]
# A table keeps a name but for spaces at its end, with accents composed.
NAMES = (st.sampled_from(AWKWARD) | st.text(max_size=4)).map(lambda name: unicodedata.normalize("NFC", name).rstrip())
NAMES = NAMES.filter(bool)
SIZES = st.integers(1, 3)


def names(count):
    return st.lists(NAMES, min_size=count, max_size=count, unique=True)


def labels(shape):
    actions = st.tuples(*map(names, shape))
    return {"players": st.none() | names(len(shape)), "action_names": st.none() | actions, "name": st.none() | NAMES}


def fair(shape):
    noise = st.sampled_from([None, "bernoulli", "gaussian"])
    return st.builds(FairZeroSumGame, arrays(float, shape, elements=NUMBERS), st.floats(0, 1), noise, **labels(shape))


def full(shape):
    return st.builds(FullInformationGame, arrays(float, (len(shape), *shape), elements=NUMBERS), **labels(shape))


def partial(shape):
    def matrices(entries):
        return arrays(object, shape, elements=entries).map(np.ndarray.tolist)

    losses = matrices(st.floats(-9, 9)) | matrices(st.fractions(-9, 9, max_denominator=30))
    return st.builds(PartialMonitoringGame, losses, matrices(st.integers(0, 2)) | matrices(NAMES), **labels(shape))


def groupwise(shape):
    rounds, experts, groups = shape
    return st.builds(
        GroupwiseGame,
        arrays(float, (rounds, experts), elements=NUMBERS),
        arrays(bool, (rounds, groups)),
        order=st.sampled_from(["once", "cycle"]),
        expert_names=st.none() | names(experts),
        group_names=st.none() | names(groups),
        name=st.none() | NAMES,
    )


GAMES = {
    "fair": st.tuples(SIZES, SIZES).flatmap(fair),
    "full": st.lists(SIZES, min_size=1, max_size=4).flatmap(full),
    "partial": st.tuples(SIZES, SIZES).flatmap(partial),
    "groupwise": st.tuples(SIZES, SIZES, SIZES).flatmap(groupwise),
}
FORMATS = {
    "fair": [".json", ".nfg", ".csv", ".tsv"],
    "full": [".json", ".nfg"],
    "partial": [".json"],
    "groupwise": [".json", ".csv", ".tsv"],
}


@pytest.mark.parametrize("family, suffix", [(family, suffix) for family in FORMATS for suffix in FORMATS[family]])
@given(data=st.data())
def test_a_saved_game_reads_back_exactly(folder, family, suffix, data):
    game = data.draw(GAMES[family])
    game.save(folder / f"saved{suffix}")
    assert load_game(folder / f"saved{suffix}") == game


@pytest.mark.parametrize("name", MAKERS)
def test_named_games_read_back_exactly(tmp_path, name):
    load_game(name).save(tmp_path / "saved.json")
    assert load_game(tmp_path / "saved.json") == load_game(name)


def test_exact_losses_stay_exact(tmp_path):
    PartialMonitoringGame([[0, "1/3"]], [[0, 1]]).save(tmp_path / "saved.json")
    assert load_game(tmp_path / "saved.json").is_exact


def test_names_are_no_formulas_in_a_spreadsheet(tmp_path):
    FairZeroSumGame([[-1], [2]], action_names=[["=1+1", "@home"], ["+x"]]).save(tmp_path / "saved.csv")
    header, *rows = csv.reader((tmp_path / "saved.csv").read_text("utf-8-sig").splitlines())
    assert (header[1], rows) == ("'+x", [["'=1+1", "-1.0"], ["'@home", "2.0"]])

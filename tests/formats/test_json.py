from fractions import Fraction
from pathlib import Path

import pytest

from fair_envs import FairZeroSumGame, FullInformationGame, GroupwiseGame, PartialMonitoringGame, load_game

SAVED = Path(__file__).parents[1] / "data" / "saved_games"

#: What the files in `SAVED` held when version 1 wrote them. Never write them again: add files for later versions.
VERSION_1 = [
    FairZeroSumGame(
        [[0.1, 2], [1 / 3, -4]], 0.25, "gaussian", sigma=0.5, action_names=[["haut", "bas"], ["é", "石"]], name="fair"
    ),
    FullInformationGame([[[1, 0], [0.5, -1]], [[0, 1e-9], [3, 2]]], players=["Ann", "Bo"]),
    GroupwiseGame([[0, 1], [0.5, 0.25]], [[1, 0], [1, 1]], order="cycle", group_names=["all", "late"], name="groups"),
    PartialMonitoringGame([[0, 1], [1, 0], [Fraction(1, 3)] * 2], [["-", "-"], ["-", "-"], ["ham", "spam"]]),
]


@pytest.mark.parametrize("game", VERSION_1, ids=lambda game: game.family)
def test_files_of_version_1_still_open(game):
    assert load_game(SAVED / f"{game.family}.v1.json") == game


@pytest.mark.parametrize(
    "text, family",
    [
        ('[[1, "1/2"], [0, 1]]', "fair_zero_sum"),
        ('{"payoffs": [[1, 0.5], [0, 1]]}', "fair_zero_sum"),
        ('{"payoffs": [[[1, 0]], [[0, 1]]]}', "full_information"),
        ('{"losses": [[1, 0]], "groups": [[true]]}', "groupwise"),
        ('{"loss": [[1, "1/3"]], "feedback": [["a", "b"]]}', "partial_monitoring"),
    ],
)
def test_handwritten_files_need_no_family(load, text, family):
    game = load(".json", text.encode("utf-8-sig"))
    assert (game.family, game.name) == (family, "game")


def test_fractions(load):
    assert load(".json", '{"payoffs": [["1/3", 1]], "alpha": "1/4"}').payoffs[0, 0] == 1 / 3


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "line 1, column 1 is not JSON.*end of the file"),
        ('{\n"payoffs": [[1, 2]]\n"alpha": 0}', "line 3, column 1"),
        ("7", "a JSON object"),
        ("{}", 'no "family"'),
        ('{"version": 2, "payoffs": [[1]]}', "format version 2"),
        ('{"family": "groupwize"}', "Did you mean 'groupwise'"),
        ('{"family": "fair_zero_sum"}', "needs the key 'payoffs'"),
        ('{"payoffs": [[1]], "alfa": 0}', "'alfa'. Did you mean 'alpha'"),
        ('{"payoffs": [[1]], "alpha": 0, "alpha": 1}', "'alpha' appears 2 times"),
        ('{"payoffs": [[1]], "name": [1]}', "name must be text"),
        ('{"loss": [[0, 1]], "feedback": [["spam", "Spam "]]}', r"feedback\[0\] has both 'spam' and 'Spam '"),
        ("[[1, null]]", r"payoffs\[0, 1\] is None"),
        ("[[1, NaN]]", r"payoffs\[0, 1\] is nan"),
        ('[[1, "n/a"]]', r"payoffs\[0\]\[1\] is 'n/a'"),
        ("[[1, 2], [3]]", "ragged"),
        pytest.param("[" * 500 + "]" * 500, "nested too deeply", id="deep"),
        pytest.param("[" * 10**5, "nested too deeply", id="deeper"),
    ],
)
def test_errors_name_the_file_and_the_cause(load, text, message):
    with pytest.raises(ValueError, match=f"game.json: .*{message}"):
        load(".json", text)


@pytest.mark.parametrize(
    "kind, name, options",
    [
        ("polymatrix", "random_polymatrix", {"degree": 1, "actions": 2}),
        ("congestion", "braess", {}),
        ("aggregative", "cournot", {"actions": 3}),
        ("auction", "auction", {"actions": 3}),
    ],
)
def test_structured_games_of_version_1_still_open(kind, name, options):
    assert load_game(SAVED / f"{kind}.v1.json") == load_game(name, players=2, **options)


def test_handwritten_structured_games_need_no_kind(load):
    assert load(".json", '{"edges": [[0, 1, [["1/2", 1]]]]}').payoffs.tolist() == [[[0.5, 1]], [[0, 0]]]
    assert load(".json", '{"routes": [[[0], []]], "costs": [["1/4"]]}').payoffs.tolist() == [[-0.25, 0]]
    with pytest.raises(ValueError, match="Did you mean 'polymatrix'"):
        load(".json", '{"kind": "polymatrx", "edges": []}')


def test_only_a_file_with_a_version_tells_like_symbols_apart(tmp_path):
    def symbols(first, second, version=""):
        text = f'{{{version}"loss": [[0, 1]], "feedback": [["{first}", "{second}"]]}}'
        (path := tmp_path / "game.json").write_text(text, "utf-8")
        return load_game(path).seat().symbol_count

    accents = "caf\u00e9", "cafe\u0301"
    assert (symbols(*accents), symbols(*accents, '"version": 1, ')) == (1, 2)
    with pytest.raises(ValueError, match="Spell them alike"):
        symbols("spam", "Spam ")

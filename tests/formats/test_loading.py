from pathlib import Path

import gymnasium as gym
import pytest

from fair_envs import FullInformationGame, GroupwiseGame, formats, load_game, play
from fair_envs.cli.main import main

SAMPLES = Path(__file__).parents[2] / "examples" / "games"
KICKS = SAMPLES / "penalty_kicks.csv"


@pytest.mark.parametrize(
    "environment, file, shape",
    [
        ("FairZeroSum-v0", "penalty_kicks.csv", (3, 3)),
        ("FullInformation-v0", "market_entry.nfg", (2, 2, 2)),
        ("GroupwiseExperts-v0", "forecasts.csv", (2,)),
        ("PartialMonitoring-v0", "inspection.json", (3, 2)),
    ],
)
def test_environments_take_files(environment, file, shape):
    game = gym.make(environment, game=str(SAMPLES / file)).unwrapped.game
    assert game.shape == shape
    assert game == load_game(SAMPLES / file)


def test_names_reach_printouts_and_plots(capsys):
    assert main(["solve", str(KICKS), "alpha=0.5"]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in ["penalty_kicks (3x3, alpha=0.5)", "kicker", "keeper", "dive left"])
    result = play(KICKS, ["uniform", "uniform"], rounds=10)
    assert "keeper" in str(result) and "row_share[centre]" in str(result)
    assert result.plot("row_share").get_legend_handles_labels()[1][:3] == ["left", "centre", "right"]


def test_a_command_reports_a_bad_file_in_one_line(tmp_path, capsys):
    (tmp_path / "bad.csv").write_text("1,2\n3,x\n")
    assert main(["solve", str(tmp_path / "bad.csv")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "bad.csv: row 2, column 2 is 'x'" in line


@pytest.mark.parametrize(
    "game, options, error, message",
    [
        ("absent.csv", {}, FileNotFoundError, "no game file absent.csv"),
        ("game.xlsx", {}, ValueError, r"game.xlsx: .*\.json, \.nfg, \.csv"),
        ("biased_rsp", {}, ValueError, "Did you mean 'biased_rps'"),
        (KICKS, {"alfa": 0}, ValueError, "Did you mean 'alpha'"),
        (KICKS, {"labels": "all"}, ValueError, "unknown labels 'all'"),
        (KICKS, {"encoding": "morse"}, ValueError, "unknown encoding"),
        (KICKS, {"family": "partial_monitoring"}, ValueError, "write it as JSON"),
    ],
)
def test_mistakes_are_named(game, options, error, message):
    with pytest.raises(error, match=message):
        load_game(game, **options)


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(formats.files.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="limit for a game file"):
        load_game(tmp_path / "huge.csv")


def rounds():
    yield [0, 1], [1]


@pytest.mark.parametrize(
    "make, name",
    [
        (lambda: FullInformationGame([[[1]], [[2]]]), "old.csv"),
        (lambda: GroupwiseGame([[0, 1]], [[1]]), "old.nfg"),
        (lambda: GroupwiseGame(rounds), "old.json"),
        (lambda: GroupwiseGame(rounds), "old.csv"),
        (lambda: load_game("mixed2"), "old.xlsx"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, make, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(ValueError, match=f"cannot write .*{name}"):
        make().save(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]

"""An experiment's file is checked whole before anything is played."""

from pathlib import Path

import pandas as pd
import pytest

from fair_envs.experiments import plan, spec


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs =", "run =", "run: unknown key 'run'. Did you mean 'runs'?"),
        ("runs = 4", "runs = 0", "runs: it must be a whole number, 1 or more"),
        ("runs = 4", "runs = true", "runs: it must be a whole number"),
        ("runs = 4", "runs = 1e9", "runs: it is 1,000,000,000, and the limit is"),
        ("runs = 4", "runs = ", "line 2"),
        pytest.param("runs = 4", f"runs = {'[' * 5000}{']' * 5000}", "nested too deeply", id="deep lists"),
        pytest.param("[0, 0.3]", f"{'[' * 99}{']' * 99}", "nested too deeply", id="deep option"),
        pytest.param("runs", f"runs{'.a' * 10**5}", "nested too deeply", id="deep key"),
        ("[20, 50]", '[20, "50"]', "rounds[1]: it must be a whole number"),
        ("rounds = [20, 50]", "", "match[0].rounds: this key is required"),
        ("seed = 3", "seed = -1", "seed: it must be a whole number, 0 or more"),
        ("seed = 3", 'metric = "regrets"', "match[0].metric: unknown metric"),
        ("opponents", "opponent", "match[0].opponent: unknown key 'opponent'. Did you mean 'opponents'?"),
        ("agents =", "# agents =", "match[0].agents: this key is required"),
        ("game.json", "gone.json", "match[0].game[0]: "),
        ("alpha", "alhpa", "match[0].game[1]: "),
        ("[0, 0.3]", "[0, 3]", "match[0].game[1]: in the sweep at (alpha=3)"),
        ("[0, 0.3]", "[]", "match[0].game[1]: alpha lists no values"),
        ('name = "biased_rps", ', "", "match[0].game[1]: a table needs the key 'name'"),
        ("exp3_ix", "exp3ix", "match[0].agents[0]: unknown agent 'exp3ix'. Did you mean 'exp3_ix'?"),
        ('"exp3_ix"', "3", "match[0].agents[0]: "),
        ("explore", "explor", "match[0].agents[1]: unknown option 'explor'. Did you mean 'explore'?"),
        (":Greedy", ":Greed", "match[0].agents[1]: cannot load the agent"),
        ('["uniform"]', '[["uniform", "uniform"]]', "match[0]: "),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(project, old, new, message, capsys):
    project.edit("experiment.toml", old, new)
    assert project.command() == 1
    error = capsys.readouterr().err
    assert message in error and "experiment.toml" in error and not project.out.exists()


def test_mistakes_in_several_matches_are_named_together(project, capsys):
    project.edit("experiment.toml", '["uniform"]', '["unifrom"]\n[[match]]\ngame = "spma"\nagents = "uniform"')
    assert project.command() == 1
    error = capsys.readouterr().err
    assert "match[0].opponents[0]: " in error and "match[1].game: " in error


def test_too_large_a_sweep_is_refused_before_it_is_made(project):
    many = list(range(2, 2000))
    project.edit("experiment.toml", '"game.json"', f'{{ name = "random_matrix", rows = {many}, seed = {many} }}')
    with pytest.raises(ValueError, match="the number of cells .* the limit is 1,000,000"):
        project.run()


def test_a_match_overrides_the_top_and_swept_options_become_columns(project):
    project.edit("experiment.toml", "opponents", "runs = 2\nrounds = 1e1\nopponents")
    assert project.command() == 0
    table = pd.read_parquet(project.out / "results.parquet")
    assert list(table) == ["game", "agent", "opponent", "alpha", "horizon", "run", "round", "seat", "metric", "value"]
    assert (set(table.run), set(table.horizon), set(table.alpha.dropna())) == ({0, 1}, {10}, {0, 0.3})


def test_a_sweep_can_be_spelled_out(project):
    expected = project.run().to_frame()
    project.edit("experiment.toml", "[0, 0.3]", "{ sweep = [0, 0.3] }")
    assert project.run().to_frame().equals(expected)


def test_a_file_saved_on_windows_reads_the_same(project):
    expected = project.run().to_frame()
    project.file.write_text(project.file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert project.run().to_frame().equals(expected)


def test_every_cell_of_the_example_can_play():
    asked, _ = spec.read(Path(__file__).parents[2] / "examples" / "experiment.toml")
    assert {cell.status for cell, _ in plan.plan(asked)} == {"done"}

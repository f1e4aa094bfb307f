"""From an analyst's table of win rates to ratings, a mix and the files for a report."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from fair_envs import FairZeroSumGame, load_game, ratings, tournament
from fair_envs.cli.main import main

DECKS = ["R&D #1", "100% Jund", "=Tron", "Zoo | $5"]
WINS = pd.DataFrame([[50, 42, 61, 55], [58, 50, 45, 51], [39, 55, 50, 57], [45, 49, 43, 50]], DECKS, DECKS, float)
HOLLOW = WINS.mask(np.eye(4, dtype=bool))
UPPER = HOLLOW.mask(np.tri(4, dtype=bool))


def changed(table, *cells):
    table = table.copy()
    for row, column, value in cells:
        table.iloc[row, column] = value
    return table


def signed(table):
    return table.map("{:.1f}%".format, na_action="ignore")


ONE_GAP, UNMET = changed(HOLLOW, (1, 3, np.nan)), changed(HOLLOW, (1, 3, np.nan), (3, 1, np.nan))
NOISY = changed(HOLLOW, (0, 1, 45), (2, 3, 55))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command on a table, saved as meta.csv, and give all that it prints."""
    monkeypatch.chdir(tmp_path)

    def run(name, table, *arguments):
        table.to_csv("meta.csv")
        main([name, "meta.csv", *arguments])
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("name", ["ratings", "solve"])
@pytest.mark.parametrize(
    ("table", "options", "words", "advice"),
    [
        (UPPER, [], "'100% Jund' against 'R&D #1' has no payoff (the first of 6", "constant_sum=100%"),
        (UPPER, ["missing=50%"], "missing=50% would misstate", "constant_sum=100%"),
        (ONE_GAP, [], "'100% Jund' against 'Zoo | $5'", "constant_sum=100%"),
        (ONE_GAP, ["missing=50%"], "missing=50% would misstate", "constant_sum=100%"),
        (UNMET, [], "opposite cell is empty too", "missing=50%"),
        (UNMET, ["missing=0"], "missing=0% would misstate", "missing=50%"),
        (NOISY, [], "add up to between 98% and 103%", "constant_sum=100%"),
    ],
)
def test_a_gap_is_named_with_the_one_option_that_fills_it(command, name, table, options, words, advice):
    error = command(name, signed(table), *options)
    assert words in error and error.endswith(f"pass {advice}\n")
    mended = command(name, signed(table), advice)
    assert mended == command(name, signed(table.fillna(100 - table.T).fillna(50))) and "error" not in mended


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (UPPER, {"constant_sum": 1}, "shares of 100"),
        (ONE_GAP, {"constant_sum": "100%"}, "add up to about 100"),
        (0.75 * ONE_GAP, {"constant_sum": 100}, "add up to about 75"),
        (UNMET, {"missing": "50%"}, "pass missing=50$"),
        (changed(UPPER, (0, 1, np.nan)), {"constant_sum": 100, "missing": 0.5}, "pass missing=50$"),
        (signed(UNMET), {"missing": "50"}, "5000%"),
        (UPPER.set_axis(list("wxyz"), axis=1), {"missing": 50}, "name the columns as the rows"),
        (WINS.add_suffix(" (opp)"), {}, r"row 'R&D #1' has no column \(the first of 4.*the same names$"),
        (WINS.set_axis(list("aabc")).set_axis(list("aabc"), axis=1), {}, "'a' names two rows"),
        (signed(HOLLOW).rename(columns={DECKS[0]: "RD 1"}), {}, "'RD 1'.*spell it alike"),
        (WINS, {"alpha": 0.3}, "intensity="),
        (WINS, {"floors": 0.1}, "unknown option 'floors'"),
        (WINS - 50, {"entries": "win_rates"}, "from -11 to 11"),
        (0.74 * WINS, {}, "about 74.*entries='win_rates'"),
    ],
)
def test_what_would_give_wrong_ratings_is_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        ratings(table, **options)


@pytest.mark.parametrize("decided", [1, 0.76, 0.74, 0.1])
def test_a_draw_is_half_a_win_however_many_there_are(decided):
    expected = ratings(decided * WINS + (1 - decided) * 50)
    for found in (ratings(decided * WINS / 100), ratings(decided * WINS, entries="win_rates")):
        np.testing.assert_allclose(found[["elo", "alpha_rank"]], expected[["elo", "alpha_rank"]])
        assert (f"about {1 - decided:.0%} draws" in str(found)) == (decided < 1)
    assert "Read as payoffs" in str(ratings(decided * WINS, entries="payoffs"))


def test_a_tournament_knows_that_its_payoffs_are_no_percentages():
    game = load_game("prisoners_dilemma")
    found = tournament(game.replace(payoffs=10 * game.payoffs), ["grim", "uniform"], 5, 1)
    pd.testing.assert_frame_equal(ratings(found.payoffs), found.ratings())
    assert "Read as payoffs" in str(found)


def reread(table, **options):
    return pd.read_csv(io.StringIO(table.to_csv()), **options)


@pytest.mark.parametrize(
    "table",
    [
        HOLLOW / 100,
        (HOLLOW / 100).astype("Float64"),
        signed(HOLLOW),
        signed(HOLLOW).fillna("-"),
        reread(signed(HOLLOW)),
        reread(signed(HOLLOW).rename_axis("deck")).iloc[::-1],
        reread(HOLLOW / 100),
        signed(HOLLOW).add_prefix("vs ").iloc[:, ::-1],
        signed(HOLLOW).stack().dropna().rename_axis(["deck", "against"]).reset_index(name="wins"),
    ],
)
def test_a_data_frame_is_read_as_its_file_would_be(table):
    for game in (FairZeroSumGame(table), load_game(table)):
        rows, columns = game.action_names
        read = pd.DataFrame(game.payoffs, rows, [name.removeprefix("vs ") for name in columns])
        np.testing.assert_allclose(read.loc[DECKS, DECKS], WINS / 100)
    for given in (table, game):
        np.testing.assert_allclose(ratings(given).loc[DECKS], ratings(WINS / 100), atol=1e-12)


def test_names_pair_up_whatever_their_spaces():
    pd.testing.assert_frame_equal(ratings(HOLLOW.rename(columns=lambda name: name.replace(" ", "\xa0"))), ratings(WINS))


def test_a_frames_labels_keep_their_type_and_its_errors_are_short():
    assert ratings(pd.DataFrame(HOLLOW.to_numpy(), [7, 5, 3, 1], [7, 5, 3, 1])).index.tolist() == [7, 5, 3, 1]
    with pytest.raises(ValueError, match=r"constant_sum=100 \(load_game"):
        FairZeroSumGame(UPPER)
    with pytest.raises(TypeError, match=r"not a Series of shape \(4,\)"):
        load_game(WINS.iloc[0])


def test_solve_shows_the_ordinary_equilibrium_beside_the_fair_one(command):
    printed = command("solve", signed(HOLLOW))
    assert "alpha=0 for the ordinary game" in printed and "without floors" in printed
    assert "floor" not in command("solve", signed(HOLLOW), "alpha=0")
    solution = load_game("meta.csv").solve()
    mix = solution.to_frame().loc["row"]
    # In a cycle of three, each deck's share is in proportion to the margin between the other two.
    assert mix.loc[DECKS, "without_floors"].tolist() == pytest.approx([5 / 24, 11 / 24, 8 / 24, 0])
    assert mix["plays"].is_monotonic_decreasing and mix.loc[DECKS, "plays"].tolist() == pytest.approx(solution.row)
    assert str(solution) in printed and not np.signbit([solution.free_row, solution.free_column]).any()


@pytest.mark.parametrize(("name", "column", "best"), [("ratings", "mean", 0.52), ("solve", "without_floors", 11 / 24)])
def test_out_writes_escaped_tables_and_a_figure(command, tmp_path, name, column, best):
    command(name, signed(HOLLOW), *(f"--out=out.{ending}" for ending in ("csv", "tex", "md", "svg")))
    table, latex, markdown, figure = ((tmp_path / f"out.{end}").read_text() for end in ("csv", "tex", "md", "svg"))
    assert "'=Tron," in table and pd.read_csv("out.csv")[column].max() == pytest.approx(best)
    assert r"R\&D \#1 & 0." in latex and r"100\% Jund" in latex
    assert r"| Zoo \| \$5 | 0." in markdown and "100% Jund" in figure
    assert "would replace" in command(name, WINS, "--out=meta.csv") and "must end in" in command(
        name, WINS, "--out=a.b"
    )


def test_ratings_stay_a_data_frame_that_escapes_and_plots():
    found = ratings(WINS)
    for latex in (found.to_latex(), found[["elo"]].round().to_latex(), found.to_latex(caption="Decks")):
        assert r"R\&D \#1" in latex
    axes = found.plot(ax=Figure().subplots(1, 5))
    assert axes[0].lines[0].get_xdata().tolist() == [52, 51, 50.25, 46.75]
    assert axes[0].get_yticklabels()[0].get_text() == "R&D #1"
    assert len(found.plot.bar(y="elo", ax=Figure().subplots()).patches) == 4


def test_a_closed_pipe_is_no_error(tmp_path):
    WINS.to_csv(tmp_path / "meta.csv")
    reader, writer = os.pipe()
    os.close(reader)
    code = "import sys, fair_envs.cli.main as cli; sys.exit(cli.main())"
    arguments = [sys.executable, "-c", code, "ratings", tmp_path / "meta.csv"]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_tournament_command_tells_a_games_options_from_agents(capsys):
    short = ["--rounds=5", "--runs=1", "--jobs=1"]
    assert main(["tournament", "rock_paper_scissors", "alpha=0", "noise=none", "name=uniform", "zipf", *short]) == 0
    assert "alpha=0, no noise" in (printed := capsys.readouterr().out) and "\nname " in printed
    for agent, message in [("agents/simple.py:Rock", "agents.simple:Rock"), ("mine=exp3ix", "mean 'exp3_ix'")]:
        assert main(["tournament", "rock_paper_scissors", agent, "uniform", *short]) == 1
        assert capsys.readouterr().err.count(message) == 1

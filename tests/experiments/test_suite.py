"""`fair-envs benchmark`, at a tiny size."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from fair_envs import play
from fair_envs.cli.main import main
from fair_envs.experiments import Comparison, benchmark, shortlist, suite
from fair_envs.experiments.plan import EXPLORING
from fair_envs.experiments.tasks import FIRST_SEED, TRACKS
from fair_envs.opponents import Fixed
from fair_envs.report.overall import _linearised, overall

GROUPWISE = ["--family=groupwise", "--no-rl", "--no-report", "--jobs=1", "--out=out"]


@pytest.fixture(autouse=True)
def _tiny(monkeypatch):
    monkeypatch.setitem(suite.SIZES, "quick", suite.Size((30, 200), 3))


@pytest.fixture
def planned(monkeypatch):
    """The whole suite's record and plan, without playing it."""
    asked = []

    def stop(record, planned, out):
        asked.extend([record, planned])
        raise InterruptedError

    monkeypatch.setattr(suite.running, "execute", stop)
    monkeypatch.setattr(suite, "_best_constant", lambda task, games: Fixed(np.eye(games[0].shape[0])[0]))
    with pytest.raises(InterruptedError):
        benchmark()
    return asked


def test_everyone_gets_the_same_games_runs_and_horizons(planned):
    record, cells = planned
    faced = {}
    for cell, recipe in cells:
        game = recipe.game.things[0].arguments()
        if cell.family == "partial_monitoring":
            assert game.pop("reward") == ("exploring" if cell.agent.label.endswith(EXPLORING) else "estimated")
        test = cell.game.title, cell.horizon, cell.runs, repr(game), recipe.seed, recipe.first_run
        faced.setdefault((cell.game.label, cell.opponent.title), {}).setdefault(cell.agent.title, []).append(test)
    assert len(faced) == 10
    for by_agent in faced.values():
        assert {*suite.RL, "uniform", suite.CONSTANT} < set(by_agent)
        assert all(tests == by_agent["uniform"] for tests in by_agent.values())
    twins = {(cell.game.label, cell.agent.label) for cell, _ in cells if cell.agent.label.endswith(EXPLORING)}
    assert twins == {(task, name + EXPLORING) for task in ("easy_spam", "hard_spam") for name in suite.RL}
    need_an_easy_game = {("hard_spam", "neighborhood_watch2"), ("hard_spam", "rel_exp3")}
    assert {(cell.game.label, cell.agent.label) for cell, _ in cells if cell.status != "done"} == need_an_easy_game
    feedback = record.benchmark["feedback"]
    assert [feedback[family]["ppo"] for family in TRACKS] == ["bandit", "symbols", "full", "full"]
    assert (feedback["fair_zero_sum"]["exp3_ix"], feedback["groupwise"]["uniform"]) == ("bandit", "none")
    assert "learning_rate=" in record.benchmark["rl"]["groupwise"]["ppo, 200 rounds"]


def test_the_spam_games_have_their_class_and_every_order_of_actions():
    for task, kind in zip(TRACKS["partial_monitoring"].tasks, ("easy", "hard"), strict=True):
        games = [task.draw(FIRST_SEED + number) for number in range(32)]
        assert {game.classify().kind for game in games} == {kind}
        asks = Counter(int(np.ptp(game.symbols, axis=1).argmax()) for game in games)
        assert len(asks) == 3 and min(asks.values()) > 4


def test_scores_are_those_of_plain_matches_and_no_constant_action_wins():
    found = benchmark(families="groupwise", rl=False, jobs=1)
    games = [[task.draw(FIRST_SEED + number) for number in range(3)] for task in TRACKS["groupwise"].tasks]

    def regrets(agent):
        return np.array([play(own, agent, 200, seed=FIRST_SEED).regret[:, -1, 0] for own in games])

    finals = found.final(game="random_groups", agent="pair_hedge", horizon=200)
    assert np.array_equal(finals[:, 0], regrets("pair_hedge")[0])
    scores = {entrant.name: entrant.standing.estimate.value for entrant in overall(found)[0].entrants}
    assert scores["pair_hedge"] == pytest.approx(
        np.log1p(regrets("pair_hedge").clip(0).mean(axis=1)).mean() / np.log(200)
    )
    constant = found.final(game="random_groups", agent=suite.CONSTANT, horizon=200).mean()
    assert constant == pytest.approx(min(regrets(Fixed(action))[0].mean() for action in np.eye(4)))
    assert scores["ada_normal_hedge"] < scores[suite.CONSTANT]


def test_a_gambler_gains_nothing_from_the_games_that_it_guesses_right():
    gambler, learner = np.array([0, 0, 1e4, 1e4]), np.full(4, 300)
    assert _linearised(gambler, 10**4).mean() > 0.9 > _linearised(learner, 10**4).mean()


def test_the_terminal_and_the_report_give_the_same_ranks(tmp_path, monkeypatch):
    monkeypatch.setitem(suite.SIZES, "quick", suite.Size((300,), 12))
    found = benchmark(out=tmp_path, families="groupwise", rl=False, jobs=1)
    page = (tmp_path / "report.html").read_text()
    tables = [re.findall(r"(?m)^(\d+=?) +(.+?)  ", table) for table in str(shortlist(found)).split("\n\n")]
    rows = {
        name: re.findall(r'"rank">(.*?)<', row)
        for name, row in re.findall(r"(?s)</span>([^<]*)<small>(.*?)</tr>", page)
    }
    for column, table in enumerate(tables[:2]):
        assert len(table) == 3 and [place for place, _ in table] == [rows[name][column] for _, name in table]
    assert max(int(place.rstrip("=")) for table in tables[:2] for place, _ in table) > 3  # a rank among all five
    assert tables[2] == re.findall(r"<tr><td>(\d+=?)</td><th>(.*?)</th>", page)
    assert str(Comparison.load(tmp_path)) == str(found) and (tmp_path / "figures" / "overall-01.png").exists()


def test_a_slow_agent_plays_a_stated_subset_and_everyone_is_compared_on_it(project, monkeypatch, capsys):
    monkeypatch.chdir(project.folder)
    assert main(["benchmark", *GROUPWISE]) == 0
    capsys.readouterr()
    assert main(["benchmark", "own_agents:Greedy", "explore=0.2", "--games=2", "--rounds=1e2", *GROUPWISE]) == 0
    printed, found = capsys.readouterr().out, Comparison.load(project.out)
    assert "version 2, quick size, subset: groupwise, 2 of 3 games, up to 30 rounds" in printed
    assert printed.count("yours: own_agents:Greedy(explore=0.2)") == 3 and "3 x 1" not in printed
    assert {cell.horizon for cell in found.cells} == {30} and "--games=2 --rounds=100" in found.record.command
    assert main(["benchmark", "fair_etc", *GROUPWISE]) == 0
    assert re.search("unsupported.* Runs played now: 0.", capsys.readouterr().out)


def test_a_folder_of_version_1_opens_and_is_never_mixed_with_this_one(tmp_path):
    out = Path(shutil.copytree(Path(__file__).parents[1] / "data" / "benchmark_version_1", tmp_path / "old"))
    before = json.loads((out / "experiment.json").read_text())
    with pytest.raises(ValueError, match="holds version 1"):
        benchmark(out=out, families="groupwise", rl=False)
    assert json.loads((out / "experiment.json").read_text()) == before
    printed = str(shortlist(Comparison.load(out)))
    assert "0.5809" in printed and "pair_hedge" not in printed and "overall" not in printed


@pytest.mark.parametrize("mistake", ["hegde", "--size=quik", "--family=groupwize"])
def test_a_mistake_gets_a_suggestion(mistake, tmp_path, capsys):
    assert main(["benchmark", mistake, "--no-rl", f"--out={tmp_path / 'out'}"]) == 1
    assert "Did you mean" in capsys.readouterr().err and not (tmp_path / "out").exists()

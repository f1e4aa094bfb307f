"""`fair-envs benchmark`, at a tiny size."""

import pytest

from fair_envs import play
from fair_envs.cli.main import main
from fair_envs.experiments import Comparison, benchmark, shortlist, suite


@pytest.fixture(autouse=True)
def _tiny(monkeypatch):
    monkeypatch.setitem(suite.SIZES, "quick", suite.Size(40, 3, 1))


def test_baselines_fit_their_tasks_and_rl_has_its_oracles(monkeypatch):
    pytest.importorskip("stable_baselines3")
    monkeypatch.setattr(suite.running, "execute", lambda record, planned, out: [cell for cell, _ in planned])
    cells = benchmark()
    assert len({cell.contest for cell in cells}) == 8
    need_an_easy_game = [("label_efficient", "neighborhood_watch2"), ("label_efficient", "rel_exp3")]
    assert [(cell.game.label, cell.agent.label) for cell in cells if cell.status != "done"] == need_an_easy_game
    oracles = [(cell.family, cell.agent.label) for cell in cells if cell.agent.is_oracle]
    assert oracles == [("partial_monitoring", name) for name in suite.RL * 2]


def test_the_users_agent_stands_beside_the_best_theory_agent(project, monkeypatch, capsys):
    monkeypatch.chdir(project.folder)
    options = ["--family=groupwise", "--no-rl", "--no-report", "--jobs=1", "--out=out"]
    assert main(["benchmark", "own_agents:Greedy", "explore=0.2", *options]) == 0
    printed, found = capsys.readouterr().out, Comparison.load(project.out)
    assert "version 1, quick size" in printed and printed.count("yours: own_agents:Greedy(explore=0.2)") == 2
    assert found.record.command.startswith("fair-envs benchmark own_agents:Greedy explore=0.2 --size=quick --family")
    means = {
        name: play("two_phase", name, 40, 3).regret[:, -1, 0].mean() for name in ("pair_hedge", "ada_normal_hedge")
    }
    shown = {cell.agent.label for cell in shortlist(found).select(game="two_phase").cells}
    assert shown == {"yours: own_agents:Greedy(explore=0.2)", min(means, key=means.get), "uniform"}
    assert main(["benchmark", "fair_etc", *options]) == 0
    assert "2 unsupported, 6 done. Runs played now: 0." in capsys.readouterr().out


@pytest.mark.parametrize("mistake", ["hegde", "--size=quik", "--family=groupwize"])
def test_a_mistake_gets_a_suggestion(mistake, tmp_path, capsys):
    assert main(["benchmark", mistake, "--no-rl", f"--out={tmp_path / 'out'}"]) == 1
    assert "Did you mean" in capsys.readouterr().err and not (tmp_path / "out").exists()

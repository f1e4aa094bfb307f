"""What a newcomer would write, from objects to fractional horizons, means what it seems to."""

from pathlib import Path

import numpy as np
import pytest

from fair_envs import agents, compare, load_game, play, tournament
from fair_envs.experiments import Comparison, run_file
from fair_envs.opponents import Fixed

MODEL = Path(__file__).parents[1] / "data" / "model_format_1.zip"


def final(agent, rounds=20, game="biased_rps"):
    return play(game, [agent, "uniform"], rounds, runs=2).regret[:, -1, 0].tolist()


def test_a_dict_gives_labels_and_an_object_finds_its_cells():
    ours, game = agents.Exp3IX(scale=10), load_game("biased_rps", alpha=0.1)
    found = compare({"RPS": game}, {"Ours": ours, "Exp3-IX": "exp3_ix"}, {"U": "uniform"}, [20, 200], runs=2, jobs=1)
    assert {(c.game.title, c.agent.title, c.opponent.title) for c in found.cells} == {
        ("RPS", "Ours", "U"),
        ("RPS", "Exp3-IX", "U"),
    }
    assert found.final(agent=ours, game=game, horizon=20).tolist() == final(ours, game=game)
    assert found.final(agents.Exp3IX, horizon=20).tolist() == final("exp3_ix", game=game)
    np.testing.assert_equal(found.exponent("Ours"), found.exponent(agent=ours))
    with pytest.raises(ValueError, match="unknown agent"):
        found.final(agents.Exp3IX(scale=2))


def test_an_object_is_not_taken_for_its_namesake(tmp_path):
    first, second = Fixed([1, 0, 0]), Fixed([0, 1, 0])
    first.name = second.name = "pure"
    found = compare("biased_rps", [first, second], "uniform", 20, runs=2, out=tmp_path, jobs=1, report=False)
    assert found.final(agent=second).tolist() == final(second) != final(first)
    with pytest.raises(ValueError, match="several agents are called pure"):
        Comparison.load(tmp_path).final(agent=second)


def test_horizons_and_checkpoints_are_rounded():
    horizons = np.logspace(1, 2, 3)
    found = compare("biased_rps", "exp3_ix", "uniform", horizons, runs=2, checkpoints=horizons, jobs=1)
    assert [cell.horizon for cell in found.cells] == [10, 32, 100]
    assert found.final(horizon=horizons[1]).tolist() == final("exp3_ix", 32)
    assert play("biased_rps", "uniform", 100, checkpoints=horizons).rounds.tolist() == [10, 32, 100]
    with pytest.raises(ValueError, match="1 or more, not 0.7"):
        compare("biased_rps", "exp3_ix", "uniform", 0.7)


def test_a_models_file_takes_a_seat(tmp_path):
    pytest.importorskip("stable_baselines3")
    expected = final(agents.Pretrained(MODEL))
    assert final(str(MODEL)) == final(MODEL) == expected
    found = tournament("biased_rps", {"model": str(MODEL), "uniform": "uniform"}, 20, runs=2, jobs=1).comparison
    assert found.final("regret", agent="model", opponent="uniform").tolist() == expected
    (tmp_path / "model.zip").write_bytes(MODEL.read_bytes())
    file = tmp_path / "experiment.toml"
    file.write_text('[[match]]\ngame="biased_rps"\nagents="model.zip"\nopponents="uniform"\nrounds=20\nruns=2')
    assert run_file(file, jobs=1).final("model.zip").tolist() == expected

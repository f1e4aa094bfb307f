"""Stored results are reused exactly when they still hold, and are never lost."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import fair_envs
from fair_envs import agents, compare, registry
from fair_envs.experiments import Comparison, sources
from fair_envs.experiments.fingerprint import Fingerprints
from fair_envs.games.catalogue import MAKERS

STORED = Path(__file__).parents[1] / "data" / "experiment_format_1"
RUNS = 4


@pytest.mark.parametrize(
    ("file", "old", "new", "cells"),
    [
        ("experiment.toml", "seed = 3", "seed = 4", 12),
        ("experiment.toml", "explore = 0.1", "explore = 0.2", 6),
        ("experiment.toml", "[0, 0.3]", "[0, 0.31]", 4),
        ("experiment.toml", "[20, 50]", "[21, 50]", 6),
        ("experiment.toml", '"uniform"', '"informed_hedge"', 12),
        ("experiment.toml", "seed = 3", "seed = 3\ncheckpoints = [7]", 12),
        ("game.json", "0.9", "0.8", 4),
        ("own_agents.py", "+= 1", "+= 2", 6),
        ("own_helpers.py", "argmax", "argmin", 6),
        ("own_helpers.py", "1.0", "9.0", 6),
    ],
)
def test_a_change_replays_what_it_touches_and_destroys_nothing(project, file, old, new, cells):
    before = project.run().to_frame()
    (first,) = project.out.glob("history/*")
    project.edit(file, old, new)
    changed = project.run()
    assert changed.played == cells * RUNS and not changed.to_frame().equals(before)
    assert changed.to_frame().equals(project.run(project.folder / "fresh").to_frame())
    assert Comparison.load(first).to_frame().equals(before)
    project.edit(file, new, old)
    undone = project.run()
    assert undone.played == 0 and undone.to_frame().equals(before)


def test_comments_labels_and_moving_the_project_replay_nothing(project):
    project.run()
    project.edit("own_agents.py", "class Greedy", "# a comment\nclass Greedy")
    project.edit("experiment.toml", "explore = 0.1", 'explore = 0.1, label = "mine"')
    project.__init__(project.folder.rename(project.folder.with_name("moved")))
    again = project.run()
    assert again.played == 0 and "mine" in set(again.to_frame().agent)


def test_more_runs_play_only_the_new_ones_and_fewer_play_none(project):
    few = project.run().to_frame()
    project.edit("experiment.toml", "runs = 4", "runs = 7")
    more = project.run()
    assert more.played == 12 * 3 and more.to_frame().equals(project.run(project.folder / "fresh").to_frame())
    project.edit("experiment.toml", "runs = 7", "runs = 4")
    fewer = project.run()
    assert fewer.played == 0 and fewer.to_frame().equals(few)


NOTEBOOK = """
import numpy as np, fair_envs
def lean(actions):
    return np.eye(actions)[{action}]
class Mine(fair_envs.Agent):
    def start(self, seat):
        self.actions = seat.actions
    def strategy(self, context):
        return lean(self.actions)
"""


def test_a_notebooks_class_counts_by_its_code(tmp_path):
    def run(action):
        exec(NOTEBOOK.format(action=action), scope := {"__name__": "__main__"})
        found = compare("vertex", scope["Mine"], "uniform", 10, 2, out=tmp_path, report=False)
        return found.played, found.final()[0]

    first, second, third = run(0), run(1), run(0)
    assert (first[0], second[0], third[0]) == (2, 2, 0) and first[1] == third[1] != second[1]


class Tabled(fair_envs.Agent):
    def __init__(self, file):
        self.file = file

    def strategy(self, context):
        return np.load(self.file)


def test_a_file_that_an_agent_is_given_counts_by_its_contents(tmp_path):
    finals, agent = [], Tabled(str(tmp_path / "weights.npy"))
    for weights in np.eye(3)[:2]:
        np.save(agent.file, weights)
        finals += [compare("vertex", agent, "uniform", 10, 1, out=tmp_path / "out", report=False).final()[0]]
    assert finals[0] != finals[1]


def test_a_trained_model_counts_by_its_weights():
    sb3 = pytest.importorskip("stable_baselines3")
    models = [agents.Pretrained(sb3.PPO("MlpPolicy", "FairZeroSum-v0", seed=seed)) for seed in (0, 1, 0)]
    first, second, third = (Fingerprints().of(model).digest for model in models)
    assert first == third != second


def test_every_agent_has_its_own_fingerprint():
    digests = [Fingerprints().of(agent).digest for _, agent in registry.default_agents()]
    assert len(set(digests)) == len(digests) > 20


def test_files_record_the_format_the_settings_and_the_versions(project):
    project.run()
    (part,) = project.out.glob("parts/*")
    for file in (part, project.out / "results.parquet"):
        header = json.loads(pq.read_schema(file).metadata[b"fair_envs"])
        assert header["format"] == 1 and header["versions"]["numpy"] == np.__version__
        assert header["versions"]["fair-envs"] == fair_envs.__version__
    rows = pd.read_parquet(part)
    assert json.loads(rows.agent.iloc[-1]) == [{"class": "own_agents:Greedy", "settings": {"explore": 0.1}}]
    assert json.loads(rows.game[0])[0]["settings"]["payoffs"] == [[0.9, 0.2], [0.3, 0.6]]


def test_a_damaged_part_is_named_and_deleting_it_mends_the_folder(project):
    before = project.run().to_frame()
    (part,) = project.out.glob("parts/*")
    whole = part.read_bytes()
    values = pq.read_metadata(part).row_group(0).column(pq.read_schema(part).names.index("values"))
    at = values.data_page_offset + values.total_compressed_size // 2
    for damaged in (whole[:-20], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
        part.write_bytes(damaged)
        with pytest.raises(ValueError, match=f"{part.name} is damaged"):
            project.run()
    part.unlink()
    assert project.run().to_frame().equals(before)


def test_a_folder_of_someone_elses_files_is_left_alone(project):
    project.out.mkdir()
    (project.out / "report.html").write_text("my thesis")
    with pytest.raises(FileExistsError, match="choose another folder"):
        project.run()
    assert project.files() == {project.out / "report.html": b"my thesis"}


def test_the_stored_folder_of_format_1_opens(tmp_path):
    stored = Comparison.load(STORED)
    pd.testing.assert_frame_equal(stored.to_frame(), pd.read_parquet(STORED / "results.parquet"), check_exact=True)
    assert {cell.status for cell in stored.cells} == {"done", "unsupported"}
    # Row 0 of [[0.9, 0.2], [0.3, 0.6]] earns 0.55 a round against uniform play, and the game's value is 0.48.
    assert stored.final(agent="first row", alpha=0, horizon=100) == pytest.approx([-7, -7])
    assert stored.scorecard().query("agent == 'exp3_ix'").bound.notna().all()
    assert "first row" in stored.report(tmp_path).read_text()


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    record = Path(shutil.copytree(STORED, tmp_path / "newer")) / "experiment.json"
    record.write_text(record.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(ValueError, match="format 99.*upgrade"):
        Comparison.load(record.parent)


@pytest.mark.parametrize("library", ["torch", "stable_baselines3"])
def test_an_agent_that_plays_in_a_library_depends_on_its_version(library, monkeypatch):
    players = fair_envs.agents.SB3("PPO"), fair_envs.agents.PPO()
    before, stamp = [Fingerprints().of(agent).digest for agent in players], sources.stamp
    monkeypatch.setattr(sources, "stamp", lambda module: "newer" if module == library else stamp(module))
    assert [Fingerprints().of(agent).digest in before for agent in players] == [False, True]


def test_every_game_and_each_of_its_options_has_its_own_fingerprint():
    games = [fair_envs.load_game(name).replace(name="same") for name in MAKERS]
    games += [games[0].replace(name="other"), fair_envs.load_game("vertex", alpha=0.31)]
    games += [fair_envs.FairZeroSumGame(np.zeros(shape)) for shape in ((2, 3), (3, 2))]
    digests = [Fingerprints().of(game).digest for game in games]
    assert digests == [Fingerprints().of(pickle.loads(pickle.dumps(game))).digest for game in games]
    assert len(set(digests)) == len(set(games))

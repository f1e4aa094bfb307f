"""Whatever befalls a run, running it again gives the table of an undisturbed one."""

import contextlib
import errno
import os
import re
import signal
import time
from concurrent import futures

import pandas as pd
import pytest

from fair_envs import atomic
from fair_envs.experiments import Comparison, pieces, workers
from fair_envs.storage import files

pytestmark = pytest.mark.skipif(os.name != "posix", reason="they send SIGKILL")

ALL_RUNS = 12 * 4
PRIVATE = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "silence_logs": 50}
PRIVATE["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
SMALL_BUNDLES = "from fair_envs.experiments import pieces; pieces._BUNDLE_SECONDS = 0.004"
DIE_WHILE_WRITING = """
import os, pathlib, signal
from fair_envs.experiments import pieces
pieces._BUNDLE_SECONDS, replace, seen = 0.004, pathlib.Path.replace, []
def torn(draft, target):
    seen.extend([target] * ({where!r} in str(target)))
    if len(seen) == {count}:
        os.truncate(draft, draft.stat().st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(draft, target)
pathlib.Path.replace = torn
"""


@pytest.fixture
def check_table(project):
    project.run(project.folder / "undisturbed")
    expected = pd.read_parquet(project.folder / "undisturbed" / "results.parquet")
    assert expected.value.nunique() > 1000
    return lambda: pd.testing.assert_frame_equal(
        pd.read_parquet(project.out / "results.parquet"), expected, check_exact=True
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_run_that_is_killed_again_and_again_goes_on_where_it_was(project, check_table):
    deaths = [
        {"prelude": DIE_WHILE_WRITING.format(where="out/parts/", count=3)},
        {"prelude": SMALL_BUNDLES, "FAULT": f"die {project.folder / 'died'}"},
        {"prelude": DIE_WHILE_WRITING.format(where="experiment.json", count=1)},
        {"prelude": DIE_WHILE_WRITING.format(where="results.parquet", count=1)},
    ]
    stored = []
    for death in deaths:
        assert project.start("--jobs=1", **death).wait(120) == -signal.SIGKILL
        assert not (project.out / "results.parquet").exists()
        stored.append(len(list(project.out.glob("parts/[!.]*"))))
    assert 2 == stored[0] < stored[1] < stored[2] == stored[3]
    assert project.run().played == 0
    check_table()
    assert not list(project.out.rglob(".draft-*"))


def test_two_jobs_give_the_same_table_even_if_one_is_killed(project, check_table):
    process = project.start("--jobs=2", "--no-report", FAULT=f"die {project.folder / 'died'}")
    assert process.wait(120) == 0 and (project.folder / "died").exists()
    check_table()


def test_workers_end_with_a_killed_command_and_the_next_goes_on(project, check_table):
    process = project.start("--jobs=2", prelude=DIE_WHILE_WRITING.format(where="out/parts/", count=9))
    process.communicate(timeout=120)  # its pipes stay open while any worker lives
    assert process.returncode == -signal.SIGKILL and 0 < project.run().played < ALL_RUNS
    check_table()


def test_an_agent_that_always_kills_its_process_fails_alone(project):
    project.file.write_text(
        'rounds = 5\nruns = 1\n[[match]]\ngame = "game.json"\nagents = ["own_agents:Crashing", "own_agents:Greedy"]'
    )
    process = project.start("--no-report")
    assert "process that played it died" in process.communicate(timeout=120)[1] and process.returncode == 1
    assert [cell.status for cell in Comparison.load(project.out).cells] == ["failed", "done"]


HANGING = """
rounds = [5, 6, 7]
runs = 1
[[match]]
game = "game.json"
agents = ["own_agents:Hanging", "own_agents:Greedy", "uniform"]
"""


def test_an_agent_that_hangs_costs_no_other_cell(project):
    project.file.write_text(HANGING)
    process = project.start("--no-report")
    wait_for(lambda: len(list(project.out.glob("parts/[!.]*"))) == 2)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate(timeout=120)[1]
    project.edit("experiment.toml", '"own_agents:Hanging", ', "")
    assert project.run().played == 0
    project.file.write_text(HANGING.replace("[5, 6, 7]", "5"))
    (failed,) = project.run(timeout=0.5).failures
    assert failed.agent.label == "own_agents:Hanging" and "timeout of 0.5 s" in failed.reason


def test_a_command_that_is_killed_as_its_workers_start_leaves_none(project):
    prelude = """
import os, signal
from fair_envs.experiments import workers
workers.wait = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
"""
    process = project.start("--jobs=2", prelude=prelude)
    process.communicate(timeout=120)  # its pipes stay open while any worker lives
    assert process.returncode == -signal.SIGKILL


def test_a_file_system_without_locks_is_named_and_works(project, check_table, monkeypatch, capsys):
    def refusing(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("fcntl.flock", refusing)
    project.run()
    assert "has no locks" in capsys.readouterr().err
    check_table()


def test_a_scheduler_without_workers_says_how_to_start_one(project, check_table, monkeypatch, capsys):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **PRIVATE) as cluster:
        monkeypatch.setattr(workers, "wait", lambda *arguments: (cluster.scale(1), futures.wait(*arguments))[1])
        project.run(jobs=None, scheduler=cluster.scheduler_address)
        assert f"no workers. Start one with `dask worker {cluster.scheduler_address}`" in capsys.readouterr().err
    check_table()


def test_a_cluster_that_loses_a_worker_gives_the_same_table(project, check_table):
    distributed = pytest.importorskip("distributed")
    faulty = {"env": {"FAULT": f"die {project.folder / 'died'}"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **PRIVATE | faulty) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        before = client.run(os.getpid)
        assert project.command("--scheduler", cluster.scheduler_address) == 0
        assert len(before) == 2 and len(before.keys() & client.nthreads().keys()) == 1
    check_table()


def test_a_second_command_on_a_folder_waits_and_repeats_nothing(project, check_table):
    paused = project.folder / "paused"
    first = project.start("--jobs=1", "--no-report", prelude=SMALL_BUNDLES, FAULT=f"pause {paused}")
    wait_for(paused.exists)
    second = project.start("--jobs=1", "--no-report")
    assert re.match("Waiting for another command.*delete out/.lock", second.stderr.readline())
    (paused / "go").touch()
    assert f"played now: {ALL_RUNS}." in first.communicate(timeout=120)[0]
    assert "played now: 0." in second.communicate(timeout=120)[0]
    assert first.returncode == second.returncode == 0
    check_table()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs a device that is always full")
@pytest.mark.parametrize("where", ["parts", "experiment.json", "results.parquet"])
def test_a_full_disk_is_named_and_spares_earlier_results(project, check_table, where, monkeypatch, capsys):
    @contextlib.contextmanager
    def filling(path):
        with atomic.replacing(path) as draft:
            if where in (path.name, path.parent.name):
                draft.symlink_to("/dev/full")
            yield draft

    project.edit("experiment.toml", "runs = 4", "runs = 2")
    project.run()
    earlier = {
        path: data for path, data in project.files().items() if path.name != "experiment.json" or where in path.name
    }
    project.edit("experiment.toml", "runs = 2", "runs = 4")
    with monkeypatch.context() as patch:
        patch.setattr(files, "replacing", filling)
        assert project.command("--jobs=1") == 1
    assert "the disk is full. Earlier results are intact" in capsys.readouterr().err
    assert not list(project.out.rglob(".draft-*")) and project.files().items() >= earlier.items()
    assert project.run().played == (ALL_RUNS // 2 if where == "parts" else 0)
    check_table()


def test_a_failed_cell_is_reported_spares_the_rest_and_is_tried_again(project, check_table, monkeypatch, capsys):
    monkeypatch.setattr(pieces, "_BUNDLE_SECONDS", 0.004)
    monkeypatch.setenv("FAULT", "raise")
    assert project.command("--jobs=1") == 1
    printed = capsys.readouterr()
    assert "10 done, 2 failed" in printed.out
    assert "on biased_rps(alpha=0.3) against uniform, 50 rounds: ZeroDivisionError: a bug" in printed.err
    assert "own_agents.py:" in printed.err
    assert (
        len(pd.read_parquet(project.out / "results.parquet")[["agent", "game", "alpha", "horizon"]].drop_duplicates())
        == 10
    )
    monkeypatch.delenv("FAULT")
    assert project.run().played == 2 * 4
    check_table()

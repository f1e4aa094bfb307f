import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fair_envs
from fair_envs.cli.main import main

SAMPLE = Path(__file__).parent / "project"


class Project:
    """A researcher's folder: an experiment, a game file, and agents of their own."""

    def __init__(self, folder):
        self.folder, self.out, self.file = folder, folder / "out", folder / "experiment.toml"
        self.started = []

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))
        self.forget()

    def forget(self):
        """Have the next run import the agents afresh, as a new process would."""
        for name in ("own_agents", "own_helpers"):
            sys.modules.pop(name, None)

    def run(self, out=None, **how):
        return fair_envs.experiments.run_file(self.file, out or self.out, **{"jobs": 1, "report": False} | how)

    def command(self, *options):
        return main(["run", str(self.file), "--out", str(self.out), "--no-report", *options])

    def start(self, *options, prelude="", **variables):
        """`fair-envs run` in a process of its own."""
        code = f"{prelude}\nfrom fair_envs.cli.main import main\nraise SystemExit(main())"
        environment = os.environ | {"PYTHONPATH": str(Path(fair_envs.__file__).parents[1])} | variables
        command = [sys.executable, "-B", "-c", code, "run", self.file.name, "--out", "out", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=environment, **pipes))
        return self.started[-1]

    def files(self):
        return {path: path.read_bytes() for path in self.out.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path, monkeypatch):
    import fair_envs.experiments  # noqa: F401

    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # bytecode would miss an edit made within the second
    made = Project(Path(shutil.copytree(SAMPLE, tmp_path / "project")))
    yield made
    made.forget()
    for process in made.started:
        process.kill()
        process.communicate()

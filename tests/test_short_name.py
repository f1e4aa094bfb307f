"""`import agents` is ours only where nothing else has that name, and our agents load either way."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

OURS = "import fair_envs; print(fair_envs.agents.Exp3IX.__name__, fair_envs.registry.agent_class('hedge').__name__)"


def python(code, folder):
    code = f"import fair_envs.registry; {code}; {OURS}"
    return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=folder, text=True).split()


def test_the_short_name_gives_the_same_objects(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "model.zip").touch()
    code = "import agents.fair.exp3_ix as m; from agents import Exp3IX; print(m.Exp3IX is Exp3IX, m.__name__)"
    assert python(code, tmp_path) == ["True", "fair_envs.agents.fair.exp3_ix", "Exp3IX", "Hedge"]


@pytest.mark.parametrize("files", [["fair.py"], ["fair.py", "__init__.py"]])
@pytest.mark.parametrize("is_last_on_the_path", [False, True])
def test_it_steps_aside(files, is_last_on_the_path, tmp_path):
    folder = tmp_path / "later" if is_last_on_the_path else tmp_path
    (folder / "agents").mkdir(parents=True)
    for name in files:
        (folder / "agents" / name).write_text("NAME = 'theirs'")
    code = "import sys; sys.path.append('later'); from agents import fair; print(fair.NAME)"
    assert python(code, tmp_path) == ["theirs", "Exp3IX", "Hedge"]


def test_the_wheel_owns_no_folder_named_agents(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}"]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"agents.py", "fair_envs"}
    assert {"fair_envs/agents/__init__.pyi", "fair_envs/py.typed"} <= set(names)

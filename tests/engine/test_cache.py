import os
import subprocess
import sys
import types
from typing import NamedTuple

import numba
import pytest

from fair_envs import play
from fair_envs.agents.parts import FixedStep, Leader, Sum
from fair_envs.engine.native.compiler import specialised
from fair_envs.kit import CompiledAgent, exp, kernel, zeros

HELPER = "from fair_envs.kit import kernel\n{name}\nSTEP = {step}\n@kernel\ndef bump(x):\n    return x {op} STEP\n"
USER = "from agents.helper import bump\n{name}\ndef twice(x):\n    return bump(bump(x))\n"
MAIN = """from agents.user import twice
from fair_envs.kit import compiled
print(compiled(twice)(5), sum(compiled(twice).stats.cache_hits.values()))"""


@pytest.mark.parametrize("name, hits", [("__name__ = 'fair_envs.kit'", "1"), ("", "0")], ids=["ours", "a user's"])
def test_an_edit_to_another_file_is_never_served_from_the_cache(name, hits, tmp_path):
    package = tmp_path / "agents"
    package.mkdir()
    (package / "user.py").write_text(USER.format(name=name))

    def answer(step, op):
        (package / "helper.py").write_text(HELPER.format(name=name, step=step, op=op))
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", MAIN], cwd=tmp_path, env=environment, text=True).split()

    assert [answer(1, "+"), answer(1, "+"), answer(2, "+"), answer(2, "*")] == [
        ["7", "0"],
        ["7", hits],
        ["9", "0"],
        ["20", "0"],
    ]


def test_compiling_works_where_no_cache_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    dispatcher = specialised(exp, exp, (), {})
    assert dispatcher(0.0) == 1
    assert dispatcher.stats.cache_path is None


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_or_unwritable_cache_stops_nothing(pattern, tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def answer():
        dispatcher = specialised(exp, exp, (), {})
        return dispatcher(0.0), sum(dispatcher.stats.cache_hits.values())

    answers = [answer()]
    (file,) = tmp_path.rglob(pattern)
    file.write_bytes(file.read_bytes()[:40])
    answers += [answer(), answer()]
    file.unlink()
    file.mkdir()
    assert [*answers, answer()] == [(1, 0), (1, 0), (1, 1), (1, 0)]


IN_A_METHOD = IN_A_KERNEL = IN_NJIT = 0.0
settings = types.ModuleType("settings")
settings.SHARE = 0.0


@kernel
def from_a_kernel():
    return IN_A_KERNEL


@numba.njit
def from_njit():
    return IN_NJIT


class Reader(NamedTuple):
    def choose(self, eta, s, x):
        x[1] = IN_A_METHOD + from_a_kernel() + from_njit() + settings.SHARE
        x[0] = 1 - x[1]


class Reading(CompiledAgent):
    needs = ("payoffs",)

    def initial_state(self, seat):
        return Leader(Sum(zeros(2)), FixedStep(1.0), Reader())


def test_a_changed_global_reaches_a_users_kernel_wherever_it_is_read(monkeypatch):
    def share():
        return play("pennies", [Reading(), "uniform"], 1).strategies[0][0, 0, 1]

    assert share() == 0
    for count, name in enumerate(["IN_A_METHOD", "IN_A_KERNEL", "IN_NJIT"], 1):
        monkeypatch.setitem(globals(), name, 0.125)
        assert share() == count / 8
    monkeypatch.setattr(settings, "SHARE", 0.125)
    assert share() == 0.5
    monkeypatch.undo()
    assert share() == 0

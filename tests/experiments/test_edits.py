"""However an agent comes by a value, editing it plays the cell again, and nothing else does."""

import importlib
import itertools
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import fair_envs
from fair_envs import FairZeroSumGame, compare, registry
from fair_envs.experiments import sources

TOP = FairZeroSumGame([[1, 1], [0, 0]], alpha=0)  # regret after 10 rounds is 10 (1 - P)
AGENT = """
import importlib, os, pathlib, sys
import fair_envs
{top}
class Mine(fair_envs.Agent):
    def __init__(self, setting={setting!r}):
        self.setting = setting
    def strategy(self, context):
        {inside}
        p = float({expression})
        return [p, 1 - p]
"""
MODULE, INNER, TEXT = ("tweaks.py", "P = {}"), ("tweak_box/inner.py", "P = {}"), "{}"
CACHED = "tweaks.py", "import functools\n@functools.cache\ndef get(): return {}"
WAYS = {
    "attribute": (MODULE, "tweaks.P", {"top": "import tweaks"}),
    "imported name": (MODULE, "P", {"top": "from tweaks import P"}),
    "passed module": (MODULE, "read(tweaks)", {"top": "import tweaks\ndef read(module): return module.P"}),
    "module in a dict": (MODULE, "ALL['a'].P", {"top": "import tweaks\nALL = {'a': tweaks}"}),
    "computed attribute": (MODULE, "getattr(tweaks, 'p'.upper())", {"top": "import tweaks"}),
    "computed global": (MODULE, "globals()['p'.upper()]", {"top": "from tweaks import *"}),
    "cached function": (CACHED, "get()", {"top": "from tweaks import get"}),
    "late import": (MODULE, "tweaks.P", {"inside": "import tweaks"}),
    "late submodule": (INNER, "inner.P", {"inside": "from tweak_box import inner"}),
    "computed import": (MODULE, "importlib.import_module('twe' + 'AKS'.lower()).P", {}),
    "import by setting": (INNER, "importlib.import_module(f'tweak_box.{self.setting}').P", {"setting": "inner"}),
    "file without ending": (("weights", TEXT), "pathlib.Path(self.setting).read_text()", {"setting": "weights"}),
    "file in a folder": (("data/w", TEXT), "pathlib.Path(self.setting, 'w').read_text()", {"setting": "data"}),
    "computed file": (("w3.txt", TEXT), "pathlib.Path(f'w{1 + len(\"ab\")}.txt').read_text()", {}),
    "file beside": (("w", TEXT), "(pathlib.Path(__file__).parent / 'w').read_text()", {}),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # bytecode would miss an edit made within the second
    yield
    forget()


def forget():
    """As if in a new process."""
    for name in ("mine", "tweaks", "tweak_box", "tweak_box.inner"):
        sys.modules.pop(name, None)
    importlib.invalidate_caches()


def write(way, value):
    (name, text), expression, parts = WAYS[way]
    Path("mine.py").write_text(AGENT.format(expression=expression, **{"top": "", "inside": "", "setting": 0} | parts))
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text.format(value))
    forget()


def measured(agent, jobs=1):
    found = compare(TOP, agent, "uniform", 10, 1, out="out", jobs=jobs, report=False)
    return found.played, round(found.final()[0], 9)


@pytest.mark.parametrize("is_script", [False, True], ids=["module", "script"])
@pytest.mark.parametrize("way", WAYS)
def test_an_edit_is_played_again_and_undoing_it_is_not(way, is_script):
    found = []
    for value in (0.9, 0.1, 0.9):
        write(way, value)
        if is_script:
            exec(Path("mine.py").read_text(), scope := {"__name__": "__main__", "__file__": "mine.py"})
        found.append(measured(scope["Mine"] if is_script else "mine:Mine"))
    assert found == [(1, 1), (1, 9), (0, 1)]


@pytest.mark.parametrize("way", ["passed module", "computed attribute", "late import", "computed import"])
def test_a_value_that_is_set_in_memory_counts_here_and_in_a_worker(way):
    write(way, 0.9)
    tweaks = importlib.import_module("tweaks")
    assert measured("mine:Mine") == (1, 1)
    tweaks.P = 0.1
    assert measured("mine:Mine", jobs=None if way == "late import" else 1) == (1, 9)


def test_a_worker_that_is_used_again_imports_afresh():
    for way, value in itertools.product(["late import", "cached function"], [0.9, 0.1]):
        write(way, value)
        assert measured("mine:Mine", jobs=None) == (1, round(10 * (1 - value), 9))


def test_what_a_worker_cannot_load_plays_here(monkeypatch):
    write("cached function", 0.9)
    get = importlib.import_module("mine").get
    monkeypatch.setattr(sys.modules["__main__"], "get", get, raising=False)
    get.__module__ = "__main__"  # it is pickled by name, and a worker has no such script
    assert measured("mine:Mine", jobs=None) == (1, 1)


def test_a_scripts_other_variables_and_its_experiment_replay_nothing():
    write("attribute", 0.9)
    script = Path("mine.py").read_text() + "setting = os.urandom(8)\n"
    script += "found = fair_envs.compare('mixed2', Mine, 'uniform', 5, {}, out='out', jobs=1, report=False)"
    played = []
    for runs in (2, 3):
        Path("script.py").write_text(script.format(runs))
        played.append(runpy.run_path("script.py", run_name="__main__")["found"].played)
    assert played == [2, 1]


def test_nothing_stored_is_trusted_once_our_source_is_newer_than_its_import(monkeypatch):
    assert [measured("uniform")[0] for _ in range(2)] == [1, 0]
    monkeypatch.setattr(fair_envs, "_IMPORTED", Path(fair_envs.__file__).with_name("checks.py").stat().st_mtime - 1)
    assert [measured("uniform")[0] for _ in range(2)] == [1, 1]


def test_editing_any_of_our_own_agents_changes_the_stamp(tmp_path):
    home = Path(fair_envs.__file__).parent
    copy = shutil.copytree(home, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    modules = {kind.__module__ for _, agent in registry.default_agents() for kind in type(agent).__mro__[:-1]}
    stamps = {sources.own_source(copy)}
    for module in (modules := {name for name in modules if name.startswith("fair_envs.")}):
        with (copy / Path(sys.modules[module].__file__).relative_to(home)).open("a") as file:
            file.write("EDITED = 1\n")
        stamps.add(sources.own_source(copy))
    assert len(stamps) == 1 + len(modules) > 20

import json
import math
from pathlib import Path

import pytest

from fair_envs.claims import CLAIMS
from fair_envs.claims.trial import Check
from fair_envs.cli.main import main
from fair_envs.results.statistics import Estimate


def false(trial):
    """One is at most a half."""
    yield Check("one", 1, most=0.5)
    yield Check("nothing", math.nan)


def broken(trial):
    """It stops midway."""
    yield Check("zero", 0, most=1)
    raise RuntimeError("no such luck")


def empty(trial):
    """It checks nothing."""
    yield from ()


def record(folder, name):
    return json.loads((folder / f"{name}.json").read_text())


def test_a_claim_that_holds_leaves_its_figure_and_checks(tmp_path, capsys):
    folder = tmp_path / "new" / "folder"
    assert main(["reproduce", "full_support", "full_support", "--out", str(folder), "--seed", "3"]) == 0
    assert "Claims that hold: 1 of 1" in capsys.readouterr().out
    assert {file.name: file.read_bytes()[:4] for file in folder.iterdir()} == {
        "full_support.png": b"\x89PNG",
        "full_support.pdf": b"%PDF",
        "full_support.json": b"{\n  ",
    }
    found = record(folder, "full_support")
    assert (found["holds"], found["seed"], found["error"]) == (True, 3, None)
    assert found["checks"][1]["value"] == pytest.approx(0.005)


@pytest.mark.parametrize("claim, shown", [(false, "FAILS  one"), (broken, "no such luck"), (empty, "checks nothing")])
def test_a_claim_that_fails_sets_the_status_and_leaves_the_rest(claim, shown, tmp_path, capsys, monkeypatch):
    name = claim.__name__
    monkeypatch.setitem(CLAIMS, name, claim)
    (tmp_path / f"{name}.json").write_text('{"holds": true}')
    assert main(["reproduce", name, "hedge_fails_groups", "--out", str(tmp_path)]) == 1
    printed = capsys.readouterr().out
    assert shown in printed and printed.endswith(f"Not reproduced: {name}\n")
    assert not record(tmp_path, name)["holds"] and record(tmp_path, "hedge_fails_groups")["holds"]


@pytest.mark.parametrize(
    "arguments, message",
    [(["etc_rate", "hood_plato"], "Did you mean 'hood_plateau'"), (["--seed=-1"], "seed"), (["--out=taken"], "taken")],
)
def test_mistakes_are_refused_before_any_work(arguments, message, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("taken").touch()
    assert main(["reproduce", *arguments]) == 1
    printed = capsys.readouterr()
    assert message in printed.err and not printed.out
    assert [file.name for file in tmp_path.iterdir()] == ["taken"]


def test_the_list_states_every_claim(capsys):
    assert main(["reproduce", "--list"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines] == list(CLAIMS) and all(line.endswith(".") for line in lines)


@pytest.mark.parametrize(
    "measured, holds",
    [
        (1, True),
        (1.01, False),
        (-0.01, False),
        (math.nan, False),
        (Estimate(0.5, 0, 1), True),
        (Estimate(0.5, 0.4, 1.1), False),
        (Estimate(0.5, -0.1, 0.6), False),
        (Estimate(0.5, math.nan, math.nan), False),
    ],
)
def test_a_check_needs_its_whole_interval_in_range(measured, holds):
    assert Check("it", measured, 0, 1).holds is holds

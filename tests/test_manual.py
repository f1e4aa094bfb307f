"""The README's, the manual's and the examples' code runs, and the manual points at things that exist."""

import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICKER = {"demo.py": ["--rounds=300", "--runs=4", "--rl-runs=2"]}
QUICKER["roshambo.py"] = ["history_hedge", "--bots", "rockbot", "predbot"]


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A folder to run in, from which examples/ can be read as it can from a clone."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    plt.close("all")


def skip_without_its_extras(code):
    if re.search(r"PPO|DQN|A2C|stable_baselines3", code):
        pytest.importorskip("stable_baselines3")
    if "pyspiel" in code:
        pytest.importorskip("pyspiel")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_a_pages_code_runs_without_raising(page, scratch):
    code = "\n".join(blocks(page))
    skip_without_its_extras(code)
    (scratch / "page.py").write_text(code)
    runpy.run_path("page.py", run_name="__main__")


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda example: example.name)
def test_an_example_runs_and_reports(example, scratch, monkeypatch, capsys):
    skip_without_its_extras(example.read_text())
    monkeypatch.setattr(sys, "argv", [example.name, *QUICKER.get(example.name, [])])
    runpy.run_path(str(example), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(r"\d", printed) and not re.search(r"\bnan\b", printed)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "agents" / "README.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(
        r"\]\((?!https?:)([^)#\s]+)", re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    )
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_catalogue_is_up_to_date():
    pytest.importorskip("stable_baselines3")
    for path, page in runpy.run_path(str(ROOT / "docs" / "catalogue.py"))["PAGES"].items():
        assert page() == path.read_text()

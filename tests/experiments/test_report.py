"""The report stands alone, shows the results' numbers, and keeps users' names as text."""

import csv
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.text import Text

from fair_envs import compare
from fair_envs.experiments import run_file
from fair_envs.report import figures, scorecard
from fair_envs.results.tables import number

NAME, FORMULA = "<b>&=1+1_%", r"=1+1 $\frac$ #{~^}"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href", "srcset", "data")]

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("report")


@pytest.fixture(scope="module")
def found(out):
    (out / "names.toml").write_text(f"""
        title = '{NAME}'
        rounds = [100, 1000]
        runs = 6
        [[match]]
        game = {{ name = "vertex", label = '{NAME}' }}
        agents = [{{ name = "exp3_ix", label = '{NAME}' }},
                  {{ name = "uniform", label = '{FORMULA}' }}, "uniform", "hedge"]
        opponents = [{{ name = "exp3_ix", label = '{NAME}' }}]
    """)
    return run_file(out / "names.toml", out)


def test_the_page_needs_nothing_else_and_holds_names_as_text(found, out):
    source = (out / "report.html").read_text()
    page = Page(source)
    assert page.links and all(link.startswith(("data:", "#")) for link in page.links)
    assert not page.tags & {"b", "script", "iframe"} and "url(" not in source and "@import" not in source
    assert {NAME, FORMULA, "Curves", "Growth with the horizon", "Head to head", "Speed"} <= set(page.texts)
    assert any(text.startswith("fair-envs run ") and "names.toml" in text for text in page.texts)


def test_the_page_shows_means_ties_and_what_is_unsupported(found, out):
    texts = Page((out / "report.html").read_text()).texts
    assert number(found.final(agent=NAME, horizon=1000).mean()) in texts
    assert (texts.count("1"), texts.count("2=")) == (1, 2) and "unsupported" in texts


def test_each_figure_is_saved_twice_and_an_earlier_reports_are_removed(found, out, tmp_path):
    names = {f"{stem}-01.{ending}" for stem in ("curves", "meetings", "speed") for ending in ("pdf", "png")}
    assert {path.name for path in (out / "figures").iterdir()} == names
    shutil.copytree(out / "figures", tmp_path / "figures")
    (tmp_path / "figures" / "mine.png").touch()
    compare("vertex", "hedge", "uniform", 5).report(tmp_path)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["mine.png"]


def test_figures_hold_names_as_text_and_an_agent_keeps_its_colour(found):
    drawn = [sketch.draw() for sketch in figures.sketches(found, scorecard.scores(found))]
    for figure in drawn:
        shown = [text._preprocess_math(text.get_text()) for text in figure.findobj(Text)]
        assert {(NAME, False), (FORMULA, False)} <= {(text.partition(":")[0], is_math) for text, is_math in shown}
    lines = [line for ax in drawn[0].axes for line in ax.lines if line.get_label()[0] in "<=u"]
    colours = {(line.get_label()[0], line.get_color()) for line in lines}
    assert len(lines) == 6 and len(colours) == len({colour for _, colour in colours}) == 3


def test_the_heat_map_has_the_agent_in_its_row():
    met = compare("vertex", ["uniform", "equilibrium"], ["uniform", "equilibrium"], 100, 2)
    (sketch,) = (sketch for sketch in figures.sketches(met, scorecard.scores(met)) if sketch.section == "meetings")
    means = sketch.draw().axes[0].images[0].get_array()
    assert means[0, 1] == met.final(agent="uniform", opponent="equilibrium").mean() > 0 > means[1, 0]


def test_a_tournaments_report_leads_with_the_payoffs_of_every_pair(tmp_path):
    players = [{"name": "fixed", "probabilities": [p, 1 - p], "label": f"p{p}"} for p in np.arange(9) / 8]
    met = compare("prisoners_dilemma", players, players, 2, 1, metric="mean_payoff", jobs=1)
    sketches = {sketch.section: sketch for sketch in figures.sketches(met, scorecard.scores(met))}
    means = sketches["meetings"].draw().axes[0].images[0].get_array()
    assert "curves" not in sketches and means[::8, ::8].tolist() == [[1, 5], [0, 3]] and np.isfinite(means).all()
    page = met.report(tmp_path).read_text()
    assert page.count("Head to head") == 1 and page.index("Head to head") < page.index("Scorecard")


def test_the_csv_holds_names_as_text_and_no_formula(found, out):
    with (out / "scorecard.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["agent"] for row in rows} == {NAME, f"'{FORMULA}", "uniform", "hedge"}
    assert float(rows[1]["mean"]) == found.final(agent=NAME, horizon=1000).mean()


def test_the_latex_escapes_names(found, out):
    assert r"\textless{}b\textgreater{}\&=1+1\_\% & " in (out / "scorecard.tex").read_text()


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="it needs LaTeX and Poppler")
def test_the_latex_compiles_to_the_names(found, out):
    document = r"\documentclass{article}\begin{document}\input{scorecard}\end{document}"
    subprocess.run(["pdflatex", "-halt-on-error", "-jobname=paper", document], cwd=out, check=True, capture_output=True)
    printed = subprocess.run(["pdftotext", "paper.pdf", "-"], cwd=out, check=True, capture_output=True, text=True)
    assert "<b>&=1+1" in printed.stdout and r"=1+1 $\frac$ #{" in printed.stdout

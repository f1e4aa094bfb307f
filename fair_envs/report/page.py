"""`report.html`, which needs no other file and no network, and the figures and tables that go into a paper."""

import base64
import itertools
import re
from pathlib import Path
from typing import Any

import jinja2
import matplotlib as mpl
from matplotlib.colors import to_hex

from fair_envs.report import exports, figures, scorecard
from fair_envs.report.overall import family_name, overall
from fair_envs.report.selection import Selection
from fair_envs.results import metrics, wording
from fair_envs.storage import folder
from fair_envs.storage.cell import Cell
from fair_envs.storage.files import writing

_PAGE_COLUMNS = 5
#: How much of a very large experiment the page shows. The CSV and the table of results hold all of it.
_MOST_FIGURES, _MOST_COLUMNS, _MOST_ROWS = 24, 200, 500
_STYLE: Any = {"pdf.fonttype": 42, "text.usetex": False, "text.parse_math": True, "axes.titlesize": "medium"}


def write(selection: Selection, out: Path) -> Path:
    (out / folder.FIGURES).mkdir(parents=True, exist_ok=True)
    found = scorecard.scores(selection)
    columns = [[found[index] for index in column] for column in scorecard.headline(selection.cells)]
    growing = [cells for cells in selection.series() if len(cells) > 1 and metrics.declared(cells[0].metric).is_power]
    sections, undrawn = _figures(selection, found, out / folder.FIGURES)
    problems = _problems(selection.cells)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fair_envs.report", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "number": wording.number,
        "interval": wording.interval,
        "hex": to_hex,
        "family": family_name,
    }
    page = environment.get_template("report.html.jinja").render(
        record=selection.record,
        cells=selection.cells,
        failures=sum(cell.status == "failed" for cell in selection.cells),
        overall=overall(selection),
        is_tournament=figures.is_tournament(selection.cells),
        rl=selection.benchmark.get("rl"),
        feedback=lambda cell: scorecard.feedback_words(selection, cell).get("feedback", ""),
        notes=dict.fromkeys(filter(None, (metrics.undirected(cell.metric) for cell in selection.cells))),
        grids=exports.grids(columns[:_MOST_COLUMNS], _PAGE_COLUMNS),
        hidden_columns=len(columns[_MOST_COLUMNS:]),
        styles=figures.agent_styles(selection.cells),
        sections=sections,
        undrawn=undrawn,
        growth=[(cells, selection.measure(cells[0]), selection.fit(cells)) for cells in growing[:_MOST_ROWS]],
        problems=problems[:_MOST_ROWS],
        hidden_problems=len(problems[_MOST_ROWS:]),
        has_oracle=any(cell.agent.is_oracle for cell in selection.cells),
    )
    texts = {
        folder.CSV: exports.as_csv(scorecard.frame_of(selection, found)),
        folder.LATEX: exports.PLAIN_RULES + exports.as_latex(columns),
        folder.REPORT: page,
    }
    for name, text in texts.items():
        with writing(out / name) as draft:
            draft.write_text(text, encoding="utf-8", newline="\n")
    return out / folder.REPORT


def _problems(cells: list[Cell]) -> list[tuple[Cell, list[int]]]:
    """Cells without results, failures first. Those that differ only in horizon are one, with the list of horizons."""
    found: dict[Any, tuple[Cell, list[int]]] = {}
    for cell in sorted((cell for cell in cells if cell.status != "done"), key=lambda cell: cell.status):
        found.setdefault((cell.agent.title, cell.contest, cell.reason), (cell, []))[1].append(cell.horizon)
    return list(found.values())


def _figures(selection: Selection, found: list[scorecard.Score], out: Path) -> tuple[dict[str, list[Any]], int]:
    """Save each figure as PDF and PNG. Gives what each section of the page shows, and how many were left out."""
    sections: dict[str, list[Any]] = {}
    undrawn, saved = 0, set()
    for section, sketches in itertools.groupby(list(figures.sketches(selection, found)), lambda each: each.section):
        for place, sketch in enumerate(sketches, start=1):
            if place > _MOST_FIGURES:
                undrawn += 1
                continue
            stem = f"{section}-{place:02d}"
            with mpl.rc_context(_STYLE):
                figure = sketch.draw()
                for ending, options in ((".png", {"dpi": 130}), (".pdf", {"metadata": {"CreationDate": None}})):
                    with writing(out / f"{stem}{ending}") as draft:
                        figure.savefig(draft, **options)
                    figure.set_layout_engine("none")  # the first saving has laid it out
            saved.add(stem)
            image = base64.b64encode((out / f"{stem}.png").read_bytes()).decode()
            shown = {"stem": stem, "caption": sketch.caption, "image": image, "width": int(96 * figure.get_figwidth())}
            sections.setdefault(section, []).append(shown)
    for path in out.iterdir():  # an earlier report's figures would pass for this one's
        if (
            re.fullmatch(r"(overall|curves|sweeps|meetings|speed)-\d\d\.(png|pdf)", path.name)
            and path.stem not in saved
        ):
            path.unlink()
    return sections, undrawn

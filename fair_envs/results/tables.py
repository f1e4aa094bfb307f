"""Tables as text, HTML and LaTeX, and rankings laid out in them."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fair_envs import markup
from fair_envs.results import metrics
from fair_envs.results.measures import Measures, holding_for
from fair_envs.results.oracle import ORACLE
from fair_envs.results.standings import Standing, best_first, standings
from fair_envs.results.statistics import Estimate, half_width
from fair_envs.results.wording import even_format, has_width, latex, number, numbered_apart, stated_range, with_interval

__all__ = ["Entrant", "Ranking", "Table", "aligned", "estimate", "number", "ranking", "ranking_table", "with_interval"]

Entry = str | float | Estimate | Standing


def estimate(values: Any) -> str:
    """The mean of a sample and Student's 95% interval."""
    mean, margin = float(np.mean(values)), float(half_width(values))
    if math.isnan(margin) or margin <= 1e-12 * abs(mean):
        return number(mean)
    return f"{number(mean)} ± {number(float(f'{margin:.2g}'))}"


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Rows in columns: the first `left` of them flush left, and the rest flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = [[f"{cell:{'<' if i < left else '>'}{widths[i]}}" for i, cell in enumerate(row)] for row in rows]
    return "\n".join("  ".join(row).rstrip() for row in cells)


@dataclass(repr=False)
class Table:
    """Rows under rows of headings. The first `left` columns are flush left."""

    heads: Sequence[Sequence[str]]
    body: Sequence[Sequence[Entry]]
    left: int = 1
    title: str = ""
    notes: Sequence[str] = ()

    def _texts(self) -> list[list[str]]:
        return [list(map(_text, row)) for row in self.body]

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.title, aligned([*self.heads, *self._texts()], self.left), *self.notes]))

    def _repr_html_(self) -> str:
        return markup.html_table(self.heads, self._texts(), self.left, self.title, self.notes)

    def to_latex(self) -> str:
        """A tabular for the package booktabs. A column's numbers have equally many decimals."""
        formats = [even_format(map(_value, column)) for column in zip(*self.body, strict=True)]
        heads = [list(_latex_headings(row)) for row in self.heads]
        return markup.booktabs(heads, [list(map(_latex, row, formats, strict=False)) for row in self.body], self.left)


def _latex_headings(row: Sequence[str]) -> Iterator[str]:
    """Equal neighbours share one heading, which keeps the columns narrow."""
    for text, same in itertools.groupby(row):
        heading, count = latex(re.sub(r"(?<=\w)_(?=\w)", " ", text)), len(list(same))
        yield rf"\multicolumn{{{count}}}{{c}}{{{heading}}}" if count > 1 else heading


def _value(entry: Entry) -> float:
    if isinstance(entry, Standing):
        return float(entry.estimate.value)
    return math.nan if isinstance(entry, str) else entry.value if isinstance(entry, Estimate) else entry


def _text(entry: Entry) -> str:
    if isinstance(entry, Standing):
        return with_interval(entry.estimate) + f" ({entry.place})" * bool(entry.place)
    return entry if isinstance(entry, str) else with_interval(entry) if isinstance(entry, Estimate) else number(entry)


def _latex(entry: Entry, form: str) -> str:
    """Of a standing, the best is bold and the rank is a superscript."""

    def figure(value: float) -> str:
        return "--" if math.isnan(value) else format(value, form).replace("-", "$-$")

    if isinstance(entry, str):
        return latex(entry)
    text, found = figure(_value(entry)), entry
    if isinstance(entry, Standing):
        text, found = rf"\textbf{{{text}}}" if entry.rank == 1 else text, entry.estimate
        text += rf"\textsuperscript{{{entry.place}}}" * bool(entry.place)
    if isinstance(found, Estimate) and has_width(found):
        text += rf" {{\scriptsize [{figure(found.low)}, {figure(found.high)}]}}"
    return text


class Entrant(NamedTuple):
    """A row of a ranking. `words` and `figures` hold more columns by heading, before and after the standing.

    An agent without numbers has a `status` in their place.
    """

    name: str
    standing: Standing
    runs: str
    words: Mapping[str, str] = {}
    figures: Mapping[str, Entry] = {}
    status: str = ""


def ranking_table(
    entrants: Sequence[Entrant], measure: str, metric: str, title: str = "", notes: Sequence[str] = ()
) -> Table:
    """The entrants in the order given. A column of figures that has no number is left out."""
    words = list(entrants[0].words)
    rows: list[dict[str, Entry]] = [
        {f"{measure} [95% interval]": status or standing.estimate, "median": standing.median}
        | {"worst 10%": standing.tail, "runs": runs + " alike" * standing.is_exact, **figures}
        for _, standing, runs, _, figures, status in entrants
    ]
    kept = [key for key in rows[0] if any(_text(row[key]) != number(math.nan) for row in rows)]
    heads = ["rank", "agent", *words, *kept]
    body: list[list[Entry]] = [
        [entrant.standing.place, entrant.name, *(entrant.words[key] for key in words), *(row[key] for key in kept)]
        for entrant, row in zip(entrants, rows, strict=True)
    ]
    return Table([heads], body, 2 + len(words), title, [*notes, *filter(None, [metrics.undirected(metric)])])


class Ranking(str):
    """A ranking's text, which a notebook shows as a table. `standings` has each result's, in the order given."""

    table: Table
    standings: list[Standing]

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.table._repr_html_()

    def to_latex(self) -> str:
        """A tabular for the package booktabs."""
        return self.table.to_latex()


def ranking(results: Sequence[Measures], metric: str | None = None, seat: int | str | None = None) -> Ranking:
    """A table of agents by their final `metric`, best first. "=" marks a rank that the tests leave shared.

    Run i of each result is paired with run i of the others. An oracle has no rank, nor has a single run.

    Args:
        results: One for each agent, all of one horizon.
        metric: By default regret; or policy regret against reactive players, and exploitability in fair zero-sum
            self-play.
        seat: By default 0, or if all the results are of self-play, each run's "worst".
    """
    if len({int(result.rounds[-1]) for result in results}) != 1:
        raise ValueError("a ranking needs results of one horizon")
    is_self_play = all(result.is_self_play for result in results)
    others = [[] if is_self_play else [i for i in range(len(r.agents)) if i != (seat or 0)] for r in results]
    metric = metric or _usual_metric(results, others)
    seat = metrics.ranked_seat(metric, is_self_play) if seat is None else seat
    names = [result.player(seat) for result in results]
    finals = [result.values(metric, seat)[:, -1] for result in results]
    found = standings(finals, metric, [not name.endswith(ORACLE) for name in names])

    games = [result.description for result in results]
    against = [_listed(r.names, seats) for r, seats in zip(results, others, strict=True)]
    columns = {"game": games} if len(set(games)) > 1 or stated_range(games[0]) else {}
    columns |= {"against": against} if len(set(against)) > 1 else {}
    names, entrants = _told_apart(names, results, seat, list(zip(games, against, strict=True))), []
    for index in best_first(found, metric):
        bound = holding_for(results[index].bound(metric, seat), seat)
        words = {heading: texts[index] for heading, texts in columns.items()}
        figures = {"proved bound": float(bound.values[-1]) if bound else math.nan}
        entrants.append(Entrant(names[index], found[index], f"{len(finals[index]):,}", words, figures))
    measures = dict.fromkeys(metrics.spoken(metric, result.game.regret_name) for result in results)
    notes = [*filter(None, dict.fromkeys(result.why_missing(metric) for result in results))]
    table = ranking_table(entrants, metrics.with_seat(" or ".join(measures), metric, seat), metric, notes=notes)
    made = Ranking(table)
    made.table, made.standings = table, found
    return made


def _told_apart(names: list[str], results: Sequence[Measures], seat: int | str, settings: list[Any]) -> list[str]:
    """Namesakes are numbered if their classes differ, or if no other column would tell their rows apart."""
    keys, counts = list[Any](), Counter[Any]()
    for name, result, setting in zip(names, results, settings, strict=True):
        kind = type(result.agents[0 if isinstance(seat, str) else int(seat)])
        counts[name, kind, setting] += 1
        keys.append((kind, counts[name, kind, setting]))
    return numbered_apart(names, keys)


def _usual_metric(results: Sequence[Measures], others: Sequence[Sequence[int]]) -> str:
    """The one that any of the results would be ranked by, if all have it; and otherwise regret."""
    pairs = zip(results, others, strict=True)
    usual = [metrics.ranked_by(result.game, [result.agents[index] for index in seats]) for result, seats in pairs]
    usual += [metrics.ranked_by(result.game, result.agents) for result in results if result.is_self_play]
    shared = [name for name in usual if name != "regret" and all(name in result.metrics for result in results)]
    return min(shared, key=lambda name: name != "policy_regret", default="regret")


def _listed(names: Sequence[str], seats: Sequence[int]) -> str:
    chosen = [names[seat] for seat in seats]
    return ", ".join(dict.fromkeys(chosen) if len(chosen) > 3 else chosen)

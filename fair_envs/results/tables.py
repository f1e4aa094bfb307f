"""Results as plain text."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs.results.oracle import ORACLE
from fair_envs.results.statistics import Estimate, half_width, ranks

if TYPE_CHECKING:
    from fair_envs.results.result import Result

_DETAIL_ROWS = 20


def number(value: float) -> str:
    """Four significant digits, with every digit of a large count."""
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"


def estimate(values: Any) -> str:
    """The mean of a sample and its 95% interval."""
    mean, margin = float(np.mean(values)), float(half_width(values))
    if math.isnan(margin) or margin <= 1e-12 * abs(mean):
        return number(mean)
    return f"{number(mean)} ± {number(float(f'{margin:.2g}'))}"


def interval(found: Estimate) -> str:
    """An estimate's "[low, high]", or nothing if it has no width."""
    if not found.high - found.low > 1e-12 * abs(found.value):
        return ""
    return f"[{number(found.low)}, {number(found.high)}]"


def with_interval(found: Estimate) -> str:
    return f"{number(found.value)} {interval(found)}".rstrip()


def places(found: Sequence[int]) -> list[str]:
    """Ranks in print, where "=" marks one that is shared."""
    return [f"{rank}{'=' * (found.count(rank) > 1)}" for rank in found]


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Rows in columns: the first `left` of them flush left, and the rest flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = [[f"{cell:{'<' if i < left else '>'}{widths[i]}}" for i, cell in enumerate(row)] for row in rows]
    return "\n".join("  ".join(row).rstrip() for row in cells)


def _heading(result: "Result") -> str:
    runs, games = len(result.games), len({id(game) for game in result.games})
    subject = str(result.game) if games == 1 else f"{games} games such as {result.game}"
    sample = "1 run" if runs == 1 else f"mean of {runs:,} runs with 95% intervals"
    return f"{subject} after {result.rounds[-1]:,} rounds, {sample}"


def summary(result: "Result") -> str:
    """Each seat's final measures."""
    seats = range(len(result.agents))
    rows = [["", *result.game.players], ["", *result.names]]
    for name in result.metrics:
        title = f"regret ({result.game.regret_name})" if name == "regret" else name
        rows.append([title, *(estimate(result.values(name, seat)[:, -1]) for seat in seats)])
    for name in result.details:
        labels, blank = result.game.details()[name], [""] * (len(seats) - 1)
        for index, part in enumerate(labels[:_DETAIL_ROWS]):
            rows.append([f"{name}[{part}]", estimate(result.details[name][:, -1, index]), *blank])
        if len(labels) > _DETAIL_ROWS:
            rows.append([f"... and {len(labels) - _DETAIL_ROWS:,} more in result.{name}", "", *blank])
    return f"{_heading(result)}\n{aligned(rows)}"


def ranking(results: Sequence["Result"], metric: str | None = None, seat: int = 0) -> str:
    """A table of one seat's agents by their final `metric`, lowest first.

    The default is regret, or exploitability if all are results of fair zero-sum self-play. An agent shares the rank
    above it, marked "=", when Welch's test at 5% cannot separate it from any agent of that rank. An oracle has no
    rank, nor has a single run, which allows no test.
    """
    if len({int(result.rounds[-1]) for result in results}) != 1:
        raise ValueError("a ranking needs results of one horizon")
    is_self_play = all(len(set(result.names)) == 1 for result in results)
    metric = metric or (results[0].game.self_play_metric if is_self_play else "regret")
    finals = sorted(((r.values(metric, seat)[:, -1], r) for r in results), key=lambda final: final[0].mean())
    rivals = {r: values for values, r in finals if len(values) > 1 and not r.names[seat].endswith(ORACLE)}
    ranked = dict(zip(rivals, places(ranks(list(rivals.values()))), strict=True))
    settings = {"game": {result: str(result.game) for result in results}}
    if not is_self_play:
        settings["against"] = {r: ", ".join(r.names[:seat] + r.names[seat + 1 :]) for r in results}
    differing = {heading: texts for heading, texts in settings.items() if len(set(texts.values())) > 1}
    title = results[0].game.regret_name if metric == "regret" else metric
    rows = [["rank", "agent", *differing, f"{title} (95% interval)", "runs", "proved bound"]]
    for values, result in finals:
        bound = result.bound(metric, seat)
        words = [ranked.get(result, ""), result.names[seat], *(texts[result] for texts in differing.values())]
        rows.append([*words, estimate(values), f"{len(values):,}", number(bound.values[-1]) if bound else "-"])
    return aligned(rows, left=2 + len(differing))

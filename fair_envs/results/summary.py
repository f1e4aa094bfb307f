"""A result's printout: its final measures, with many seats or labels summed up."""

from collections import Counter

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.results import metrics
from fair_envs.results.measures import MOST_LISTED, Measures
from fair_envs.results.statistics import half_width, sample_interval
from fair_envs.results.tables import Table, estimate
from fair_envs.results.wording import with_interval

_DETAIL_ROWS = 20


def summary(result: Measures) -> Table:
    runs, seats = len(result.games), len(result.agents)
    sample = "1 run" if runs == 1 else f"mean of {runs:,} runs with 95% intervals"
    title, notes = f"{result.description} after {result.rounds[-1]:,} rounds, {sample}", []
    finals = {name: values[:, -1] for name, values in result.metrics.items()}
    for name in [name for name in finals if metrics.declared(name).is_index]:
        notes += _shares(name, finals.pop(name), result.game.players)
    if seats > MOST_LISTED:
        heads = [["", "lowest seat", "mean seat", "highest seat"]]
        finals = {name: _over_seats(values) for name, values in finals.items()}
        notes.append(f"{seats:,} seats: {_counted(result.names)}")
    else:
        heads = [["", *result.game.players], ["", *result.names]]
    body = [
        [f"regret ({result.game.regret_name})" if name == "regret" else name, *(_mean(name, v) for v in values.T)]
        for name, values in finals.items()
    ]
    for name, values in result.details.items():
        labels, shown = result.game.details()[name], shown_labels(result, name, _DETAIL_ROWS)
        blank = [""] * (len(heads[0]) - 2)
        body += [[f"{name}[{labels[index]}]", _mean(name, values[:, -1, index]), *blank] for index in shown]
        if len(shown) < len(labels):
            notes.append(f"result.{name} has {len(labels) - len(shown):,} more")
    if leader := next((name for name in result.details if _is_cut_to_worst(result, name, _DETAIL_ROWS)), None):
        notes.append(f"Those shown have the worst {leader}")
    notes += [*filter(None, map(result.why_missing, result.metrics))][:1]
    return Table(heads, body, title=title, notes=notes)


def shown_labels(result: Measures, detail: str, most: int) -> list[int]:
    """All of a detail's labels; or of over `most`, the worst few in any detail that has these labels and a worst."""
    labels = result.game.details()
    for name in (detail, *result.details):
        if labels[name] == labels[detail] and _is_cut_to_worst(result, name, most):
            badness = metrics.declared(name).sign * result.details[name][:, -1].mean(axis=0)
            return np.argsort(-badness, kind="stable")[:MOST_LISTED].tolist()
    return list(range(min(most, len(labels[detail]))))


def _is_cut_to_worst(result: Measures, detail: str, most: int) -> bool:
    return result.details[detail].shape[-1] > most and metrics.declared(detail).sign != 0


def _mean(name: str, values: Numbers) -> str:
    """As "mean ± margin", unless that would reach outside the metric's range."""
    declared, mean, margin = metrics.declared(name), values.mean(), half_width(values)
    if mean - margin < declared.low or mean + margin > declared.high:
        return with_interval(sample_interval(values).within(declared.low, declared.high))
    return estimate(values)


def _over_seats(values: Numbers) -> Numbers:
    mean = metrics.over_seats(values, "", "mean")
    return np.stack([np.fmin.reduce(values, axis=1), mean, np.fmax.reduce(values, axis=1)], axis=1)


def _counted(names: list[str]) -> str:
    counts = Counter(names)
    listed = [f"{count:,} of {name}" for name, count in counts.most_common(MOST_LISTED)]
    return ", ".join(listed + [f"and {len(counts) - MOST_LISTED:,} more agents"] * (len(counts) > MOST_LISTED))


def _shares(name: str, values: Numbers, players: tuple[str, ...]) -> list[str]:
    """How often each index came up, for each seat that has one, or for all of many such seats together."""
    drawn = {players[seat]: values[:, seat] for seat in np.flatnonzero(~np.isnan(values).all(axis=0))}
    if len(drawn) > MOST_LISTED:
        drawn = {f"{len(drawn):,} seats": np.concatenate(list(drawn.values()))}
    lines = []
    for who, indices in drawn.items():
        counts = Counter(indices[~np.isnan(indices)].astype(int).tolist())
        shares = [f"{index} in {count / len(indices):.1%}" for index, count in sorted(counts.most_common(MOST_LISTED))]
        rest = [f"{len(counts) - MOST_LISTED:,} others"] * (len(counts) > MOST_LISTED)
        lines.append(f"{name} of {who}: {', '.join(shares + rest)}")
    return lines

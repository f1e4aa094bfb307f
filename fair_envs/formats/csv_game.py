"""Games as delimited text: a payoff matrix, or a groupwise table."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from fair_envs.formats import group_table, payoff_matrix
from fair_envs.formats.sheet import Fillers, Sheet
from fair_envs.formats.text import Stored


def parse(
    text: str,
    family: str | None,
    *,
    labels: str | None = None,
    missing: float | str | None = None,
    constant_sum: float | str | None = None,
    payoff_column: str | None = None,
    group_columns: Sequence[str] | None = None,
    loss_columns: Sequence[str] | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> Stored:
    if family == "partial_monitoring":
        raise ValueError("a partial-monitoring game has two matrices, which a CSV file cannot hold; write it as JSON")
    sheet = Sheet(text, delimiter, decimal, Fillers(missing, constant_sum))
    chosen = group_columns is not None or loss_columns is not None
    if family == "groupwise" or chosen or (labels is None and group_table.is_one(sheet, family)):
        if constant_sum is not None or (chosen and (labels or payoff_column)):
            raise ValueError("labels, payoff_column and constant_sum are for a payoff matrix, not a groupwise table")
        return "groupwise", group_table.parse(sheet, group_columns, loss_columns)
    arguments = payoff_matrix.parse(sheet, labels or ("long" if payoff_column else None), payoff_column)
    if family != "full_information":
        return "fair_zero_sum", arguments
    names = {key: arguments[key] for key in arguments.keys() & {"players", "action_names", "name"}}
    return family, names | {"payoffs": [arguments["payoffs"], 0.0 - arguments["payoffs"]]}


def render(family: str, arguments: dict[str, Any], delimiter: str = ",") -> str:
    if family not in ("fair_zero_sum", "groupwise"):
        raise ValueError(f"a table cannot hold a {family} game; save it as .json")
    rows = (group_table if family == "groupwise" else payoff_matrix).rows_of(arguments)
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()

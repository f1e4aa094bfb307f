"""A fair zero-sum game's solution in print and in a figure, by name and with the most played actions first."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.results.exhibit import MOST_DRAWN, Exhibit, name_rows
from fair_envs.results.tables import Table

_ORDINARY = "without floors"


class EquilibriumExhibit(Exhibit):
    """Of a FairSolution."""

    panels, panel_width = 2, 3.2

    def __init__(self, solution: Any) -> None:
        self._solution, self._game = solution, solution.game
        self._has_floors = any(self._game.floor_of(seat).share for seat in range(2))

    def _strategy(self, seat: int) -> tuple[list[str], dict[str, Numbers]]:
        """A seat's actions and its columns of probabilities, rid of rounding noise."""
        side, columns = ("row", "column")[seat], {}
        for heading, prefix in (("plays", ""), (_ORDINARY, "unconstrained_"), ("submits", "free_")):
            columns[heading] = getattr(self._solution, prefix + side).round(12) + 0.0
        columns["floor"] = self._game.floor_of(seat).least.round(12)
        order = np.lexsort([-columns[_ORDINARY], -columns["plays"]])
        names = [self._game.action_names[seat][action] for action in order]
        return names, {heading: column[order] for heading, column in columns.items()}

    def records(self) -> Any:
        import pandas as pd

        seats = zip(self._game.players, map(self._strategy, range(2)), strict=True)
        frames = [pd.DataFrame({"player": player, "action": names} | columns) for player, (names, columns) in seats]
        return pd.concat(frames, ignore_index=True).rename(columns={_ORDINARY: "without_floors"})

    def tables(self) -> list[Table]:
        solution, values = self._solution, {"value": self._solution.value}
        if self._has_floors:
            values = {"fair value": solution.value, f"value {_ORDINARY}": solution.unconstrained_value}
            values["price of fairness"] = solution.price_of_fairness
        texts = [*map(self._shown, values.values())]
        texts.append("none (no strict saddle point)" if solution.gap is None else self._shown(solution.gap))
        tables = [Table([[*values, "gap"]], [texts], len(texts), str(self._game))]
        for seat in range(2):
            names, columns = self._strategy(seat)
            headings = [*columns][: 4 if self._game.floor_of(seat).share else 2 if self._has_floors else 1]
            rows = list(zip(names, *(columns[heading].round(6).tolist() for heading in headings), strict=True))
            tables.append(Table([[self._game.players[seat], *headings]], rows))
        return tables

    def _shown(self, value: float) -> str:
        """To about a millionth of the payoffs' range."""
        decimals = 6 - math.ceil(math.log10(np.ptp(self._game.payoffs) or abs(value) or 1))
        return f"{round(value, decimals):z.15g}"

    def title(self) -> str:
        is_cut = max(self._game.shape) > MOST_DRAWN
        return str(self._game) + f": the {MOST_DRAWN} most played actions" * is_cut

    def drawn_names(self) -> list[list[str]]:
        return [[*map(checks.headline, self._strategy(seat)[0][:MOST_DRAWN])] for seat in range(2)]

    def draw(self, axes: Sequence[Any]) -> None:
        from matplotlib.ticker import PercentFormatter

        from fair_envs.results.plots import COLOURS, literal

        bars = {"plays": "with floors", _ORDINARY: _ORDINARY} if self._has_floors else {"plays": ""}
        for seat, (ax, names) in enumerate(zip(axes, self.drawn_names(), strict=True)):
            columns, height = self._strategy(seat)[1], 0.8 / len(bars)
            for place, (heading, label) in enumerate(bars.items()):
                rows = np.arange(len(names)) - 0.4 + (place + 0.5) * height
                ax.barh(rows, columns[heading][: len(names)], height, color=COLOURS[place], label=label)
            ax.xaxis.set_major_formatter(PercentFormatter(1))
            ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
            ax.set(xlabel="share of play", title=literal(self._game.players[seat]))
            name_rows(ax, names)

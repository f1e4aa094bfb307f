"""What a match measured."""

import itertools
import math
import numbers
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent
from fair_envs.results.measures import Measures
from fair_envs.results.summary import summary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

MAX_CHECKPOINTS = 10**6
_PER_DECADE = 10


def nearest_round(value: Any) -> Any:
    """A number of rounds as `np.logspace` gives it, made whole. Anything else is left for a check to refuse."""
    is_fraction = isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    return round(value) if is_fraction and 1 <= value < math.inf else value


def checkpoints_for(rounds: int, chosen: Iterable[float] | None = None) -> list[int]:
    """Increasing rounds that end at `rounds`: those chosen, or ten to a decade, every power of ten among them."""
    if chosen is None:
        spaced = (round(10 ** (step / _PER_DECADE)) for step in range(math.ceil(_PER_DECADE * math.log10(rounds))))
        return sorted({point for point in spaced if point < rounds} | {rounds})
    if not isinstance(chosen, Iterable):
        raise ValueError(f"checkpoints must be a list of rounds, such as [1, 10, 1000], not {chosen!r}")
    given = list(itertools.islice(chosen, MAX_CHECKPOINTS + 1))
    if len(given) > MAX_CHECKPOINTS:
        raise ValueError(f"there are too many checkpoints: the limit is {MAX_CHECKPOINTS:,}; space them wider")
    points = {checks.whole("each checkpoint", nearest_round(point)) for point in given}
    if max(points, default=0) > rounds:
        raise ValueError(f"the checkpoint {max(points):,} lies beyond the last round, {rounds:,}")
    return sorted(points | {rounds})


class Result(Measures):
    """Every run's measures at every checkpoint, in the user's units.

    Attributes:
        games: Each run's game.
        agents: Each seat's player.
        rounds: The checkpoints. The last is the horizon.
        metrics: Arrays shaped (runs, checkpoints, seats), NaN where a seat has no such measure.
        details: The family's arrays whose last axis is not the seats, such as `row_share` or `group_regret`.
            Each is also an attribute, and `game.details()` labels that axis.
        strategies: For each seat, what it played in each checkpoint's round, floor included:
            (runs, checkpoints, actions).
        seed, first_run: What repeats the match.
        origins: In a recording, each run's copy and episode.
        trace: If kept, a data frame with a row for each run, round and seat.
        learners: If kept, `learners[seat][run]` is the trained agent.
        joint: If kept, the mean over rounds of the product of the strategies: (runs, *game.shape).
    """

    @classmethod
    def of(
        cls, games: Sequence[Game], agents: Sequence[Agent], rounds: Any, measures: dict[str, Numbers], *rest: Any
    ) -> "Result":
        """A result from the rules' measures, which hold metrics and details together."""
        details = {name: measures[name] for name in games[0].details()}
        metrics = {name: values for name, values in measures.items() if name not in details}
        return cls(games, agents, np.array(rounds, np.int64), metrics, details, *rest)

    def __getattr__(self, name: str) -> Numbers:
        if name in vars(self).get("details", ()):
            return self.details[name]
        hint = f"; use result.metrics[{name!r}]" if name in vars(self).get("metrics", ()) else ""
        raise AttributeError(f"a result has no attribute {name!r}{hint}")

    def plot(
        self, metric: str = "regret", seat: int | str | None = None, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw a metric's mean with its 95% interval and any proved bound, or a detail with a curve for each label.

        The seat is by default 0, or in self-play among many, the "worst" beside the "mean". Of many groups the worst
        few are drawn, and beside them each group's regret against its size, which `x="group_size"` draws alone.
        Other options are `bound=False`, and Matplotlib's own for the line, such as `label` and `color`.
        """
        from fair_envs.results import progress

        return progress.plot_result(self, metric, seat, ax, **options)

    def plot_path(self, seat: int = 0, run: int = 0, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw one run's strategies: on a triangle for three actions, or for two on a square beside another seat's.

        Options are `against`, that other seat, and Matplotlib's own for the line. Only checkpoints are drawn.
        """
        from fair_envs.results import paths

        return paths.plot_path(self, seat, run, ax, **options)

    def to_frame(self) -> "pd.DataFrame":
        """A long table with the columns run, round, seat, agent, metric and value.

        A detail appears under seat 0, with a metric for each label, such as "row_share[rock]".
        A recording adds copy, episode (unless joined) and timestep, which counts the steps of all the environment's
        entries since it began, as Stable-Baselines3 does.
        """
        import pandas as pd

        names, labels = self.names, self.game.details()
        curves = [(seat, name, self.values(name, seat)) for seat in range(len(names)) for name in self.metrics]
        for name, values in self.details.items():
            curves += [(0, f"{name}[{part}]", values[..., index]) for index, part in enumerate(labels[name])]
        seats, metrics, arrays = zip(*(curve for curve in curves if not np.isnan(curve[2]).all()), strict=True)
        run, checkpoint, curve = np.indices((*arrays[0].shape, len(arrays))).reshape(3, -1)
        seat = np.array(seats)[curve]
        first = np.asarray(self.first_run)
        columns = {"run": first[run] if first.ndim else first + run}
        if origins := self.origins:
            columns["copy"] = origins.copy[run]
            if origins.episode is not None:
                columns["episode"] = origins.episode[run]
            columns["timestep"] = (origins.earlier[run] + self.rounds[checkpoint]) * origins.num_envs
        return pd.DataFrame(
            columns
            | {
                "round": self.rounds[checkpoint],
                "seat": seat,
                "agent": np.array(names, object)[seat],
                "metric": np.array(metrics, object)[curve],
                "value": np.stack(arrays, axis=-1).ravel(),
            }
        )

    def __repr__(self) -> str:
        return repr(summary(self))

    def _repr_html_(self) -> str:
        return summary(self)._repr_html_()

"""A table of agents against agents, as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes

from fair_envs.engine.numerics import Numbers
from fair_envs.results.plots import literal
from fair_envs.results.wording import number

_MOST_WRITTEN = 16  # rows or columns, beyond which the numbers would not fit in their cells


def heat_map_size(rows: Sequence[str], columns: Sequence[str]) -> tuple[float, float]:
    """In inches."""
    margin, cell = 0.07 * max(map(len, [*rows, *columns])), 0.55 if len(columns) <= _MOST_WRITTEN else 0.2
    return 3.6 + margin + cell * len(columns), 2.2 + 0.6 * margin + 0.8 * cell * len(rows)


def draw_heat_map(
    ax: Axes | None, means: Numbers, rows: Sequence[str], columns: Sequence[str], label: str, **style: Any
) -> Axes:
    """`style` is for Matplotlib's `imshow`. A pair that could not meet is marked with a cross."""
    ax = ax or plt.figure(figsize=heat_map_size(rows, columns), layout="constrained").subplots()
    style.setdefault("aspect", "auto")
    image = ax.imshow(means, **style)
    is_dark = image.to_rgba(means)[..., :3] @ [0.3, 0.59, 0.11] < 0.5
    for (row, column), mean in np.ndenumerate(means):
        if np.isnan(mean) or max(means.shape) <= _MOST_WRITTEN:
            text = "\N{MULTIPLICATION SIGN}" if np.isnan(mean) else number(float(f"{mean:.3g}"))
            ink = "white" if is_dark[row, column] and not np.isnan(mean) else "black"
            ax.text(column, row, text, ha="center", va="center", fontsize="small", color=ink)
    slant: Any = {"rotation": 35 if len(columns) <= _MOST_WRITTEN else 90, "rotation_mode": "anchor"}
    ax.set_xticks(range(len(columns)), map(literal, columns), ha="right", va="center_baseline", **slant)
    ax.set_yticks(range(len(rows)), map(literal, rows))
    ax.figure.colorbar(image, ax=ax, label=label)
    return ax

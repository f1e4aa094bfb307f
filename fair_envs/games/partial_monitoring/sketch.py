"""The cell decomposition of a game with 2 or 3 outcomes, drawn in letters for a terminal."""

import string
from fractions import Fraction
from typing import Any

import numpy as np

DRAWABLE = (2, 3)
_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_STRIP, _TRIANGLE = 60, 16  # characters across, and rows down


def sketch(game: Any) -> str:
    """The outcome distributions as a strip or a triangle of letters, one for the action that is best at each."""
    pareto, (actions, outcomes) = game.classify().pareto, game.action_names
    if len(pareto) > len(_LETTERS):
        return f"There are too many cells to draw with letters: {len(pareto)}."

    def letters(weights: Any) -> list[str]:
        return [_LETTERS[best] for best in (np.array(weights) @ game.standard_loss[list(pareto)].T).argmin(axis=1)]

    if len(outcomes) == 2:
        lines, width = ["".join(letters([(_STRIP - x - 0.5, x + 0.5) for x in range(_STRIP)]))], _STRIP
    else:
        rows = [
            [(down - x + 0.34, x + 0.33, _TRIANGLE - down - 0.67) for x in range(down + 1)] for down in range(_TRIANGLE)
        ]
        width = 2 * _TRIANGLE - 1
        lines = [line.center(width).rstrip() for line in [repr(outcomes[2]), *(" ".join(letters(row)) for row in rows)]]
    lines.append(f"{outcomes[0]!r} " + repr(outcomes[1]).rjust(width - len(repr(outcomes[0])) - 1))
    for letter, action in zip(_LETTERS, pareto, strict=False):
        lines.append(f"{letter}: {actions[action]!r}")
        if len(outcomes) == 2:
            ends = [f"{end:.6g}" if isinstance(end, float) else end for end in game.classify().cell(action)[:, 1]]
            lines[-1] += f", for P({outcomes[1]!r}) from {' to '.join(map(str, sorted(ends, key=Fraction)))}"
    return "\n  ".join(["The best action for each distribution of outcomes:", *lines])

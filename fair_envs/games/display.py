"""A game as HTML, for notebooks."""

from typing import Any

import numpy as np

from fair_envs.markup import html_table

_MOST_ACTIONS = 12


def game_html(game: Any) -> str:
    """A small game of two seats shows its tables. Any other shows its seats and their actions."""
    if len(game.shape) == 2 and max(game.shape) <= _MOST_ACTIONS:
        tables = {name: entries for name, given in game.arguments().items() if (entries := _entries(name, game, given))}
        if tables:
            rows, columns = game.action_names
            body = [
                [row, *map(" / ".join, zip(*lines, strict=True))]
                for row, *lines in zip(rows, *tables.values(), strict=True)
            ]
            return html_table(
                [[" \\ ".join(game.players), *columns]], body, 1, str(game), [f"Entries: {' / '.join(tables)}"]
            )
    seats = list(zip(game.players, game.action_names, strict=True))
    body = [[player, _first(actions)] for player, actions in seats[:_MOST_ACTIONS]]
    more = [f"and {len(seats) - _MOST_ACTIONS:,} more players"] * (len(seats) > _MOST_ACTIONS)
    return html_table([["player", "actions"]], body, 2, str(game), more)


def _entries(name: str, game: Any, given: Any) -> list[list[str]]:
    """A table with an entry for each pair of actions, or one such for each seat, in print. Otherwise nothing."""
    if name not in ("payoffs", "loss", "feedback") or not isinstance(given, list | np.ndarray):
        return []
    table = np.array(given, object).reshape(-1, *game.shape)
    return [
        [", ".join(f"{x:g}" if isinstance(x, float) else str(x) for x in cell) for cell in row]
        for row in table.transpose(1, 2, 0)
    ]


def _first(actions: Any) -> str:
    more = [f"and {len(actions) - _MOST_ACTIONS:,} more"] * (len(actions) > _MOST_ACTIONS)
    return ", ".join([*actions[:_MOST_ACTIONS], *more])

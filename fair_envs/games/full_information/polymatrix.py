"""Polymatrix games: v_i = the sum, over i's neighbours j, of A_ij x_j. A round costs K^2 for each edge."""

import itertools
import types
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, kernel, weighted_rows
from fair_envs.engine.routine import Call, Step
from fair_envs.games.full_information.game import MAX_ENTRIES
from fair_envs.games.full_information.rules import PerAction, Steps
from fair_envs.games.full_information.structured import MAX_SEATS, Indices, StructuredGame


class PolymatrixGame(StructuredGame):
    """A game on a directed graph, in which a player gets the sum of one matrix game's payoff for each of its edges.

    Args:
        edges: `{(i, j): A}` pays player i `A[i's action][j's action]`. Players are numbered from 0. A list of
            `[i, j, A]` does the same. The other arguments are those of `FullInformationGame`.
    """

    kind = "polymatrix"
    edges: Mapping[tuple[int, int], Numbers]
    _neighbours: tuple[tuple[int, ...], ...]

    def __init__(
        self,
        edges: Mapping[tuple[int, int], ArrayLike] | Sequence[Sequence[Any]],
        *,
        noise: float = 0.0,
        payoff_range: tuple[float, float] | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        matrices = _checked(edges)
        shape = _action_counts(matrices)
        neighbours: list[list[int]] = [[] for _ in shape]
        for i, j in matrices:
            neighbours[i].append(j)
        rows, least, most = [], np.inf, -np.inf
        for i, others in enumerate(neighbours):
            own = [matrices[i, j] for j in others] or [np.zeros((shape[i], 1))]
            with np.errstate(over="ignore"):
                least = min(least, np.min(sum(matrix.min(axis=1) for matrix in own)))
                most = max(most, np.max(sum(matrix.max(axis=1) for matrix in own)))
            rows += [matrix.T.ravel() for matrix in own]
        self.keep(edges=types.MappingProxyType(matrices), _neighbours=tuple(map(tuple, neighbours)))
        self.keep(_arrays={"matrices": np.concatenate(rows)})
        self._describe(shape, (least, most), noise, payoff_range, players, action_names, name)

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"edges": [[i, j, matrix.tolist()] for (i, j), matrix in self.edges.items()]}

    def _form(self) -> Hashable:
        return self._neighbours

    def _tabulated(self, player: int, actions: Sequence[Indices]) -> Any:
        return sum(self.edges[player, j][actions[player], actions[j]] for j in self._neighbours[player])

    def _expecting(self, arrays: Mapping[str, Any], strategies: PerAction, out: PerAction) -> Steps:
        starts = self._starts.tolist()
        # A player with no edge of its own weighs one row of zeros, by any probability.
        sources = [[at for j in others for at in range(starts[j], starts[j + 1])] or [0] for others in self._neighbours]
        theirs, own, first, row = zeros(sum(map(len, sources))), list[list[Step]](), 0, 0
        for rows, values in zip(map(len, sources), out.parts, strict=True):
            matrix = arrays["matrices"][first : first + rows * len(values)].reshape(rows, len(values))
            own.append([Call(weighted_rows, theirs[row : row + rows].read_only, matrix, values)])
            first, row = first + rows * len(values), row + rows
        return Steps([Call(gather, strategies.whole, np.array([*itertools.chain(*sources)]), theirs)], own)


@kernel
def gather(source: Numbers, places: Indices, out: Numbers) -> None:
    for index in range(len(out)):
        out[index] = source[np.uint64(places[index])]


def _checked(edges: Any) -> dict[tuple[int, int], Numbers]:
    """The matrices, in the order of their pairs."""
    try:
        listed: Iterable[Any] = (
            [(*pair, matrix) for pair, matrix in edges.items()] if isinstance(edges, Mapping) else edges
        )
        triples = [(i, j, matrix) for i, j, matrix in listed]
    except TypeError, ValueError:
        triples = []
    if not triples:
        raise ValueError(
            "edges must map one or more pairs of players (i, j) to matrices, or list each as [i, j, matrix]"
        )
    matrices, room = {}, MAX_ENTRIES
    for *ends, matrix in triples:
        i, j = (checks.whole("a player's number", end, 0, MAX_SEATS - 1) for end in ends)
        if i == j or (i, j) in matrices:
            raise ValueError(f"the edge {i, j} {'joins a player to itself' if i == j else 'is listed twice'}")
        matrices[i, j] = checks.table(f"edges[{i}, {j}]", matrix, 2, MAX_ENTRIES)
        if (room := room - matrices[i, j].size) < 0:
            raise ValueError(f"the edges' matrices together have more than {MAX_ENTRIES:,} entries, the limit")
    return dict(sorted(matrices.items()))


def _action_counts(matrices: Mapping[tuple[int, int], Numbers]) -> list[int]:
    first_seen: dict[int, tuple[int, tuple[int, int]]] = {}
    for pair, matrix in matrices.items():
        for player, count in zip(pair, matrix.shape, strict=True):
            known, other = first_seen.setdefault(player, (count, pair))
            if count != known:
                raise ValueError(
                    f"player {player} has {known} actions in the edge {other} and {count} in {pair}; "
                    "the matrix of (i, j) has a row for each action of i and a column for each of j"
                )
    for player in range(max(first_seen)):
        if player not in first_seen:
            raise ValueError(f"player {player} is in no edge; players are numbered from 0, without gaps")
    return [first_seen[player][0] for player in range(len(first_seen))]

"""Listing Nash equilibria, and knowing how complete the list is."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.full_information.equilibria import bimatrix, newton

MAX_LISTED = 100_000
_TOLERANCE = 1e-11  # on NashConv, for payoffs in [0, 1]
_TIE = 1e-13
_SAME = 1e-6  # equilibria that differ by no more in any probability are one
_MOST_COMPARISONS = 10**9


class NashEquilibria(NamedTuple):
    """`coverage` is "all"; "extreme" if any others are mixtures of these; or "some" if others may be missing."""

    profiles: list[list[Numbers]]
    coverage: Literal["all", "extreme", "some"]


def incentives(payoffs: Numbers) -> Numbers:
    """A table in [0, 1] with the same equilibria of every kind, whatever each player's units and offsets were."""
    gains = np.stack([table - table.min(axis=player, keepdims=True) for player, table in enumerate(payoffs)])
    spans = gains.max(axis=tuple(range(1, gains.ndim)), keepdims=True)
    return gains / np.where(spans > 0, spans, 1)


def nash_equilibria(payoffs: Numbers, nash_conv: Callable[[list[Numbers]], float]) -> NashEquilibria:
    """Those of a table of `incentives`, fewest actions first. Each mixed one has passed `nash_conv`."""
    kept = _undominated(payoffs)
    choosers = [player for player, actions in enumerate(kept) if len(actions) > 1]
    core = payoffs[np.ix_(choosers, *kept)].reshape(len(choosers), *(len(kept[player]) for player in choosers))

    def checked(candidates: Iterable[Any]) -> Iterable[list[Numbers]]:
        for candidate in candidates:
            weights = dict(zip(choosers, (np.maximum(0, x) for x in candidate), strict=True))
            if all(0 < x.sum() < np.inf for x in weights.values()):
                profile = [np.zeros(count) for count in payoffs.shape[1:]]
                for player, strategy in enumerate(profile):
                    strategy[kept[player]] = weights[player] / weights[player].sum() if player in weights else 1
                if nash_conv(profile) <= _TOLERANCE:
                    yield profile

    pure = _pure(payoffs)
    coverage: Any = "some"
    if len(choosers) < 2:
        mixed, coverage = [], "all" if len(pure) == 1 else "extreme"
    elif len(choosers) == 2 and bimatrix.is_small(*core.shape[1:]):
        extreme, is_nondegenerate = bimatrix.extreme_equilibria(*core)
        if len(mixed := [*checked(extreme)]) == len(extreme):
            coverage = "all" if is_nondegenerate or len(extreme) == 1 else "extreme"
    else:
        mixed = [*checked(bimatrix.candidates(*core) if len(choosers) == 2 else newton.searched(core))]
    if not (pure or mixed or (mixed := [*checked(newton.traced(core))])):
        raise RuntimeError("the search found no Nash equilibrium; correlated_equilibrium needs only a linear program")
    return NashEquilibria([[*map(checks.frozen, profile)] for profile in pure + _distinct(mixed)], coverage)


def _undominated(payoffs: Numbers) -> list[Any]:
    """Each player's actions that outlast the repeated removal of those which another always beats."""
    kept, work, has_shrunk = [np.arange(count) for count in payoffs.shape[1:]], 0, True
    while has_shrunk:
        has_shrunk = False
        for player, table in enumerate(payoffs):
            rows = np.moveaxis(table[np.ix_(*kept)], player, 0).reshape(len(kept[player]), -1)
            if (work := work + len(rows) * rows.size) > _MOST_COMPARISONS:
                return kept
            stays = np.array([not (rows > row + _TOLERANCE).all(axis=1).any() for row in rows])
            kept[player], has_shrunk = kept[player][stays], has_shrunk or not stays.all()
    return kept


def pure_equilibria(payoffs: Numbers) -> Any:
    """For each profile, whether it is one."""
    is_stable = np.ones(payoffs.shape[1:], bool)
    for player, table in enumerate(payoffs):
        is_stable &= table >= table.max(axis=player, keepdims=True) - _TIE
    return is_stable


def _pure(payoffs: Numbers) -> list[list[Numbers]]:
    shape, is_stable = payoffs.shape[1:], pure_equilibria(payoffs)
    most = min(MAX_LISTED, 10**8 // sum(shape))
    checks.whole("the number of pure equilibria", int(is_stable.sum()), 0, most)
    return [
        [np.eye(1, count, a)[0] for count, a in zip(shape, profile, strict=True)] for profile in np.argwhere(is_stable)
    ]


def _distinct(profiles: list[list[Numbers]]) -> list[list[Numbers]]:
    """One of each that is not pure, in a fixed order."""
    by_support: dict[tuple[bool, ...], list[Numbers]] = {}
    found = {}
    for profile in profiles:
        flat = np.concatenate(profile)
        like = by_support.setdefault(tuple(flat > _SAME), [])
        if np.count_nonzero(flat) > len(profile) and all(np.abs(flat - other).max() > _SAME for other in like):
            like.append(flat)
            found[np.count_nonzero(flat), *-flat] = profile
    return [found[key] for key in sorted(found)]

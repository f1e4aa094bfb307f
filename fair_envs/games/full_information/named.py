"""Named full-information games.

Uniform play is an equilibrium of the classic pennies, Shapley and Jordan games, so learners that start there
never move. The tilted forms are ours, and change a few payoffs so that they do.
"""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.catalogue import named_game
from fair_envs.games.full_information.game import MAX_PLAYERS, FullInformationGame, check_size

_COIN = ("heads", "tails")


def _symmetric(matrix: Sequence[Sequence[float]], *actions: str) -> FullInformationGame:
    return FullInformationGame(np.stack([matrix, np.transpose(matrix)]), action_names=[actions or None] * 2)


def _tilted(game: FullInformationGame, profile: tuple[int, int]) -> FullInformationGame:
    payoffs = game.payoffs.copy()
    payoffs[0][profile] = 0.5
    return game.replace(payoffs=payoffs)


def _shape(players: int | None, actions: int | Sequence[int]) -> tuple[int, ...]:
    """Each player's action count, from one count for all or from a list. The table that they make must fit."""
    count = 2 if players is None else checks.whole("players", players, most=100)
    shape = tuple(checks.whole("actions", k) for k in (actions if isinstance(actions, Iterable) else [actions] * count))
    if players is not None and len(shape) != count:
        raise ValueError(f"actions lists {len(shape)} counts, and there are {count} players")
    check_size((len(shape), *shape))
    checks.whole("players", len(shape), most=MAX_PLAYERS)
    return shape


def _uniform(seed: int, *shape: int) -> Numbers:
    return np.random.default_rng(checks.whole("seed", seed, 0)).uniform(-1, 1, shape)


@named_game
def pennies() -> FullInformationGame:
    """Matching pennies: the first player wins 1 from the second if the coins match, and loses 1 otherwise."""
    return FullInformationGame([[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]], action_names=[_COIN] * 2)


@named_game
def tilted_pennies() -> FullInformationGame:
    """Matching pennies with the stakes halved when the second player shows tails."""
    return pennies().replace(payoffs=pennies().payoffs * [1, 0.5])


@named_game
def shapley() -> FullInformationGame:
    """Each player gets 1 for playing one below the other, modulo 3, and -1 otherwise. Fictitious play cycles."""
    return _symmetric([[-1, 1, -1], [-1, -1, 1], [1, -1, -1]])


@named_game
def tilted_shapley() -> FullInformationGame:
    """Shapley's game, with the first player's win at (0, 1) halved."""
    return _tilted(shapley(), (0, 1))


@named_game
def jordan() -> FullInformationGame:
    """Three-player pennies: the first would match the second, the second the third, and the third not the first."""
    first, second, third = np.indices((2, 2, 2))
    wins = np.stack([first == second, second == third, third != first])
    return FullInformationGame(np.where(wins, 1, -1), action_names=[_COIN] * 3)


@named_game
def tilted_jordan() -> FullInformationGame:
    """Jordan's game, with the first player's win on two heads halved."""
    return _tilted(jordan(), (0, 0))


@named_game
def prisoners_dilemma() -> FullInformationGame:
    """Defecting is dominant, yet both would rather cooperate."""
    return _symmetric([[3, 0], [5, 1]], "cooperate", "defect")


@named_game
def stag_hunt() -> FullInformationGame:
    """Hunting the stag together pays most, and the hare is safe."""
    return _symmetric([[4, 0], [3, 3]], "stag", "hare")


@named_game
def chicken() -> FullInformationGame:
    """Each would dare if the other yields. A correlated equilibrium beats every Nash equilibrium's welfare."""
    return _symmetric([[6, 2], [7, 0]], "yield", "dare")


@named_game
def battle_of_the_sexes() -> FullInformationGame:
    """Both want to meet, at different places."""
    return FullInformationGame([[[3, 0], [0, 2]], [[2, 0], [0, 3]]], action_names=[("opera", "football")] * 2)


@named_game
def public_goods(players: int = 3, actions: int = 2, multiplier: float = 1.6) -> FullInformationGame:
    """Each gives a share of one coin, in even steps from none to all. The pot is multiplied and split evenly."""
    shape = _shape(players, checks.whole("actions", actions, 2))
    levels = np.linspace(0, 1, shape[0])
    gifts = np.meshgrid(*[levels] * len(shape), indexing="ij", sparse=True)
    share = checks.real("multiplier", multiplier, 0) * sum(gifts) / len(shape)
    names = [f"give {level:g}" for level in levels]
    return FullInformationGame([1 - gift + share for gift in gifts], action_names=[names] * len(shape))


@named_game
def cournot(players: int = 2, actions: int = 7, demand: float = 10.0, cost: float = 1.0) -> FullInformationGame:
    """Firms each make 0, 1, 2, ... units at `cost` apiece. The price is `demand` less all units, but not below 0."""
    quantities = np.indices(_shape(players, actions), sparse=True)
    price = np.maximum(0, checks.real("demand", demand, 0) - sum(quantities))
    return FullInformationGame([quantity * (price - checks.real("cost", cost, 0)) for quantity in quantities])


@named_game
def blotto(soldiers: int = 5, fields: int = 3) -> FullInformationGame:
    """Two colonels split their soldiers between fields. Whoever takes more fields wins 1 from the other."""
    soldiers, fields = checks.whole("soldiers", soldiers, most=10**4), checks.whole("fields", fields, most=100)
    _shape(2, math.comb(soldiers + fields - 1, soldiers))
    fences = itertools.combinations_with_replacement(range(soldiers + 1), fields - 1)
    splits = np.diff([(0, *fence, soldiers) for fence in fences])
    outcome = np.sign(sum(np.sign(field[:, None] - field) for field in splits.T))
    names = ["-".join(map(str, split)) for split in splits]
    return FullInformationGame([outcome, -outcome], action_names=[names] * 2)


@named_game
def random_general_sum(
    players: int | None = None, actions: int | Sequence[int] = 3, seed: int = 0
) -> FullInformationGame:
    """Payoffs drawn uniformly from [-1, 1]. There are two players, unless `players` or a list of `actions` differs."""
    shape = _shape(players, actions)
    return FullInformationGame(_uniform(seed, len(shape), *shape))


@named_game
def random_zero_sum(players: int | None = None, actions: int | Sequence[int] = 3, seed: int = 0) -> FullInformationGame:
    """The last player pays the others, whose payoffs are uniform and together lie in [-1, 1]."""
    shape = _shape(players, actions)
    paid = checks.whole("players", len(shape), 2) - 1
    payoffs = _uniform(seed, paid, *shape) / paid
    return FullInformationGame([*payoffs, -payoffs.sum(axis=0)])


@named_game
def random_potential(
    players: int | None = None, actions: int | Sequence[int] = 3, seed: int = 0
) -> FullInformationGame:
    """An exact potential game: each payoff is the mean of a shared uniform term and one that only others affect."""
    shape = _shape(players, actions)
    potential, *own = _uniform(seed, len(shape) + 1, *shape)
    return FullInformationGame([(potential + term.take([0], axis=index)) / 2 for index, term in enumerate(own)])

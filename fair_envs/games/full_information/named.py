"""Named full-information games.

Uniform play is an equilibrium of the classic pennies, Shapley and Jordan games, so learners that start there
never move. The tilted forms are ours, and change a few payoffs so that they do.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.catalogue import named_game
from fair_envs.games.full_information.aggregative import AggregativeGame, totals_of
from fair_envs.games.full_information.auction import MAX_BIDDERS, MAX_BIDS, AuctionGame
from fair_envs.games.full_information.congestion import CongestionGame, splits
from fair_envs.games.full_information.game import MAX_ENTRIES, MAX_PLAYERS, FullInformationGame, check_size
from fair_envs.games.full_information.polymatrix import PolymatrixGame
from fair_envs.games.full_information.structured import MAX_SEATS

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
def public_goods(players: int = 3, actions: int = 2, multiplier: float = 1.6) -> AggregativeGame:
    """Each gives a share of one coin, in even steps from none to all. The pot is multiplied and split evenly."""
    players, actions = checks.whole("players", players), checks.whole("actions", actions, 2)
    pots, gifts = totals_of(players, actions) / (actions - 1), np.linspace(0, 1, actions)
    shares = checks.real("multiplier", multiplier, 0) * pots / players
    names = [f"give {gift:g}" for gift in gifts]
    return AggregativeGame(players, 1 - gifts, np.ones(actions), shares, action_names=[names] * players)


@named_game
def cournot(players: int = 2, actions: int = 7, demand: float = 10.0, cost: float = 1.0) -> AggregativeGame:
    """Firms each make 0, 1, 2, ... units at `cost` apiece. The price is `demand` less all units, but not below 0."""
    prices = np.maximum(0, checks.real("demand", demand, 0) - totals_of(players, actions))
    quantities = np.arange(actions)
    return AggregativeGame(players, 0 * quantities, quantities, prices - checks.real("cost", cost, 0))


@named_game
def auction(
    players: int | None = None, actions: int = 11, format: str = "first_price", values: Sequence[float] | None = None
) -> AuctionGame:
    """Sealed bids, in even steps from 0 to the highest value. By default two bidders' values rise evenly to 1."""
    count = 2 if players is None else checks.whole("players", players, 2, MAX_BIDDERS)
    worth = np.arange(1, count + 1) / count if values is None else checks.table("values", values, 1)
    if players is not None and len(worth) != count:
        raise ValueError(f"values lists {len(worth)} bidders' values, and there are {count} players")
    top = checks.positive("the highest value", float(worth.max()))
    return AuctionGame(worth, np.linspace(0, top, checks.whole("actions", actions, 2, MAX_BIDS)), format)


@named_game
def braess(players: int = 4, shortcut: bool = True) -> CongestionGame:
    """Each of two routes has a road that costs 1 and one that costs its share of drivers. A shortcut harms all."""
    count = checks.whole("players", players, most=MAX_SEATS)
    crowded, steady = np.arange(1, count + 1) / count, np.ones(count)
    routes = {"upper": [0, 1], "lower": [2, 3]} | ({"shortcut": [0, 3]} if checks.flag("shortcut", shortcut) else {})
    costs = [crowded, steady, steady, crowded]
    return CongestionGame([[*routes.values()]] * count, costs, action_names=[[*routes]] * count)


@named_game
def blotto(soldiers: int = 5, fields: int = 3) -> FullInformationGame:
    """Two colonels split their soldiers between fields. Whoever takes more fields wins 1 from the other."""
    soldiers, fields = checks.whole("soldiers", soldiers, most=10**4), checks.whole("fields", fields, most=100)
    _shape(2, math.comb(soldiers + fields - 1, soldiers))
    armies = splits(soldiers, fields)
    outcome = np.sign(sum(np.sign(field[:, None] - field) for field in armies.T))
    names = ["-".join(map(str, split)) for split in armies]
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


@named_game
def random_polymatrix(players: int = 10, degree: int = 4, actions: int = 3, seed: int = 0) -> PolymatrixGame:
    """Each gets the mean of uniform matrix games against `degree` random others, or against all if they are fewer."""
    count, actions = checks.whole("players", players, 2, MAX_SEATS), checks.whole("actions", actions)
    degree, rng = min(checks.whole("degree", degree), count - 1), np.random.default_rng(checks.whole("seed", seed, 0))
    checks.whole("the number of edges", count * degree, most=10**6)
    checks.whole("the number of entries in the matrices", count * degree * actions**2, most=MAX_ENTRIES)
    pairs = [(i, (i + 1 + step) % count) for i in range(count) for step in rng.choice(count - 1, degree, replace=False)]
    return PolymatrixGame(dict(zip(pairs, rng.uniform(-1, 1, (len(pairs), actions, actions)) / degree, strict=True)))

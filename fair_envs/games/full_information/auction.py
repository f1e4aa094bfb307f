"""Sealed-bid auctions of one item, on a grid of bids, with ties split evenly.

With G_k the distribution function of bidder k's bid, bidder i wins with the bid b with probability

    W(b) = integral over s in [0, 1] of the product over k != i of (G_k(b - 1) + s x_k[b])

which Gauss-Legendre quadrature with ceil(N / 2) nodes gives exactly. At s = 1 that product is H(b), the distribution
function of the highest other bid. Products over the bidders before and after i serve all, so a round costs N^2 K.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, copy, dot, fill, fma, kernel
from fair_envs.engine.routine import Call
from fair_envs.games.full_information.rules import PerAction, Steps
from fair_envs.games.full_information.structured import Indices, StructuredGame
from fair_envs.games.full_information.sums import flushed

FORMATS = ("first_price", "second_price", "all_pay")
MAX_BIDDERS, MAX_BIDS = 2_000, 2_000
_FIRST_PRICE, _SECOND_PRICE = 0, 1


class AuctionGame(StructuredGame):
    """The highest bid wins the item, which is worth `values[i]` to bidder i.

    Args:
        bids: What anyone may bid, in rising order.
        format: "first_price": the winner pays its bid. "second_price": it pays the highest other bid. "all_pay":
            everyone pays their own. The other arguments are those of `FullInformationGame`.
    """

    kind = "auction"
    values: Numbers
    bids: Numbers
    format: str

    def __init__(
        self,
        values: ArrayLike,
        bids: ArrayLike,
        format: str = "first_price",
        *,
        noise: float = 0.0,
        payoff_range: tuple[float, float] | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        arrays = {
            "values": checks.table("values", values, 1, MAX_BIDDERS),
            "bids": checks.table("bids", bids, 1, MAX_BIDS),
        }
        spelled = format.replace(" ", "_").replace("-", "_") if isinstance(format, str) else format
        self.keep(**arrays, _arrays=arrays, format=checks.one_of("auction format", spelled, FORMATS))
        count = checks.whole("the number of bidders", len(self.values), 2)
        if (self.bids[1:] <= self.bids[:-1]).any():
            raise ValueError("bids must rise from each to the next")
        # A payoff is monotonic in the value and in the number of rivals at the top, where all are if the top is 0.
        own, top = np.indices((len(self.bids),) * 2, sparse=True)
        cases = [
            (v, rivals)
            for v in (self.values.min(), self.values.max())
            for rivals in (np.where(top, 1, count - 1), count - 1)
        ]
        with np.errstate(over="ignore", invalid="ignore"):
            ends = np.array([_ends(self._payoff(value, own, top, rivals)) for value, rivals in cases])
        shape = [len(self.bids)] * count
        names = self._bid_names() if action_names is None else action_names
        self._describe(shape, _ends(ends), noise, payoff_range, players, names, name)

    def _bid_names(self) -> tuple[tuple[str, ...], ...]:
        return (tuple(f"bid {bid:g}" for bid in self.bids),) * len(self.values)

    def arguments(self) -> dict[str, Any]:
        """Without the default names, which `replace(bids=...)` would make false."""
        return super().arguments() | ({"action_names": None} if self.action_names == self._bid_names() else {})

    def _payoff(self, value: float, own: Any, top: Any, rivals: Any) -> Numbers:
        """With the bid numbered `own`, when the highest of the others is numbered `top` and `rivals` make it."""
        wins = np.where(own == top, 1 / (rivals + 1), own > top)
        if self.format == "all_pay":
            return wins * value - self.bids[own]
        return wins * (value - self.bids[own if self.format == "first_price" else top]) + 0.0

    def _form(self) -> Hashable:
        return self.format

    def _tabulated(self, player: int, actions: Sequence[Indices]) -> Any:
        others, top = [*actions[:player], *actions[player + 1 :]], 0
        for bid in others:
            top = np.maximum(top, bid)
        return self._payoff(self.values[player], actions[player], top, sum(bid == top for bid in others))

    def _expecting(self, arrays: Mapping[str, Any], strategies: PerAction, out: PerAction) -> Steps:
        count, shape = len(self.shape), (len(self.shape), len(self.bids))
        points, weights = np.polynomial.legendre.leggauss(-(-count // 2))
        nodes, weights = np.append((points + 1) / 2, 1.0), np.append(weights / 2, 1.0)
        room = Room(zeros(len(nodes)), zeros(count, len(nodes)), zeros(count), zeros(count), zeros(count))
        rules = FORMATS.index(self.format), arrays["values"], arrays["bids"], nodes, weights
        return Steps([Call(_expect, *rules, room, strategies.whole.reshape(*shape), out.whole.reshape(*shape))], [])


def _ends(numbers: Numbers) -> tuple[float, float]:
    return numbers.min(), numbers.max()


class Room(NamedTuple):
    """What is carried along the bidders at one bid b, and from bid to bid."""

    before: Numbers  # at each node, its weight times the product over earlier bidders
    after: Numbers  # for each bidder, the product over later ones
    below: Numbers  # G(b - 1)
    beaten: Numbers  # H(b - 1)
    price: Numbers  # the mean of the highest other bid, counted where it is below b


@kernel
def _expect(
    format: int, values: Numbers, bids: Numbers, nodes: Numbers, weights: Numbers, room: Room, x: Numbers, out: Numbers
) -> None:
    (before, after, below, beaten, price), last = room, len(nodes) - 1
    fill(below, 0.0)
    fill(beaten, 0.0)
    fill(price, 0.0)
    fill(after[len(x) - 1], 1.0)
    for b in range(len(bids)):
        for k in range(len(x) - 1, 0, -1):
            _include(after[k], below[k], flushed(x[k, b]), nodes, after[k - 1])
        copy(weights, before)
        for i in range(len(x)):
            wins, highest = dot(before[:last], after[i][:last]), before[last] * after[i, last]
            if format == _FIRST_PRICE:
                out[i, b] = wins * (values[i] - bids[b])
            elif format == _SECOND_PRICE:
                out[i, b] = wins * values[i] - bids[b] * (wins - beaten[i]) - price[i]
                beaten[i], price[i] = highest, fma(bids[b], highest - beaten[i], price[i])
            else:
                out[i, b] = wins * values[i] - bids[b]
            _include(before, below[i], flushed(x[i, b]), nodes, before)
            below[i] += flushed(x[i, b])


@kernel
def _include(product: Numbers, below: float, chance: float, nodes: Numbers, out: Numbers) -> None:
    for node in range(len(nodes)):
        out[node] = flushed(product[node] * fma(nodes[node], chance, below))

"""A pool of players, as in a league."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.kit import CompiledAgent, Port, Seat, Wiring, as_agent, checks, fields_read, one_member, secret_needs

MAX_MEMBERS = 10_000


class Mixture(CompiledAgent):
    """Draws one of `members` for each run or episode, and reports its index as the measure `member`.

    It plays at compiled speed if all members are compiled. A batched member gets the runs that drew it.

    Args:
        members: Agents, opponents or their names.
        weights: In proportion to which they are drawn. By default equally often.
    """

    def __init__(self, members: Sequence[Any], weights: ArrayLike | None = None) -> None:
        if not isinstance(members, list | tuple):
            raise TypeError(f"Mixture takes a list of agents, not {members!r}")
        checks.whole("the number of members", len(members), most=MAX_MEMBERS)
        self.members = [as_agent(member) for member in members]
        self.weights = None if weights is None else checks.table("weights", weights, 1)
        if (shares := self._shares()).shape != (len(members),) or shares.min() < 0 or not shares.any():
            raise ValueError(f"weights must be {len(members)} numbers, none negative and not all 0, not {weights!r}")
        for member in self.members:
            if secret_needs(member) and not member.informed:
                raise ValueError(f"{member!r} needs {secret_needs(member)[0]!r}, but lacks `informed = True`")
        self.needs = tuple(dict.fromkeys(need for member in self.members for need in member.needs))
        for trait in ("informed", "draws_own_action", "is_batched", "is_reactive"):
            setattr(self, trait, any(getattr(member, trait) for member in self.members))

    def _shares(self) -> Any:
        return np.ones(len(self.members)) if self.weights is None else self.weights

    def needs_in(self, seat: Seat) -> tuple[str, ...]:
        return tuple(dict.fromkeys(need for member in self.members for need in sorted(fields_read(member, seat))))

    def refusal(self, seat: Seat) -> str | None:
        reasons = ((member, member.refusal(seat)) for member in self.members)
        return next((f"its member {member!r} cannot play: {reason}" for member, reason in reasons if reason), None)

    def is_plain(self) -> bool:
        return any(member.is_plain() for member in self.members)

    def kernels(self, port: Port) -> Wiring:
        return one_member(port, self.members, self._shares())

    def wire(self, port: Port) -> Wiring:
        return self.kernels(port)

"""A cell: one agent against one opponent in one game, at one horizon. It is plain data, as a folder stores it."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from fair_envs.results.oracle import ORACLE
from fair_envs.results.wording import stated_range

SELF = "self"


def titled(label: str, options: dict[str, Any]) -> str:
    """`label(option=value, ...)`, or the label alone."""
    return f"{label}({', '.join([f'{name}={value}' for name, value in options.items()])})" if options else label


class Variant(NamedTuple):
    """A game, an agent or an opponent at one point of its sweep: its label, and the swept options' values."""

    label: str
    swept: dict[str, Any]
    is_oracle: bool = False

    @property
    def name(self) -> str:
        """What the table of results calls it."""
        return self.label + ORACLE * self.is_oracle

    @property
    def title(self) -> str:
        """What tells it from every other."""
        return titled(self.label, self.swept) + ORACLE * self.is_oracle

    @property
    def plain_title(self) -> str:
        """The title that an agent shares with its oracle."""
        return titled(self.label, self.swept)


class Cell(NamedTuple):
    """What was asked for, and how it went.

    Attributes:
        metric: What the scorecard ranks, and `measure` its name in print.
        description: The game as it prints itself, with the options that matter most.
        key: The digest of all that the numbers depend on, under which they are stored.
        status: "done", "unsupported" or "failed", for the `reason` given.
    """

    game: Variant
    agent: Variant
    opponent: Variant
    horizon: int
    runs: int
    metric: str
    measure: str
    family: str
    description: str
    key: str
    status: str = "done"
    reason: str = ""

    @property
    def variants(self) -> dict[str, Variant]:
        return {"game": self.game, "agent": self.agent, "opponent": self.opponent}

    @property
    def contest(self) -> tuple[str, str]:
        """Cells that share this and a horizon are ranked against each other."""
        return self.game.title, self.opponent.title

    @property
    def against(self) -> str:
        """The opponent, in words. A game with one seat has none."""
        return {"": "", SELF: "in self-play"}.get(self.opponent.title, f"against {self.opponent.title}")

    @property
    def setting(self) -> str:
        return f"{self.game.title} {self.against}".rstrip()

    @property
    def range_note(self) -> str:
        """The game's range, unless that is the standard one or its title has it."""
        return "" if (stated := stated_range(self.description)) in self.game.title else stated

    def __str__(self) -> str:
        return f"{self.agent.title} on {self.setting}, {self.horizon:,} rounds"


def clusters(cells: Sequence[Cell]) -> list[Hashable]:
    """A label that is equal for cells that may share their payoffs: those of one game, or of one swept `seed`."""
    seeds = [cell.game.swept.get("seed") for cell in cells]
    is_swept = len(set(seeds)) > 1
    return [seed if is_swept and seed is not None else cell.game.title for seed, cell in zip(seeds, cells, strict=True)]

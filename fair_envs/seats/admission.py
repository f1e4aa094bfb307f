"""Who may sit where. A refusal says why, and names agents that can."""

from typing import Any

from fair_envs import checks, registry
from fair_envs.seats.fields import ALWAYS, FIELDS, offered
from fair_envs.seats.seat import Seat

_FAIR_SEAT = Seat(shape=(2, 2), horizon=1, reveals=ALWAYS | {"reward", "opponent_actions"}, family="fair_zero_sum")


class CannotPlayError(ValueError):
    """An agent cannot take a seat. `reason` says why."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message


def refusal(agent: Any, seat: Seat, secrets: frozenset[str] = frozenset()) -> str | None:
    """Why `agent` cannot take `seat`, where informed opponents may have `secrets`; or None if it can."""
    if isinstance(agent.needs, str):
        raise TypeError(f"{type(agent).__name__}.needs must be a tuple, such as ({agent.needs!r},)")
    for need in agent.needs:
        if need not in FIELDS:
            raise checks.unknown(f"field in {type(agent).__name__}.needs:", need, FIELDS)
        wanted = f"it needs {FIELDS[need].about} ({need!r})"
        if FIELDS[need].is_secret:
            if not agent.informed:
                return f"{wanted}, which only an opponent with `informed = True` gets"
            if need not in secrets:
                return f"{wanted}, which is not on offer here"
        elif seat.reveals is not None and need not in offered(seat):
            return f"{wanted}, and this seat sees only {', '.join(name for name in FIELDS if name in seat.reveals)}"
    return agent.refusal(seat)


def secret_needs(agent: Any) -> list[str]:
    return [need for need in agent.needs if need in FIELDS and FIELDS[need].is_secret]


def secrets_in(game: Any, index: int) -> frozenset[str]:
    """All that an informed opponent in this seat of a match may need."""
    return game.secrets(index) | ({"submitted_actions", "current_strategies"} if len(game.shape) > 1 else set())


def able_agents(seat: Seat, secrets: frozenset[str] = frozenset()) -> list[str]:
    """The registered agents that can take the seat with their default settings."""
    return [name for name, agent in registry.default_agents() if refusal(agent, seat, secrets) is None]


def admit(agent: Any, game: Any, seat: Seat, secrets: frozenset[str] = frozenset()) -> None:
    """Raise CannotPlayError unless `agent` can take this seat of `game`."""
    if reason := refusal(agent, seat, secrets):
        able = ", ".join(able_agents(seat, secrets)) or "none that are registered"
        message = f"{agent!r} cannot play seat {seat.index} of {game}: {reason}. Agents that can: {able}."
        if game.family == "full_information" and len(game.shape) == 2 and refusal(agent, _FAIR_SEAT) is None:
            message += " To play a constant-sum game as a fair one, load it with family='fair_zero_sum'."
        raise CannotPlayError(message, reason)

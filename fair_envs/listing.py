"""Tables of the named games and the registered agents, for `fair-envs list` and for the manual."""

import inspect
from typing import Any

from fair_envs import checks, registry
from fair_envs.games.catalogue import MAKERS
from fair_envs.games.game import Game
from fair_envs.games.loading import default_games
from fair_envs.kit.agent import Agent
from fair_envs.seats.admission import refusal, secrets_in

Table = list[list[str]]
_HORIZON = 1000


def _first_line(thing: Any) -> str:
    return (inspect.getdoc(thing) or "").partition("\n")[0]


def _call(name: str, function: Any) -> str:
    """`name`, with the function's parameters and their defaults if it has any."""
    parameters = [each.replace(annotation=each.empty) for each in checks.parameters(function).values()]
    return f"{name}({', '.join(map(str, parameters))})" if parameters else name


def games_table(family: str) -> Table:
    """A family's named games."""
    games = [(name, maker, maker()) for name, maker in MAKERS.items()]
    rows = [
        [_call(n, maker), "x".join(map(str, g.shape)), _first_line(maker)]
        for n, maker, g in games
        if g.family == family
    ]
    return [["game", "actions", "about"], *rows]


def agents_table() -> Table:
    """Every registered agent. One that cannot be loaded is listed with the reason."""
    rows = [["name", "class", "needs", "about", "guarantee"]]
    for name in registry.agent_names():
        try:
            kind = registry.agent_class(name)
        except ImportError as error:
            rows.append([name, "", "", str(error), ""])
            continue
        needs = ", ".join(kind.needs) + " (informed)" * kind.informed
        rows.append([name, _call(kind.__name__, kind), needs, _first_line(kind), kind.guarantee])
    return rows


def _refusals(agent: Agent, game: Game) -> list[str | None]:
    horizon = min(_HORIZON, game.max_rounds or _HORIZON)
    return [refusal(agent, game.seat(seat, horizon), secrets_in(game, seat)) for seat in range(len(game.shape))]


def _seats(refusals: list[str | None]) -> str:
    seats = [str(seat) for seat, reason in enumerate(refusals) if reason is None]
    return "any seat" if len(seats) == len(refusals) else f"seat {', '.join(seats)}" if seats else "-"


def seats_table() -> Table:
    """The seats of each family's default game that each agent can take at its default settings."""
    games = default_games()
    rows = [[name, *(_seats(_refusals(agent, game)) for game in games)] for name, agent in registry.default_agents()]
    return [["agent", *(game.family for game in games)], *rows]


def players_table(game: Game) -> Table:
    """The seats of one game that each agent can take, and why it cannot take the others."""
    found = [(name, _refusals(agent, game)) for name, agent in registry.default_agents()]
    rows = [[name, _seats(reasons), next(filter(None, reasons), "")] for name, reasons in found]
    return [["agent", "can take", "why not the rest"], *rows]

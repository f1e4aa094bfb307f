"""Gathering the cells of many games into one cell for each agent, opponent and horizon."""

from collections import defaultdict
from typing import Any

from fair_envs.results.wording import described
from fair_envs.storage.cell import SELF, Cell, Variant

#: A swept option as (whose it is, its name); or with None for the name, all games or all opponents.
Axis = tuple[str, str | None]


def without(cell: Cell, axis: Axis | None) -> Cell:
    """The cell, with what varies along the axis left out of its titles."""
    if axis is None:
        return cell
    role, name = axis
    variant = cell.variants[role]
    rest = variant._replace(swept={key: value for key, value in variant.swept.items() if key != name})
    changed: Any = {role: rest if name else Variant(f"all {role}s", {})}
    return cell._replace(**changed)


def pools(cells: list[Cell], axes: list[Axis]) -> list[tuple[Cell, list[Cell]]]:
    """Each pooled cell with its members, which are in one order for all agents.

    Only agents that played the same games are rivals, so another set of games under one title is numbered apart.
    """
    gathered: dict[Any, tuple[Cell, list[Cell]]] = {}
    order = {contest: place for place, contest in enumerate(dict.fromkeys(cell.contest for cell in cells))}
    for cell in cells:
        rest = cell
        for axis in axes:
            rest = without(rest, axis)
        key = rest.contest, rest.agent.title, rest.horizon, rest.metric, rest.family
        gathered.setdefault((*key, cell.opponent.title == SELF), (rest, []))[1].append(cell)
    sets: dict[Any, dict[Any, int]] = defaultdict(dict)
    found = []
    for index, (rest, members) in enumerate(gathered.values()):
        members.sort(key=lambda member: order[member.contest])
        known = sets[rest.contest]
        number = known.setdefault(tuple(member.contest for member in members), len(known) + 1)
        if number > 1:
            rest = rest._replace(game=rest.game._replace(label=f"{rest.game.label} #{number}"))
        found.append((_summed_up(rest._replace(key=f"pool {index}"), members), members))
    return found


def _summed_up(cell: Cell, members: list[Cell]) -> Cell:
    """A pool that lacks a game has no numbers, since a mean of the rest would flatter an agent that fails."""
    descriptions = list({member.game.title: member.description for member in members}.values())
    cell = cell._replace(runs=min(member.runs for member in members), description=described(descriptions))
    if lacking := sorted((member for member in members if member.status != "done"), key=lambda member: member.status):
        share = f"in {len(lacking):,} of {len(members):,} games, such as {lacking[0].game.title}: "
        return cell._replace(status=lacking[0].status, reason=share * (len(lacking) < len(members)) + lacking[0].reason)
    return cell

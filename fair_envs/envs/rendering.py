"""An episode's last round, as text or as a picture. It is for people, and shows what the seats cannot see."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.numerics import Numbers
from fair_envs.results.tables import aligned, number
from fair_envs.seats.naming import label

if TYPE_CHECKING:
    from fair_envs.envs.episodes import Episodes

_NAMED_ACTIONS = _SHOWN_GROUPS = _SHOWN_SEATS = 12


class SeatView(NamedTuple):
    title: str
    actions: tuple[str, ...]
    strategy: Numbers
    action: int | None
    reward: float
    regret: float


class GroupView(NamedTuple):
    name: str
    size: float
    regret: float
    is_next: bool  # whether the coming round is in it


class Scene(NamedTuple):
    heading: str
    regret_name: str
    seats: list[SeatView]
    groups: list[GroupView]


def scene(episodes: "Episodes", copy: int) -> Scene:
    (measures, strategies), match = episodes.now(), episodes.match
    game, seats = match.games[copy], []
    shown = _shown_seats(episodes, measures["regret"][copy])
    for index in shown:
        port = match.round.ports[index]
        has_acted = episodes.played > 0 and port.action in match.memory
        is_paid = episodes.played > 0 and port.earned in match.memory
        action = int(match.memory.read(port.action)[copy, 0]) if has_acted else None
        reward = match.memory.read(port.earned)[copy, 0] if is_paid else np.nan
        title = game.players[index] + ("" if index in episodes.seats else f" ({label(episodes.players[index])})")
        regret = measures["regret"][copy, index]
        seats.append(SeatView(title, game.action_names[index], strategies[index][copy], action, reward, regret))
    heading = f"{game}: round {episodes.played:,} of {episodes.horizon:,}"
    if len(shown) < len(game.shape):
        heading += f"; {len(shown)} of {len(game.shape):,} seats, by most regret"
    return Scene(heading, game.regret_name, seats, _groups(episodes, copy, measures))


def _shown_seats(episodes: "Episodes", regrets: Numbers) -> list[int]:
    """Every seat, or of many the open ones first and among equals those with the most regret."""
    ranked = sorted(range(len(regrets)), key=lambda index: (index not in episodes.seats, -regrets[index]))
    return sorted(ranked[:_SHOWN_SEATS])


def _groups(episodes: "Episodes", copy: int, measures: dict[str, Numbers]) -> list[GroupView]:
    """The game's groups, or of many those with the most regret."""
    if "group_regret" not in measures:
        return []
    match, sizes, regrets = episodes.match, measures["group_size"][copy], measures["group_regret"][copy]
    coming = match.memory.read(match.round.ports[0].groups)[copy] * (episodes.played < episodes.horizon)
    names, shown = match.games[copy].details()["group_regret"], np.argsort(-regrets, kind="stable")[:_SHOWN_GROUPS]
    return [GroupView(names[k], sizes[k], regrets[k], bool(coming[k])) for k in sorted(shown)]


def text(view: Scene) -> str:
    rows = [["seat", "strategy", "action", "reward", view.regret_name]]
    for seat in view.seats:
        strategy = np.array2string(seat.strategy, formatter={"all": "{:.2f}".format}, threshold=_NAMED_ACTIONS)
        action = "-" if seat.action is None else seat.actions[seat.action]
        rows.append([seat.title, strategy, action, number(seat.reward), number(seat.regret)])
    groups = [[group.name, "yes" * group.is_next, number(group.size), number(group.regret)] for group in view.groups]
    below = f"\n{aligned([['group', 'next round', 'rounds', 'regret'], *groups], left=2)}\n" if groups else ""
    return f"{view.heading}\n{aligned(rows, left=3)}\n{below}"


def picture(view: Scene) -> NDArray[np.uint8]:
    """Each seat's strategy as bars, with the action that was played picked out."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from fair_envs.results.plots import COLOURS, literal

    columns = min(len(view.seats), 4) + bool(view.groups)
    rows = -(-len(view.seats) // columns)
    figure = Figure(figsize=(3.2 * max(columns, 2), 3.2 * rows), dpi=100)
    canvas = FigureCanvasAgg(figure)
    figure.suptitle(literal(view.heading), fontsize=10)
    figure.subplots_adjust(top=1 - 0.26 / rows, bottom=0.2 / rows, left=0.07, right=0.98, hspace=0.7)
    for index, seat in enumerate(view.seats):
        ax, places = figure.add_subplot(rows, columns, index + 1), range(len(seat.actions))
        ax.bar(places, seat.strategy, color=[COLOURS[place == seat.action] for place in places])
        if len(places) <= _NAMED_ACTIONS:
            ax.set_xticks(places, map(literal, seat.actions), fontsize=8, rotation=30 * (len(places) > 4))
        caption = f"reward {number(seat.reward)}, {view.regret_name} {number(seat.regret)}"
        ax.set_title(f"{literal(seat.title)}\n{caption}", fontsize=9)
        ax.set_ylim(0, 1)
        ax.spines[["top", "right"]].set_visible(False)
    if view.groups:
        ax, places = figure.add_subplot(rows, columns, columns), range(len(view.groups))
        names, _, regrets, coming = zip(*view.groups, strict=True)
        ax.bar(places, regrets, color=[COLOURS[is_next] for is_next in coming])
        ax.set_xticks(places, map(literal, names), fontsize=8, rotation=30 * (len(places) > 4))
        ax.set_title("each group's regret\n(orange: in the next round)", fontsize=9)
        ax.spines[["top", "right"]].set_visible(False)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()

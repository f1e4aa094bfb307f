"""What all the environments share, whichever library they face."""

from collections.abc import Iterable
from typing import Any

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.envs.episodes import RENDER_MODES, Episodes, Watcher
from fair_envs.envs.recorder import Curves, Recorder
from fair_envs.seats.policy import Interface

METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 10}


class Adapter:
    """What `env.unwrapped` offers in every environment."""

    #: The family's name, in a class that is made for one.
    family: str = ""
    episodes: Episodes

    def _attach(self, episodes: Episodes) -> None:
        self.episodes, self.render_mode = episodes, episodes.render_mode
        if self.render_mode == "human":
            episodes.watch(_Printer())

    @property
    def game(self) -> Any:
        """The game of the current episode; in a vector environment, the first copy's."""
        return self.episodes.match.games[0]

    @property
    def horizon(self) -> int:
        return self.episodes.horizon

    def layout(self, seat: int | str | None = None) -> dict[str, slice]:
        """The named slices of a seat's observation."""
        return dict(self.episodes.seat(seat).layout)

    def interface(self, seat: int | str | None = None) -> Interface:
        """What `agent.policy` needs to know of a seat."""
        return self.episodes.seat(seat).interface

    def metrics(self) -> dict[str, Numbers]:
        """Each measure of the episode so far, as an array over seats (a detail, over its labels).

        Until an episode's first step they are those of the one before it, as libraries reset on their own.
        """
        return self._measures(0)

    def _measures(self, copies: int | slice) -> dict[str, Numbers]:
        return {name: values[copies] for name, values in self.episodes.now(or_previous=True)[0].items()}

    def record_curves(self, checkpoints: Iterable[int] | None) -> int:
        """For RecordRegret, which may be in another process: start a recorder, and give its number."""
        self.episodes.watch(Recorder(self.horizon, checkpoints))
        return len(self.episodes.watchers) - 1

    def recorded_curves(self, recorder: int) -> list[Curves]:
        watcher: Any = self.episodes.watchers[recorder]
        return watcher.curves(self.episodes)

    def render(self) -> Any:
        return _frame(self.episodes, 0)

    def _frames(self, copies: Iterable[int]) -> tuple[Any, ...]:
        return tuple(_frame(self.episodes, copy) for copy in copies)


class CopiesAdapter(Adapter):
    """The same for an environment with several copies."""

    @property
    def games(self) -> Any:
        """Each copy's game."""
        return self.episodes.match.games

    def metrics(self) -> dict[str, Numbers]:
        """As in a single environment, shaped (copies, seats)."""
        return self._measures(slice(None))

    def render(self) -> Any:
        if self.episodes.render_mode in (None, "human"):
            return super().render()
        return self._frames(range(self.episodes.copies))


def _frame(episodes: Episodes, copy: int) -> Any:
    if episodes.render_mode is None:
        return None
    from fair_envs.envs import rendering

    draw: Any = rendering.picture if episodes.render_mode == "rgb_array" else rendering.text
    frame = draw(rendering.scene(episodes, copy))
    return print(frame) if episodes.render_mode == "human" else frame


class _Printer(Watcher):
    """Under render_mode="human" every reset and step shows itself: the first copy's, if there are several."""

    def stop(self, episodes: Episodes) -> None:
        _frame(episodes, 0)

    begin = stop


def gymnasium_seeds(env: Any, seed: Any) -> tuple[Any, Any]:
    """For a Gymnasium `reset`: the seed for `np_random`, and the one for the episodes. None leaves either as it is.

    A generator that the user has set seeds each episode. Otherwise `np_random_seed` repeats the episodes.
    """
    known = env._np_random_seed
    if seed is None and known == -1:
        return None, int(env.np_random.integers(2**63))
    if seed is None and env.episodes.seeds is None:
        return (None, known) if known is not None else (checks.seed(None),) * 2
    return None if seed is None or isinstance(seed, Iterable) else checks.whole("seed", seed, 0), seed

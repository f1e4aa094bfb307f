"""What PPO, A2C, DQN and MagnetPPO share as agents: their settings, their saved state, and the way to the library."""

import copy
from typing import Any, ClassVar, Self

from fair_envs.agents.rl import algorithms, migration
from fair_envs.agents.rl.library import NO_HORIZON, SB3, Reinforced, paid_by
from fair_envs.agents.rl.schedule import LinearSchedule, lines_in
from fair_envs.agents.rl.settings import checked, is_compiled, tuned_for
from fair_envs.agents.rl.wiring import learner_in, wiring_for
from fair_envs.kit import (
    OBSERVATION_KINDS,
    CompiledAgent,
    Feedback,
    Numbers,
    Port,
    Seat,
    Wiring,
    checks,
    layout,
    own,
    require_sb3,
    size_of,
)


class Baseline(Reinforced, CompiledAgent):
    """An algorithm of Stable-Baselines3, compiled. With a setting that is not, the library plays in its place."""

    #: The library's class, and the entry in tuned.json.
    library_name: ClassVar[str]
    tuned_name: ClassVar[str]
    #: The compiled settings with their defaults; and the library's other arguments, compiled only at their defaults.
    defaults: ClassVar[dict[str, Any]]
    others: ClassVar[dict[str, Any]] = {}
    #: Raise this with any change to tuned.json too, so that `migrated` keeps the settings of older files.
    state_version = 3
    _library: SB3

    def __init__(self, *, tuned: bool = True, observation: str = "feedback", **settings: Any) -> None:
        self.tuned = checks.flag("tuned", tuned)
        self.observation = checks.one_of("kind of observation:", observation, OBSERVATION_KINDS)
        algorithms.check_names(type(self).__name__, settings, self.defaults | self.others)
        self.settings = checked(settings)
        if self.uncompiled:
            require_sb3(f"{type(self).__name__}'s {self.uncompiled[0]} is not compiled as given, so it")

    @property
    def uncompiled(self) -> list[str]:
        """The settings for whose sake the library's own `learn()` plays."""
        return [
            name
            for name, value in self.settings.items()
            if not (value == self.others[name] if name in self.others else is_compiled(name, value))
        ]

    def settings_for(self, seat: Seat) -> dict[str, Any]:
        """The arguments that the algorithm gets in this seat."""
        settings = copy.deepcopy(self._merged(seat))  # the library's A2C writes to policy_kwargs
        return settings | {name: LinearSchedule(*line) for name, line in lines_in(settings).items()}

    def _merged(self, seat: Seat) -> dict[str, Any]:
        return (tuned_for(self.tuned_name, seat) if self.tuned else {}) | self.settings

    def library_settings(self, seat: Seat) -> dict[str, Any]:
        """The arguments of its `model`."""
        return self.settings_for(seat)

    def learner_for(self, inputs: int, seat: Seat, settings: dict[str, Any]) -> Any:
        """One run's NamedTuple, given every setting."""
        raise NotImplementedError

    def kernels(self, port: Port) -> Wiring:
        seat, settings = port.seat, self._merged(port.seat)
        if seat.horizon is None and lines_in(settings):
            raise ValueError(f"{self!r} cannot take this seat: {NO_HORIZON}")
        learner = self.learner_for(size_of(layout(seat, self.observation)), seat, self.defaults | settings)
        return wiring_for(learner, port, paid_by(seat))

    @property
    def run(self) -> Any:
        """A copy of a started agent's NamedTuple, filled with arrays."""
        return own(self.driver.filled(learner_in(self.driver.wiring)), 0)

    @property
    def model(self) -> Any:
        """A started agent as the library's object, with its weights, optimiser and replay buffer as they are now.

        It is a copy, made anew once the agent has played on. To train it further, first call its `set_env`.
        """
        if self.uncompiled:
            return self._library.model
        require_sb3(f"{type(self).__name__}.model")
        from fair_envs.agents.rl.models import library_model

        progress = own(self.state.progress, 0)
        moment = progress.played[0], self.run.optimiser.learnt.steps[0]
        if vars(self).get("_model", (None,))[0] != moment:
            begun = self
            if not progress.has_begun[0]:  # the first move draws the weights
                (begun := copy.deepcopy(self)).driver.choose.once()
            self._model = moment, library_model(begun, int(moment[0]))
        return self._model[1]

    def is_plain(self) -> bool:
        methods = ("start", "strategy", "update", "finish")
        return bool(self.uncompiled) or any(getattr(type(self), name) != getattr(Baseline, name) for name in methods)

    def _player(self) -> Any:
        return self._library if self.uncompiled else super()

    def start(self, seat: Seat) -> None:
        if self.uncompiled:
            self._library = SB3(self.library_name, self.observation, **self.settings_for(seat))
        self._player().start(seat)

    def strategy(self, context: Any = None) -> Numbers:
        return self._player().strategy(context)

    def own_action(self) -> int:
        if self.uncompiled:
            return self._library.own_action()
        return int(self.driver.get(self.driver.wiring.state.drawn)[0])

    def update(self, feedback: Feedback) -> None:
        self._player().update(feedback)

    def finish(self) -> None:
        if "_library" in vars(self):
            self._library.finish()

    def saved_state(self) -> dict[str, Any]:
        seat = self._library.seat if self.uncompiled else self.driver.port.seat
        return self._player().saved_state() | {"settings": self._merged(seat)}

    def restore_state(self, saved: dict[str, Any]) -> None:
        self._player().restore_state({name: part for name, part in saved.items() if name != "settings"})

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        """It goes on with the settings that it was saved with, whatever the tuned ones are now."""
        agent = type(self)(tuned=False, observation=self.observation, **saved["settings"])
        return agent, migration.from_version_1(agent, saved, seat) if version == 1 else saved

    def __repr__(self) -> str:
        return super().__repr__() + " in Stable-Baselines3" * bool(self.uncompiled)

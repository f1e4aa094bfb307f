"""Settings that change in a straight line over the horizon."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from fair_envs.kit import checks


class Line(NamedTuple):
    """A setting as kernels take it."""

    start: float
    end: float
    end_fraction: float = 1.0

    @classmethod
    def of(cls, setting: Any) -> Line:
        return cls(*setting) if isinstance(setting, tuple) else cls(setting, setting)

    def at(self, done: float) -> float:
        """The value once this share of the horizon has been played."""
        done = min(done, 1.0)
        if done >= self.end_fraction:
            return self.end
        return self.start + done * (self.end - self.start) / self.end_fraction


@dataclass(frozen=True)
class LinearSchedule:
    """A Line as the library takes it: what its own class of this name does, without importing torch."""

    start: float
    end: float
    end_fraction: float

    def __call__(self, progress_remaining: float) -> float:
        return Line(self.start, self.end, self.end_fraction).at(1 - progress_remaining)


SCHEDULED = ("learning_rate", "clip_range")
_LINEAR = {(module, "LinearSchedule") for module in (__name__, "stable_baselines3.common.utils")}


def schedule(name: str, given: Any) -> Any:
    """A checked number, or (start, end, end_fraction). Any callable but a LinearSchedule is returned as it is."""
    if (type(given).__module__, type(given).__name__) in _LINEAR:
        given = given.start, given.end, given.end_fraction
    if isinstance(given, list | tuple):
        if len(given) not in (2, 3):
            raise ValueError(f"a schedule for {name} is (start, end) or (start, end, end_fraction), not {given!r}")
        return tuple(Line(*(checks.real(f"each number of {name}", number, 0) for number in given)))
    return given if callable(given) else checks.real(name, given, 0)


def lines_in(settings: dict[str, Any]) -> dict[str, Line]:
    """The checked settings that follow a line."""
    return {name: Line(*settings[name]) for name in SCHEDULED if isinstance(settings.get(name), tuple)}

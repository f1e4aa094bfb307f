"""Settings that change in a straight line over the horizon."""

from typing import Any, NamedTuple

from fair_envs.kit import checks


class Linear(NamedTuple):
    """From `start` to `end` over the first `end_fraction` of the horizon, as Stable-Baselines3's LinearSchedule.

    The library takes it too. Where a setting is written as data, a list of these numbers stands for it.
    """

    start: float
    end: float
    end_fraction: float = 1.0

    def at(self, done: float) -> float:
        """The value once this share of the horizon has been played."""
        done = min(done, 1.0)
        if done >= self.end_fraction:
            return self.end
        return self.start + done * (self.end - self.start) / self.end_fraction

    def __call__(self, progress_remaining: float) -> float:
        return self.at(1 - progress_remaining)


def schedule(name: str, given: Any) -> Any:
    """A checked number or Linear. Any other callable is returned as it is."""
    if (type(given).__module__, type(given).__name__) == ("stable_baselines3.common.utils", "LinearSchedule"):
        given = given.start, given.end, given.end_fraction
    if isinstance(given, list | tuple):
        if len(given) not in (2, 3):
            raise ValueError(f"a schedule for {name} is (start, end) or (start, end, end_fraction), not {given!r}")
        return Linear(*(checks.real(f"each number of {name}", number, 0) for number in given))
    return given if callable(given) else checks.real(name, given, 0)


def as_linear(setting: Any) -> Linear:
    return setting if isinstance(setting, Linear) else Linear(setting, setting)

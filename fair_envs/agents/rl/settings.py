"""Checking the settings of the compiled algorithms, and looking up the tuned ones."""

import functools
import json
import math
from collections.abc import Callable
from importlib import resources
from typing import Any

from fair_envs.agents.rl.schedule import SCHEDULED, lines_in, schedule
from fair_envs.kit import Seat, checks

#: The library's arguments that every algorithm has, and that are compiled only at these defaults.
COMMON = {"policy": "MlpPolicy", "stats_window_size": 100, "tensorboard_log": None, "verbose": 0}
_UNKNOWN_HORIZON = 10**4


def _train_freq(name: str, given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return checks.whole(name, given)
    return checks.whole(name, given[0]) if list(given[1:]) == ["step"] else tuple(given)


def _policy_kwargs(name: str, given: Any) -> Any:
    if not isinstance(given, dict | None):
        raise TypeError(f"{name} must be a dict, such as {{'net_arch': [32]}}, not {given!r}")

    def widths(sizes: Any) -> Any:
        if isinstance(sizes, dict):
            return {checks.one_of("part of net_arch", part, ("pi", "vf")): widths(sizes[part]) for part in sizes}
        if not isinstance(sizes, list | tuple):
            raise TypeError(f"net_arch must list the widths of the hidden layers, not {sizes!r}")
        if len(sizes) == 1 and isinstance(sizes[0], dict):  # an older form, which the library still reads
            return widths(sizes[0])
        return [checks.whole("each width in net_arch", size) for size in sizes]

    return given if not given or given.get("net_arch") is None else given | {"net_arch": widths(given["net_arch"])}


def _switch(name: str, given: Any) -> bool:
    return checks.flag(name, bool(given) if given in (0, 1) else given)


def _norm(name: str, given: Any) -> float:
    return math.inf if given == math.inf else checks.real(name, given, 0)


_KINDS: dict[Callable[[str, Any], Any], str] = {
    schedule: " ".join(SCHEDULED),
    checks.whole: "n_steps batch_size n_epochs buffer_size target_update_interval",
    functools.partial(checks.whole, least=0): "learning_starts",
    functools.partial(checks.whole, least=-1): "gradient_steps",
    checks.real: "ent_coef vf_coef",
    checks.positive: "rms_prop_eps",
    functools.partial(checks.real, least=0): "rate_decay exploration_fraction",
    functools.partial(checks.real, least=0, most=1): "gamma gae_lambda tau magnet_rate "
    "exploration_initial_eps exploration_final_eps",
    _switch: "normalize_advantage use_rms_prop",
    _norm: "max_grad_norm",
    _train_freq: "train_freq",
    _policy_kwargs: "policy_kwargs",
}
_CHECKS = {name: check for check, names in _KINDS.items() for name in names.split()}


def checked(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings in one form each, as plain data. The library checks those that are never compiled."""
    return {name: _CHECKS[name](name, value) if name in _CHECKS else value for name, value in settings.items()}


def is_compiled(name: str, value: Any) -> bool:
    """Whether a checked value of a compiled setting is one that the kernels have."""
    if name == "policy_kwargs":
        return set(value or ()) <= {"net_arch"}
    return isinstance(value, int | float) or (name in SCHEDULED and isinstance(value, tuple))


def net_arch(settings: dict[str, Any]) -> Any:
    given = (settings["policy_kwargs"] or {}).get("net_arch")
    return [64, 64] if given is None else given


@functools.cache
def _tuned() -> dict[str, Any]:
    return json.loads(resources.files("fair_envs.agents.rl").joinpath("tuned.json").read_text())["settings"]


def tuned_for(algorithm: str, seat: Seat) -> dict[str, Any]:
    """The settings found for the seat's family, at the horizon nearest its own by ratio.

    With no horizon there is none to follow a schedule over, so a schedule gives way to its mean.
    """
    by_family = _tuned()[algorithm]
    by_horizon = by_family.get(seat.family or "", by_family["fair_zero_sum"])
    nearest = min(by_horizon, key=lambda rounds: abs(math.log(int(rounds) / (seat.horizon or _UNKNOWN_HORIZON))))
    found = checked(by_horizon[nearest])
    if seat.horizon is None:
        found |= {name: (line.start + line.end) / 2 for name, line in lines_in(found).items()}
    return found

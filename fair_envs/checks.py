"""Argument checks whose errors name the cause."""

import annotationlib
import difflib
import importlib.util
import inspect
import math
import numbers
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import MAX_EMAX, Context
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_ROUNDS = 10**13
_MAX_WHOLE = 2**512  # room for any seed, and within a float's range


def shown(value: Any) -> str:
    """A value, short enough for an error message."""
    if isinstance(value, numbers.Rational) and max(abs(int(value.numerator)), int(value.denominator)) > 10**30:
        return f"{Context(prec=3, Emax=MAX_EMAX).divide(int(value.numerator), int(value.denominator)):e}"
    if isinstance(shape := getattr(value, "shape", None), tuple) and hasattr(value, "iloc"):
        return f"a {type(value).__name__} of shape {shape}"
    try:
        return text if len(text := repr(value)) <= 200 else f"{text[:197]}..."
    except ValueError:  # Python refuses to print the longest integers
        return f"a {type(value).__name__} that holds a huge number"


def parameters(function: Any) -> Mapping[str, inspect.Parameter]:
    """Those of a function or class, even if its annotations name things that only a type checker imports."""
    return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF).parameters


def headline(title: Any) -> str:
    """A title's first line, short enough for a printout."""
    first, *rest = str(title).strip().splitlines() or [""]
    return f"{first[:77]}..." if rest or len(first) > 80 else first


def _as_float(name: str, value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is {shown(value)}, which is too large for a float") from None


def whole(name: str, value: Any, least: int = 1, most: float = _MAX_WHOLE) -> int:
    """`value` as an int. Floats such as 1e6 count."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and least <= value < math.inf and value == int(value)):
        raise ValueError(f"{name} must be a whole number, {least} or more, not {shown(value)}")
    if int(value) > most:
        given, limit = (f"{each:,}" if each <= 10**30 else shown(each) for each in (int(value), int(most)))
        raise ValueError(f"{name} is {given}, and the limit is {limit}")
    return int(value)


def seed(value: Any) -> int:
    """A seed of 64 bits, or a fresh one in place of None. A longer one, such as Gymnasium draws, is hashed."""
    if value is None:
        return secrets.randbits(63)
    given = whole("seed", value, 0)
    return given if given < 2**64 else int(np.random.SeedSequence(given).generate_state(1, np.uint64)[0])


def real(name: str, value: Any, least: float = -math.inf, most: float = math.inf) -> float:
    """`value` as a finite float from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(_as_float(name, value)):
        raise ValueError(f"{name} must be a finite number, not {shown(value)}")
    if not least <= float(value) <= most:
        allowed = f"at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise ValueError(f"{name} must be {allowed}, not {shown(value)}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if real(name, value) <= 0:
        raise ValueError(f"{name} must be positive, not {shown(value)}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def unknown(kind: str, name: Any, known: Iterable[Any]) -> ValueError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    names = [str(each) for each in known]
    lowered = {each.lower(): each for each in names}
    nearest = difflib.get_close_matches((name if isinstance(name, str) else shown(name)).lower(), lowered, n=1)
    hint = f" Did you mean {lowered[nearest[0]]!r}?" if nearest else ""
    error = ValueError(f"unknown {kind} {shown(name)}.{hint} Choose from: {', '.join(names) or '(none)'}")
    vars(error).update(name=name, known=names)  # for a caller that knows more names
    return error


def one_of(kind: str, name: Any, known: Iterable[Any]) -> Any:
    known = list(known)
    if name not in known:
        raise unknown(kind, name, known)
    return name


def table(name: str, values: Any, dimensions: int | None, most: float = math.inf) -> NDArray[np.float64]:
    """A read-only copy of a rectangular, non-empty array of at most `most` finite numbers."""
    try:
        given = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must be rectangular, but {_first_ragged(name, values)}") from None
    if dimensions is not None and given.ndim != dimensions:
        raise ValueError(f"{name} must have {dimensions} dimensions, not shape {given.shape}")
    if given.size == 0:
        raise ValueError(f"{name} is empty: its shape is {given.shape}")
    if given.size > most:
        raise ValueError(f"{name} has {given.size:,} entries, and the limit is {int(most):,}")
    if given.dtype.kind not in "biuf":
        for index, entry in np.ndenumerate(np.asarray(values, dtype=object)):
            if not isinstance(entry, numbers.Real | np.bool_):
                raise ValueError(f"{name}{list(index)} is {shown(entry)}, which is not a real number")
            _as_float(f"{name}{list(index)}", entry)
    array = np.array(given, dtype=np.float64, order="C")
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise ValueError(f"{name}{list(index)} is {array[index]}; every entry must be finite (no NaN or infinity)")
    return frozen(array)


def _first_ragged(name: str, values: Any) -> str:
    shapes = []
    for index, part in enumerate(values):
        try:
            shapes.append(np.shape(part))
        except ValueError:
            return _first_ragged(f"{name}[{index}]", part)
        if shapes[-1] != shapes[0]:
            break
    return f"it is ragged: {name}[{len(shapes) - 1}] has shape {shapes[-1]} and {name}[0] has shape {shapes[0]}"


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def distribution(name: str, values: Any) -> NDArray[np.float64]:
    """A probability vector, with rounding error in its sum removed."""
    array = table(name, values, 1)
    if array.min() < 0 or abs(array.sum() - 1) > 1e-6:
        raise ValueError(f"{name} must be probabilities that sum to 1, not {shown(array.tolist())}")
    return frozen(array / array.sum())


def labels(name: str, given: Sequence[Any] | None, count: int, prefix: str = "") -> tuple[str, ...]:
    """`count` names: those given, or numbers after `prefix`."""
    if given is None:
        return tuple(f"{prefix}{index}" for index in range(count))
    if isinstance(given, str) or not isinstance(given, Collection) or len(given) != count:
        raise ValueError(f"{name} must list {count} names, not {shown(given)}")
    return tuple(str(label) for label in given)


def action_labels(given: Sequence[Sequence[Any] | None] | None, shape: Sequence[int]) -> tuple[tuple[str, ...], ...]:
    """Names for each seat's actions."""
    lists = [None] * len(shape) if given is None else given
    if isinstance(lists, str) or not isinstance(lists, Collection) or len(lists) != len(shape):
        raise ValueError(f"action_names must hold a list of names for each of {len(shape)} seats, not {shown(given)}")
    return tuple(labels(f"action_names[{seat}]", lists[seat], count) for seat, count in enumerate(shape))


def names(given: str | Iterable[str]) -> tuple[str, ...]:
    """One name or several, as a tuple."""
    if not isinstance(given, Iterable):
        raise ValueError(f"a name or a list of names is needed, not {shown(given)}")
    return (given,) if isinstance(given, str) else tuple(given)


def require_sb3(user: str) -> None:
    """Raise unless Stable-Baselines3 is installed. Nothing is imported, since that takes seconds."""
    if importlib.util.find_spec("stable_baselines3") is None:
        raise ImportError(f'{user} needs Stable-Baselines3. From a clone of fair-envs, run: pip install ".[rl]"')

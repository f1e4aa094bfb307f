"""The shape of an experiment, whether it comes from a TOML file or from `compare`'s arguments."""

import itertools
import numbers
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fair_envs import checks
from fair_envs.results.result import nearest_round

MAX_RUNS = MAX_CELLS = 10**6
_MOST_LEVELS = 40
# Reading a key takes memory in the square of its parts.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){{{_MOST_LEVELS}}}""")
_SHOWN_PROBLEMS = 10


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _listed(value: Any) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping | set | frozenset):
        items = list(itertools.islice(value, MAX_CELLS + 1))
        if len(items) > MAX_CELLS:
            raise ValueError(f"it lists more than {MAX_CELLS:,} values, which is the limit")
        return items
    return [value]


def labelled(named: Mapping[Any, Any]) -> list[dict[str, Any]]:
    """A dict from labels to games or players, as a list of tables."""
    tables = (item if isinstance(item, Mapping) else {"name": item} for item in named.values())
    return [{**table, "label": str(label)} for label, table in zip(named, tables, strict=True)]


def _items(value: Any) -> list[Any]:
    """A dict is one table if it has a "name", or values that can only be options. Otherwise its keys are labels."""
    if not isinstance(value, Mapping) or "name" in value:
        return _listed(value)
    has_options = any(isinstance(item, numbers.Number) or is_list(item) for item in value.values())
    return [value] if has_options else labelled(value)


def _whole(name: str, least: int, most: int) -> BeforeValidator:
    return BeforeValidator(lambda value: checks.whole(name, value, least, most))


_Several = Annotated[list[Any], Field(min_length=1), BeforeValidator(_items)]
_Round = Annotated[int, _whole("it", 1, checks.MAX_ROUNDS), BeforeValidator(nearest_round)]
_Rounds = Annotated[list[_Round], Field(min_length=1), BeforeValidator(_listed)]


class _Shared(BaseModel):
    """The keys that a match may set, and otherwise takes from the top of the file."""

    model_config = ConfigDict(extra="forbid")

    rounds: _Rounds | None = None
    runs: Annotated[int, _whole("it", 1, MAX_RUNS)] = 32
    metric: str | None = None
    metrics: Annotated[list[str], BeforeValidator(_listed)] = []


class Sweep(_Shared):
    """A `[[match]]` table: every one of its games, agents, opponents and horizons with every other."""

    game: _Several = Field(validation_alias=AliasChoices("game", "games"))
    agents: _Several
    opponents: _Several | None = None


class Spec(_Shared):
    title: str = "Experiment"
    seed: Annotated[int, _whole("it", 0, 2**64 - 1)] = 0
    checkpoints: _Rounds | None = None
    match: Annotated[list[Sweep], Field(min_length=1), BeforeValidator(_listed)]

    def sweeps(self) -> list[Sweep]:
        """Each `[[match]]`, with what it inherits."""
        return [
            match.model_copy(update={key: getattr(self, key) for key in _Shared.model_fields.keys() - given})
            for match in self.match
            for given in [match.model_fields_set]
        ]


def refused(problems: Iterable[str]) -> ValueError:
    """One error for all that is wrong with an experiment."""
    distinct = list(dict.fromkeys(problems))
    more = len(distinct) - _SHOWN_PROBLEMS
    return ValueError(";\n".join(distinct[:_SHOWN_PROBLEMS] + [f"and {more:,} more"] * (more > 0)))


def validated(given: dict[str, Any]) -> Spec:
    try:
        return Spec.model_validate(given)
    except ValidationError as error:
        raise refused(map(_explained, error.errors())) from None


def _explained(error: Any) -> str:
    place = error["loc"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"{key}: {checks.unknown('key', place[-1], (Sweep if len(place) > 1 else Spec).model_fields)}"
    wording = {"missing": "this key is required", "too_short": "the list is empty", "model_type": "it must be a table"}
    return f"{key}: {wording.get(error['type'], error['msg'].removeprefix('Value error, '))}"


def read(path: Path) -> tuple[Spec, str]:
    """The experiment in a TOML file, and the file's text."""
    text = path.read_text(encoding="utf-8-sig")
    try:
        given = None if _LONG_KEY.search(text) else tomllib.loads(text)
    except RecursionError:
        given = None
    if given is None or _is_deeper(given, _MOST_LEVELS):
        raise ValueError(f"its lists or tables are nested too deeply; the limit is {_MOST_LEVELS} levels")
    return validated(given), text


def _is_deeper(value: Any, levels: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(levels == 0 or _is_deeper(part, levels - 1) for part in parts)

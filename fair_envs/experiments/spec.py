"""The shape of an experiment, whether it comes from a TOML file or from `compare`'s arguments."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fair_envs import checks

MAX_RUNS = 10**6
_SHOWN_PROBLEMS = 10


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _listed(value: Any) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping | set | frozenset):
        return list(value)
    return [value]


def _whole(name: str, least: int, most: int) -> BeforeValidator:
    return BeforeValidator(lambda value: checks.whole(name, value, least, most))


_Several = Annotated[list[Any], Field(min_length=1), BeforeValidator(_listed)]
_Rounds = Annotated[
    list[Annotated[int, _whole("it", 1, checks.MAX_ROUNDS)]], Field(min_length=1), BeforeValidator(_listed)
]


class _Shared(BaseModel):
    """The keys that a match may set, and otherwise takes from the top of the file."""

    model_config = ConfigDict(extra="forbid")

    rounds: _Rounds | None = None
    runs: Annotated[int, _whole("it", 1, MAX_RUNS)] = 32
    metric: str | None = None
    metrics: Annotated[list[str], BeforeValidator(_listed)] = []


class Match(_Shared):
    game: _Several = Field(validation_alias=AliasChoices("game", "games"))
    agents: _Several
    opponents: _Several | None = None


class Spec(_Shared):
    title: str = "Experiment"
    seed: Annotated[int, _whole("it", 0, 2**64 - 1)] = 0
    checkpoints: _Rounds | None = None
    match: Annotated[list[Match], Field(min_length=1), BeforeValidator(_listed)]

    def matches(self) -> list[Match]:
        """Each match, with what it inherits."""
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
        return f"{key}: {checks.unknown('key', place[-1], (Match if len(place) > 1 else Spec).model_fields)}"
    wording = {"missing": "this key is required", "too_short": "the list is empty", "model_type": "it must be a table"}
    return f"{key}: {wording.get(error['type'], error['msg'].removeprefix('Value error, '))}"


def read(path: Path) -> tuple[Spec, str]:
    """The experiment in a TOML file, and the file's text."""
    text = path.read_text(encoding="utf-8-sig")
    return validated(tomllib.loads(text)), text

"""From what a user lists to games and players: a name, an object, or a table whose lists are swept."""

import functools
import inspect
import itertools
import json
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs import checks, formats, registry
from fair_envs.experiments.fingerprint import Fingerprint, Fingerprints
from fair_envs.experiments.spec import is_list
from fair_envs.games.catalogue import MAKERS
from fair_envs.games.family import FAMILIES
from fair_envs.games.game import Game
from fair_envs.games.loading import load_game
from fair_envs.kit.agent import as_agent, is_model_file
from fair_envs.seats.naming import label, settings
from fair_envs.storage.cell import SELF, Variant, titled

_TAKES_A_LIST = re.compile(r"ArrayLike|Sequence|Iterable|NDArray|ndarray|list|tuple")
_TAKES_LISTS = re.compile(rf"\b(Sequence|Iterable|list|tuple)\[[^]]*({_TAKES_A_LIST.pattern}|_SupportsArray)")
_RECORDED_NUMBERS = 1000


@dataclass(eq=False)
class Ingredient:
    """A game, or the players of one or more seats. With no `things`, it stands for self-play or for nobody."""

    variant: Variant
    things: tuple[Any, ...]
    fingerprint: Fingerprint
    #: A game, as it prints itself.
    description: str = ""

    @property
    def likeness(self) -> tuple[Any, ...]:
        """Equal for games that have the same seats and metrics, and that one call of `play` takes together."""
        (game,) = self.things
        return type(game), game.shape, game.max_rounds, game.structure(), *map(tuple, game.details().values())

    @functools.cached_property
    def settings(self) -> str:
        """What a stored result says of it, as JSON."""
        records = [
            {"class": f"{type(thing).__module__}:{type(thing).__qualname__}"}
            | {"settings": thing.arguments() if isinstance(thing, Game) else settings(thing)}
            for thing in self.things
        ]
        return json.dumps(records, default=_recorded, skipkeys=True)


def _recorded(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.size <= _RECORDED_NUMBERS else f"<array of shape {value.shape}>"
    return getattr(value, "__qualname__", None) or str(value)


def _shown(value: Any) -> Any:
    """An option's value as a number, a flag or text."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return value if isinstance(value, int | float | str) else _recorded(value)


class Listing:
    """One item of a list of games, agents or opponents, before its sweep is made."""

    def __init__(self, item: Any, is_game: bool, folder: Path = Path()) -> None:
        options = dict(item) if isinstance(item, Mapping) else {"name": item}
        if "name" not in options:
            raise ValueError("a table needs the key 'name'")
        self._is_game, self._folder = is_game, folder
        self._name, self._label = options.pop("name"), options.pop("label", None)
        if self._label is not None and not (isinstance(self._label, str) and self._label):
            raise ValueError(f"label must be some text, not {self._label!r}")
        if self._label == SELF and not is_game:
            raise ValueError(f"{SELF!r} stands for self-play, so no player can have that label")
        self._make, parameters = self._game_maker(options) if is_game else self._agent_maker(options)
        self.swept: dict[str, Any] = {}
        self._fixed: dict[str, Any] = {}
        for key, value in options.items():
            values = _swept_values(key, value, parameters.get(key))
            if values is None:
                self._fixed[key] = value
            elif len(values) == 0:
                raise ValueError(f"{key} lists no values")
            elif values is value and len(values) == 1 and is_list(values[0]):  # wrapped only so that it is passed whole
                self._fixed[key] = values[0]
            else:
                self.swept[key] = values

    @property
    def size(self) -> int:
        return math.prod(map(len, self.swept.values()))

    def _game_maker(self, options: dict[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
        source, own = self._name, {}
        if isinstance(source, Game):
            if not options:
                return lambda: source, {}
            own = dict(checks.parameters(type(source)))
        elif isinstance(source, str) and source in MAKERS:
            own = dict(checks.parameters(MAKERS[source]))
        elif isinstance(source, os.PathLike) or (isinstance(source, str) and Path(source).suffix):
            source = self._folder / source
            listed = inspect.Parameter("columns", inspect.Parameter.KEYWORD_ONLY, annotation="Sequence")
            own = dict.fromkeys(formats.reading_options(source), listed)
        kinds = [family.game_type for family in FAMILIES.values()] if any(map(is_list, options.values())) else []
        shared = {key: value for kind in kinds for key, value in checks.parameters(kind).items()}
        return functools.partial(load_game, source), shared | own

    def _agent_maker(self, options: dict[str, Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
        found = self._name
        if is_model_file(found):
            self._name = os.fspath(found)
            found = functools.partial(registry.agent_class("pretrained"), self._folder / found)
        elif isinstance(found, str):
            found = registry.agent_class(found)
        if not callable(found):
            if options:
                raise ValueError(f"{found!r} is already made, so it takes no options; name its class to set them")
            return lambda: as_agent(found), {}
        parameters = dict(checks.parameters(found))
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            for key in options:
                checks.one_of("option", key, parameters)
        return lambda **chosen: as_agent(found(**chosen)), parameters

    def ingredients(self, fingerprints: Fingerprints) -> list[Ingredient]:
        """An ingredient for each combination of the swept values."""
        ingredients = []
        for values in itertools.product(*self.swept.values()):
            chosen = dict(zip(self.swept, values, strict=True))
            swept = {key: _shown(value) for key, value in chosen.items()}
            try:
                thing = self._make(**self._fixed, **chosen)
            except (TypeError, ValueError) as error:
                if not chosen:
                    raise
                hint = "A list is swept; to pass one whole, put it inside another list"
                raise ValueError(f"{titled('in the sweep at ', swept)}: {error}. {hint}") from error
            description = str(thing) if self._is_game else ""
            title = self._label or (thing is self._name and description) or self._title(thing)
            ingredients.append(Ingredient(Variant(title, swept), (thing,), fingerprints.of(thing), description))
        return ingredients

    def _title(self, thing: Any) -> str:
        name = self._name
        if isinstance(name, Game):
            name = str(name) if not self.swept else name.name or type(name).__name__
        elif not self._is_game and (isinstance(getattr(thing, "name", None), str) or thing is name):
            return label(thing)
        elif not isinstance(name, str):
            name = os.fspath(name) if self._is_game else getattr(name, "__name__", type(thing).__name__)
        return titled(name, {key: _brief(_shown(value)) for key, value in self._fixed.items()})


def _brief(value: Any) -> str:
    return text if len(text := str(value)) <= 40 else f"{text[:37]}..."


def _swept_values(key: str, value: Any, parameter: inspect.Parameter | None) -> Any:
    """The values that an option is swept over, or None if it is passed whole.

    A list is swept, unless the option is declared to take one; then a list of lists is.
    """
    if isinstance(value, Mapping) and value.keys() == {"sweep"}:
        if not is_list(value["sweep"]):
            raise ValueError(f"the sweep of {key} must be a list, not {value['sweep']!r}")
        return value["sweep"]
    if not is_list(value):
        return None
    if parameter is None or not (_TAKES_A_LIST.search(str(parameter.annotation)) or is_list(parameter.default)):
        return value
    if len(value) > 0 and all(map(is_list, value)):
        is_one_table = _TAKES_LISTS.search(str(parameter.annotation)) and not any(map(_holds_a_list, value))
        return None if is_one_table else value
    if len(value) == 0 or not _takes_alone(parameter, next(item for item in value if not is_list(item))):
        return None
    if _holds_a_list(value):
        return value
    shown = _brief(_shown(value) if isinstance(value, np.ndarray) else value)
    raise ValueError(
        f"{key} takes one value or a list, so {shown} can be read in two ways. To sweep it, write "
        f'{{"sweep": {shown}}} (in TOML, {{ sweep = {shown} }}); to pass it whole, write [{shown}]'
    )


def _holds_a_list(items: Any) -> bool:
    return not isinstance(items, range) and any(map(is_list, items))


def _takes_alone(parameter: inspect.Parameter, item: Any) -> bool:
    """Whether an option that takes a list might also take this item of it."""
    declared = str(parameter.annotation)
    if not _TAKES_A_LIST.search(declared):  # only its default is a list
        return True
    if "_SupportsArray" in declared:  # NumPy's ArrayLike, spelled out, has scalars among its members
        return False
    declared = re.sub(r"\b(Union|Optional)\[", "(", declared)
    while (bare := re.sub(r"\[[^][]*\]", "", declared)) != declared:
        declared = bare
    return bool(re.search(r"\bstr\b" if isinstance(item, str) else r"\b(int|float)\b", declared))


class Seats:
    """An opponent that is not one listing: self-play, nobody, or a different player in each of the other seats."""

    size = 1

    def __init__(self, item: Any, folder: Path) -> None:
        self._label = "" if item is None else SELF
        self._listings = [Listing(part, False, folder) for part in item] if is_list(item) else []
        if is_list(item) and (not self._listings or any(listing.swept for listing in self._listings)):
            raise ValueError("a list of players for the other seats must not be empty, and cannot sweep options")

    def ingredients(self, fingerprints: Fingerprints) -> list[Ingredient]:
        parts = [listing.ingredients(fingerprints)[0] for listing in self._listings]
        things = tuple(part.things[0] for part in parts)
        name = " + ".join(part.variant.title for part in parts) or self._label
        return [Ingredient(Variant(name, {}), things, fingerprints.of(*things))]

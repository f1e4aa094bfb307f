"""A game of any family as JSON: a format version, the family, and the constructor's arguments by name."""

import json
import unicodedata
from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np

from fair_envs.formats.text import Stored, excerpt, number

VERSION = 1

_NUMERIC = frozenset(
    {"payoffs", "losses", "alpha", "floors", "sigma", "payoff_range"}
    | {"edges", "costs", "own", "share", "outcome", "values", "bids"}
)
_KINDS = {"edges": "polymatrix", "routes": "congestion", "outcome": "aggregative", "bids": "auction"}


def parse(text: str, family: str | None) -> Stored:
    arguments = decode(text)
    if arguments.pop("version", None) is None:  # it was typed by hand, and an accent can be typed in two ways
        arguments = arguments if unicodedata.is_normalized("NFC", text) else decode(unicodedata.normalize("NFC", text))
        _refuse_near_twins(arguments.get("feedback"))
    kind = next((_KINDS[key] for key in arguments if key in _KINDS), None)
    if kind and arguments.setdefault("family", "full_information") == "full_information":
        arguments.setdefault("kind", kind)
    stored = arguments.pop("family", None) or _family_of(arguments) or family
    if stored is None:
        raise ValueError('it names no "family", and has none of the keys "payoffs", "loss" and "losses"')
    # Partial monitoring's "loss" keeps its fractions as text, since that game classifies them exactly.
    for key in arguments.keys() & _NUMERIC:
        arguments[key] = _numeric(arguments[key], key)
    return stored, arguments


def render(family: str, arguments: dict[str, Any]) -> str:
    entries = {"version": VERSION, "family": family} | arguments
    lines = [f"  {json.dumps(key)}: {_laid_out(value)}" for key, value in entries.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def decode(text: str) -> dict[str, Any]:
    """The entries of a JSON object whose version we know. A bare list is taken for the payoffs."""
    try:
        entries = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        found = excerpt(text[error.pos :].partition("\n")[0]) if text[error.pos :] else "the end of the file"
        raise ValueError(f"line {error.lineno}, column {error.colno} is not JSON: {error.msg}, at {found}") from None
    except RecursionError:
        raise ValueError("its lists are nested too deeply") from None
    if isinstance(entries, list):
        return {"payoffs": entries}
    if not isinstance(entries, dict):
        raise ValueError(f"a game is a JSON object or a list of payoffs, not {excerpt(text.strip())}")
    if (version := entries.get("version", VERSION)) != VERSION:
        raise ValueError(f"it has format version {version!r}, and this fair-envs reads version {VERSION}")
    return entries


def plain(value: Any) -> Any:
    """What JSON holds in place of an array or a fraction."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Fraction):
        return str(value)
    raise ValueError(f"a file holds numbers and text, not {value!r}")


def _laid_out(value: Any) -> str:
    """JSON with a line for each row of a table."""
    encode = json.JSONEncoder(default=plain, ensure_ascii=False, allow_nan=False).encode
    rows = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(rows, list) and rows and isinstance(rows[0], list):
        return "[\n    " + ",\n    ".join(map(encode, rows)) + "\n  ]"
    return encode(value)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {excerpt(key)} appears {count} times")
    return dict(pairs)


def _refuse_near_twins(feedback: Any) -> None:
    """In a file typed by hand, "Spam " beside "spam" is a slip, and it would tell the learner two outcomes apart."""
    for action, row in enumerate(feedback if isinstance(feedback, list) else ()):
        seen: dict[str, str] = {}
        for symbol in map(str, row if isinstance(row, list) else ()):
            twin = seen.setdefault(unicodedata.normalize("NFKC", symbol).casefold().strip().rstrip("."), symbol)
            if twin != symbol:
                raise ValueError(
                    f"feedback[{action}] has both {excerpt(twin)} and {excerpt(symbol)}. Spell them alike, "
                    f'or add "version": {VERSION} to have symbols taken exactly as written'
                )


def _family_of(arguments: dict[str, Any]) -> str | None:
    if "payoffs" not in arguments:
        return "groupwise" if "losses" in arguments else "partial_monitoring" if "loss" in arguments else None
    part, depth = arguments["payoffs"], 0
    while isinstance(part, list) and part:
        part, depth = part[0], depth + 1
    return "full_information" if depth > 2 else "fair_zero_sum"


def _numeric(value: Any, place: str, depth: int = 0) -> Any:
    """`value` with numbers in place of texts such as "1/3"."""
    if isinstance(value, str):
        if (found := number(value.strip())) is None:
            raise ValueError(f"{place} is {excerpt(value)}, which is not a number")
        return found
    if not isinstance(value, list) or {str, list}.isdisjoint(map(type, value)):
        return value
    if depth == 64:  # NumPy's limit
        raise ValueError("its lists are nested too deeply")
    return [_numeric(part, f"{place}[{index}]", depth + 1) for index, part in enumerate(value)]

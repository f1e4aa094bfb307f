"""Gambit's strategic-game format.

    NFG 1 R "title" { "player" ... } { strategies } "optional comment" body

The strategies are a count for each player, or a list of names for each. The body has an entry for each profile, with
the first player's strategy changing fastest. In the payoff form an entry is every player's payoff. In the outcome form
a list of { "name" payoff, ... } comes first, and an entry is a position in it, from 1; 0 pays nothing.

Gambit refuses a label with stray spaces or control characters, and has no way to spell some backslashes. Such a label
is written tidied, and the comment's note holds it as it was.
"""

import math
import re
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fair_envs.formats import note
from fair_envs.formats.text import Stored, excerpt, line_at, number

MAX_PAYOFFS = 10**8
MAX_PLAYERS = 32
_NAMES = ("name", "players", "action_names")

# A quoted text, a word, or any other single character, such as a brace or a quote that is never closed.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s{}",]+|\S', re.DOTALL)


class _Tokens:
    """A cursor whose errors name the line. At the end of the text, `current` is empty."""

    def __init__(self, text: str) -> None:
        self._text, self._matches = text, _TOKEN.finditer(text)
        self.current, self._position = "", 0
        self.take()

    def take(self) -> str:
        taken, match = self.current, next(self._matches, None)
        self.current, self._position = (match[0], match.start()) if match else ("", self._position)
        return taken

    @property
    def line(self) -> int:
        return line_at(self._text, self._position)

    @property
    def at_text(self) -> bool:
        return self.current.startswith('"') and len(self.current) > 1

    def error(self, message: str) -> ValueError:
        return ValueError(f"line {self.line}: {message}")

    def unexpected(self, wanted: str) -> ValueError:
        special = {"": "the end of the file", '"': "a quote that is never closed"}
        return self.error(f"expected {wanted}, and found {special.get(self.current) or excerpt(self.current)}")

    def skip(self, token: str) -> bool:
        return self.current == token and bool(self.take())

    def expect(self, wanted: str, *tokens: str) -> None:
        if self.current.upper() not in tokens:
            raise self.unexpected(wanted)
        self.take()

    def text(self, wanted: str) -> str:
        if not self.at_text:
            raise self.unexpected(f"{wanted} in quotes")
        return re.sub(r'\\(["\\])', r"\1", self.take()[1:-1])

    def names(self, wanted: str) -> list[str]:
        self.expect(f"'{{' before {wanted}", "{")
        names = [self.text(wanted)]
        while not self.skip("}"):
            names.append(self.text(f"'}}' or {wanted}"))
        return names

    def payoff(self, wanted: str) -> float:
        if (value := number(self.current)) is None:
            raise self.unexpected(wanted)
        self.take()
        return value

    def whole(self, wanted: str, least: int, most: float = math.inf) -> int:
        value = number(self.current)
        if value is None or not value.is_integer() or not least <= value <= most:
            raise self.unexpected(wanted)
        self.take()
        return int(value)


def parse(text: str, family: str | None) -> Stored:
    tokens = _Tokens(text)
    tokens.expect("'NFG', which starts a Gambit strategic game", "NFG")
    tokens.expect("the format version 1", "1")
    tokens.expect("'R' or 'D'", "R", "D")
    title = tokens.text("the title")
    players = tokens.names("a player's name")
    if len(players) > MAX_PLAYERS:
        raise tokens.error(f"the header names {len(players):,} players, and the limit is {MAX_PLAYERS}")
    shape, action_names = _strategies(tokens, len(players))
    line = tokens.line
    noted, settings = note.parse(tokens.text("the comment") if tokens.at_text else "", line)
    body = _outcome_form if tokens.current == "{" else _payoff_form
    payoffs = body(tokens, len(players), math.prod(shape)).reshape((len(players), *shape), order="F")
    if tokens.current:
        raise tokens.unexpected(f"the end of the file after {math.prod(shape):,} profiles")
    names: dict[str, Any] = {"players": players if any(players) else None, "action_names": action_names}
    names["name"] = title or None
    for key in settings.keys() & names.keys():
        if _tidied(exact := settings.pop(key)) == names[key]:  # unless it has been edited since
            names[key] = exact
    is_zero_sum = len(players) == 2 and np.array_equal(payoffs[0], -payoffs[1])
    if noted == "fair_zero_sum" and family in (None, noted) and is_zero_sum:
        return "fair_zero_sum", settings | names | {"payoffs": payoffs[0]}
    return "full_information", (settings if noted == "full_information" else {}) | names | {"payoffs": payoffs}


def _strategies(tokens: _Tokens, players: int) -> tuple[list[int], list[list[str] | None]]:
    tokens.expect("'{' before the strategies", "{")
    shape, action_names = [], []
    for player in range(1, players + 1):
        if tokens.current == "{":
            names = tokens.names("a strategy's name")
            shape.append(len(names))
        else:
            names = []
            shape.append(tokens.whole(f"the number or the names of player {player}'s strategies", 1))
        action_names.append(names if any(names) else None)
    if players * math.prod(shape) > MAX_PAYOFFS:
        size = " x ".join(f"{count:.7g}" for count in shape)
        raise tokens.error(
            f"{players} players with {size} strategies have more than {MAX_PAYOFFS:,} payoffs, the limit"
        )
    tokens.expect(f"'}}' after the strategies of {players} players", "}")
    return shape, action_names


def _payoff_form(tokens: _Tokens, players: int, profiles: int) -> NDArray[np.float64]:
    wanted = f"a number (the header promises {players * profiles:,} payoffs)"
    return np.fromiter((tokens.payoff(wanted) for _ in range(players * profiles)), float)


def _outcome_form(tokens: _Tokens, players: int, profiles: int) -> NDArray[np.float64]:
    outcomes = array("d", [0] * players)
    tokens.take()
    while not tokens.skip("}"):
        tokens.expect("'{' before an outcome, or '}' after the last", "{")
        tokens.text("the outcome's name")
        for player in range(1, players + 1):
            outcomes.append(tokens.payoff(f"player {player}'s payoff"))
            tokens.skip(",")
        tokens.expect(f"'}}' after an outcome's {players} payoffs", "}")
    last = len(outcomes) // players - 1
    wanted = f"an outcome's number from 0 to {last:,} (the header promises {profiles:,} profiles)"
    chosen = np.fromiter((tokens.whole(wanted, 0, last) for _ in range(profiles)), np.int64)
    return np.reshape(outcomes, (-1, players))[chosen].ravel()


def render(family: str, arguments: dict[str, Any]) -> str:
    """The payoff form, with other settings in the comment. A fair zero-sum game becomes (A, -A)."""
    if family not in ("full_information", "fair_zero_sum"):
        raise ValueError(f"an .nfg file cannot hold a {family} game; save it as .json")
    if "payoffs" not in arguments:
        raise ValueError("an .nfg file holds a dense table; save FullInformationGame(game.payoffs), or save as .json")
    payoffs, comment = arguments["payoffs"], ""
    title, players, action_names = tidy = [_tidied(arguments[key]) for key in _NAMES]
    kept = [key for key, names in zip(_NAMES, tidy, strict=True) if names == _tidied(arguments[key], str)]
    if family == "fair_zero_sum" or any(arguments[key] for key in arguments.keys() - {"payoffs", *kept}):
        # JSON's \u escapes pass through Gambit unchanged.
        text = re.sub(
            r'\\(["\\])', lambda found: f"\\u{ord(found[1]):04x}", note.render(family, arguments, "payoffs", *kept)
        )
        comment = _quoted(text) + "\n"
    if family == "fair_zero_sum":
        payoffs = np.stack([payoffs, 0.0 - payoffs])
    if all(label == str(index) for names in action_names for index, label in enumerate(names)):
        strategies = " ".join(map(str, payoffs.shape[1:]))
    else:
        strategies = "\n  ".join(map(_listed, action_names))
    profiles = payoffs.reshape((len(payoffs), -1), order="F").T.tolist()
    body = "\n".join(" ".join(map(_positional, profile)) for profile in profiles)
    heading = f"NFG 1 R {_quoted(title or '')}\n{_listed(players)}"
    return f"{heading} {{ {strategies} }}\n{comment}\n{body}\n"


def _positional(value: float) -> str:
    """The format has no exponents."""
    return np.format_float_positional(value, trim="-")


def _tidy(label: str) -> str:
    spaced = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", label).split())
    return re.sub(r'\\(?=["\\]|\Z)', "/", spaced) or "_" * bool(label)


def _tidied(names: Any, tidy: Callable[[str], str] = _tidy) -> Any:
    """A name, or lists of them, as Gambit takes them."""
    if isinstance(names, list | tuple):
        return [_tidied(each, tidy) for each in names]
    return tidy(names) if isinstance(names, str) else names


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def _listed(names: list[str]) -> str:
    return f"{{ {' '.join(map(_quoted, names))} }}"

"""What a table has no place for, such as the floor, as one line of text in a field that other programs pass over."""

import json
from typing import Any

from fair_envs.formats import json_game

_MARK = "fair-envs "


def render(family: str, arguments: dict[str, Any], *tabulated: str) -> str:
    """A note of all arguments but those that the table holds."""
    rest = {key: value for key, value in arguments.items() if key not in tabulated}
    return _MARK + json.dumps({"version": json_game.VERSION, "family": family} | rest, default=json_game.plain)


def is_note(text: str) -> bool:
    return text.startswith(_MARK + "{")


def parse(text: str, line: int) -> tuple[str | None, dict[str, Any]]:
    """The family and the arguments in a note. Other text has neither."""
    try:
        arguments = json_game.decode(text.removeprefix(_MARK)) if is_note(text) else {}
    except ValueError as error:
        raise ValueError(f"line {line}: cannot read the game's settings: {error}") from None
    arguments.pop("version", None)
    return arguments.pop("family", None), arguments

"""Choosing a file's format by its ending, and moving its text from and to the disk."""

import functools
import json
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from fair_envs import checks
from fair_envs.atomic import replacing
from fair_envs.formats import csv_game, frames, json_game, nfg
from fair_envs.formats.text import Stored, line_at

MAX_BYTES = 500_000_000


class Format(NamedTuple):
    #: From the text, the family wanted (or None) and the format's own keyword options.
    parse: Callable[..., Stored]
    #: From a family and its constructor's arguments.
    render: Callable[[str, dict[str, Any]], str]
    encoding: str = "utf-8"


_render_with_tabs = functools.partial(csv_game.render, delimiter="\t")
_FORMATS = {
    ".json": Format(json_game.parse, json_game.render),
    ".nfg": Format(nfg.parse, nfg.render),
    # Excel takes a file for UTF-8 only if it has a byte-order mark.
    ".csv": Format(csv_game.parse, csv_game.render, "utf-8-sig"),
    ".tsv": Format(csv_game.parse, _render_with_tabs, "utf-8-sig"),
    ".txt": Format(csv_game.parse, _render_with_tabs, "utf-8-sig"),
}
SUFFIXES = tuple(_FORMATS)


def _format_of(path: Path) -> Format:
    if path.suffix.lower() not in _FORMATS:
        raise ValueError(f"a game file's name must end in one of {', '.join(SUFFIXES)}")
    return _FORMATS[path.suffix.lower()]


def reading_options(source: Any) -> list[str]:
    """The options that say how to read this file or data frame, as opposed to those of the game in it."""
    parameters = checks.parameters(csv_game.parse if frames.is_frame(source) else _format_of(Path(source)).parse)
    return ["encoding", *(each.name for each in parameters.values() if each.kind is each.KEYWORD_ONLY)]


def read(path: Any, family: str | None = None, encoding: str | None = None, **options: Any) -> Stored:
    """The game in a file, named after the file if it holds no name. `family` settles what the file leaves open.

    A data frame is read as a CSV file would be.
    """
    if frames.is_frame(path):
        return frames.parse(path, family, **options)
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"there is no game file {path}")
    _check_size(file.stat().st_size)
    stored, arguments = _format_of(file).parse(_decoded(file.read_bytes(), encoding), family, **options)
    return stored, {"name": file.stem} | arguments


def write(path: str | PathLike[str], family: str, arguments: dict[str, Any]) -> None:
    """Write a game whole or not at all."""
    file = Path(path).expanduser()
    try:
        chosen = _format_of(file)
        data = chosen.render(family, arguments).encode(chosen.encoding)
        _check_size(len(data))
    except ValueError as error:
        raise ValueError(f"cannot write {path}: {error}") from error
    with replacing(file) as draft:
        draft.write_bytes(data)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it takes {size:,} bytes, and the limit for a game file is {MAX_BYTES:,}")


def _decoded(data: bytes, encoding: str | None) -> str:
    """UTF-8, 16 and 32 tell themselves apart. Code pages are never guessed: a game has too few words for that."""
    try:
        return data.decode(encoding or json.detect_encoding(data))
    except LookupError as error:
        raise ValueError(str(error)) from None
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        raise ValueError(
            f"line {line_at(before, len(before))} is not {error.encoding.upper()} text. Save the file as UTF-8, "
            "or name its encoding, such as encoding='cp1252'"
        ) from None

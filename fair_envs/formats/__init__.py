"""Game files. A format maps between text and a family's name with its constructor's arguments."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from fair_envs.atomic import replacing


def read(path: str | PathLike[str]) -> tuple[str, dict[str, Any]]:
    arguments = json.loads(Path(path).read_bytes())
    return arguments.pop("family"), arguments


def write(path: str | PathLike[str], family: str, arguments: dict[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps({"family": family, **arguments}, default=lambda array: array.tolist()))

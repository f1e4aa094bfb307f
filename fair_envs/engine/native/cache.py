"""Numba's disk cache, made harmless: it only saves time, so no fault of its files may stop a program."""

import contextlib
import hashlib
import pickle
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target

from fair_envs.atomic import replacing


class ForgivingCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(signature, result)


def store_library(library: Any, file: Path) -> None:
    contents = pickle.dumps(library.serialize_using_object_code())
    with contextlib.suppress(OSError), replacing(file) as draft:
        draft.write_bytes(hashlib.sha256(contents).digest() + contents)


def stored_library(file: Path) -> Any:
    """The machine code that `store_library` wrote, or None if it is missing or damaged."""
    with contextlib.suppress(OSError):
        digest, contents = (whole := file.read_bytes())[:32], whole[32:]
        if hashlib.sha256(contents).digest() == digest:
            cpu_target.target_context.refresh()
            return cpu_target.target_context.codegen().unserialize_library(pickle.loads(contents))
    return None

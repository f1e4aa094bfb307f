"""Numba's disk cache, made harmless: it only saves time, so no fault of its files may stop a program."""

import contextlib
from typing import Any

from numba.core.caching import FunctionCache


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

"""Numbers and places in text, as every format reads and reports them."""

import math
import re
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Numbers = NDArray[np.float64]
#: A family's name and its constructor's arguments.
Stored = tuple[str, dict[str, Any]]

_DIGITS = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
_DECIMAL = re.compile(rf"[+-]?{_DIGITS}(?:[eE][+-]?[0-9]+)?")
_RATIO = re.compile(rf"([+-]?{_DIGITS})\s*(?:/\s*({_DIGITS})|%)")
_LONGEST_RATIO = 10_000  # exact arithmetic on more digits takes too long


def number(text: str) -> float | None:
    """The float nearest to a decimal, a fraction or a percentage. None for anything else, or beyond a float's range."""
    text = text.replace("\N{MINUS SIGN}", "-")
    if _DECIMAL.fullmatch(text):
        return value if math.isfinite(value := float(text)) else None
    if len(text) <= _LONGEST_RATIO and (ratio := _RATIO.fullmatch(text)):
        try:
            return float(Fraction(ratio[1]) / Fraction(ratio[2] or 100))
        except ArithmeticError, ValueError:
            return None
    return None


def excerpt(text: str) -> str:
    """A file's text, short enough for an error message."""
    return repr(text if len(text) <= 40 else f"{text[:37]}...")


def line_at(text: str, position: int) -> int:
    """The line, from 1, that holds `position`, whichever system's line ends the text has."""
    return 1 + text.count("\n", 0, position) + text.count("\r", 0, position) - text.count("\r\n", 0, position)

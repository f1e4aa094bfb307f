"""What kernels are written with. All of it works on one run's floats and on lanes of runs, bit for bit alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.native.access import add_at, take, uniform
from fair_envs.engine.native.arithmetic import (
    any_run,
    every_run,
    exponent,
    floor,
    fma,
    low_bits_as_exponent,
    mantissa,
    maximum,
    minimum,
    where,
)
from fair_envs.engine.native.compiler import compiled, kernel
from fair_envs.engine.native.tiles import tiled_product

__all__ = [
    "GAUSSIAN_REACH",
    "Numbers",
    "add_at",
    "any_run",
    "compiled",
    "copy",
    "decay",
    "dot",
    "every_run",
    "exp",
    "fill",
    "first_best",
    "floor",
    "fma",
    "gaussian",
    "kernel",
    "largest",
    "log",
    "maximum",
    "minimum",
    "normalise_positive",
    "one_hot",
    "outer",
    "random_distribution",
    "sample",
    "scale",
    "softmax",
    "softmax_into",
    "take",
    "total",
    "uniform",
    "weighted_rows",
    "where",
]

type Numbers = NDArray[np.float64]

GAUSSIAN_REACH = 8.5  # no draw is larger, since uniform numbers have 52 bits

_WIDEST_TILED = 384  # tiles go down the columns, which is slow once the matrix outgrows the second-level cache
_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # n times the high part is exact
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves the nearest integer, plus the exponent's bias, in the low bits
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(14))
# 2**r on [-1/2, 1/2]: 1 + r p(r), where p interpolates at ten Chebyshev nodes.
_EXP2_FIT = (
    *(1.0, 0.6931471805599462, 0.24022650695910075, 0.05550410866465167, 0.009618129107618665),
    *(0.0013333558200794592, 0.00015403530424776529, 1.5252672924850737e-05, 1.3215451633221434e-06),
    *(1.0205905413765595e-07, 7.070977866508139e-09),
)
_ATANH_SERIES = tuple(1 / power for power in range(21, 1, -2))
_SINE_SERIES = tuple((-1) ** (power // 2) / math.factorial(power) for power in range(21, 0, -2))


@kernel
def exp(x: float) -> float:
    """e**x, vectorisable, within 2 ulp. It is 0 below -700, infinite above 709, and keeps NaN."""
    rounded = fma(x, _LOG2_E, _ROUNDER)
    n = rounded - _ROUNDER
    r = fma(n, -_LN2_LOW, fma(n, -_LN2_HIGH, x))
    c, r2 = _EXP_SERIES, r * r
    r4 = r2 * r2
    # Estrin's scheme: a single run waits on the depth of this sum, not on its length.
    high = fma(r4, fma(r, c[13], c[12]), fma(r2, fma(r, c[11], c[10]), fma(r, c[9], c[8])))
    middle = fma(r4, high, fma(r2, fma(r, c[7], c[6]), fma(r, c[5], c[4])))
    series = 1 + fma(r4, middle, fma(r2, fma(r, c[3], c[2]), r))
    return where(x < -700, 0.0, where(x > 709, math.inf, series * low_bits_as_exponent(rounded)))


@kernel
def decay(x: float) -> float:
    """e**x for x <= 0, at half the cost of `exp`. Its error is 1e-15, relative, plus that of rounding x once."""
    x = maximum(-709.1, x)  # which gives the exponent field 0, and so the result 0
    rounded = fma(x, _LOG2_E, _ROUNDER)
    r, c = fma(x, _LOG2_E, _ROUNDER - rounded), _EXP2_FIT
    r2 = r * r
    even = fma(r2, fma(r2, fma(r2, fma(r2, fma(r2, c[10], c[8]), c[6]), c[4]), c[2]), c[0])
    odd = fma(r2, fma(r2, fma(r2, fma(r2, c[9], c[7]), c[5]), c[3]), c[1])
    return fma(r, odd, even) * low_bits_as_exponent(rounded)


@kernel
def _polynomial(x: float, coefficients: Any) -> float:
    value = 0.0
    for index in range(len(coefficients)):
        value = fma(value, x, coefficients[index])
    return value


@kernel
def log(x: float) -> float:
    """ln x for finite x >= 1e-307, vectorisable, within 2 ulp. It is -inf at 0, and keeps NaN."""
    m = mantissa(x)
    is_high = m > math.sqrt(2.0)
    m, e = where(is_high, m * 0.5, m), exponent(x) + where(is_high, 1.0, 0.0)
    s = (m - 1) / (m + 1)
    value = fma(e, _LN2_HIGH, fma(e, _LN2_LOW, fma(2 * s * s * s, _polynomial(s * s, _ATANH_SERIES), 2 * s)))
    return where(x > 0, value, where(x == 0, -math.inf, math.nan))


@kernel
def gaussian(stream: Numbers) -> float:
    """A standard normal draw, by Box and Muller's method."""
    radius = math.sqrt(-2 * log(1 - uniform(stream)))
    angle = math.pi * (uniform(stream) - 0.5)
    return radius * angle * _polynomial(angle * angle, _SINE_SERIES)


@kernel
def fill(x: Numbers, value: float) -> None:
    for a in range(len(x)):
        x[a] = value


@kernel
def copy(source: Numbers, out: Numbers) -> None:
    for a in range(len(out)):
        out[a] = source[a]


@kernel
def scale(x: Numbers, factor: float) -> None:
    for a in range(len(x)):
        x[a] *= factor


@kernel
def one_hot(index: float, out: Numbers) -> None:
    for a in range(len(out)):
        out[a] = where(index == a, 1.0, 0.0)


@kernel
def outer(left: Numbers, right: Numbers, out: Numbers) -> None:
    """Every product of an entry of `left` and one of `right`, flattened."""
    for i in range(len(left)):
        factor, first = left[i], i * len(right)
        for j in range(len(right)):
            out[np.uint64(first + j)] = factor * right[j]  # an unsigned index needs no test for wrapping around


@kernel
def total(x: Numbers) -> float:
    value = x[0]
    for a in range(1, len(x)):
        value += x[a]
    return value


@kernel
def largest(x: Numbers) -> float:
    value = x[0]
    for a in range(1, len(x)):
        value = maximum(value, x[a])
    return value


@kernel
def _long_dot(x: Numbers, y: Numbers) -> float:
    """In four parts, since each addition waits for the one before."""
    first = second = third = fourth = 0.0
    for a in range(len(x) % 4):
        first = fma(x[a], y[a], first)
    for a in range(len(x) % 4, len(x), 4):
        first, second = fma(x[a], y[a], first), fma(x[a + 1], y[a + 1], second)
        third, fourth = fma(x[a + 2], y[a + 2], third), fma(x[a + 3], y[a + 3], fourth)
    return (first + second) + (third + fourth)


@kernel
def dot(x: Numbers, y: Numbers) -> float:
    if len(x) >= 32:
        return _long_dot(x, y)
    value = x[0] * y[0]
    for a in range(1, len(x)):
        value = fma(x[a], y[a], value)
    return value


@kernel
def first_best(scores: Numbers, out: Numbers) -> None:
    """The pure strategy on the largest score, the lowest index on ties."""
    best, unclaimed = largest(scores), 1.0
    for a in range(len(out)):
        out[a] = where(scores[a] == best, unclaimed, 0.0)
        unclaimed -= out[a]


@kernel
def _by_columns(weights: Numbers, matrix: Numbers, out: Numbers) -> None:
    """Sums stay in registers, two at a time."""
    j = len(out) % 2
    if j:
        left = weights[0] * matrix[0, 0]
        for i in range(1, len(weights)):
            left = fma(weights[i], matrix[i, 0], left)
        out[0] = left
    while j < len(out):
        left, right = weights[0] * matrix[0, j], weights[0] * matrix[0, j + 1]
        for i in range(1, len(weights)):
            left, right = fma(weights[i], matrix[i, j], left), fma(weights[i], matrix[i, j + 1], right)
        out[j], out[j + 1] = left, right
        j += 2


@kernel
def _by_rows(weights: Numbers, matrix: Numbers, out: Numbers) -> None:
    """Going along the rows vectorises without reordering any sum, and lets rows of weight 0 be skipped."""
    w = weights[0]
    for j in range(len(out)):
        out[j] = fma(w, matrix[0, j], 0.0)  # never -0, whose sign would tell whether a row was skipped
    blocks = (len(weights) - 1) // 4
    singles = len(weights) - 4 * blocks
    for i in range(1, singles):
        w = weights[i]
        if any_run(w != 0):
            for j in range(len(out)):
                out[j] = fma(w, matrix[i, j], out[j])
    for block in range(blocks):
        i = singles + 4 * block
        w0, w1, w2, w3 = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        if any_run((w0 != 0) | (w1 != 0) | (w2 != 0) | (w3 != 0)):
            for j in range(len(out)):
                partial = fma(w1, matrix[i + 1, j], fma(w0, matrix[i, j], out[j]))
                out[j] = fma(w3, matrix[i + 3, j], fma(w2, matrix[i + 2, j], partial))


@kernel
def weighted_rows(weights: Numbers, matrix: Numbers, out: Numbers) -> None:
    """out = weights @ matrix for a finite matrix, each sum taken in the order of the rows."""
    if len(out) < 16:
        _by_columns(weights, matrix, out)
    elif len(out) > _WIDEST_TILED or not tiled_product(weights, matrix, out):
        _by_rows(weights, matrix, out)


@kernel
def softmax_into(eta: float, scores: Numbers, out: Numbers) -> None:
    """Write probabilities in proportion to exp(eta scores), for eta >= 0, to another array."""
    top = eta * largest(scores)
    for a in range(len(out)):
        out[a] = decay(eta * scores[a] - top)
    scale(out, 1 / total(out))


@kernel
def softmax(x: Numbers) -> None:
    """The same in place, at eta = 1. `softmax_into(1, x, x)` would not vectorise, since its arrays overlap."""
    top = largest(x)
    for a in range(len(x)):
        x[a] = decay(x[a] - top)
    scale(x, 1 / total(x))


@kernel
def normalise_positive(x: Numbers) -> None:
    """Replace x by its positive part over that part's sum, or by uniform play if nothing is positive."""
    for a in range(len(x)):
        x[a] = maximum(0.0, x[a])
    mass = total(x)
    for a in range(len(x)):
        x[a] = where(mass == 0, 1 / len(x), x[a] / mass)


@kernel
def random_distribution(stream: Numbers, out: Numbers) -> None:
    """One drawn uniformly from the simplex."""
    for a in range(len(out)):
        out[a] = -log(1 - uniform(stream))
    normalise_positive(out)


@kernel
def sample(weights: Numbers, stream: Numbers) -> float:
    """An index drawn in proportion to `weights`. One of weight 0 is never drawn, whatever the rounding."""
    target = uniform(stream) * total(weights)
    below, index = 0.0, 0.0
    for a in range(len(weights) - 1):
        below += weights[a]
        index += where(below <= target, 1.0, 0.0)
    return index

"""Exponential weights at a temperature that a learner has to solve for."""

from fair_envs.kit import Numbers, exp, fma, kernel, largest, log, maximum


@kernel
def weigh(eta: float, s: Numbers, top: float, b: float, copies: float, out: Numbers) -> tuple[float, float, float]:
    """Write exp(w), where w = b (eta s - top) and the last action counts `copies` times.

    Returns the weights' sum, and the mean and the variance of w under them.
    """
    for a in range(len(out)):
        out[a] = exp(b * (eta * s[a] - top))
    out[len(out) - 1] *= copies
    mass, first, second = 0.0, 0.0, 0.0
    for a in range(len(out)):
        w = b * (eta * s[a] - top)
        mass += out[a]
        first = fma(out[a], w, first)
        second = fma(out[a] * w, w, second)
    share = 1 / mass
    mean = first * share
    return mass, mean, second * share - mean * mean


@kernel
def log_odds(x: Numbers) -> tuple[float, float]:
    """Replace a distribution by w = ln(x / max x), with 1e-300 for 0. Returns -ln max x, and the mean of w."""
    most, mean = largest(x), 0.0
    for a in range(len(x)):
        w = log(maximum(1e-300, x[a] / most))
        x[a], mean = w, fma(x[a], w, mean)
    return -log(most), mean

"""The stationary distribution of a Markov chain, by the elimination of Grassmann, Taksar and Heyman."""

from fair_envs.engine.numerics import Numbers, fma, kernel, maximum, scale, total

LEAST_TRANSITION = 1e-30


@kernel
def _bypass(matrix: Numbers, last: int, kept: int) -> None:
    """Reroute what enters the state `last`, leaving the moves among the first `kept` states to `_catch_up`."""
    leaving = matrix[last, :last]
    stay = 1 / total(leaving)
    for i in range(last):
        row = matrix[i]
        detour = row[last] = row[last] * stay
        for j in range(max(0, kept if i < kept else 0), last):
            row[j] = fma(detour, leaving[j], row[j])


@kernel
def _catch_up(matrix: Numbers, kept: int) -> None:
    """Add the detours through the next four states to the moves among the first `kept`, in one pass."""
    for i in range(kept):
        d0, d1, d2, d3 = matrix[i, kept], matrix[i, kept + 1], matrix[i, kept + 2], matrix[i, kept + 3]
        for j in range(kept):
            partial = fma(d2, matrix[kept + 2, j], fma(d3, matrix[kept + 3, j], matrix[i, j]))
            matrix[i, j] = fma(d0, matrix[kept, j], fma(d1, matrix[kept + 1, j], partial))


@kernel
def stationary(matrix: Numbers, out: Numbers) -> None:
    """out = out @ matrix, for a square matrix whose rows are distributions. The matrix is overwritten.

    Entries are first raised to LEAST_TRANSITION, so the answer is unique. Nothing is subtracted and the diagonal
    has no effect, so even tiny probabilities keep their relative precision.
    """
    states = len(out)
    for i in range(states):
        for j in range(states):
            matrix[i, j] = maximum(LEAST_TRANSITION, matrix[i, j])
    remaining = states
    while remaining > 1:
        kept = remaining - 4 if remaining > 12 else 0
        for last in range(remaining - 1, max(kept, 1) - 1, -1):
            _bypass(matrix, last, kept)
        _catch_up(matrix, kept)
        remaining = kept
    out[0] = 1.0
    for j in range(1, states):
        inflow = matrix[0, j]
        for i in range(1, j):
            inflow = fma(out[i], matrix[i, j], inflow)
        out[j] = inflow
    scale(out, 1 / total(out))

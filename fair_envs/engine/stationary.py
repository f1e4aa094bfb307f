"""The stationary distribution of a Markov chain, by the elimination of Grassmann, Taksar and Heyman."""

from fair_envs.engine.numerics import Numbers, fma, kernel, maximum, scale, total

LEAST_TRANSITION = 1e-30


@kernel
def _bypass(matrix: Numbers, last: int, first: int) -> None:
    """Reroute what enters the state `last` from the states `first` onwards. Its mean stay goes on the diagonal."""
    leaving = matrix[last, :last]
    stay = matrix[last, last] = 1 / total(leaving)
    for i in range(first, last):
        row = matrix[i]
        detour = row[last] = row[last] * stay
        for j in range(last):
            row[j] = fma(detour, leaving[j], row[j])


@kernel
def _bypass_four(matrix: Numbers, a: int) -> None:
    """Reroute what enters the four states from `a` on from all earlier ones, in one pass."""
    b, c, d = a + 1, a + 2, a + 3
    from_a, from_b, from_c, from_d = matrix[a], matrix[b], matrix[c], matrix[d]
    for i in range(a):
        row = matrix[i]
        via_d = row[d] = row[d] * from_d[d]
        via_c = row[c] = fma(via_d, from_d[c], row[c]) * from_c[c]
        via_b = row[b] = fma(via_c, from_c[b], fma(via_d, from_d[b], row[b])) * from_b[b]
        via_a = row[a] = fma(via_b, from_b[a], fma(via_c, from_c[a], fma(via_d, from_d[a], row[a]))) * from_a[a]
        for j in range(a):
            partial = fma(via_c, from_c[j], fma(via_d, from_d[j], row[j]))
            row[j] = fma(via_a, from_a[j], fma(via_b, from_b[j], partial))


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
        if kept:
            _bypass_four(matrix, kept)
        remaining = kept
    out[0] = 1.0
    for j in range(1, states):
        inflow = matrix[0, j]
        for i in range(1, j):
            inflow = fma(out[i], matrix[i, j], inflow)
        out[j] = inflow
    scale(out, 1 / total(out))

"""The stationary distribution of a Markov chain, by the elimination of Grassmann, Taksar and Heyman."""

from fair_envs.engine.numerics import Numbers, fma, kernel, maximum, scale, total

LEAST_TRANSITION = 1e-30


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
    for last in range(states - 1, 0, -1):
        leaving = matrix[last, :last]
        stay = 1 / total(leaving)
        for i in range(last):
            row = matrix[i]
            detour = row[last] = row[last] * stay
            for j in range(last):
                row[j] = fma(detour, leaving[j], row[j])
    out[0] = 1.0
    for j in range(1, states):
        inflow = matrix[0, j]
        for i in range(1, j):
            inflow = fma(out[i], matrix[i, j], inflow)
        out[j] = inflow
    scale(out, 1 / total(out))

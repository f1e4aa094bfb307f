import numpy as np
import pytest

from fair_envs.engine.memory import Memory, zeros
from fair_envs.engine.routine import Call, Routine
from fair_envs.engine.stationary import stationary


def solved(chains, width):
    matrix, out = zeros(*chains.shape[1:]), zeros(chains.shape[1])
    memory = Memory([matrix, out], len(chains), width)
    memory.write(matrix, chains)
    Routine(memory, [Call(stationary, matrix, out)]).once()
    return memory.read(out)


@pytest.mark.parametrize("states", [1, 2, 3, 7, 12, 13, 42])
def test_it_is_a_fixed_point_with_the_same_bits_in_lanes(states):
    chains = np.random.default_rng(states).dirichlet(np.full(states, 0.3), (16, states))
    x = solved(chains, 1)
    np.testing.assert_allclose(np.einsum("ri,rij->rj", x, chains), x, rtol=1e-12)
    np.testing.assert_allclose(x.sum(axis=1), 1, rtol=1e-14)
    assert np.array_equal(x, solved(chains, 16))


def test_reducible_and_nearly_reducible_chains():
    chains = np.array([np.eye(2), [[0, 1], [0, 1]], [[1, 1e-20], [3e-20, 1]]])
    np.testing.assert_allclose(solved(chains, 1), [[0.5, 0.5], [1e-30, 1], [0.75, 0.25]], rtol=1e-14)

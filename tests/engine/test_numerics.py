import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from fair_envs.engine import numerics
from fair_envs.engine.memory import Memory, per_run, stream, zeros
from fair_envs.engine.numerics import exp, gaussian, log, sample, uniform
from fair_envs.engine.routine import Call, Routine, slots_in


def run(function, *arguments, runs=1, width=1, **values):
    call = Call(function, *arguments)
    memory = Memory(slots_in(call), runs, width)
    memory.keys[:, 1] = np.arange(runs)
    memory.restart()
    for slot, value in values.get("given", []):
        memory.write(slot, value)
    Routine(memory, [call]).once()
    return memory


def exp_and_log(x, exponentials, logarithms):
    for i in range(len(x)):
        exponentials[i], logarithms[i] = exp(x[i]), log(x[i])


def evaluate(values, width):
    x, exponentials, logarithms = (zeros(values.shape[1]) for _ in range(3))
    memory = run(exp_and_log, x, exponentials, logarithms, runs=len(values), width=width, given=[(x, values)])
    return memory.read(exponentials), memory.read(logarithms)


def test_exp_and_log_match_numpy_and_agree_across_widths():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-700, 709, (20, 500)), rng.normal(size=(20, 500))], axis=1)
    np.testing.assert_array_max_ulp(evaluate(x, 1)[0], np.exp(x), 2)
    np.testing.assert_array_max_ulp(evaluate(np.exp(x), 1)[1], np.log(np.exp(x)), 2)
    np.testing.assert_array_equal(evaluate(x, 1), evaluate(x, 16))


@pytest.mark.parametrize("width", [1, 16])
def test_exp_and_log_keep_special_values(width):
    exponentials, logarithms = evaluate(np.array([[0, -np.inf, -1e300, 1e300, np.nan, 1]]), width)
    np.testing.assert_array_equal(exponentials[0, :5], [1, 0, 0, np.inf, np.nan])
    np.testing.assert_array_equal(logarithms[0, [0, 2, 4, 5]], [-np.inf, np.nan, np.nan, 0])


def draw(random, before, uniforms, normals):
    numerics.copy(random, before)
    for i in range(len(uniforms)):
        uniforms[i] = uniform(random)
    for i in range(len(normals)):
        normals[i] = gaussian(random)


@pytest.mark.parametrize("width", [1, 16])
def test_streams_are_numpys_sfc64_and_normals_are_normal(width):
    before, uniforms, normals = zeros(4), zeros(50), zeros(2000)
    memory = run(draw, stream("test"), before, uniforms, normals, runs=32, width=width)
    for state, drawn in zip(memory.read(before), memory.read(uniforms), strict=True):
        generator = np.random.SFC64()
        generator.state = generator.state | {"state": {"state": state.view(np.uint64)}}
        np.testing.assert_array_equal(drawn, (generator.random_raw(50) >> np.uint64(12)) / 2**52)
    assert stats.kstest(memory.read(normals).ravel(), "norm").pvalue > 0.001
    assert math.sqrt(-2 * math.log(2**-52)) < numerics.GAUSSIAN_REACH


def test_first_numbers_of_neighbouring_runs_are_independent_uniforms():
    uniforms = zeros(1)
    first = run(draw, stream("test"), zeros(4), uniforms, zeros(1), runs=20_000, width=16).read(uniforms)[:, 0]
    assert stats.kstest(first, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.03


def tally(weights, random, counts):
    for _ in range(4000):
        numerics.add_at(counts, sample(weights, random), 1.0)


@given(st.lists(st.sampled_from([0, 0, 0.1, 0.3, 1, 7]), min_size=1, max_size=9).filter(any))
def test_sampling_follows_the_weights_and_never_draws_a_zero(weights):
    counts, shares = zeros(len(weights)), np.array(weights) / sum(weights)
    drawn = run(tally, per_run(weights), stream("test"), counts, runs=16, width=16).read(counts).sum(axis=0)
    assert (np.abs(drawn - 64_000 * shares) <= 5 * np.sqrt(64_000 * shares * (1 - shares))).all()


@given(st.integers(1, 40), st.integers(1, 40) | st.integers(380, 390), st.sampled_from([0, 0.9, 0.99]))
def test_weighted_rows_is_a_matrix_product_with_the_same_bits_however_it_is_laid_out(rows, columns, sparsity):
    rng = np.random.default_rng(rows * columns)
    values = rng.random((16, rows)) * (rng.random((16, rows)) >= sparsity)
    matrix, weights, out = rng.uniform(-1, 1, (rows, columns)), zeros(rows), zeros(columns)
    products = [
        run(numerics.weighted_rows, weights, table, out, runs=16, width=width, given=[(weights, values)]).read(out)
        for table, width in ((matrix, 1), (matrix, 16), (per_run(matrix), 16))
    ]
    np.testing.assert_allclose(products[0], values @ matrix, rtol=0, atol=1e-14)
    assert len({product.tobytes() for product in products}) == 1


@pytest.mark.parametrize("array", [np.ones((3, 3)).T[:2], np.ones(3, np.int16), [1.0, 2.0]])
def test_arrays_that_compiled_code_would_misread_are_refused(array):
    with pytest.raises(TypeError, match="C-ordered"):
        run(numerics.copy, array, zeros(2))


def reduce_and_softmax(x, y, product, into, in_place, decayed):
    product[0] = numerics.dot(x, y)
    numerics.softmax_into(1.0, x, into)
    numerics.copy(x, in_place)
    numerics.softmax(in_place)
    for a in range(len(x)):
        decayed[a] = numerics.decay(x[a])


def reduced(x, y, width):
    slots = [zeros(count) for count in (x.shape[1], x.shape[1], 1, *[x.shape[1]] * 3)]
    memory = run(reduce_and_softmax, *slots, runs=len(x), width=width, given=[(slots[0], x), (slots[1], y)])
    return [memory.read(slot) for slot in slots[2:]]


@pytest.mark.parametrize("count", [1, 3, 31, 32, 35, 200])
def test_dot_softmax_and_decay_match_numpy_and_agree_across_widths(count):
    rng = np.random.default_rng(count)
    x, y = -rng.random((16, count)) * np.geomspace(0.1, 700, 16)[:, None], rng.random((16, count))
    product, into, in_place, decayed = alone = reduced(x, y, 1)
    np.testing.assert_allclose(product[:, 0], (x * y).sum(axis=1), rtol=1e-14)
    np.testing.assert_allclose(into, special.softmax(x, axis=1), rtol=1e-13)
    np.testing.assert_array_equal(into, in_place)
    assert (np.abs(decayed / np.exp(x) - 1) <= 1e-15 + 2**-53 * np.abs(x)).all()
    np.testing.assert_equal(alone, reduced(x, y, 16))


@pytest.mark.parametrize("width", [1, 16])
def test_decay_keeps_special_values(width):
    x = np.array([[0, -709.1, -1e300, -np.inf, np.nan]])
    np.testing.assert_array_equal(reduced(x, x, width)[3], [[1, 0, 0, 0, np.nan]])

"""A multilayer perceptron in float32, one for each run, vectorised over its units.

Matrices lie in flat arrays, with rows padded to whole vectors by zeros that stay zeros. A hidden layer's weights have
a row for each input. The last layer has few outputs, so its weights have a row for each of those.
"""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs.kit import (
    UNITS,
    Numbers,
    across,
    fma,
    gaussian,
    lean,
    load,
    maximum,
    minimum,
    private,
    repeated,
    store,
    subroutine,
    transpose_four,
    uniform,
    where_positive,
)

type Singles = NDArray[np.float32]
type Integers = NDArray[np.int64]


@lean
def padded(count: int) -> int:
    return (count + UNITS - 1) & -UNITS


class Layer(NamedTuple):
    """Its sizes, where its parameters start, and where its inputs and outputs start among the activations."""

    inputs: int
    outputs: int
    weights: int
    biases: int
    source: int
    target: int


def plan(sizes: Sequence[int], rows: int, start: int = 0) -> tuple[Integers, int]:
    """The layers between these sizes, for `rows` inputs at once; and where their parameters, from `start` on, end."""
    layers, source = [], 0
    for index, (inputs, outputs) in enumerate(itertools.pairwise(sizes)):
        if index == len(sizes) - 2:
            biases = start + outputs * padded(inputs)
        else:  # only the first layer is never transposed, which takes whole blocks
            biases = start + (padded(inputs) if index else inputs) * padded(outputs)
        layers.append(Layer(inputs, outputs, start, biases, source, source + rows * padded(inputs)))
        start, source = biases + padded(outputs), layers[-1].target
    return np.array(layers, np.int64), start


class Network(NamedTuple):
    """Write rows of inputs at the start of `activations`, and the loss's derivatives by the outputs to `deltas`."""

    layers: Integers
    rectifies: bool  # ReLU, or else tanh
    parameters: Singles
    gradient: Singles
    activations: Singles
    deltas: Singles
    transposed: Singles

    @classmethod
    def of(cls, layers: Integers, rows: int, rectifies: bool, parameters: Any, gradient: Any) -> Network:
        *hidden, last = map(Layer._make, layers.tolist())
        room = last.target + rows * padded(last.outputs)
        square = max((padded(layer.inputs) * padded(layer.outputs) for layer in hidden[1:]), default=0)
        return cls(layers, rectifies, parameters, gradient, *(private(np.float32, n) for n in (room, room, square)))

    @lean
    def output(self, row: int) -> int:
        """Where a row's outputs start, in `activations` and in `deltas`."""
        last = _layer(self.layers, len(self.layers) - 1)
        return last.target + row * padded(last.outputs)

    @lean
    def put(self, row: int, source: Singles, source_row: int) -> None:
        """Copy a row of inputs from padded rows."""
        width = padded(self.layers[0, 0])
        for k in range(0, width, UNITS):
            store(self.activations, row * width + k, load(source, source_row * width + k))

    @subroutine
    def forward(self, rows: int) -> None:
        x, w = self.activations, self.parameters
        for index in range(len(self.layers) - 1):
            inputs, outputs, weights, biases, source, target = _layer(self.layers, index)
            width = padded(outputs)
            _product(rows, inputs, width, x, source, padded(inputs), 1, w, weights, x, target)
            for j in range(0, width, UNITS):
                bias = load(w, biases + j)
                for i in range(rows):
                    z = load(x, target + i * width + j) + bias
                    store(x, target + i * width + j, maximum(0.0, z) if self.rectifies else _tanh(z))
        inputs, outputs, weights, biases, source, target = _layer(self.layers, len(self.layers) - 1)
        width = padded(inputs)
        for i in range(rows):
            for j in range(outputs):
                sums, k = load(x, source + i * width) * load(w, weights + j * width), UNITS
                while k < width:
                    sums = fma(load(x, source + i * width + k), load(w, weights + j * width + k), sums)
                    k += UNITS
                x[np.uint64(target + i * padded(outputs) + j)] = across(sums) + w[np.uint64(biases + j)]

    @lean
    def clear_deltas(self, rows: int) -> None:
        for at in range(self.output(0), self.output(rows), UNITS):
            store(self.deltas, at, 0.0)

    @subroutine
    def backward(self, rows: int) -> None:
        """Write the gradient, summed over the rows."""
        x, deltas, last = self.activations, self.deltas, len(self.layers) - 1
        for index in range(last, -1, -1):
            inputs, outputs, weights, biases, source, target = _layer(self.layers, index)
            narrow, wide = padded(inputs), padded(outputs)
            if index == last:
                _product(outputs, rows, narrow, deltas, target, 1, wide, x, source, self.gradient, weights)
            else:
                _product(inputs, rows, wide, x, source, 1, narrow, deltas, target, self.gradient, weights)
            for j in range(0, wide, UNITS):
                sums = load(deltas, target + j)
                for i in range(1, rows):
                    sums = sums + load(deltas, target + i * wide + j)
                store(self.gradient, biases + j, sums)
            if index == 0:
                break
            by_output = self.parameters
            if index < last:
                for k in range(0, narrow, 4):
                    for j in range(0, wide, 4):
                        transpose_four(by_output, weights + k * wide + j, wide, self.transposed, j * narrow + k, narrow)
                by_output, weights = self.transposed, 0
            _product(rows, outputs, narrow, deltas, target, wide, 1, by_output, weights, deltas, source)
            for at in range(source, source + rows * narrow, UNITS):
                h, delta = load(x, at), load(deltas, at)
                store(deltas, at, where_positive(h, delta) if self.rectifies else delta * (1.0 - h * h))

    @subroutine
    def begin_orthogonal(self, last_gain: float, random: Numbers) -> None:
        """Gram-Schmidt on Gaussian vectors, which has the law of `torch.nn.init.orthogonal_`."""
        w = self.parameters
        for index in range(len(self.layers)):
            layer, is_last = _layer(self.layers, index), index == len(self.layers) - 1
            count, length, (apart, step) = layer.outputs, layer.inputs, _strides(layer, is_last)
            if count > length:
                count, length, apart, step = length, count, step, apart
            gain = last_gain if is_last else math.sqrt(2.0)
            for i in range(count):
                new = layer.weights + i * apart
                for k in range(length):
                    w[new + k * step] = gaussian(random)
                for j in range(i + 1):
                    old, inner = layer.weights + j * apart, 0.0
                    for k in range(length):
                        inner += np.float64(w[new + k * step]) * w[old + k * step]
                    share = inner / (gain * gain) if j < i else 1 - gain / math.sqrt(inner)  # the last pass rescales
                    for k in range(length):
                        w[new + k * step] -= share * w[old + k * step]

    @subroutine
    def begin_uniform(self, random: Numbers) -> None:
        """As `torch.nn.Linear` begins: every parameter uniform within 1 / sqrt(inputs) of 0."""
        for index in range(len(self.layers)):
            layer = _layer(self.layers, index)
            apart, step = _strides(layer, index == len(self.layers) - 1)
            for j in range(layer.outputs):
                for k in range(layer.inputs + 1):
                    at = layer.weights + j * apart + k * step if k < layer.inputs else layer.biases + j
                    self.parameters[at] = (2 * uniform(random) - 1) / math.sqrt(layer.inputs)


def views(layers: Integers, parameters: Singles) -> list[tuple[Singles, Singles]]:
    """Each layer's weights and biases within `parameters`, or within their like, shaped as torch has them."""
    found = []
    for index, layer in enumerate(map(Layer._make, layers.tolist())):
        strides = [parameters.itemsize * step for step in _strides(layer, index == len(layers) - 1)]
        weights = np.lib.stride_tricks.as_strided(parameters[layer.weights :], (layer.outputs, layer.inputs), strides)
        found.append((weights, parameters[layer.biases : layer.biases + layer.outputs]))
    return found


def by_name(layers: dict[str, tuple[Singles, Singles]]) -> dict[str, Singles]:
    """Named layers as torch's `state_dict` lists them."""
    return {f"{name}.{part}": layer[i] for name, layer in layers.items() for i, part in enumerate(("weight", "bias"))}


@lean
def _layer(layers: Integers, i: int) -> Layer:
    return Layer(layers[i, 0], layers[i, 1], layers[i, 2], layers[i, 3], layers[i, 4], layers[i, 5])


@lean
def _strides(layer: Layer, is_last: bool) -> tuple[int, int]:
    """From one output's weight to the next's, and from one input's."""
    return (padded(layer.inputs), 1) if is_last else (1, padded(layer.outputs))


@lean
def _tanh(x: Any) -> Any:
    """A ratio of polynomials, within 4e-7."""
    x = minimum(9.0, maximum(-9.0, x))
    s = x * x
    above = fma(s, fma(s, fma(s, fma(s, 1.341982365e-08, 2.066126384e-05), 0.003498996155), 0.1338398034), 1.0)
    below = fma(s, fma(s, fma(s, fma(s, 7.804730091e-07, 0.00032910385), 0.02589020667), 0.4671730182), 1.0)
    return minimum(1.0, maximum(-1.0, x * above / below))


@lean
def _product(
    rows: int, depth: int, width: int,
    a: Singles, a_start: int, a_row: int, a_column: int,
    b: Singles, b_start: int,
    out: Singles, out_start: int,
) -> None:  # fmt: skip
    """out = a @ b, where b and out have rows of `width`. Sums grow side by side; at an edge, one is done twice."""
    i = 0
    while i < rows - 1:  # four rows by one vector
        i1, i2, i3 = i + 1, min(i + 2, rows - 1), min(i + 3, rows - 1)
        for j in range(0, width, UNITS):
            s0 = s1 = s2 = s3 = 0.0
            for k in range(depth):
                y, at = load(b, b_start + k * width + j), a_start + k * a_column
                s0, s1 = fma(repeated(a, at + i * a_row), y, s0), fma(repeated(a, at + i1 * a_row), y, s1)
                s2, s3 = fma(repeated(a, at + i2 * a_row), y, s2), fma(repeated(a, at + i3 * a_row), y, s3)
            store(out, out_start + i * width + j, s0)
            store(out, out_start + i1 * width + j, s1)
            store(out, out_start + i2 * width + j, s2)
            store(out, out_start + i3 * width + j, s3)
        i += 4
    for j in range(0, width if i < rows else 0, 2 * UNITS):  # a last row by two vectors
        j1, s0, s1 = min(j + UNITS, width - UNITS), 0.0, 0.0
        for k in range(depth):
            x, at = repeated(a, a_start + i * a_row + k * a_column), b_start + k * width
            s0, s1 = fma(x, load(b, at + j), s0), fma(x, load(b, at + j1), s1)
        store(out, out_start + i * width + j, s0)
        store(out, out_start + i * width + j1, s1)

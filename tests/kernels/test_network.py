import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from gaitcore.base.errors import ArrayError
from gaitcore.kernels.network import Builder, Coding, IntegerNetwork

# Inputs, outputs, rows, columns, stride, and the picture's height and width.
SHAPES = [
    (3, 16, 4, 4, 2, 10, 14), (8, 20, 3, 3, 1, 5, 7), (16, 48, 3, 3, 2, 8, 6), (5, 112, 1, 3, 1, 3, 11),
    (7, 2, 1, 1, 1, 1, 1),
]  # fmt: skip


def convolved(values, weights, biases, stride=1, pads=(0, 0)):
    padded = np.pad(values.astype(float), [(0, 0), (pads[0],) * 2, (pads[1],) * 2, (0, 0)])
    windows = sliding_window_view(padded, weights.shape[2:], (1, 2))[:, ::stride, ::stride]
    return np.einsum("nyxcij,ocij->nyxo", windows, weights) + biases


def coded(values, coding):
    return (np.clip(np.rint(values / coding.scale + coding.zero), 0, 255) - coding.zero) * coding.scale


def as_floats(builder, tensor):
    same = np.eye(tensor.channels, dtype=np.int8)[..., None, None]
    return builder.convolve(tensor, same, np.zeros(len(same)), weight_scales=np.ones(len(same)))


@pytest.mark.parametrize("largest", [32, 40, 64])  # AVX2 pairs all the words, some, and none
@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_bytes_are_convolved_exactly(instruction_set, three_threads, shape, fused, largest):
    inputs, outputs, rows, columns, stride, height, width = shape
    rng, pads = np.random.default_rng(0), ((rows - 1) // 2, (columns - 1) // 2)
    pixels = rng.integers(0, 256, (3, height, width, inputs), np.uint8)
    weights = rng.integers(-largest, largest + 1, (outputs, inputs, rows, columns), np.int8)
    pixels[0], weights[0], weights[1] = 255, largest, -largest
    biases, scales = rng.normal(size=outputs), rng.uniform(0.5, 1, outputs)
    builder = Builder(inputs, Coding(0.5, 100))
    result = builder.convolve(builder.input, weights, biases, weight_scales=scales, stride=stride, pads=pads)
    [found] = IntegerNetwork(builder, result).run(pixels, fused)
    expected = convolved((pixels - 100.0) / 2, weights * scales[:, None, None, None], biases, stride, pads)
    np.testing.assert_allclose(found, expected, 1e-6, 1e-5)


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_floats_are_convolved_to_a_thousandth_and_never_overflow(instruction_set, shape, fused):
    inputs, outputs, rows, columns, stride, height, width = shape
    rng, pads = np.random.default_rng(0), ((rows - 1) // 2, (columns - 1) // 2)
    values, weights = (
        rng.normal(size=(3, height, width, inputs)),
        rng.normal(size=(outputs, inputs, rows, columns)),
    )
    values[0], values[1], weights[0], biases = 1, 0, 1, rng.normal(size=outputs)
    builder = Builder(inputs)
    result = builder.convolve(builder.input, weights, biases, stride=stride, pads=pads, rectified=True)
    [found] = IntegerNetwork(builder, result).run(values, fused)
    expected = convolved(values, weights, biases, stride, pads)
    np.testing.assert_allclose(found, expected.clip(0), atol=1e-3 * np.sqrt(weights[0].size))


@pytest.mark.parametrize("coarse", ["same", "half", "mean"])
def test_sums_and_means_of_bytes(instruction_set, coarse):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 6, 10, 32), np.uint8)
    values, inner, outer = (pixels - 20.0) / 10, Coding(0.083, 7), Coding(0.117, 30)
    builder, same = Builder(32, Coding(0.1, 20)), np.eye(32, dtype=np.int8)[..., None, None]
    if coarse == "mean":
        other, expected = builder.average(builder.input, inner), values.mean((1, 2), keepdims=True)
    else:
        step = 1 + (coarse == "half")
        other = builder.convolve(
            builder.input, same, np.ones(32), weight_scales=np.ones(32), stride=step, coding=inner
        )
        expected = values[:, ::step, ::step].repeat(step, 1).repeat(step, 2) + 1
    [found] = IntegerNetwork(builder, as_floats(builder, builder.add(other, builder.input, outer))).run(
        pixels
    )
    assert np.isclose(found, coded(coded(expected, inner) + values, outer), atol=1e-4).mean() > 0.99


def test_each_pooled_row_has_its_own_weights(instruction_set, relaid):
    rng = np.random.default_rng(0)
    values, weights, biases = (
        rng.normal(size=(1, 3, 5, 16)),
        rng.normal(size=(3, 20, 32)),
        rng.normal(size=60),
    )
    builder = Builder(16)
    result = builder.embed_rows(builder.input, weights, biases.reshape(3, 20))
    [found] = pickle.loads(pickle.dumps(IntegerNetwork(builder, result))).run(relaid(values))
    expected = np.einsum("yoc,yc->yo", weights, np.c_[values[0].mean(1), values[0].max(1)]).ravel() + biases
    np.testing.assert_allclose(found.ravel(), expected, atol=1e-4)


def test_shuffling_and_voting(instruction_set):
    values, builder = np.random.default_rng(0).normal(size=(1, 3, 5, 12)).astype(np.float32), Builder(12)
    planes, votes = builder.shuffle(builder.input), builder.vote(builder.input)
    figures, shuffled = IntegerNetwork(builder, votes, planes).run(values)
    assert np.array_equal(
        shuffled[0], values.reshape(3, 5, 3, 2, 2).transpose(2, 0, 3, 1, 4).reshape(3, 6, 10)
    )
    x, y = np.meshgrid(*((2 * np.arange(count) + 1.125) / count - 1 for count in (5, 3)))
    places, weights = np.dstack([x, y, x, y, 0 * x, 0 * x]), np.exp(values[0, ..., 6:])
    np.testing.assert_allclose(
        figures.ravel(), np.average(values[0, ..., :6] + places, (0, 1), weights), atol=1e-5
    )


def test_what_does_not_fit_is_refused_and_what_is_no_number_shows(instruction_set):
    builder = Builder(4)
    network = IntegerNetwork(
        builder, builder.convolve(builder.input, np.ones((2, 4, 3, 3)), np.zeros(2), rectified=True)
    )
    for shape in (1, 5, 5, 8), (1, 2, 5, 4), (5, 5, 4), (0, 5, 5, 4):
        with pytest.raises(ArrayError):
            network.run(np.zeros(shape))
    assert np.isnan(network.run(np.full((1, 3, 3, 4), np.nan))[0]).all()
    with pytest.raises(ArrayError, match="within"):
        builder.convolve(
            builder.input, np.full((1, 4, 1, 1), 65, np.int8), np.zeros(1), weight_scales=np.ones(1)
        )

"""Run a small convolutional network in integers, in one call.

Tensors are (height, width, channels). They hold bytes, if the network was quantised in training, or else
floats. A convolution with float weights rounds them and its input to about 13 bits, which changes its result
by about a thousandth of that result's usual size.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gaitcore.base.errors import ArrayError
from gaitcore.kernels._native import network as native
from gaitcore.kernels.arrays import contiguous
from gaitcore.kernels.runtime import is_widest

FLOATS = -1  # in place of a zero point
BLOCK = 16  # a layer's channels are stored in multiples of this
LARGEST_BYTE_WEIGHT = 64  # with larger ones, AVX2's sum of two products would saturate
LARGEST_SHORT = 8191  # of a float input, once it is rounded


class Operation(IntEnum):
    CONVOLVE_BYTES = 0
    CONVOLVE_SHORTS = 1
    ADD = 2
    AVERAGE = 3
    EMBED_ROWS = 4
    SHUFFLE = 5
    VOTE = 6


class Coding(NamedTuple):
    """A stored value v stands for (v - zero) × scale."""

    scale: float = 1.0
    zero: int = FLOATS


AS_FLOATS = Coding()


class Tensor(NamedTuple):
    """A result within a network that is being built."""

    number: int
    channels: int
    coding: Coding


class Layer(NamedTuple):
    """As `Layer` in csrc/kernels/network.h."""

    operation: Operation
    input: int
    second: int
    channels: int
    zero: int
    scales: np.ndarray
    biases: np.ndarray
    weight_sums: np.ndarray
    weights: np.ndarray = np.empty(0, np.int8)
    pairs: np.ndarray = np.empty(0, bool)
    rectified: bool = False
    is_output: bool = False
    rows: int = 1
    columns: int = 1
    stride: int = 1
    pad_rows: int = 0
    pad_columns: int = 0


class Builder:
    """Gathers layers. Each method takes earlier tensors, starting from `input`, and gives a new one."""

    def __init__(self, channels: int, coding: Coding = AS_FLOATS) -> None:
        self.input = Tensor(0, channels, coding)
        self.layers: list[Layer] = []

    def convolve(
        self,
        source: Tensor,
        weights: np.ndarray,
        biases: np.ndarray,
        *,
        weight_scales: np.ndarray | None = None,
        stride: int = 1,
        pads: tuple[int, int] = (0, 0),
        rectified: bool = False,
        coding: Coding = AS_FLOATS,
    ) -> Tensor:
        """Apply `weights` (outputs, inputs, rows, columns): floats, or int8 times their `weight_scales`.

        `pads` are 0 or 1. A result in floats may be `rectified`, and one in bytes is clipped to their range.
        """
        outputs, inputs, rows, columns = weights.shape
        if inputs != source.channels or biases.shape != (outputs,):
            raise ArrayError(f"weights of shape {weights.shape} do not fit {source.channels} channels")
        if weight_scales is None:
            operation, (weights, weight_scales) = Operation.CONVOLVE_SHORTS, _as_shorts(weights)
        elif (
            weights.dtype == np.int8
            and -LARGEST_BYTE_WEIGHT <= weights.min() <= weights.max() <= LARGEST_BYTE_WEIGHT
        ):
            operation = Operation.CONVOLVE_BYTES
        else:
            raise ArrayError(f"quantised weights must be int8, and within ±{LARGEST_BYTE_WEIGHT}")
        stored = _whole_blocks(inputs) if source.number else inputs
        scales = weight_scales * (source.coding.scale / coding.scale)
        weights, scales, biases = (
            _widened(part, 0, _whole_blocks(outputs)) for part in (weights, scales, biases)
        )
        packed = _packed(weights, stored)
        pairs = _byte_pairs(packed) if weights.dtype == np.int8 else np.zeros(packed.shape[:2], bool)
        return self._add(
            operation, source, source, outputs, coding, scales, biases, weights=packed, pairs=pairs,
            weight_sums=weights.sum((1, 2, 3), np.int32), rectified=rectified, rows=rows, columns=columns,
            stride=stride, pad_rows=pads[0], pad_columns=pads[1],
        )  # fmt: skip

    def add(self, coarse: Tensor, fine: Tensor, coding: Coding) -> Tensor:
        """The sum of bytes. `coarse` is repeated if it has half the sides of `fine`, or one pixel."""
        scales = np.array([coarse.coding.scale, fine.coding.scale])
        bias = -scales @ [coarse.coding.zero, fine.coding.zero]
        return self._add(Operation.ADD, coarse, fine, fine.channels, coding, scales / coding.scale, [bias, 0])

    def average(self, source: Tensor, coding: Coding) -> Tensor:
        """Each channel's mean over all pixels, of bytes."""
        scale, zero = source.coding
        return self._add(
            Operation.AVERAGE,
            source,
            source,
            source.channels,
            coding,
            [scale / coding.scale],
            [-scale * zero],
        )

    def embed_rows(self, source: Tensor, weights: np.ndarray, biases: np.ndarray) -> Tensor:
        """(height, 1, outputs): a linear layer of its own for each row's means and maxima, in floats.

        `weights` are (height, outputs, 2 × channels), and `biases` (height, outputs).
        """
        outputs = weights.shape[1]
        weights, biases = (_widened(part, 1, _whole_blocks(outputs)) for part in (weights, biases))
        packed = _packed(weights.astype(np.float32).reshape(biases.size, -1, 1, 1), 2 * source.channels)
        arrays = np.ones(biases.size), biases.ravel()
        return self._add(Operation.EMBED_ROWS, source, source, outputs, AS_FLOATS, *arrays, weights=packed)

    def shuffle(self, source: Tensor) -> Tensor:
        """(channels / 4, 2 × height, 2 × width): each four channels become a plane, as in a pixel shuffle."""
        return self._add(Operation.SHUFFLE, source, source, source.channels // 4)

    def vote(self, source: Tensor) -> Tensor:
        """(1, 1, channels / 2): the first half's means, weighed by a softmax of the second over all pixels.

        The first four are a box's edges, and count from each pixel's place, which runs from -1 to 1.
        """
        return self._add(Operation.VOTE, source, source, source.channels // 2)

    def _add(
        self,
        operation: Operation,
        first: Tensor,
        second: Tensor,
        channels: int,
        coding: Coding = AS_FLOATS,
        scales: ArrayLike = (),
        biases: ArrayLike = (),
        **more: object,
    ) -> Tensor:
        biases = np.asarray(biases, float) / coding.scale + max(coding.zero, 0)
        arrays = np.asarray(scales, np.float32), biases.astype(np.float32), np.zeros(len(biases), np.int32)
        layer = Layer(operation, first.number, second.number, channels, coding.zero, *arrays)
        self.layers.append(layer._replace(**more))  # type: ignore[arg-type]
        return Tensor(len(self.layers), channels, coding)


class IntegerNetwork:
    """What a `builder` has gathered. Its `outputs` hold floats. Threads may share it."""

    def __init__(self, builder: Builder, *outputs: Tensor) -> None:
        self._builder, self._outputs = builder, outputs
        numbers = [output.number for output in outputs]
        self._order = [sorted(numbers).index(number) for number in numbers]
        self._native = native.Network(
            [layer._replace(is_output=number in numbers) for number, layer in enumerate(builder.layers, 1)]
        )

    def __reduce__(self) -> tuple:
        return type(self), (self._builder, *self._outputs)

    def run(self, inputs: ArrayLike, fused: bool | None = None) -> list[np.ndarray]:
        """Each output, (n, height, width, channels) float32, for `inputs` of that layout.

        `fused` allows AVX-VNNI or SDOT where the CPU has them. By default they are used unless a narrower
        instruction set was chosen. The result is the same.
        """
        zero, fused = self._builder.input.coding.zero, is_widest() if fused is None else fused
        if zero == FLOATS:
            found = self._native.run_floats(contiguous(inputs, np.float32, "inputs"), zero, fused)
        else:
            found = self._native.run_bytes(contiguous(inputs, np.uint8, "inputs"), zero, fused)
        return [found[index] for index in self._order]


def _as_shorts(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """16-bit weights, as large as they can be if no sum is to overflow, and each output's scale."""
    weights = weights.astype(np.float32)
    sizes = np.abs(weights.reshape(len(weights), -1))
    room = max(0.99 * 2**31 / LARGEST_SHORT - sizes.shape[1] / 2, 1)  # rounding adds up to a half to each
    scales = np.maximum(np.maximum(sizes.sum(1) / room, sizes.max(1) / 32767), 1e-30)
    with np.errstate(invalid="ignore"):  # a weight that is no number spoils its scale, and so the result
        return np.rint(weights / scales[:, None, None, None]).astype(np.int16), scales


def _whole_blocks(count: int, block: int = BLOCK) -> int:
    return -(-count // block) * block


def _widened(values: np.ndarray, axis: int, length: int) -> np.ndarray:
    """With zeros up to `length` along `axis`."""
    if values.shape[axis] == length:
        return values
    shape = (*values.shape[:axis], length - values.shape[axis], *values.shape[axis + 1 :])
    return np.concatenate([values, np.zeros(shape, values.dtype)], axis)


def _packed(weights: np.ndarray, stored: int) -> np.ndarray:
    """From (outputs, inputs, rows, columns) to words, in the order of the kernel's `weights`."""
    lines = _widened(weights, 1, stored).transpose(0, 2, 3, 1).reshape(len(weights), weights.shape[2], -1)
    lines = np.ascontiguousarray(_widened(lines, 2, _whole_blocks(lines.shape[2], 4 // lines.itemsize)))
    return np.ascontiguousarray(
        lines.view(np.int32).reshape(len(lines) // BLOCK, BLOCK, -1).transpose(0, 2, 1)
    )


def _byte_pairs(packed: np.ndarray) -> np.ndarray:
    """For each block's words, whether adding the next word's 16-bit sums can never overflow."""
    first, second = packed.view(np.int8)[..., ::2].astype(np.int16), packed.view(np.int8)[..., 1::2]
    sums, sizes = first + second, np.abs(first) + np.abs(second)
    # Twice the sum of the positive weights, or of the negative ones if that is larger.
    twice = sizes + np.roll(sizes, -1, 1) + np.abs(sums + np.roll(sums, -1, 1))
    return twice.max(2) <= 4 * LARGEST_BYTE_WEIGHT

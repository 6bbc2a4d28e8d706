"""What one aligned silhouette tells by itself: the view, the phase of the step, and what is wrong with it.

A perceptron of three layers reads them all from the number of pixels in each run of eight. It learnt from
simulated walkers (`python -m gaitcore.builtin quality`), and is no part of any recognition model.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from gaitcore.freeview.segment import Segment
from gaitcore.io.arrays import load_npz
from gaitcore.io.bundles import section
from gaitcore.kernels.network import Builder, IntegerNetwork

BUILT_IN = Path(__file__).parents[1] / "builtin" / "quality.gait"
FIGURES = (
    "whole", "lower hidden", "upper hidden", "side hidden", "not upright", "reflected", "distorted", "merged",
    "shapeless",
)  # fmt: skip
VIEW_HARMONICS = 5

# The network's outputs. csrc/kernels/changes.cpp knows these columns too.
STEP = slice(0, 2)  # a point that circles the origin once a step; nearer to it where the phase is unclear
SWAY = slice(2, 4)  # the same once a cycle, which shows from the front and the back
VIEW = slice(4, 14)  # Fourier coefficients of the view's log-likelihood
STANDING = 14  # the log-odds that the pose is not a walker's
FIGURE = slice(15, 24)  # a logit for each of FIGURES
SHAPE = slice(24, 40)  # an embedding in which one person's frames lie close together
OUTPUTS = SHAPE.stop


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Linear layers with rectifiers between them."""

    layers: list[tuple[np.ndarray, np.ndarray]]  # weights (inputs, outputs) and biases

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """(..., outputs) float32, for `values` (..., inputs)."""
        outputs = self._network.run(values.reshape(1, 1, -1, values.shape[-1]))[0]
        return outputs.reshape(*values.shape[:-1], outputs.shape[-1])

    @cached_property
    def _network(self) -> IntegerNetwork:
        builder = Builder(len(self.layers[0][0]))
        tensor = builder.input
        for number, (weights, biases) in enumerate(self.layers, 1):
            kernel = weights.T[..., None, None]
            tensor = builder.convolve(tensor, kernel, biases, rectified=number < len(self.layers))
        return IntegerNetwork(builder, tensor)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            f"{name}{index}": array.astype(np.float16)
            for index, layer in enumerate(self.layers)
            for name, array in zip(("weights", "biases"), layer, strict=True)
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Perceptron:
        wide = {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}
        return cls([(wide[f"weights{index}"], wide[f"biases{index}"]) for index in range(len(wide) // 2)])


@cache
def built_in_networks() -> dict[str, Perceptron]:
    """The shipped perceptrons: "frames", which this module runs, and those that `gaitcore.walks` runs."""
    arrays = load_npz(BUILT_IN)
    names = {key.partition("/")[0] for key in arrays}
    return {name: Perceptron.from_arrays(section(arrays, name)) for name in names}


def pixel_counts(bits: np.ndarray) -> np.ndarray:
    """The network's input, (n, 512) uint8, for aligned frames (n, 64)."""
    return np.bitwise_count(np.ascontiguousarray(bits).view(np.uint8))


def read_cues(bits: np.ndarray) -> np.ndarray:
    """Run the network on aligned frames.

    Parameters
    ----------
    bits
        (n, 64) uint64, as `Silhouettes.bits`.

    Returns
    -------
    numpy.ndarray
        (n, OUTPUTS) float32. The constants of this module name its columns.
    """
    return built_in_networks()["frames"](pixel_counts(bits).astype(np.float32))


def energy_cues(segment: Segment) -> np.ndarray:
    """As `read_cues`, in one row, for the mean of a segment's frames or for a lone GEI."""
    return built_in_networks()["frames"](pixel_counts(segment.shapes).mean(0, np.float32, keepdims=True))


def figure_chances(cues: np.ndarray) -> np.ndarray:
    """(len(FIGURES), n): the chance that each frame shows each kind of figure."""
    logits = np.ascontiguousarray(cues[:, FIGURE].T)
    odds = np.exp(logits - np.maximum.reduce(logits))
    return odds / np.add.reduce(odds)


def view_basis(views: np.ndarray) -> np.ndarray:
    """(10, views): times this, the `VIEW` outputs are each view's log-likelihood, up to a constant."""
    angles = np.outer(np.arange(1, VIEW_HARMONICS + 1), np.radians(views))
    return np.concatenate([np.cos(angles), np.sin(angles)], dtype=np.float32)

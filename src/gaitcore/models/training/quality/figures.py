"""Train the network that judges the figure of a whole walk."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional

from gaitcore import kernels
from gaitcore.freeview.cues import FIGURES, Perceptron
from gaitcore.models.training.quality.clips import FAULT_SHARES, Clip
from gaitcore.models.training.quality.fitting import trained
from gaitcore.models.training.quality.spoiling import against_scenery, spoilt
from gaitcore.walks.figure import walk_measures

HIDDEN = 96, 48
BATCH, FRAMES = 512, 14  # walks in a step, and about how many frames stand for each
NOISE = 0.15  # pixels, added to each count


def train_figure(groups: Sequence[Sequence[Clip]], idle: Sequence[Clip], steps: int) -> Perceptron:
    """The network that `walks.figure` runs. Each group is one camera's walks; `idle` people are whole too."""
    rng = np.random.default_rng(0)
    examples = [(walk_measures(clip.bits), 0) for clip in idle]
    for walks in groups:
        for walk, other in zip(walks, [*walks[1:], walks[0]], strict=True):
            for bits, kind in _examples(walk, other, rng):
                examples.append((walk_measures(kernels.mirror(bits) if rng.random() < 0.5 else bits), kind))
    inputs, kinds = map(np.array, zip(*examples, strict=True))

    def loss(network: Callable) -> torch.Tensor:
        rows = rng.integers(len(inputs), size=BATCH)
        outputs = network(inputs[rows] + NOISE * rng.standard_normal((BATCH, inputs.shape[1]), np.float32))
        return functional.cross_entropy(outputs, torch.from_numpy(kinds[rows]), label_smoothing=0.002)

    return trained((inputs.shape[1], *HIDDEN, len(FIGURES)), inputs[::10], loss, steps, 0.1)


def _examples(walk: Clip, other: Clip, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, int]]:
    """Aligned frames, and what they show as an index of `FIGURES`."""
    yield _excerpt(walk, rng), 0
    yield (bits := _excerpt(walk, rng)), 0
    if rng.random() < 0.4:  # upside down, broken feet look much like an umbrella
        yield kernels.align_silhouettes(_masks(bits[:, ::-1])).bits, FIGURES.index("not upright")
    kind, bits = 1 + int(rng.choice(len(FAULT_SHARES), p=FAULT_SHARES)), _excerpt(walk, rng)
    masks = spoilt(_masks(bits), FIGURES[kind], _masks(np.resize(_excerpt(other, rng), bits.shape)), rng)
    yield kernels.align_silhouettes(masks).bits, kind


def _excerpt(walk: Clip, rng: np.random.Generator) -> np.ndarray:
    """A few frames from up to three cycles, half of the time with the faults of subtraction."""
    count = min(len(walk.bits), int(rng.uniform(0.6, 3) * walk.period))
    start, stride = rng.integers(len(walk.bits) - count + 1), max(count // FRAMES, 1)
    bits = walk.bits[start : start + count : stride]
    return against_scenery(bits, walk.fps / stride * rng.uniform(1, 4), rng) if rng.random() < 0.5 else bits


def _masks(bits: np.ndarray) -> np.ndarray:
    return np.pad(kernels.unpack(bits) * np.uint8(255), ((0, 0), (6, 6), (0, 0)))
